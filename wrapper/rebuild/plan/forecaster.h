/* What a sample says that rebuilding candidates would give, and what would then still cut its stacks. */
#pragma once

#include "profile/summary.h"
#include "rebuild/outcome.h"
#include "rebuild/plan/candidates.h"

typedef struct {
    const RebuildCandidates *candidates;
    const SampleSummary *summary;
    HashMap owners; /* a NeededFile -> the index of its candidate + 1 */
} Forecaster;

/* With `adds`, each file that the sample needs gets a candidate first. */
Forecaster forecaster_make(RebuildCandidates *candidates, const SampleSummary *summary, bool adds);
void forecaster_free(Forecaster *forecaster);

/* A PlanForecast, with a flag for each candidate. */
double forecaster_percent(void *forecaster, const bool *rebuilt);

/* The same with those, and all else that has a source and no known obstacle, --system included. */
double forecaster_reachable(const Forecaster *forecaster, const bool *rebuilt);

/* By file and cause, the largest first. With `percent`, which is what those rebuilds give, they add up to 100. */
RebuildLeftovers forecaster_leftovers(const Forecaster *forecaster, const bool *rebuilt, double percent);

/* Without a sample: the steps that were held or failed, and an interpreter that only --system would mend. */
RebuildLeftovers leftovers_without_sample(const RebuildCandidates *candidates);
