#include "profile/forecast.h"

#include "base/path.h"
#include "base/text.h"
#include "package/paths.h"

#define STEP_LIMIT 20

/* What one rebuild covers: all files of a Python package, or else one file. */
typedef struct {
    char *path;
    StrList files;
    bool rebuilt;
    uint64_t samples; /* that need it */
} ForecastUnit;

typedef struct {
    const Needs *needs;
    VECTOR(ForecastUnit *) units;
    HashMap unit_of; /* by the pointer to a NeededFile */
} ForecastPlan;

static ForecastUnit *unit_for(ForecastPlan *plan, const char *module)
{
    AUTO_FREE char *path = path_top_level_package(module) ?: xstrdup(module);
    VECTOR_EACH (unit, &plan->units)
        if (text_equal((*unit)->path, path))
            return *unit;
    ForecastUnit *unit = xcalloc(1, sizeof *unit);
    unit->path = STEAL(path);
    VECTOR_PUSH(&plan->units, unit);
    return unit;
}

static void find_units(ForecastPlan *plan)
{
    VECTOR_EACH (file, &plan->needs->files) {
        ForecastUnit *unit = unit_for(plan, (*file)->path);
        *hashmap_slot(&plan->unit_of, file, sizeof(void *)) = unit;
        strlist_add_unique(&unit->files, (*file)->path);
        unit->samples += (*file)->samples;
    }
}

static bool is_rebuilt(void *plan, const NeededFile *file)
{
    const ForecastUnit *unit = hashmap_get(&((ForecastPlan *)plan)->unit_of, &file, sizeof(void *));
    return unit && unit->rebuilt;
}

static double percent_complete(ForecastPlan *plan)
{
    return needs_percent_if(plan->needs, is_rebuilt, plan);
}

static int most_needed_first(const void *a, const void *b)
{
    const ForecastUnit *first = *(ForecastUnit *const *)a, *second = *(ForecastUnit *const *)b;
    return first->samples != second->samples ? COMPARE(second->samples, first->samples)
                                             : strcmp(first->path, second->path);
}

/* Of equals the first wins, so where no single rebuild helps, it is the one that most stacks need. */
static ForecastUnit *best_next(ForecastPlan *plan, double *percent)
{
    ForecastUnit *best = NULL;
    VECTOR_EACH (unit, &plan->units) {
        if ((*unit)->rebuilt)
            continue;
        (*unit)->rebuilt = true;
        double with = percent_complete(plan);
        (*unit)->rebuilt = false;
        if (!best || with > *percent) {
            best = *unit;
            *percent = with;
        }
    }
    return best;
}

static ForecastStep step_for(const ForecastUnit *unit, double percent)
{
    ForecastStep step = {.module = xstrdup(unit->files.count == 1 ? unit->files.items[0] : unit->path),
                         .name = xstrdup(path_base(unit->path)),
                         .percent_complete = percent};
    strlist_add_all(&step.files, &unit->files);
    strlist_sort(&step.files);
    return step;
}

static void drop_last(Forecast *forecast)
{
    ForecastStep *step = &forecast->items[--forecast->count];
    free(step->module);
    free(step->name);
    strlist_free(&step->files);
}

static void plan_free(ForecastPlan *plan)
{
    VECTOR_EACH (unit, &plan->units) {
        free((*unit)->path);
        strlist_free(&(*unit)->files);
        free(*unit);
    }
    vector_free(&plan->units);
    hashmap_free(&plan->unit_of, NULL);
}

Forecast forecast_make(const Needs *needs)
{
    AUTO(plan_free) ForecastPlan plan = {.needs = needs};
    find_units(&plan);
    VECTOR_SORT(&plan.units, most_needed_first);
    Forecast forecast = {0};
    size_t useful = 0;
    double reached = percent_complete(&plan), percent = 0;
    for (ForecastUnit *unit; forecast.count < STEP_LIMIT && (unit = best_next(&plan, &percent)); reached = percent) {
        unit->rebuilt = true;
        VECTOR_PUSH(&forecast, step_for(unit, percent));
        if (percent > reached)
            useful = forecast.count;
    }
    while (forecast.count > useful)
        drop_last(&forecast);
    return forecast;
}

void forecast_free(Forecast *forecast)
{
    while (forecast->count)
        drop_last(forecast);
    vector_free(forecast);
}
