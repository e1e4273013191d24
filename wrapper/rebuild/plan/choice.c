#include "rebuild/plan/choice.h"

#define LEAST_GAIN 2

/* So that a build that is kept, or one that gains nothing, still has a ratio. */
#define LEAST_SECONDS 1
#define LEAST_LOSS 1e-3

typedef struct {
    const PlanOption *options;
    size_t count;
    PlanForecast *forecast;
    void *context;
    bool *wanted;
} PlanSearch;

static double percent_with_flipped(const PlanSearch *search, bool *rebuilt, size_t index)
{
    rebuilt[index] = !rebuilt[index];
    double percent = search->forecast(search->context, rebuilt);
    rebuilt[index] = !rebuilt[index];
    return percent;
}

/* Working down from all of them finds what pays only together, as two libraries in one stack do. */
static bool drop_one(PlanSearch *search, double target)
{
    double percent = search->forecast(search->context, search->wanted), worst = 0;
    size_t dearest = search->count;
    for (size_t i = 0; i < search->count; i++) {
        if (!search->wanted[i] || search->options[i].state != PLAN_OPEN)
            continue;
        double without = percent_with_flipped(search, search->wanted, i);
        double seconds_a_point = (search->options[i].seconds + LEAST_SECONDS) / (percent - without + LEAST_LOSS);
        if ((percent >= target ? without >= target : percent - without < LEAST_GAIN) && seconds_a_point > worst) {
            worst = seconds_a_point;
            dearest = i;
        }
    }
    if (dearest < search->count)
        search->wanted[dearest] = false;
    return dearest < search->count;
}

/* Where none gains by itself, the one that the whole plan would miss most comes first. */
static size_t best_next(const PlanSearch *search, const double *without, bool *rebuilt, double *percent)
{
    size_t best = search->count;
    for (size_t i = 0; i < search->count; i++) {
        if (!search->wanted[i] || rebuilt[i])
            continue;
        double with = percent_with_flipped(search, rebuilt, i);
        if (best == search->count || with > *percent || (with == *percent && without[i] < without[best])) {
            best = i;
            *percent = with;
        }
    }
    return best;
}

RebuildPlan plan_choose(const PlanOption *options, size_t count, double target, PlanForecast *forecast, void *context)
{
    AUTO_FREE bool *wanted = xcalloc(count, sizeof *wanted);
    AUTO_FREE bool *rebuilt = xcalloc(count, sizeof *rebuilt);
    for (size_t i = 0; i < count; i++) {
        wanted[i] = options[i].state != PLAN_UNAVAILABLE;
        rebuilt[i] = options[i].state == PLAN_DONE;
    }
    PlanSearch search = {options, count, forecast, context, wanted};
    while (drop_one(&search, target))
        continue;
    AUTO_FREE double *without = xcalloc(count, sizeof *without);
    for (size_t i = 0; i < count; i++)
        without[i] = percent_with_flipped(&search, wanted, i);
    RebuildPlan plan = {.percent = forecast(context, rebuilt)};
    double percent = 0;
    for (size_t next; (next = best_next(&search, without, rebuilt, &percent)) < count; plan.percent = percent) {
        rebuilt[next] = true;
        VECTOR_PUSH(&plan.choices, (PlanChoice){next, percent - plan.percent});
    }
    return plan;
}
