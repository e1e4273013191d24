#include "rebuild/outcome.h"

#include <math.h>

RebuildOutcome rebuild_outcome_new(double min)
{
    return (RebuildOutcome){.before = NAN,
                            .after = NAN,
                            .forecast = NAN,
                            .reachable = NAN,
                            .unwound = NAN,
                            .min = min,
                            .after_perf = NAN,
                            .slowdown = NAN};
}

bool rebuild_outcome_fail(RebuildOutcome *outcome, const Error *error)
{
    strlist_add(&outcome->errors, error->message);
    return false;
}

void rebuild_leftover_free(RebuildLeftover *left)
{
    free(left->module);
    free(left->package);
    free(left->remedy);
}

void rebuild_leftovers_free(RebuildLeftovers *left)
{
    VECTOR_EACH (entry, left)
        rebuild_leftover_free(entry);
    vector_free(left);
}

void rebuild_outcome_free(RebuildOutcome *outcome)
{
    rebuild_steps_free(&outcome->steps);
    rebuild_leftovers_free(&outcome->left);
    VECTOR_EACH (restart, &outcome->restarts)
        free(restart->name);
    vector_free(&outcome->restarts);
    strlist_free(&outcome->errors);
    free(outcome->python);
    free(outcome->fix);
}
