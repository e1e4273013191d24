/* Starting a program on the overlay. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

/* What it takes to start a program on the overlay. */
typedef struct {
    char *variable;   /* NAME=VALUE; NULL if nothing in the overlay is current */
    char *loader;     /* the overlay's own, or NULL */
    bool is_unusable; /* it has current copies, but none can be used here */
    StrList notes;    /* what is left out, and why */
} OverlayLaunch;

/* `audit_modules` is the user's own LD_AUDIT, or NULL. Free the launch even on failure. */
bool overlay_prepare_launch(OverlayLaunch *launch, const char *audit_modules, Error *error);

void overlay_launch_free(OverlayLaunch *launch);

/* A sentence for a file that the overlay replaces, and that was mapped all the same under `fpcc exec`. */
const char *overlay_why_unused(const char *system_path);
