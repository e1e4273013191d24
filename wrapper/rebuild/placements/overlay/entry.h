/* The overlay on disk: one directory for each rebuild of a package, which appears and goes in one step. */
#pragma once

#include "base/error.h"
#include "rebuild/placements/overlay/hook/table.h"
#include "rebuild/step.h"

typedef struct {
    char *original; /* the system's file, with links resolved */
    char *build_id; /* that it had */
    char *copy;
    OverlayRole role;
} OverlayFile;

typedef struct {
    char *name;
    char *version;       /* that was installed */
    char *built_version; /* of the source; another only by --accept */
    RebuildKind kind;
    uint64_t stamp;
    bool is_provisional; /* not proved yet */
    char *directory;     /* NULL until it is stored */
    VECTOR(OverlayFile) files;
} OverlayEntry;

typedef VECTOR(OverlayEntry) OverlayEntries;

/* With links resolved if it exists. NULL without a home. */
char *overlay_directory(void);

/* Newest first. What is damaged, or of a later format, is passed over and named in `unreadable`, which may be NULL. */
OverlayEntries overlay_entries_read(const char *overlay, StrList *unreadable);

/* Takes in the copies from wherever they are now. Call both of these with the overlay locked. */
bool overlay_entry_store(const char *overlay, const OverlayEntry *entry, Error *error);
bool overlay_entry_remove(const char *overlay, const OverlayEntry *entry, Error *error);

/* Makes a provisional one final. */
MUST_USE bool overlay_entry_commit(const OverlayEntry *entry, Error *error);

/* Whether the system's file is still the one that the copy was made for. */
bool overlay_file_is_current(const OverlayFile *file);

void overlay_entry_free(OverlayEntry *entry);
void overlay_entries_free(OverlayEntries *entries);
#define AUTO_OVERLAY_ENTRIES AUTO(overlay_entries_free) OverlayEntries
