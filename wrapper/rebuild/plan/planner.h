/* From candidates and a sample to the steps worth taking, each with all that can be known before its build. */
#pragma once

#include "rebuild/plan/choice.h"
#include "rebuild/plan/forecaster.h"

/* Set the first three fields and zero the rest. */
typedef struct {
    RebuildCandidates candidates;
    double target;
    bool adds_candidates;  /* for whatever a sample needs */
    Forecaster forecaster; /* its summary is NULL without a sample */
    VECTOR(bool) sampled;  /* for each candidate: it was done before that sample, so has no more to give */
} Planner;

/* The summary must last until the next. */
void planner_take_sample(Planner *planner, const SampleSummary *summary);

/* Those whose preparing stops them are added to `stopped`. The percentages are NAN without a sample. */
RebuildPlan planner_plan(Planner *planner, RebuildUnits *stopped);

/* Sets the outcome's `reachable` and `left`, as they are once `plan` is carried out; or with NULL, as they are now. */
void planner_report(const Planner *planner, const RebuildPlan *plan, RebuildOutcome *outcome);

void planner_free(Planner *planner);
