/* The user's rebuilt copies of the system's files, which `fpcc exec` puts in their place. docs/system.md has more. */
#pragma once

#include "rebuild/placements/overlay/entry.h"

/* Whether a path is inside the overlay. */
bool overlay_holds_file(const char *mapped_path);

/* For such a path, the system's file that it stands in for; else NULL. Points into `mapped_path`. */
const char *overlay_original_of(const char *mapped_path);

/* Whether a current entry stands in for this file. */
bool overlay_replaces(const char *system_path);

const OverlayFile *overlay_current_copy(const OverlayEntries *entries, const char *path);

/* Returns a descriptor that holds the lock, or -1. */
int overlay_lock(const char *overlay, Error *error);

/* Of the latest rebuild that added entries, or 0. */
uint64_t overlay_last_stamp(void);

/* The copies are taken from where the entry says that they are. All of it is added, or nothing. */
bool overlay_add(const OverlayEntry *entry, Error *error);

/* Removes the entries of one rebuild, or only those of one name, and adds a step for each. */
bool overlay_undo(uint64_t stamp, const char *only_name, RebuildSteps *undone, Error *error);
