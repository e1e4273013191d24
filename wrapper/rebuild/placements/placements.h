/* The two places where rebuilt files go. */
#pragma once

#include "rebuild/unit.h"

/* In the place of the installed distribution's own, with a journal. */
extern const Placement SWAP_PLACEMENT;

/* Beside the system's, for `fpcc exec`. */
extern const Placement OVERLAY_PLACEMENT;
