/* An installed file beside its rebuilt copy, and what comparing such pairs finds. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"
#include "base/vector.h"

typedef enum {
    PAIR_OF_WHEEL,  /* only its own distribution uses it, beyond its C names */
    PAIR_OF_BUNDLE, /* the same, but built without its makers' settings, so its texts are compared too */
    PAIR_OF_PREFIX, /* any program may use any of its symbols */
    PAIR_OF_SYSTEM, /* the same, and it runs from the overlay, beside its package's other new files */
} PairKind;

typedef struct {
    PairKind kind;
    char *name; /* for people */
    char *original, *rebuilt;
    bool is_wanted; /* it is to gain frame pointers, and does not only come along */
} FilePair;

typedef VECTOR(FilePair) FilePairs;

typedef struct {
    size_t offenders_before, offenders_after; /* in the wanted files */
    StrList differences, notes;
} CodeComparison;
