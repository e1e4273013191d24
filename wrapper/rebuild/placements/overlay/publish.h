/* Turns the entries into what the loader uses: the hook and its table. */
#pragma once

#include "rebuild/placements/overlay/entry.h"

/* The hook that was installed with this fpcc, or NULL with the reason why there can be no overlay here. */
char *overlay_installed_hook(Error *error);

/* The overlay's loader, if the system's is still the one that it was made for; else NULL. */
const OverlayFile *overlay_current_loader(const OverlayEntries *entries);

/* Writes only what differs. Call it with the overlay locked. */
bool overlay_publish(const char *overlay, const OverlayEntries *entries, Error *error);
