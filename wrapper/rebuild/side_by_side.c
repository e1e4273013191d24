#include "rebuild/side_by_side.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "check/pool.h"
#include "rebuild/build.h"
#include "rebuild/interruption.h"
#include "rebuild/pipeline.h"
#include "record/event.h"

/* Each build may use every core, so a third would add little but the need for memory. */
#define LANE_COUNT 2
#define TICK_MILLISECONDS 1000

/* A worker is a copy of this process. It tells of its build in messages: one of these, a text, and a NUL. */
typedef enum {
    TOLD_SENTENCE = 1,
    TOLD_COMPILES,
    TOLD_LOG,
    TOLD_EXCERPT,
    TOLD_THING,
    TOLD_PACKAGE,
    TOLD_COMMAND,
    TOLD_COMPILED,
    TOLD_SECONDS,
    TOLD_CAUSE,
    TOLD_REASON,
} Told;

typedef struct {
    RebuildUnit *unit; /* NULL while the lane is free */
    pid_t worker;
    int channel;
    StrBuf heard;
    size_t handled; /* of those bytes */
    size_t compiles;
} Lane;

static void tell(int channel, Told what, const char *text)
{
    if (text)
        dprintf(channel, "%c%s%c", what, text, '\0');
}

static void tell_number(int channel, Told what, double number)
{
    dprintf(channel, "%c%f%c", what, number, '\0');
}

static void tell_each(int channel, Told what, const StrList *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        tell(channel, what, texts->items[i]);
}

static void tell_sentence(void *channel, const char *sentence)
{
    tell(*(int *)channel, TOLD_SENTENCE, sentence);
}

static void tell_progress(void *channel, const char *label, double seconds, double left, size_t compiles)
{
    (void)label, (void)seconds, (void)left;
    tell_number(*(int *)channel, TOLD_COMPILES, (double)compiles);
}

static _Noreturn void work(RebuildUnit *unit, int channel, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    RebuildContext context = *unit->context;
    context.listener = (RebuildListener){tell_sentence, tell_progress, &channel};
    unit->context = &context;
    const RebuildStep *step = &unit->step;
    free(pipeline_build(unit));
    tell(channel, TOLD_LOG, step->log);
    tell_each(channel, TOLD_EXCERPT, &step->excerpt);
    tell_each(channel, TOLD_THING, &step->lack.things);
    tell_each(channel, TOLD_PACKAGE, &step->lack.packages);
    tell_each(channel, TOLD_COMMAND, &step->lack.commands);
    tell_number(channel, TOLD_COMPILED, step->compiled);
    tell_number(channel, TOLD_SECONDS, step->seconds);
    tell_number(channel, TOLD_CAUSE, step->cause);
    tell(channel, TOLD_REASON, step->reason);
    _exit(0);
}

static void hear(Lane *lane, Told what, const char *text)
{
    RebuildStep *step = &lane->unit->step;
    double number = strtod(text, NULL);
    // clang-format off
    switch (what) {
    case TOLD_SENTENCE: rebuild_say(lane->unit->context, "%s", text); break;
    case TOLD_COMPILES: lane->compiles = (size_t)number; break;
    case TOLD_LOG:      step->log = step->log ?: xstrdup(text); break;
    case TOLD_EXCERPT:  strlist_add(&step->excerpt, text); break;
    case TOLD_THING:    strlist_add(&step->lack.things, text); break;
    case TOLD_PACKAGE:  strlist_add(&step->lack.packages, text); break;
    case TOLD_COMMAND:  strlist_add(&step->lack.commands, text); break;
    case TOLD_COMPILED: step->compiled = number > 0; break;
    case TOLD_SECONDS:  step->seconds = number; break;
    case TOLD_CAUSE:    step->cause = (Obstacle)number; break;
    case TOLD_REASON:   rebuild_step_fail(step, step->cause, "%s", text); break;
    }
    // clang-format on
}

/* False once the worker has ended. */
static bool listen_to(Lane *lane)
{
    ssize_t size = strbuf_read(&lane->heard, lane->channel);
    if (size <= 0)
        return size < 0 && errno == EINTR;
    for (const char *end; (end = memchr(lane->heard.data + lane->handled, 0, lane->heard.length - lane->handled));) {
        const char *message = lane->heard.data + lane->handled;
        hear(lane, (Told)message[0], message + 1);
        lane->handled = (size_t)(end + 1 - lane->heard.data);
    }
    return true;
}

/* If it cannot, staging builds the unit by itself. */
static void begin(Lane *lane, RebuildUnit *unit)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t parent = getpid();
    fflush(NULL);
    pid_t worker = fork();
    if (worker == 0)
        work(unit, ends[1], parent);
    close(ends[1]);
    if (worker < 0)
        close(ends[0]);
    else
        *lane = (Lane){unit, worker, .channel = ends[0]};
}

/* False if its build failed. */
static bool end(Lane *lane)
{
    RebuildUnit *unit = lane->unit;
    int status = 0;
    while (waitpid(lane->worker, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status))
        rebuild_step_fail(&unit->step, OBSTACLE_ERROR, "the build was ended by signal %d", WTERMSIG(status));
    close(lane->channel);
    strbuf_free(&lane->heard);
    *lane = (Lane){0};
    return !unit->step.cause || pipeline_stop(unit);
}

static void show_progress(const Lane *lanes, double seconds, double estimate)
{
    const RebuildListener *listener = NULL;
    AUTO_STRLIST names = {0};
    size_t compiles = 0;
    for (const Lane *lane = lanes; lane < lanes + LANE_COUNT; lane++) {
        if (lane->unit) {
            listener = &lane->unit->context->listener;
            strlist_add(&names, lane->unit->step.name);
            compiles += lane->compiles;
        }
    }
    AUTO_FREE char *joined = strlist_join(&names, " and ");
    AUTO_FREE char *label = xasprintf("%s: the build", joined);
    if (listener && listener->progress)
        listener->progress(listener->context, label, seconds, estimate - seconds, compiles);
}

/* Waits for news, a tick at most. False if a build failed. */
static bool attend(Lane *lanes)
{
    struct pollfd waits[LANE_COUNT];
    for (size_t i = 0; i < LANE_COUNT; i++) {
        waits[i] = (struct pollfd){lanes[i].unit ? lanes[i].channel : -1, POLLIN, 0};
        if (lanes[i].unit && interruption())
            kill(lanes[i].worker, interruption());
    }
    poll(waits, LANE_COUNT, TICK_MILLISECONDS);
    bool is_sound = true;
    for (size_t i = 0; i < LANE_COUNT; i++)
        if (lanes[i].unit && waits[i].revents && !listen_to(&lanes[i]))
            is_sound &= end(&lanes[i]);
    return is_sound;
}

static int longest_first(const void *a, const void *b)
{
    return COMPARE((*(RebuildUnit *const *)b)->step.estimate, (*(RebuildUnit *const *)a)->step.estimate);
}

/* A wheel's build asks the environment's Python, which one process at a time can do. */
static bool would_gain(const RebuildUnit *unit)
{
    return unit->stage == UNIT_READY && rebuild_kind_is_overlaid(unit->step.kind) && unit->step.estimate > 0 &&
           !unit->step.lack.things.count;
}

void side_by_side_build(const RebuildUnits *units)
{
    AUTO(vector_free) RebuildUnits queue = {0};
    double estimate = 0;
    VECTOR_EACH (unit, units) {
        if (would_gain(*unit)) {
            VECTOR_PUSH(&queue, *unit);
            estimate += (*unit)->step.estimate;
        }
    }
    /* Who limits the jobs of one build has no room for two. */
    if (queue.count < 2 || pool_usable_cores() < 2 || strstr(env_value("DEB_BUILD_OPTIONS") ?: "", "parallel="))
        return;
    VECTOR_SORT(&queue, longest_first);
    Lane lanes[LANE_COUNT] = {0};
    uint64_t start = time_now();
    for (size_t next = 0;;) {
        bool is_busy = false;
        for (Lane *lane = lanes; lane < lanes + LANE_COUNT; lane++) {
            if (!lane->unit && next < queue.count && !interruption())
                begin(lane, queue.items[next++]);
            is_busy |= lane->unit != NULL;
        }
        if (!is_busy)
            return;
        if (!attend(lanes))
            next = queue.count;
        show_progress(lanes, seconds_since(start), estimate);
    }
}
