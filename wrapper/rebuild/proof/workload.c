#include "rebuild/proof/workload.h"

#include <math.h>
#include <sys/resource.h>

#include "base/path.h"
#include "base/text.h"
#include "rebuild/build.h"
#include "rebuild/interruption.h"
#include "rebuild/placements/overlay/launch.h"
#include "rebuild/proof/streams.h"
#include "run/target_python.h"

/* The forecast follows each stack to its root, and a server's are deep: so long copies, and not too many of them. */
#define SAMPLES_A_SECOND 499
#define PERCENT_JUDGED_NEEDED 50

/* Not through `fpcc exec` itself, whose own start would be sampled and blamed. */
bool workload_environment(const RebuildContext *context, Environment *environment, Error *error)
{
    *environment = environment_make(environ, NULL);
    AUTO(overlay_launch_free) OverlayLaunch launch = {0};
    if (context->with_system && !overlay_prepare_launch(&launch, env_value("LD_AUDIT"), error))
        return false;
    for (size_t i = 0; i < launch.notes.count; i++)
        rebuild_say(context, "%s", launch.notes.items[i]);
    if (launch.variable)
        environment_set(environment, "LD_AUDIT", strchr(launch.variable, '=') + 1);
    return true;
}

static double cpu_seconds_of_children(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static bool run_command(const RebuildContext *context, SessionOptions options, WorkloadSample *sample, Error *error)
{
    AUTO_ENVIRONMENT environment = {0};
    if (!workload_environment(context, &environment, error))
        return false;
    WorkloadStreams streams;
    bool ran = streams_open(&streams, context->work, error);
    options.environment = environment_list(&environment);
    options.command_input = streams.input;
    options.command_output = streams.output;
    double cpu_before = cpu_seconds_of_children();
    uint64_t start = time_now();
    ran = ran && session_run(&sample->session, &options, error);
    const SampleTarget *target = &sample->session.target;
    sample->run = (WorkloadRun){.ending = ran && target->timed_out ? RUN_CUT_OFF
                                          : ran && !target->status ? RUN_PASSED
                                                                   : RUN_FAILED,
                                .seconds = seconds_since(start),
                                .cpu_seconds = cpu_seconds_of_children() - cpu_before};
    sample->run.output = streams_close(&streams);
    return ran;
}

WorkloadSample *workload_sample(const RebuildContext *context, const Workload *workload, double limit)
{
    SessionOptions options = {.command = workload->command.items,
                              .pids = workload->pids,
                              .input = workload->input,
                              .rate = SAMPLES_A_SECOND,
                              .duration = workload->duration > 0 && limit > 0 ? fmin(workload->duration, limit)
                                                                              : fmax(workload->duration, limit),
                              .stack_bytes = STACK_BYTES_LIMIT,
                              .dwarf = !workload->input,
                              .forecasts = true,
                              .allow = workload->allow};
    WorkloadSample *sample = xcalloc(1, sizeof *sample);
    Error error;
    bool ran = options.command ? run_command(context, options, sample, &error)
                               : session_run(&sample->session, &options, &error);
    interruption_note(sample->session.target.child.interruption);
    sample->summary =
        sample_summary_make(&sample->session, (Thresholds){.min = workload->min, .min_judged = PERCENT_JUDGED_NEEDED},
                            ran ? NULL : error.message);
    return sample;
}

void workload_sample_free(WorkloadSample **sample)
{
    if (!*sample)
        return;
    sample_summary_free(&(*sample)->summary);
    session_free(&(*sample)->session);
    free(STEAL(*sample));
}

char *workload_python(const StrList *command)
{
    AUTO_ENVIRONMENT ours = environment_make(environ, NULL);
    /* The first word that shows a Python counts, so `env`, `nice` and their like may come before it. */
    for (size_t i = 0; i < command->count; i++) {
        /* `uv run python` means the project's, whatever is on PATH. */
        if (text_equal(path_base(command->items[i]), "uv"))
            return env_value("UV_PROJECT_ENVIRONMENT") ? path_absolute(env_value("UV_PROJECT_ENVIRONMENT"))
                                                       : path_find_program(".venv/bin/python");
        char *python = python_that_runs(&ours, command->items[i]);
        if (python)
            return python;
    }
    return NULL;
}

char *workload_sample_python(const WorkloadSample *sample)
{
    const char *python = NULL;
    VECTOR_EACH (blame, &sample->summary.blamed) {
        const Package *package = sample_package_of(&sample->summary, blame->symbol);
        if (package->python && package->kind == PACKAGE_DISTRIBUTION)
            return xstrdup(package->python);
        python = python ?: package->python;
    }
    return python ? xstrdup(python) : NULL;
}
