#include "rebuild/pipeline.h"

#include <sys/statvfs.h>

#include "base/shell.h"
#include "base/text.h"
#include "rebuild/cost.h"
#include "rebuild/files.h"
#include "rebuild/interruption.h"
#include "rebuild/store.h"

/* A build's objects, for each second that compilers run; and what the smallest one needs. */
#define BYTES_A_SECOND (UINT64_C(1) << 20)
#define LEAST_BYTES (UINT64_C(16) << 20)

static void finish(RebuildUnit *unit, UnitStage stage)
{
    unit->stage = stage;
    unit_close(unit);
    tree_remove(unit->work);
}

bool pipeline_withdraw(RebuildUnit *unit)
{
    Error error;
    unit->stage = UNIT_STAGED;
    if (unit->kind->placement->withdraw(unit, &error))
        return true;
    finish(unit, UNIT_STOPPED);
    return rebuild_step_fail(&unit->step, OBSTACLE_ERROR, "%s%s%s. The next `fpcc rebuild` restores the original",
                             unit->step.reason ?: "", unit->step.reason ? "; then " : "", error.message);
}

bool pipeline_stop(RebuildUnit *unit)
{
    RebuildStep *step = &unit->step;
    if (unit->stage == UNIT_PLACED && pipeline_withdraw(unit) && step->status == REBUILD_FAILED)
        rebuild_step_fail(step, step->cause, "%s; the original is in place", step->reason);
    finish(unit, UNIT_STOPPED);
    return false;
}

static char *find_kept(RebuildUnit *unit)
{
    AUTO_STRBUF inputs = {0};
    return unit->kind->describe(unit, &inputs) ? store_find(&inputs) : NULL;
}

static bool has_room(RebuildUnit *unit)
{
    struct statvfs disk;
    uint64_t needed = LEAST_BYTES + (uint64_t)unit->cpu_seconds * BYTES_A_SECOND;
    return statvfs(unit->context->work, &disk) != 0 || (uint64_t)disk.f_bavail * disk.f_frsize >= needed ||
           rebuild_step_fail(&unit->step, OBSTACLE_NO_SPACE, "its build needs some %ju MB in %s, and %ju MB are free",
                             (uintmax_t)(needed >> 20), unit->context->work,
                             (uintmax_t)((uint64_t)disk.f_bavail * disk.f_frsize >> 20));
}

/* Afterwards the store has the build, or its source is at hand. Some builds can be named without their source. */
static bool prepare_source(RebuildUnit *unit)
{
    AUTO_FREE char *kept = find_kept(unit);
    if (!kept && !unit->is_prepared) {
        unit->is_prepared = true;
        if (!unit->kind->prepare(unit))
            return false;
        kept = find_kept(unit);
    }
    if (kept)
        lack_free(&unit->step.lack);
    if (!unit->step.compiled)
        unit->step.estimate = kept ? 0 : cost_estimate(unit);
    return kept || has_room(unit);
}

bool pipeline_prepare(RebuildUnit *unit)
{
    if (unit->stage != UNIT_NEW)
        return unit->stage != UNIT_STOPPED;
    unit->stage = UNIT_READY;
    if (unit->context->wheelhouse && unit->kind->offers)
        unit->offers = unit->kind->offers(unit);
    unit->step.estimate = 0;
    return unit->offers.count || prepare_source(unit) || pipeline_stop(unit);
}

static bool is_same_program(RebuildUnit *unit)
{
    RebuildStep *step = &unit->step;
    AUTO_FREE char *name = shell_quoted(step->name);
    if (!step->differences.count || unit->is_accepted)
        return true;
    return unit->must_be_same
               ? rebuild_step_fail(step, OBSTACLE_DIFFERS,
                                   "it differs from the system's libc, whose loader it must fit")
               : rebuild_step_hold(step, OBSTACLE_DIFFERS,
                                   "it differs from the original; --accept %s installs it all the same", name);
}

static bool examine(RebuildUnit *unit, const char *build)
{
    RebuildStep *step = &unit->step;
    AUTO(code_comparison_free) CodeComparison comparison = {0};
    Error error;
    unit_close(unit);
    if (!unit->kind->open(unit, build))
        return false;
    if (!code_compare(&unit->pairs, &comparison, &error))
        return rebuild_step_fail(step, OBSTACLE_BROKE, "%s", error.message);
    strlist_add_all(&step->differences, &comparison.differences);
    strlist_free(&step->notes);
    strlist_add_all(&step->notes, &comparison.notes);
    if (!comparison_is_better(&comparison))
        return (unit->site ? rebuild_step_hold : rebuild_step_fail)(
            step, OBSTACLE_NO_HELP, "it did not help: %zu functions still lack frame pointers%s",
            comparison.offenders_after, unit->offer ? "" : ", so its build takes them ready-made or gets past fpcc");
    return is_same_program(unit);
}

/* Anyone may have put it there, so its failure is not the unit's. False if fpcc was asked to stop. */
static bool pass_over_offer(RebuildUnit *unit)
{
    RebuildStep *step = &unit->step;
    if (step->cause == OBSTACLE_NO_SPACE || step->cause == OBSTACLE_INTERRUPTED)
        return false;
    AUTO_FREE char *differences = strlist_join(&step->differences, "; ");
    rebuild_say(unit->context, "Not using %s: %s%s%s", unit->offer, step->reason, *differences ? ": " : "",
                differences);
    strlist_free(&step->differences);
    free(STEAL(unit->offer));
    return rebuild_step_resume(step);
}

static bool build_unit(void *context, const char *products, const char *home __attribute__((unused)))
{
    RebuildUnit *unit = context;
    rebuild_say(unit->context, "Building %s %s", unit->step.name, unit->built_version ?: unit->step.version);
    return unit->kind->build(unit, products);
}

char *pipeline_build(RebuildUnit *unit)
{
    AUTO_STRBUF inputs = {0};
    unit->kind->describe(unit, &inputs);
    return store_obtain(unit, &inputs, build_unit, unit);
}

static bool stage_from_source(RebuildUnit *unit)
{
    RebuildStep *step = &unit->step;
    if (!prepare_source(unit))
        return false;
    AUTO_FREE char *lacking = strlist_join(&step->lack.things, ", ");
    if (*lacking)
        return rebuild_step_fail(step, OBSTACLE_PREREQUISITES, "its build needs %s", lacking);
    /* The time of a build that shared the cores with another says little of the next. */
    bool was_built_ahead = step->compiled;
    double before = step->seconds;
    AUTO_FREE char *products = pipeline_build(unit);
    if (products && step->compiled && !was_built_ahead)
        cost_record(unit, step->seconds - before);
    if (!products || examine(unit, products))
        return products != NULL;
    if (step->compiled || step->cause != OBSTACLE_BROKE)
        return false;
    rebuild_say(unit->context, "Not using the kept build of %s: %s", step->name, step->reason);
    store_discard(products);
    return rebuild_step_resume(step) && stage_from_source(unit);
}

static bool stage_next(RebuildUnit *unit)
{
    while (unit->offers.count) {
        unit->offer = STEAL(unit->offers.items[unit->offers.count - 1]);
        unit->offers.count--;
        if (examine(unit, unit->offer))
            return true;
        if (!pass_over_offer(unit))
            return false;
    }
    return stage_from_source(unit);
}

bool pipeline_stage(RebuildUnit *unit)
{
    if (!pipeline_prepare(unit))
        return false;
    if (unit->stage == UNIT_READY && !stage_next(unit))
        return pipeline_stop(unit);
    unit->stage = UNIT_STAGED;
    return true;
}

static bool put_in_use(RebuildUnit *unit)
{
    Error error = {0};
    if (interruption())
        return rebuild_step_fail_by(&unit->step, &error);
    unit->stage = UNIT_PLACED;
    return unit->kind->placement->place(unit, &error) || rebuild_step_fail_by(&unit->step, &error);
}

bool pipeline_restore(RebuildUnit *unit)
{
    return put_in_use(unit) || pipeline_stop(unit);
}

static bool has_other_wanted(const FilePairs *pairs, const FilePair *pair)
{
    VECTOR_EACH (other, pairs)
        if (other != pair && other->is_wanted)
            return true;
    return false;
}

/* A module whose original does not import, as for want of an extra, cannot be shown the same. So it is not swapped. */
static void leave_unprobed(RebuildUnit *unit, const ProbeReplies *before)
{
    AUTO_STRLIST left = {0};
    for (size_t i = 0; i < before->count; i++) {
        ProbeQuestion *question = &unit->questions.items[i];
        FilePairs *pairs = &unit->pairs;
        VECTOR_EACH (pair, pairs) {
            if (!before->items[i].problem || question->kind != PROBE_MODULE ||
                !text_equal(pair->name, question->subject) || !has_other_wanted(pairs, pair))
                continue;
            strlist_add(&left, pair->name);
            question->is_moot = true;
            file_pair_free(pair);
            *pair = pairs->items[--pairs->count];
            break;
        }
    }
    differences_add(&unit->step.notes, "what does not import", "stays as installed:", &left);
}

static bool place_and_probe(RebuildUnit *unit)
{
    PythonProbe *probe = unit->context->probe;
    AUTO_PROBE_REPLIES before = {0};
    AUTO_PROBE_REPLIES after = {0};
    Error error;
    if (!probe_ask(probe, &unit->questions, &before, &error))
        return rebuild_step_fail_by(&unit->step, &error);
    leave_unprobed(unit, &before);
    if (!put_in_use(unit))
        return false;
    if (!probe_ask(probe, &unit->questions, &after, &error))
        return rebuild_step_fail_by(&unit->step, &error);
    return probe_compare(&unit->questions, &before, &after, &unit->step.differences, &error)
               ? is_same_program(unit)
               : rebuild_step_fail(&unit->step, OBSTACLE_BROKE, "%s", error.message);
}

bool pipeline_place(RebuildUnit *unit)
{
    while (!place_and_probe(unit)) {
        if (!unit->offer || unit->step.cause == OBSTACLE_ERROR || !pass_over_offer(unit))
            return pipeline_stop(unit);
        if (!pipeline_withdraw(unit))
            return false;
        if (!stage_next(unit))
            return pipeline_stop(unit);
    }
    return true;
}

bool pipeline_commit(RebuildUnit *unit)
{
    Error error = {0};
    if (interruption() || !unit->kind->placement->commit(unit, &error))
        return rebuild_step_fail_by(&unit->step, &error) || pipeline_stop(unit);
    unit->step.status = REBUILD_INSTALLED;
    /* Only now: someone will install all that is in the wheelhouse. Failing this costs a compile, and no more. */
    if (unit->kind->hand_over && !unit->kind->hand_over(unit, &error))
        rebuild_say(unit->context, "Could not keep the build of %s: %s", unit->step.name, error.message);
    finish(unit, UNIT_DONE);
    return true;
}
