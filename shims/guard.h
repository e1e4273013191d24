/*
 * Catches the miscompiles of code that takes the frame register, where the compiler says nothing. Clang's IR decides.
 * That takes a second run, which is spared only where all that Clang read is text, and none of it may name the
 * register. The same search finds the sources that must be tried without LTO: see lto.h.
 */
#pragma once

#include "job.h"

typedef enum {
    LISTING_NONE,       /* the headers cannot be had from this compile: preprocess the sources instead */
    LISTING_NO_HEADERS, /* the source has been preprocessed already */
    LISTING_MAKE,       /* a dependency file: the build's own, or one that we ask for */
    LISTING_GRAPH,      /* beside the build's -MMD, which leaves out system headers */
} Listing;

typedef struct {
    bool needed;
    Listing listing;
    char *file;
    bool owns_file;
    StrList options; /* to add to the compile; they change nothing in its product */
} Guard;

bool guard_is_needed(const Job *job);

Guard guard_prepare(const Job *job);

/* After the compile has succeeded: why its product cannot be trusted, or NULL. */
char *guard_objection(const Guard *guard, const Job *job);

void guard_free(Guard *guard);
#define AUTO_GUARD AUTO(guard_free) Guard
