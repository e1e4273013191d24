/* What could be rebuilt: by name, because it fails the check, or because a sample needs it. */
#pragma once

#include "rebuild/installation.h"
#include "rebuild/unit.h"

typedef struct {
    RebuildUnit *unit;
    bool is_required; /* whatever it gains */
    bool is_proposed; /* it has been in a plan that the user saw */
} RebuildCandidate;

typedef struct {
    const RebuildContext *context;
    Installation *installation;
    VECTOR(RebuildCandidate) list;
} RebuildCandidates;

/* False if it names nothing. One that needs no rebuild is not added. */
MUST_USE bool candidates_add_named(RebuildCandidates *candidates, const char *name, Error *error);

/* All that the doctor would fail. */
void candidates_add_failing(RebuildCandidates *candidates);

/* Whatever a rebuild of would mend this file of a running program, if anything. */
void candidates_add_for_file(RebuildCandidates *candidates, const char *path);

/* The candidate that has this file among its own, or NULL. */
RebuildCandidate *candidates_find(const RebuildCandidates *candidates, const char *path);

/* What package/source says of a file, and of what rebuilds have done to it. */
FileSource candidates_source_of(const RebuildCandidates *candidates, const char *path);

void candidates_free(RebuildCandidates *candidates);
