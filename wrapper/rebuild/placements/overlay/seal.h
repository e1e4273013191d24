/* Whether a copy is still what it was when fpcc first saw it, which is as its entry was added. */
#pragma once

#include "rebuild/placements/overlay/entry.h"

/* One for each of the entry's files, with a stamp of 0 for one that is damaged or gone. Free it. */
OverlaySeal *seals_of_entry(const OverlayEntry *entry);

/* The same for a file whose seal is the only one in `directory`. */
OverlaySeal seal_of_file(const char *directory, const char *path);

bool seal_is_intact(const OverlayEntry *entry, const OverlayFile *file);
