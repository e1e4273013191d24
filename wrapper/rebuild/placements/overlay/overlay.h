/* The user's rebuilt copies of the system's files, which `fpcc exec` puts in their place. docs/system.md has more. */
#pragma once

#include "base/lock.h"
#include "rebuild/placements/overlay/entry.h"

/* Whether a current entry stands in for this file. */
bool overlay_replaces(const char *system_path);

const OverlayFile *overlay_current_copy(const OverlayEntries *entries, const char *path);

bool overlay_replaces_all(const StrList *system_paths);

/* For a moment's work on it. It must be this user's alone. */
MUST_USE bool overlay_lock(Lock *lock, const char *overlay, Error *error);

/* The copies are taken from where the entry says that they are. All of it is added, or nothing. */
bool overlay_add(const OverlayEntry *entry, Error *error);

/* Removes the entries that are chosen, and adds a step for each. */
typedef bool OverlayChoice(const OverlayEntry *entry, const void *context);
MUST_USE bool overlay_remove(OverlayChoice *is_chosen, const void *context, RebuildSteps *removed, Error *error);
