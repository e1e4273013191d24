#include "rebuild/build.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "rebuild/build_environment.h"
#include "rebuild/failure.h"
#include "rebuild/interruption.h"
#include "rebuild/workspace.h"
#include "record/event.h"
#include "run/result.h"
#include "run/store.h"

#define TICK_MILLISECONDS 1000
#define SECONDS_BEFORE_NAMING_LOG 10
/* The end of the output is all that explains a failure. */
#define EXPLAINED_BYTES ((size_t)1 << 20)

typedef struct {
    const RebuildContext *context;
    const BuildCommand *build;
    char *label;
    uint64_t start;
    int log;
    const RebuildStep *step;
    bool has_named_log;
    int status;
    Child child;
    bool has_hung;
} RunningBuild;

static int open_log(const RebuildContext *context, RebuildStep *step, Error *error)
{
    if (!step->log) {
        AUTO_ENVIRONMENT ours = environment_make(environ, NULL);
        AUTO_FREE char *directory = cache_folder("logs", NULL) ?: store_make_temporary(&ours, "logs-", error);
        if (!directory)
            return -1;
        step->log = xasprintf("%s/%s-%" PRIu64 ".log", directory, path_base(step->name), context->stamp);
    }
    int log = open(step->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        error_from_errno(error, "cannot write %s", step->log);
    return log;
}

Environment build_environment(const char *directory)
{
    Environment users = environment_make(environ, NULL);
    build_environment_clean(&users);
    Environment environment = environment_make(environment_list(&users), directory);
    environment_free(&users);
    return environment;
}

static void on_compiles(void *context, size_t compiles)
{
    RunningBuild *running = context;
    const RebuildListener *listener = &running->context->listener;
    if (!running->has_named_log && seconds_since(running->start) > SECONDS_BEFORE_NAMING_LOG) {
        rebuild_say(running->context, "The output for %s goes to %s", running->step->name, running->step->log);
        running->has_named_log = true;
    }
    double seconds = seconds_since(running->start);
    double left = running->build->compiles ? running->step->estimate - running->step->seconds - seconds : NAN;
    if (listener->progress)
        listener->progress(listener->context, running->label, seconds, left, compiles);
}

static void on_tick(void *context)
{
    RunningBuild *running = context;
    on_compiles(context, 0);
    if (running->build->limit > 0 && seconds_since(running->start) > running->build->limit)
        running->has_hung = kill(-running->child.pid, SIGKILL) == 0;
}

static bool run_wrapped(RunningBuild *running, const Environment *environment, Error *error)
{
    AUTO_RUN_RESULT result = {0};
    AUTO_STRLIST command = {0};
    strlist_add_argv(&command, running->build->argv);
    RunRequest request = {.command = &command,
                          .config = running->context->config,
                          .environment = environment,
                          .output = running->log,
                          .tick = on_compiles,
                          .context = running};
    bool ran = run_build(&result, &request, error) == RUN_DONE;
    running->status = result.status;
    interruption_note(result.interruption);
    return ran;
}

static bool run_plain(RunningBuild *running, const Environment *environment, Error *error)
{
    ChildSpec spec = {.argv = running->build->argv,
                      .environment = environment_list(environment),
                      .directory = environment->directory,
                      .input = CHILD_DEV_NULL,
                      .output = running->log,
                      .errors = running->log,
                      .own_group = true,
                      .kept = true};
    ChildWatch watch = {.tick = on_tick, .context = running, .tick_milliseconds = TICK_MILLISECONDS};
    bool ran = child_run(&running->child, &spec, &watch, error);
    running->status = running->child.status;
    interruption_note(running->child.interruption);
    return ran;
}

static BuildFailure read_failure(const char *path, off_t start)
{
    AUTO(file_unmap) ByteSpan log = {0};
    file_map(path, &log, NULL);
    ByteSpan output = span_from(log, (uint64_t)start);
    if (output.size > EXPLAINED_BYTES)
        output = span_from(output, output.size - EXPLAINED_BYTES);
    AUTO_FREE char *text = xstrndup(output.size ? (const char *)output.data : "", output.size);
    return build_failure_read(text);
}

static bool explain(const RunningBuild *running, off_t start, RebuildStep *step)
{
    const char *activity = running->build->activity;
    AUTO(build_failure_free) BuildFailure failure = read_failure(step->log, start);
    strlist_free(&step->excerpt);
    strlist_add_all(&step->excerpt, &failure.lines);
    if (running->has_hung)
        return rebuild_step_fail(step, OBSTACLE_BROKE, "%s hung", activity);
    if (failure.disk_is_full)
        return rebuild_step_fail(step, OBSTACLE_NO_SPACE, "%s failed: no space left on the disk", activity);
    if (failure.missing) {
        lack_add_missing(&step->lack, running->context->config, failure.missing);
        return rebuild_step_fail(step, OBSTACLE_BUILD_FAILED, "%s failed, and did not find %s", activity,
                                 failure.missing);
    }
    if (WIFSIGNALED(running->status))
        return rebuild_step_fail(step, OBSTACLE_BUILD_FAILED, "%s was ended by signal %d", activity,
                                 WTERMSIG(running->status));
    return rebuild_step_fail(step, OBSTACLE_BUILD_FAILED, "%s failed with status %d", activity,
                             WEXITSTATUS(running->status));
}

bool build_run(const RebuildContext *context, const BuildCommand *build, RebuildStep *step)
{
    Error error = {0};
    AUTO_FREE char *temporary = path_join(context->work, "tmp");
    AUTO_CLOSE int log =
        interruption() || !path_make_directories(temporary, &error) ? -1 : open_log(context, step, &error);
    if (log < 0)
        return rebuild_step_fail_by(step, &error);
    /* What an installer leaves there when it is ended goes with the rest. */
    AUTO_ENVIRONMENT environment = environment_copy(build->environment);
    environment_set(&environment, "TMPDIR", temporary);
    AUTO_STRLIST words = {0};
    strlist_add_argv(&words, build->argv);
    AUTO_FREE char *line = shell_join(&words);
    dprintf(log, "$ %s\n", line);
    off_t start = lseek(log, 0, SEEK_END);

    AUTO_FREE char *label = xasprintf("%s: %s", step->name, build->activity);
    RunningBuild running = {context, build, label, time_now(), log, .step = step};
    bool ran = (build->compiles ? run_wrapped : run_plain)(&running, &environment, &error);
    step->seconds += seconds_since(running.start);
    if (!ran || interruption())
        return rebuild_step_fail_by(step, &error);
    return running.status == 0 || explain(&running, start, step);
}

double seconds_since(uint64_t start)
{
    return (double)(time_now() - start) / (double)NANOSECONDS_PER_SECOND;
}
