#include "rebuild/workload.h"

#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "rebuild/build.h"
#include "rebuild/placements/overlay/launch.h"
#include "rebuild/placements/overlay/overlay.h"
#include "run/target_python.h"

/* The forecast follows each stack to its root, and a server's are deep: so long copies, and not too many of them. */
#define SAMPLES_A_SECOND 499
#define PERCENT_JUDGED_NEEDED 50

/* Not through `fpcc exec` itself, whose own start would be sampled and blamed. */
static bool add_overlay(const RebuildContext *context, Environment *environment, Error *error)
{
    AUTO(overlay_launch_free) OverlayLaunch launch = {0};
    if (!overlay_prepare_launch(&launch, env_value("LD_AUDIT"), error))
        return false;
    for (size_t i = 0; i < launch.notes.count; i++)
        rebuild_say(context, "%s", launch.notes.items[i]);
    if (launch.variable)
        environment_set(environment, "LD_AUDIT", strchr(launch.variable, '=') + 1);
    return true;
}

WorkloadSample *workload_sample(const RebuildContext *context, const Workload *workload)
{
    Error error;
    AUTO_ENVIRONMENT environment = environment_make(environ, NULL);
    bool is_ready = !workload->on_overlay || add_overlay(context, &environment, &error);
    SessionOptions options = {.command = workload->command.items,
                              .environment = environment_list(&environment),
                              .rate = SAMPLES_A_SECOND,
                              .duration = workload->duration,
                              .stack_bytes = STACK_BYTES_LIMIT,
                              .dwarf = true,
                              .command_output = STDERR_FILENO,
                              .allow = workload->allow};
    WorkloadSample *sample = xcalloc(1, sizeof *sample);
    bool ran = is_ready && session_run(&sample->session, &options, &error);
    const SampleTarget *target = &sample->session.target;
    build_note_interruption(target->child.interruption);
    sample->command_failed = !ran || (target->status && !target->timed_out);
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
