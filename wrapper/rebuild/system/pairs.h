/* The installed files of a source package beside their rebuilt copies, and whether the copies can stand in. */
#pragma once

#include "rebuild/placements/overlay/entry.h"
#include "rebuild/system/job.h"

typedef enum { LINKED_OTHER, LINKED_LIBRARY, LINKED_PROGRAM } LinkedKind;

/* Only what this machine's loader would load counts: no static program, debug file or other architecture. */
LinkedKind linked_kind_of(const char *path);

/* Whether the loader is one of its files. */
bool source_is_libc(const InstalledSource *source);

/*
 * Adds each library that has a copy in `tree`, which stands for the root directory, and the programs that were asked
 * for. Fails the step if one of its own files has no copy, or the copies still lack frame pointers.
 */
bool pairs_find(const SystemJob *job, const char *tree, OverlayEntry *entry);

/* Adds a phrase for each way in which a program could tell a copy from its original. */
void pairs_compare(const OverlayEntry *entry, StrList *differences);
