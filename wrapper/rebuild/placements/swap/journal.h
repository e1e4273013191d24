/*
 * The record of one swap, on disk before any file changes. It lies with the originals in a folder of its own under
 * SITE/.fpcc-rebuild, as pending.json until the swap is whole and as done.json after. docs/rebuilding.md has the
 * format.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

typedef struct {
    char *path;   /* relative to the site directory, so that it holds in a copy of the environment; or absolute */
    char *before; /* its digest, or NULL if there was no such file */
    char *after;  /* likewise */
    char *source; /* where the new file is; not stored */
} FileChange;

typedef VECTOR(FileChange) FileChanges;

typedef struct Journal {
    char *site;
    char *folder;
    uint64_t stamp; /* of the rebuild that it was part of */
    bool is_pending;
    char *name, *version; /* NULL until it is read */
    char *prefix;         /* of the Python that it was made for, or NULL */
    char *kind;           /* of its step, or NULL for a distribution */
    FileChanges changes;
} Journal;

typedef VECTOR(Journal) Journals;

/* A pending journal that is not on disk yet. */
Journal journal_new(const char *site, uint64_t stamp, const char *name, const char *version);

/* Adds the change of `original`, stored as `name`, into `rebuilt`. Returns the digest of that. */
const char *journal_add_change(Journal *journal, const char *name, const char *original, const char *rebuilt);

/* Adds those of one site directory, unread, and sorts them all: the latest first. */
void journals_find(const char *site, Journals *journals);

/* The one in that folder, unread. False if there is none. */
bool journal_at(Journal *journal, const char *site, const char *folder);

/* Errors name the file. */
bool journal_read(Journal *journal, Error *error);
bool journal_write(const Journal *journal, Error *error);
bool journal_set_pending(Journal *journal, bool is_pending, Error *error);

/* An installer's record: if it is not as the swap left it, something else has installed the distribution since. */
bool change_is_witness(const FileChange *change);

/* Where the original of a change is kept. */
char *journal_original(const Journal *journal, const FileChange *change);

/* Removes it and its originals. */
void journal_remove(const Journal *journal);

/* Removes what a kill left of a swap that had not begun, and the state directory if empty. */
void journals_tidy(const char *site);

void journal_free(Journal *journal);
void journals_free(Journals *journals);
