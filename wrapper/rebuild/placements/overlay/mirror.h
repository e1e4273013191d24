/*
 * Where a rebuilt program is started from. /proc/self/exe names that place and nothing can change it, so the program
 * stands among links to what the system's has around it, and finds the same files.
 */
#pragma once

#include "rebuild/placements/overlay/entry.h"

/*
 * Makes or mends the place from an intact copy, and returns the program's path there with its seal; NULL if it cannot.
 * With a `loader`, the program names that one in place of the system's. Call it with the overlay locked.
 */
char *mirror_program(const OverlayEntry *entry, const OverlayFile *program, const char *loader, OverlaySeal *seal);
