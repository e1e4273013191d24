#include "rebuild/proof/proof.h"

#include "base/path.h"
#include "rebuild/build.h"
#include "rebuild/build_environment.h"
#include "rebuild/interruption.h"
#include "rebuild/pipeline.h"

/* What takes this much longer than it did on the original is taken to hang. */
#define HANG_FACTOR 10
#define HANG_SECONDS 30

static double hang_limit(double seconds)
{
    return HANG_FACTOR * seconds + HANG_SECONDS;
}

static bool run_test(const Proof *proof, RebuildStep *step)
{
    const Interpreter *python = proof->context->python;
    AUTO_ENVIRONMENT environment = {0};
    Error error;
    if (!workload_environment(proof->context, &environment, &error))
        return rebuild_step_fail_by(step, &error);
    AUTO_FREE char *programs = path_parent(python->executable);
    environment_prepend_path(&environment, "PATH", programs);
    environment_set(&environment, "VIRTUAL_ENV", python->is_venv ? python->prefix : NULL);
    if (python->is_conda && !python->is_venv)
        environment_set(&environment, "CONDA_PREFIX", python->prefix);
    BuildCommand test = {(char *[]){"/bin/sh", "-c", (char *)proof->context->test, NULL}, &environment,
                         "the --test command", .limit = proof->test_seconds > 0 ? hang_limit(proof->test_seconds) : 0};
    return build_run(proof->context, &test, step);
}

bool proof_test_original(Proof *proof, StrList *errors)
{
    if (!proof->context->test || proof->test_seconds > 0)
        return true;
    AUTO(rebuild_step_free) RebuildStep step = rebuild_step_new(REBUILD_DISTRIBUTION, "original", "");
    if (run_test(proof, &step)) {
        proof->test_seconds = step.seconds;
        return true;
    }
    if (!interruption())
        strlist_add_owned(errors,
                          xasprintf("before any rebuild, %s%s%s (log: %s)", step.reason, step.excerpt.count ? ": " : "",
                                    step.excerpt.count ? step.excerpt.items[0] : "", step.log ?: "none"));
    return false;
}

bool proof_test(Proof *proof, RebuildUnit *unit)
{
    if (!proof->context->test || run_test(proof, &unit->step))
        return true;
    if (unit->step.cause == OBSTACLE_BUILD_FAILED)
        unit->step.cause = OBSTACLE_BROKE;
    return pipeline_stop(unit);
}

/* Replaces `sample`. */
static void sample_into(Proof *proof, WorkloadSample **sample, WorkloadRuns *runs, const char *sentence)
{
    rebuild_say(proof->context, "%s", sentence);
    workload_sample_free(sample);
    uint64_t start = time_now();
    *sample =
        workload_sample(proof->context, proof->workload, proof->runs.count ? hang_limit(proof->runs.last.seconds) : 0);
    proof->seconds += seconds_since(start);
    workload_runs_add(runs, (*sample)->run);
}

static bool is_usable(const WorkloadSample *sample, const char *what, StrList *errors)
{
    for (size_t i = 0; !interruption() && i < sample->summary.errors.count; i++)
        strlist_add_owned(errors, xasprintf("%s: %s", what, sample->summary.errors.items[i]));
    return !sample->summary.errors.count && !interruption();
}

bool proof_begin(Proof *proof, StrList *errors)
{
    sample_into(proof, &proof->sample, &proof->runs, "Sampling the workload");
    if (is_usable(proof->sample, "the workload", errors))
        return true;
    workload_sample_free(&proof->sample);
    return false;
}

/* Units that are proved together. */
typedef struct {
    Proof *proof;
    RebuildUnit **units;
    size_t count;
    WorkloadSample *sample;
    WorkloadRuns runs;
} Trial;

static void trial_free(Trial *trial)
{
    workload_sample_free(&trial->sample);
}

static bool withdraw_all(const Trial *trial)
{
    bool are_out = true;
    for (size_t i = trial->count; i--;)
        are_out &= trial->units[i]->stage != UNIT_PLACED || pipeline_withdraw(trial->units[i]);
    return are_out;
}

static bool restore_all(const Trial *trial)
{
    for (size_t i = 0; i < trial->count; i++)
        if (trial->units[i]->stage == UNIT_STAGED && !pipeline_restore(trial->units[i]))
            return false;
    return true;
}

static Symptom symptom_so_far(const Trial *trial)
{
    bool accepts = true;
    for (size_t i = 0; i < trial->count; i++)
        accepts &= trial->units[i]->is_accepted;
    Symptom symptom = symptom_of(&trial->proof->runs, &trial->runs, accepts);
    /* Where the original had enough samples, so should the same program. */
    return !symptom && trial->sample->summary.judged < JUDGED_SAMPLES_NEEDED / 2 ? SYMPTOM_ENDS_EARLY : symptom;
}

/* Runs the two sides in turn until the rebuild is cleared, and then in place, or blamed. False if neither can be. */
static bool examine(Trial *trial, Symptom *symptom, StrList *errors)
{
    Proof *proof = trial->proof;
    while (restore_all(trial)) {
        sample_into(proof, &trial->sample, &trial->runs, "Sampling the workload again");
        *symptom = symptom_so_far(trial);
        if (!*symptom || interruption())
            return is_usable(trial->sample, "the workload", errors);
        if (trial->runs.count > 1 && symptom_is_certain(*symptom, &proof->runs, &trial->runs))
            return true;
        AUTO(workload_sample_free) WorkloadSample *again = NULL;
        if (!withdraw_all(trial))
            return false;
        sample_into(proof, &again, &proof->runs, "That run was unlike the first; running the original again");
        if (!is_usable(again, "the workload does not repeat itself, even on the original", errors))
            return false;
        *symptom = symptom_so_far(trial);
        if (!*symptom)
            return is_usable(trial->sample, "the workload", errors) && restore_all(trial);
        if (symptom_is_certain(*symptom, &proof->runs, &trial->runs))
            return true;
    }
    return false;
}

static void blame(const Trial *trial, Symptom symptom)
{
    RebuildStep *step = &trial->units[0]->step;
    const StrList *errors = &trial->sample->summary.errors;
    if (symptom == SYMPTOM_FAILS)
        rebuild_step_fail(step, OBSTACLE_BROKE, "the workload failed afterwards (%s)",
                          errors->count ? errors->items[0] : "");
    else if (symptom == SYMPTOM_HANGS || symptom == SYMPTOM_ENDS_EARLY)
        rebuild_step_fail(step, OBSTACLE_BROKE, "the workload %s afterwards",
                          symptom == SYMPTOM_HANGS ? "hung" : "ended early");
    else if (symptom == SYMPTOM_OTHER_OUTPUT)
        rebuild_step_hold(step, OBSTACLE_OTHER_OUTPUT,
                          "the workload's output changed; --accept %s installs it all the same", step->name);
    else
        rebuild_step_hold(step, OBSTACLE_SLOWER,
                          "the workload took %.2f times the CPU time; --accept %s installs it all the same",
                          slowdown_of(&trial->proof->runs, &trial->runs), step->name);
    pipeline_stop(trial->units[0]);
}

static void adopt(Trial *trial)
{
    Proof *proof = trial->proof;
    for (size_t i = 0; i < trial->count; i++)
        pipeline_commit(trial->units[i]);
    proof->slowdown = (proof->slowdown > 0 ? proof->slowdown : 1) * slowdown_of(&proof->runs, &trial->runs);
    trial->runs.output_varies |= proof->runs.output_varies;
    proof->runs = trial->runs;
    workload_sample_free(&proof->sample);
    proof->sample = STEAL(trial->sample);
}

static bool abandon(const Trial *trial)
{
    for (size_t i = trial->count; i--;) {
        if (trial->units[i]->stage == UNIT_STOPPED)
            continue;
        rebuild_step_fail(&trial->units[i]->step, interruption() ? OBSTACLE_INTERRUPTED : OBSTACLE_ERROR,
                          "it was not proved");
        pipeline_stop(trial->units[i]);
    }
    return false;
}

bool proof_settle(Proof *proof, RebuildUnit **units, size_t count, StrList *errors)
{
    AUTO(trial_free) Trial trial = {.proof = proof, .units = units, .count = count};
    Symptom symptom = SYMPTOM_NONE;
    if (interruption() || errors->count || !examine(&trial, &symptom, errors))
        return abandon(&trial);
    if (!symptom || count == 1) {
        if (symptom)
            blame(&trial, symptom);
        else
            adopt(&trial);
        return true;
    }
    /* Halving finds the one to blame, so that the others stay. */
    if (!withdraw_all(&trial))
        return abandon(&trial);
    bool is_sound = proof_settle(proof, units, count / 2, errors);
    return proof_settle(proof, units + count / 2, count - count / 2, errors) && is_sound;
}

void proof_free(Proof *proof)
{
    workload_sample_free(&proof->sample);
}
