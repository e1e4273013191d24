/* Putting files in place so that a kill or a power cut leaves each one whole. Errors name the file. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

/* Like mkdir -p, but each new directory gets the mode and owner of the one above it. */
bool directories_make_alike(const char *path, Error *error);

/* Like mkdir -p, under the umask. */
bool directories_make_plain(const char *path, Error *error);

/* Gives `to`, which must not exist, the bytes, mode and times of `from`: a hard link if it can be, else a copy. */
MUST_USE bool file_duplicate(const char *from, const char *to, Error *error);

/* The same, but always a copy, which may be changed; and without waiting for the disk. */
MUST_USE bool file_copy(const char *from, const char *to, Error *error);

/* Makes `to` a duplicate of `from` in one step, whether or not it exists, and makes the directories that it needs. */
MUST_USE bool file_place(const char *from, const char *to, Error *error);

/* The same with a copy, where a change to one must not reach the other. */
MUST_USE bool file_place_copy(const char *from, const char *to, Error *error);

/* Removes what an interrupted file_place to this path left. */
void file_discard_draft(const char *path);

/* Removes a file if it is there, its draft, and the directories below `top` that become empty. */
bool file_discard(const char *path, const char *top, Error *error);

MUST_USE bool directory_sync(const char *path, Error *error);

/* Adds the files and links at any depth, in order. `skips`, which may be NULL, is asked of every path on the way. */
void tree_add_files(StrList *files, const char *directory, bool (*skips)(const char *path));

MUST_USE bool tree_make_empty(const char *directory, Error *error);

/* Like rm -rf. It follows no link. */
void tree_remove(const char *path);

/* For AUTO(): removes the tree and frees its name. */
void tree_remove_pointee(char **path);
