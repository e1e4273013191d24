#include "rebuild/plan/forecaster.h"

#include <math.h>

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "check/coverage.h"
#include "package/remedy.h"
#include "rebuild/placements/overlay/launch.h"
#include "rebuild/placements/overlay/overlay.h"

static const Needs *needs_of(const Forecaster *forecaster)
{
    return &forecaster->summary->session->profile.comparison.needs;
}

Forecaster forecaster_make(RebuildCandidates *candidates, const SampleSummary *summary, bool adds)
{
    Forecaster forecaster = {candidates, .summary = summary};
    VECTOR_EACH (file, &needs_of(&forecaster)->files) {
        if (adds)
            candidates_add_for_file(candidates, (*file)->path);
        const RebuildCandidate *owner = candidates_find(candidates, (*file)->path);
        if (owner)
            *hashmap_slot(&forecaster.owners, file, sizeof(void *)) = (void *)(owner - candidates->list.items + 1);
    }
    return forecaster;
}

void forecaster_free(Forecaster *forecaster)
{
    hashmap_free(&forecaster->owners, NULL);
}

static const RebuildCandidate *owner_of(const Forecaster *forecaster, const NeededFile *file)
{
    size_t number = (size_t)hashmap_get(&forecaster->owners, &file, sizeof(void *));
    return number ? &forecaster->candidates->list.items[number - 1] : NULL;
}

typedef struct {
    const Forecaster *forecaster;
    const bool *rebuilt;
} RebuiltSet;

static bool is_in_set(void *context, const NeededFile *file)
{
    const RebuiltSet *set = context;
    const RebuildCandidate *owner = owner_of(set->forecaster, file);
    return owner && set->rebuilt[owner - set->forecaster->candidates->list.items];
}

double forecaster_percent(void *forecaster, const bool *rebuilt)
{
    return needs_percent_if(needs_of(forecaster), is_in_set, &(RebuiltSet){forecaster, rebuilt});
}

static bool is_within_reach(void *context, const NeededFile *file)
{
    const Forecaster *forecaster = ((const RebuiltSet *)context)->forecaster;
    const RebuildCandidate *owner = owner_of(forecaster, file);
    if (owner)
        return owner->unit->stage < UNIT_DONE || is_in_set(context, file);
    return candidates_source_of(forecaster->candidates, file->path).route &&
           !(forecaster->candidates->context->with_system && overlay_replaces(file->path));
}

double forecaster_reachable(const Forecaster *forecaster, const bool *rebuilt)
{
    return needs_percent_if(needs_of(forecaster), is_within_reach, &(RebuiltSet){forecaster, rebuilt});
}

static char *remedy_of_unit(const RebuildUnit *unit)
{
    const RebuildStep *step = &unit->step;
    const char *advice = strstr(step->reason, "--source") ? NULL : advice_for_obstacle(step->cause);
    return xasprintf("%s was not rebuilt: %s.%s%s", step->name, step->reason, advice ? " " : "", advice ?: "");
}

static RebuildLeftover leftover_of_file(const RebuildCandidates *candidates, const char *path)
{
    const Package *package = owners_identify(&candidates->installation->owners, path, 0);
    const RebuildCandidate *owner = candidates_find(candidates, path);
    FileSource source = candidates_source_of(candidates, path);
    RebuildLeftover left = {xstrdup(path), package->name ? xstrdup(package->name) : NULL, .cause = source.obstacle};
    if (owner && owner->unit->step.kind == REBUILD_CONDA && !left.package)
        left.package = xstrdup(owner->unit->step.name);
    AUTO_REMEDY remedy = remedy_for(package, path, CAUSE_FLAGS);
    if (owner && owner->unit->stage == UNIT_STOPPED) {
        left.cause = owner->unit->step.cause;
        left.remedy = remedy_of_unit(owner->unit);
    } else if (candidates->context->with_system && overlay_replaces(path)) {
        left.cause = OBSTACLE_REBUILT;
        left.remedy = xstrdup(overlay_why_unused(path));
    } else if (source.obstacle == OBSTACLE_REBUILT || (owner && owner->unit->stage == UNIT_DONE)) {
        left.cause = OBSTACLE_REBUILT;
        left.remedy = xstrdup(advice_for_obstacle(OBSTACLE_REBUILT));
    } else if (route_needs_system(source.route) && !candidates->context->with_system) {
        left.cause = OBSTACLE_NEEDS_SYSTEM;
        left.remedy = xstrdup(advice_for_obstacle(OBSTACLE_NEEDS_SYSTEM));
    } else if (source.route) {
        left.cause = OBSTACLE_NOT_CHOSEN;
        left.remedy = xstrdup(advice_for_obstacle(OBSTACLE_NOT_CHOSEN));
    } else {
        left.remedy = source.obstacle == OBSTACLE_NOT_INSTALLED || source.obstacle == OBSTACLE_CONDA
                          ? xstrdup(advice_for_obstacle(source.obstacle))
                          : remedy_text(&remedy);
    }
    return left;
}

static RebuildLeftover leftover_of_function(const SampleSummary *summary, const SampledSymbol *symbol)
{
    const Package *package = sample_package_of(summary, symbol);
    AUTO_REMEDY remedy = sample_remedy_for(summary, symbol);
    Obstacle cause = symbol->kind != SYMBOL_NATIVE                                               ? OBSTACLE_GENERATED
                     : symbol->cause == CAUSE_ASSEMBLY || symbol->cause == CAUSE_INLINE_ASSEMBLY ? OBSTACLE_ASSEMBLY
                     : symbol->cause == CAUSE_PREBUILT || symbol->cause == CAUSE_FLAGS           ? OBSTACLE_PREBUILT
                                                                                                 : OBSTACLE_UNKNOWN;
    return (RebuildLeftover){xstrdup(symbol->module), package->name ? xstrdup(package->name) : NULL, .cause = cause,
                             .remedy = remedy_text(&remedy)};
}

/* Takes it over, and returns the place of its entry. */
static size_t merge(RebuildLeftovers *all, RebuildLeftover left)
{
    for (size_t i = 0; i < all->count; i++) {
        if (text_equal(all->items[i].module, left.module) && text_equal(all->items[i].remedy, left.remedy)) {
            rebuild_leftover_free(&left);
            return i;
        }
    }
    VECTOR_PUSH(all, left);
    return all->count - 1;
}

static int largest_first(const void *a, const void *b)
{
    const RebuildLeftover *first = a, *second = b;
    return COMPARE(second->percent, first->percent) ?: strcmp(first->module, second->module);
}

RebuildLeftovers forecaster_leftovers(const Forecaster *forecaster, const bool *rebuilt, double percent)
{
    AUTO(vector_free)
    NeedShares shares = needs_shares_if(needs_of(forecaster), is_in_set, &(RebuiltSet){forecaster, rebuilt});
    double total = 0;
    VECTOR_EACH (share, &shares)
        total += share->weight;
    RebuildLeftovers left = {0};
    HashMap places = {0};
    VECTOR_EACH (share, &shares) {
        const void *culprit = share->file ? (const void *)share->file : share->function;
        void **place = hashmap_slot(&places, &culprit, sizeof culprit);
        if (!*place)
            *place =
                (void *)(1 + merge(&left, share->file ? leftover_of_file(forecaster->candidates, share->file->path)
                                                      : leftover_of_function(forecaster->summary, share->function)));
        left.items[(size_t)*place - 1].percent += (100 - percent) * share->weight / total;
    }
    hashmap_free(&places, NULL);
    VECTOR_SORT(&left, largest_first);
    return left;
}

RebuildLeftovers leftovers_without_sample(const RebuildCandidates *candidates)
{
    RebuildLeftovers left = {0};
    VECTOR_EACH (candidate, &candidates->list) {
        const RebuildStep *step = &candidate->unit->step;
        if (candidate->unit->stage == UNIT_STOPPED)
            VECTOR_PUSH(&left, (RebuildLeftover){xstrdup(step->files.items[0]), xstrdup(step->name), NAN, step->cause,
                                                 remedy_of_unit(candidate->unit)});
    }
    const Interpreter *python = candidates->context->python;
    const FileResult *core =
        installation_file(candidates->installation, *python->libpython ? python->libpython : python->binary);
    if (core && coverage_of(&core->tally) == COVERAGE_LACKING && !candidates_find(candidates, core->path) &&
        !overlay_replaces(core->path)) {
        VECTOR_PUSH(&left, leftover_of_file(candidates, core->path));
        left.items[left.count - 1].percent = NAN;
    }
    return left;
}
