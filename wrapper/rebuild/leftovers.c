#include "rebuild/leftovers.h"

#include <math.h>

#include "base/text.h"
#include "package/remedy.h"
#include "profile/counter.h"
#include "rebuild/placements/overlay/launch.h"
#include "rebuild/placements/overlay/overlay.h"

/* A command would only be this one again; advice without one says what else would rebuild it. */
static char *remedy_of_candidate(const RebuildCandidate *candidate)
{
    const RebuildStep *step = &candidate->step;
    const Package *package = candidate->target.package;
    AUTO_REMEDY remedy = package ? remedy_for(package, false, CAUSE_FLAGS) : (Remedy){0};
    const char *advice = remedy.advice && !remedy.command ? remedy.advice : "";
    if (!*advice && text_starts_with(step->reason, "no source"))
        advice = remedy_for_missing_source().advice;
    return xasprintf("%s was not rebuilt: %s.%s%s", step->name, step->reason, *advice ? " " : "", advice);
}

static char *remedy_of_blame(const SampleSummary *summary, const SampledSymbol *symbol,
                             const RebuildCandidates *candidates)
{
    const RebuildCandidate *candidate = symbol_needs_flags(symbol) ? candidates_find(candidates, symbol->module) : NULL;
    if (candidate && candidate->step.status == REBUILD_PLANNED && candidate->is_proposed)
        return NULL;
    if (candidate && candidate->step.status != REBUILD_PLANNED && candidate->step.reason)
        return remedy_of_candidate(candidate);
    if (candidates->with_system && overlay_replaces(symbol->module))
        return xstrdup(overlay_why_unused(symbol->module));
    if (symbol_needs_flags(symbol) && candidate && candidate->state == PLAN_DONE)
        return xstrdup(remedy_for_rebuilt().advice);
    AUTO_REMEDY remedy = sample_remedy_for(summary, symbol);
    return remedy_text(&remedy);
}

static void add_share(RebuildLeftovers *left, const char *module, const char *package, const char *remedy,
                      double percent)
{
    VECTOR_EACH (entry, left) {
        if (text_equal(entry->module, module) && text_equal(entry->remedy, remedy)) {
            entry->percent += percent;
            return;
        }
    }
    VECTOR_PUSH(left, (RebuildLeftover){xstrdup(module), package ? xstrdup(package) : NULL, percent, xstrdup(remedy)});
}

static int largest_first(const void *a, const void *b)
{
    const RebuildLeftover *first = a, *second = b;
    return first->percent != second->percent ? COMPARE(second->percent, first->percent)
                                             : strcmp(first->module, second->module);
}

RebuildLeftovers leftovers_of_sample(const SampleSummary *summary, const RebuildCandidates *candidates)
{
    RebuildLeftovers left = {0};
    VECTOR_EACH (blame, &summary->blamed) {
        const Package *package = sample_package_of(summary, blame->symbol);
        AUTO_FREE char *remedy = remedy_of_blame(summary, blame->symbol, candidates);
        if (remedy)
            add_share(&left, blame->symbol->module, package->name, remedy, percent_of(blame->samples, summary->judged));
    }
    VECTOR_SORT(&left, largest_first);
    return left;
}

RebuildLeftovers leftovers_of_candidates(const RebuildCandidates *candidates)
{
    RebuildLeftovers left = {0};
    VECTOR_EACH (candidate, &candidates->list) {
        const RebuildStep *step = &candidate->step;
        AUTO_FREE char *remedy = candidate->state == PLAN_UNAVAILABLE ? remedy_of_candidate(candidate) : NULL;
        if (remedy)
            add_share(&left, step->files.count ? step->files.items[0] : step->name, step->name, remedy, NAN);
    }
    return left;
}
