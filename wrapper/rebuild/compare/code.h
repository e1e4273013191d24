/* The one comparison of installed files with their rebuilt copies, by their bytes alone. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"
#include "base/vector.h"

typedef enum {
    PAIR_OF_WHEEL,  /* only its own distribution uses it, beyond its C names */
    PAIR_OF_BUNDLE, /* the same, but built without its makers' settings, so its texts are compared too */
    PAIR_OF_SYSTEM, /* any program may use any of its symbols */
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

/* False if a rebuilt file is damaged, or cannot be loaded on this machine. Free the comparison either way. */
MUST_USE bool code_compare(const FilePairs *pairs, CodeComparison *comparison, Error *error);

/* Two builds without the flags differ by chance, so a tenth of the offenders must be gone. */
static inline bool comparison_is_better(const CodeComparison *comparison)
{
    return comparison->offenders_after * 10 < comparison->offenders_before * 9;
}

void code_comparison_free(CodeComparison *comparison);
void file_pairs_free(FilePairs *pairs);
