#include "rebuild/plan/planner.h"

#include <math.h>

#include "rebuild/cost.h"
#include "rebuild/interruption.h"
#include "rebuild/pipeline.h"

void planner_take_sample(Planner *planner, const SampleSummary *summary)
{
    forecaster_free(&planner->forecaster);
    planner->forecaster = forecaster_make(&planner->candidates, summary, planner->adds_candidates);
    planner->sampled.count = 0;
    VECTOR_EACH (candidate, &planner->candidates.list)
        VECTOR_PUSH(&planner->sampled, candidate->unit->stage == UNIT_DONE);
}

static PlanState state_of(const Planner *planner, size_t index)
{
    const RebuildCandidate *candidate = &planner->candidates.list.items[index];
    const SampleSummary *summary = planner->forecaster.summary;
    UnitStage stage = candidate->unit->stage;
    if (stage == UNIT_STOPPED || (summary && planner->sampled.items[index]))
        return PLAN_UNAVAILABLE;
    if (stage == UNIT_PLACED || stage == UNIT_DONE)
        return PLAN_DONE;
    /* What was measured outranks any forecast. */
    return candidate->is_required                                   ? PLAN_REQUIRED
           : summary && summary->percent_complete < planner->target ? PLAN_OPEN
                                                                    : PLAN_UNAVAILABLE;
}

static RebuildPlan choose(Planner *planner)
{
    size_t count = planner->candidates.list.count;
    const SampleSummary *summary = planner->forecaster.summary;
    AUTO_FREE PlanOption *options = xcalloc(count, sizeof *options);
    RebuildPlan plan = {.percent = NAN};
    for (size_t i = 0; i < count; i++) {
        const RebuildUnit *unit = planner->candidates.list.items[i].unit;
        double estimate = unit->stage == UNIT_STAGED ? 0 : unit->step.estimate;
        options[i] = (PlanOption){
            state_of(planner, i),
            isnan(estimate) ? cost_of_files(unit->context->config, unit->step.name, &unit->step.files) : estimate};
        if (!summary && options[i].state == PLAN_REQUIRED)
            VECTOR_PUSH(&plan.choices, (PlanChoice){i, NAN});
    }
    if (!summary)
        return plan;
    /* The forecast may start from a little more than was measured; the target moves with it. */
    AUTO_FREE bool *none = xcalloc(count, sizeof *none);
    double optimism = fmax(0, forecaster_percent(&planner->forecaster, none) - summary->percent_complete);
    return plan_choose(options, count, planner->target + optimism, forecaster_percent, &planner->forecaster);
}

RebuildPlan planner_plan(Planner *planner, RebuildUnits *stopped)
{
    for (;;) {
        RebuildPlan plan = choose(planner);
        bool has_learnt = false;
        VECTOR_EACH (choice, &plan.choices) {
            RebuildUnit *unit = planner->candidates.list.items[choice->index].unit;
            unit->step.gain = choice->gain;
            if (unit->stage != UNIT_NEW || interruption())
                continue;
            has_learnt = true;
            if (!pipeline_prepare(unit))
                VECTOR_PUSH(stopped, unit);
        }
        if (!has_learnt)
            return plan;
        vector_free(&plan.choices);
    }
}

void planner_report(const Planner *planner, const RebuildPlan *plan, RebuildOutcome *outcome)
{
    const Forecaster *forecaster = &planner->forecaster;
    rebuild_leftovers_free(&outcome->left);
    if (!forecaster->summary) {
        outcome->left = leftovers_without_sample(&planner->candidates);
        return;
    }
    AUTO_FREE bool *rebuilt = xcalloc(planner->candidates.list.count, sizeof *rebuilt);
    bool is_as_sampled = true;
    for (size_t i = 0; i < planner->candidates.list.count; i++)
        is_as_sampled &= !(rebuilt[i] = state_of(planner, i) == PLAN_DONE);
    for (size_t i = 0; plan && i < plan->choices.count; i++)
        is_as_sampled &= !(rebuilt[plan->choices.items[i].index] = true);
    double percent = is_as_sampled && !plan ? forecaster->summary->percent_complete
                                            : forecaster_percent((void *)forecaster, rebuilt);
    if (plan || !is_as_sampled)
        outcome->forecast = percent;
    outcome->left = forecaster_leftovers(forecaster, rebuilt, percent);
    outcome->reachable = fmax(percent, forecaster_reachable(forecaster, rebuilt));
}

void planner_free(Planner *planner)
{
    forecaster_free(&planner->forecaster);
    candidates_free(&planner->candidates);
    vector_free(&planner->sampled);
}
