/* Which copy stands in for a file, by the overlay's table. */
#pragma once

#include "rebuild/placements/overlay/hook/object.h"

/* Reads the table beside the hook that this LD_AUDIT names. Without one, there are no copies. */
void copies_open(const char *audit_modules);

/* The overlay's libc goes only with the loader that it was made for, and brings its own modules. */
void copies_meet_loader(const char *path);
void copies_meet_library(const OverlayRow *row);

/* The best intact copy of a library, or NULL. */
const OverlayRow *copies_of_library(const char *path, const HookedFile *file);

/* The next best of a program after `tried`, which is NULL at first. */
const OverlayRow *copies_of_program(const HookedFile *file, const OverlayRow *tried);

const char *copies_path(const OverlayRow *row);

/* For a path that came of a rebuilt program's $ORIGIN, the one that the system's would have had; else `path`. */
const char *copies_outside(const char *path);
