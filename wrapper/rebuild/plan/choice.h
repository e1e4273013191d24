/* Which rebuilds reach a target, and in what order. Pure. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

typedef enum {
    PLAN_UNAVAILABLE,
    PLAN_OPEN,
    PLAN_REQUIRED,
    PLAN_DONE,
} PlanState;

typedef struct {
    PlanState state;
    double seconds; /* that its build would take */
} PlanOption;

typedef struct {
    size_t index;
    double gain; /* in points, over the choices before it */
} PlanChoice;

typedef struct {
    VECTOR(PlanChoice) choices; /* the best first */
    double percent;             /* that they are forecast to give */
} RebuildPlan;

/* The share of complete stacks with exactly the marked candidates rebuilt. */
typedef double PlanForecast(void *context, const bool *rebuilt);

/*
 * Without any choice that the target does not need, and rather without one that gains little for its time. Where the
 * target is out of reach, with all that gain two points.
 */
RebuildPlan plan_choose(const PlanOption *options, size_t count, double target, PlanForecast *forecast, void *context);
