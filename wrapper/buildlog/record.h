/* One line of the build log. docs/wrapping.md describes the format. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/strlist.h"

typedef enum {
    OUTCOME_ADDED,     /* the compiler got the flags in `added`; none if the target needs none */
    OUTCOME_UNCHANGED, /* left alone on purpose: `skip`, `when`, `explicit_omit`, a link, plain assembler */
    OUTCOME_FALLBACK,  /* could only be built without frame pointers */
    OUTCOME_FAILED,    /* the compiler failed */
    OUTCOME_VERIFIED,  /* the linked output passed the check */
    OUTCOME_OFFENDERS, /* the linked output failed the check */
    OUTCOME_COUNT,
} Outcome;

typedef struct {
    const char *cwd;
    StrList argv;         /* the real compiler and the arguments that the build gave */
    const char *language; /* "c", "c++", "fortran", "rust", "assembler"; NULL where nothing is compiled */
    StrList sources;
    const char *output; /* NULL if not named */
    bool links;
    bool shared;   /* the output is a shared object */
    bool probe;    /* a build system's test of the compiler, not part of the product */
    bool overrode; /* the build asked to omit frame pointers and was overruled */
    bool lookup;   /* ccache, in front of the shim, asked for the hash of these sources: a hit compiles nothing */
    StrList added;
    Outcome outcome;
    const char *reason; /* NULL where the outcome says it all */
    const char *note;   /* something the user should hear at the end of `fpcc run`, or NULL */
    size_t offenders;   /* with OUTCOME_OFFENDERS */
} BuildRecord;

/* "added", "unchanged", "fallback", "failed", "verified" or "offenders". */
const char *outcome_name(Outcome outcome);

/* Whether FPCC_LOG or FPCC_RUN_LOG is set. */
bool buildlog_wanted(void);

/* Appends one whole line to each of those logs. A log that cannot be written never fails a build. */
void buildlog_append(const BuildRecord *record);
