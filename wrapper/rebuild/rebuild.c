#include "rebuild/rebuild.h"

#include <math.h>
#include <unistd.h>

#include "rebuild/history.h"
#include "rebuild/interruption.h"
#include "rebuild/pipeline.h"
#include "rebuild/placements/overlay/overlay.h"
#include "rebuild/plan/planner.h"
#include "rebuild/plan/prerequisites.h"
#include "rebuild/proof/proof.h"
#include "rebuild/restarts.h"
#include "rebuild/side_by_side.h"
#include "rebuild/workspace.h"

typedef struct {
    const RebuildContext *context;
    const RebuildRequest *request;
    RebuildOutcome *outcome;
    Planner planner;
    Proof *proof;
    RebuildUnits reported; /* the steps of the report, in its order */
    RebuildUnits unproved; /* placed, in that order, and waiting for the workload */
} Rebuilding;

static void add_once(RebuildUnits *units, RebuildUnit *unit)
{
    VECTOR_EACH (known, units)
        if (*known == unit)
            return;
    VECTOR_PUSH(units, unit);
}

static RebuildCandidate *chosen(const Rebuilding *rebuilding, const PlanChoice *choice)
{
    return &rebuilding->planner.candidates.list.items[choice->index];
}

static bool can_run_again(const Rebuilding *rebuilding)
{
    return rebuilding->request->workload && rebuilding->request->workload->command.count;
}

/* The steps so far and those of the plan, which the report only borrows. */
static void report_plan(Rebuilding *rebuilding, const RebuildPlan *plan, RebuildUnits *units)
{
    RebuildOutcome *outcome = rebuilding->outcome;
    VECTOR_EACH (unit, &rebuilding->reported)
        VECTOR_PUSH(units, *unit);
    for (size_t i = 0; plan && i < plan->choices.count; i++)
        add_once(units, chosen(rebuilding, &plan->choices.items[i])->unit);
    free(outcome->fix);
    outcome->fix = prerequisites_fix(units);
    planner_report(&rebuilding->planner, plan, outcome);
}

static bool is_confirmed(Rebuilding *rebuilding, const RebuildPlan *plan)
{
    const RebuildRequest *request = rebuilding->request;
    bool is_news = false;
    VECTOR_EACH (choice, &plan->choices) {
        is_news |= !chosen(rebuilding, choice)->is_proposed;
        chosen(rebuilding, choice)->is_proposed = true;
    }
    if (!is_news)
        return true;
    AUTO(vector_free) RebuildUnits units = {0};
    report_plan(rebuilding, plan, &units);
    RebuildOutcome proposal = *rebuilding->outcome;
    proposal.mode = REBUILD_ONLY_PLANNED;
    proposal.before = rebuilding->proof->sample ? rebuilding->proof->sample->summary.percent_complete : NAN;
    VECTOR_EACH (unit, &units)
        if ((*unit)->stage != UNIT_DONE && (*unit)->stage != UNIT_PLACED)
            VECTOR_PUSH(&proposal.steps, (*unit)->step);
    bool goes_on = request->confirm(request->context, &proposal);
    vector_free(&proposal.steps);
    return goes_on;
}

static bool place(Rebuilding *rebuilding, RebuildUnit *unit)
{
    add_once(&rebuilding->reported, unit);
    if (!pipeline_place(unit) || !proof_test(rebuilding->proof, unit))
        return false;
    if (!can_run_again(rebuilding))
        return pipeline_commit(unit);
    VECTOR_PUSH(&rebuilding->unproved, unit);
    return true;
}

/*
 * It stops at a step that is not installed, since that changes what the others gain. Where the workload is to prove
 * them, all are built first, so that nothing unproved is in use during a long build.
 */
static void stage_and_place(Rebuilding *rebuilding, const RebuildUnits *units)
{
    VECTOR_EACH (unit, units) {
        add_once(&rebuilding->reported, *unit);
        if (!pipeline_stage(*unit) || (!can_run_again(rebuilding) && !place(rebuilding, *unit)))
            return;
    }
    VECTOR_EACH (unit, units)
        if (can_run_again(rebuilding) && !place(rebuilding, *unit))
            return;
}

static void follow(Rebuilding *rebuilding, const RebuildPlan *plan)
{
    AUTO(vector_free) RebuildUnits units = {0};
    VECTOR_EACH (choice, &plan->choices)
        VECTOR_PUSH(&units, chosen(rebuilding, choice)->unit);
    side_by_side_build(&units);
    stage_and_place(rebuilding, &units);
    VECTOR_EACH (unit, &units)
        if ((*unit)->stage == UNIT_STOPPED)
            add_once(&rebuilding->reported, *unit);
}

static void take_sample(Rebuilding *rebuilding)
{
    const SampleSummary *summary = &rebuilding->proof->sample->summary;
    planner_take_sample(&rebuilding->planner, summary);
    rebuilding->outcome->unwound = summary->session->options.dwarf ? summary->percent_complete_true : NAN;
}

static void settle(Rebuilding *rebuilding)
{
    RebuildUnits *unproved = &rebuilding->unproved;
    proof_settle(rebuilding->proof, unproved->items, unproved->count, &rebuilding->outcome->errors);
    VECTOR_EACH (unit, unproved)
        if ((*unit)->stage != UNIT_DONE)
            rebuilding->outcome->forecast = NAN;
    unproved->count = 0;
    take_sample(rebuilding);
}

/* Returns the plan that was not carried out, if there is one. */
static RebuildPlan take_turns(Rebuilding *rebuilding)
{
    RebuildOutcome *outcome = rebuilding->outcome;
    while (!interruption() && !outcome->errors.count) {
        RebuildPlan plan = planner_plan(&rebuilding->planner, &rebuilding->reported);
        if (rebuilding->request->only_plan)
            return plan;
        if (!plan.choices.count && !rebuilding->unproved.count)
            break;
        if (!plan.choices.count) {
            outcome->forecast = plan.percent;
            settle(rebuilding);
        } else if (!interruption() && !is_confirmed(rebuilding, &plan)) {
            outcome->mode = REBUILD_DECLINED;
            return plan;
        } else if (proof_test_original(rebuilding->proof, &outcome->errors)) {
            follow(rebuilding, &plan);
        }
        vector_free(&plan.choices);
    }
    return (RebuildPlan){0};
}

static void conclude(Rebuilding *rebuilding, const RebuildPlan *plan)
{
    RebuildOutcome *outcome = rebuilding->outcome;
    const Proof *proof = rebuilding->proof;
    bool all_installed = true, any_installed = false;
    VECTOR_EACH (unit, &rebuilding->reported) {
        if (!plan && (*unit)->step.status == REBUILD_PLANNED)
            rebuild_step_hold(&(*unit)->step, interruption() ? OBSTACLE_INTERRUPTED : OBSTACLE_NOT_CHOSEN,
                              interruption() ? "it was interrupted"
                                             : "it is built, but gains too little without the others");
        any_installed |= (*unit)->step.status == REBUILD_INSTALLED;
    }
    if (!any_installed)
        outcome->forecast = NAN;
    AUTO(vector_free) RebuildUnits units = {0};
    report_plan(rebuilding, plan, &units);
    VECTOR_EACH (unit, &units) {
        all_installed &= (*unit)->step.status == REBUILD_INSTALLED;
        VECTOR_PUSH(&outcome->steps, (*unit)->step);
        (*unit)->step = (RebuildStep){0};
    }
    if (can_run_again(rebuilding) && outcome->mode != REBUILD_ONLY_PLANNED) {
        outcome->after = proof->sample->summary.percent_complete;
        outcome->after_perf = proof->sample->summary.percent_complete_perf;
        outcome->perf_omits_kernel = proof->sample->summary.omits_kernel_time;
        outcome->depth_needed = proof->sample->summary.depth_needed;
    }
    outcome->slowdown = proof->slowdown > 0 ? proof->slowdown : NAN;
    const Workload *workload = rebuilding->request->workload;
    if (any_installed)
        restarts_find(outcome, workload ? &workload->pids : &(PidList){0});
    bool has_succeeded =
        can_run_again(rebuilding) ? proof->sample->summary.percent_complete >= outcome->min : all_installed;
    outcome->ok = has_succeeded && !outcome->errors.count && !interruption();
}

/* False, with the reason, if nothing that is installed is the user's to change. */
static bool is_changeable(const Installation *installation, Error *error)
{
    const Interpreter *python = installation->python;
    const char *read_only = NULL;
    VECTOR_EACH (group, &installation->scan.groups) {
        const Distribution *installed = installation_owner(installation, group->files.items[0]);
        if (!installed || group->package->manager == MANAGER_SYSTEM)
            continue;
        if (access(installed->directory, W_OK) == 0)
            return true;
        read_only = installed->directory;
    }
    if (python->externally_managed)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is externally managed: its packages belong to the system. Make a venv, or add --system to "
                         "rebuild into an overlay",
                         python->executable);
    return !read_only || error_set(error, ERROR_SYSTEM,
                                   "the environment is read-only: cannot write %s. Run this as its owner", read_only);
}

static bool gather(Rebuilding *rebuilding, Error *error)
{
    const RebuildContext *context = rebuilding->context;
    const RebuildRequest *request = rebuilding->request;
    RebuildCandidates *candidates = &rebuilding->planner.candidates;
    if (!context->with_system && !is_changeable(candidates->installation, error))
        return false;
    for (size_t i = 0; i < request->names->count; i++)
        if (!candidates_add_named(candidates, request->names->items[i], error))
            return false;
    if (!request->names->count && !request->workload)
        candidates_add_failing(candidates);
    VECTOR_EACH (problem, &candidates->installation->scan.errors)
        rebuild_say(context, "Cannot judge %s: %s", problem->path, problem->message);
    VECTOR_EACH (candidate, &candidates->list) {
        RebuildUnit *unit = candidate->unit;
        if (!unit->site && !context->wheelhouse && overlay_replaces_all(&unit->step.files)) {
            unit->stage = UNIT_DONE;
            unit->step.status = REBUILD_INSTALLED;
        }
        if (unit->stage >= UNIT_DONE)
            VECTOR_PUSH(&rebuilding->reported, unit);
    }
    return true;
}

static void rebuild(const RebuildContext *context, const RebuildRequest *request, Proof *proof, RebuildOutcome *outcome)
{
    bool wants_libraries = context->with_system && !request->workload && !request->names->count;
    AUTO(installation_free)
    Installation installation = installation_read(context->python, context->config, wants_libraries);
    Rebuilding rebuilding = {
        context,
        request,
        outcome,
        {{context, .installation = &installation}, outcome->min, .adds_candidates = !request->names->count},
        .proof = proof};
    Error error;
    if (!gather(&rebuilding, &error)) {
        rebuild_outcome_fail(outcome, &error);
    } else if (!request->workload || proof->sample || proof_begin(proof, &outcome->errors)) {
        if (proof->sample) {
            outcome->before = proof->sample->summary.percent_complete;
            take_sample(&rebuilding);
        }
        RebuildPlan plan = take_turns(&rebuilding);
        if (rebuilding.unproved.count)
            settle(&rebuilding);
        conclude(&rebuilding, outcome->mode == REBUILD_CARRIED_OUT ? NULL : &plan);
        vector_free(&plan.choices);
    }
    planner_free(&rebuilding.planner);
    vector_free(&rebuilding.reported);
    vector_free(&rebuilding.unproved);
}

/* A process or a recording names its Python only by what it has loaded, so it is sampled first. */
static bool find_python(const RebuildRequest *request, Proof *proof, Interpreter *python, RebuildOutcome *outcome)
{
    const Workload *workload = request->workload;
    if (workload && !workload->command.count && !proof_begin(proof, &outcome->errors))
        return false;
    AUTO_FREE char *program = request->python ? xstrdup(request->python)
                              : proof->sample ? workload_sample_python(proof->sample)
                              : workload      ? workload_python(&workload->command)
                                              : NULL;
    program = program ?: interpreter_find_default();
    Error error = {.message = "found no Python; name one with --python"};
    if (!program || !interpreter_ask(python, program, &error))
        return rebuild_outcome_fail(outcome, &error);
    outcome->python = xstrdup(python->executable);
    return true;
}

typedef struct {
    const RebuildContext *context;
    const HistoryLocks *locks; /* NULL where nothing is changed */
} Rescue;

static void rescue(void *pointer)
{
    const Rescue *plan = pointer;
    Error error;
    if (plan->locks && !history_recover(plan->context, plan->locks, &error))
        rebuild_say(plan->context, "%s", error.message);
}

void rebuild_run(RebuildContext context, const RebuildRequest *request, RebuildOutcome *outcome)
{
    outcome->mode = request->undo        ? REBUILD_TAKEN_BACK
                    : request->only_plan ? REBUILD_ONLY_PLANNED
                                         : REBUILD_CARRIED_OUT;
    interruptions_catch();
    AUTO_INTERPRETER python = {0};
    AUTO(dpkg_free) DpkgDatabase dpkg = {0};
    AUTO(proof_free) Proof proof = {&context, .workload = request->workload};
    AUTO(history_unlock) HistoryLocks locks = {0};
    AUTO(workspace_close) Workspace workspace = {0};
    AUTO(probe_end) PythonProbe probe = {.python = &python};
    AUTO_STRLIST estimated = {0};
    context.estimated = &estimated;
    context.python = &python;
    context.dpkg = &dpkg;
    context.probe = &probe;
    Rescue after_kill = {&context, request->only_plan ? NULL : &locks};
    Error error;
    if (!find_python(request, &proof, &python, outcome))
        return;
    /* An undo has to work on a full disk, so it has no workspace. */
    if ((!request->only_plan && !history_lock(&context, &locks, &error)) ||
        (!request->undo && ((!request->only_plan && !history_recover(&context, &locks, &error)) ||
                            !workspace_open(&workspace, rescue, &after_kill, &error)))) {
        rebuild_outcome_fail(outcome, &error);
        return;
    }
    context.work = workspace.directory;
    if (request->undo)
        history_undo(&context, !request->python || context.with_system, request->only_plan, outcome);
    else
        rebuild(&context, request, &proof, outcome);
    if (!request->undo)
        rescue(&after_kill);
    outcome->workload_seconds = proof.seconds;
    if (interruption() && !request->undo)
        strlist_add(&outcome->errors, "interrupted; what was proved so far stays");
}
