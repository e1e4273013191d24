#include "record/target.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/event.h"

#define LOOK_INTERVAL (NANOSECONDS_PER_SECOND / 20)
#define GRACE_PERIOD (5 * NANOSECONDS_PER_SECOND)

bool target_start(SampleTarget *target, ChildSpec command, uint64_t duration, Error *error)
{
    *target = (SampleTarget){.duration = duration};
    proc_list_children(getpid(), &target->other_children);
    command.held = true;
    if (!child_start(&target->child, &command, error))
        return false;
    VECTOR_PUSH(&target->roots, target->child.pid);
    target->signals = target->child.signals;
    target->adopts =
        duration && prctl(PR_GET_CHILD_SUBREAPER, &target->was_subreaper) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
    return true;
}

static void add_once(PidList *list, pid_t pid)
{
    if (!pid_list_contains(list, pid))
        VECTOR_PUSH(list, pid);
}

bool target_attach(SampleTarget *target, const PidList *pids, uint64_t duration, Error *error)
{
    *target = (SampleTarget){.attached = true, .duration = duration};
    VECTOR_EACH (pid, pids) {
        AUTO_MAPPINGS mappings = {0};
        if (!proc_read_maps(*pid, &mappings, error))
            return false;
        if (!mappings.count)
            return error_set(error, ERROR_UNSUPPORTED, "process %d has ended, or is part of the kernel", *pid);
        long process = proc_status_number(*pid, "Tgid");
        add_once(&target->roots, process > 0 ? (pid_t)process : *pid);
    }
    if (!child_catch_signals(&target->child, error))
        return false;
    target->signals = target->child.signals;
    return true;
}

void target_free(SampleTarget *target)
{
    vector_free(&target->roots);
    vector_free(&target->other_children);
}

static PidList list_orphans(const SampleTarget *target)
{
    AUTO(vector_free) PidList children = {0};
    PidList orphans = {0};
    if (target->adopts)
        proc_list_children(getpid(), &children);
    VECTOR_EACH (child, &children)
        if (*child != target->child.pid && !pid_list_contains(&target->other_children, *child))
            VECTOR_PUSH(&orphans, *child);
    return orphans;
}

PidList target_family(const SampleTarget *target)
{
    PidList family = list_orphans(target);
    VECTOR_EACH (root, &target->roots)
        if (!target->child.ended) /* once reaped, its number may be another's */
            VECTOR_PUSH(&family, *root);
    for (size_t i = 0; i < family.count; i++) {
        AUTO(vector_free) PidList children = {0};
        proc_list_children(family.items[i], &children);
        VECTOR_EACH (child, &children)
            if (*child != getpid())
                add_once(&family, *child);
    }
    return family;
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

/* That of a process that has been reaped is in its parent's total, or in ours. */
static ProcessorTime family_time(const SampleTarget *target)
{
    struct rusage reaped = {0};
    getrusage(RUSAGE_CHILDREN, &reaped);
    ProcessorTime total = {nanoseconds_of(reaped.ru_utime), nanoseconds_of(reaped.ru_stime)};
    AUTO(vector_free) PidList family = target_family(target);
    VECTOR_EACH (member, &family)
        proc_add_time(*member, &total);
    return total;
}

void target_release(SampleTarget *target)
{
    ProcessorTime before = family_time(target);
    target->user_time = before.user;
    target->kernel_time = before.kernel;
    target->deadline = target->duration ? time_now() + target->duration : UINT64_MAX;
    if (!target->attached)
        child_release(&target->child);
}

void target_stop_clock(SampleTarget *target)
{
    ProcessorTime total = family_time(target);
    target->user_time = total.user > target->user_time ? total.user - target->user_time : 0;
    target->kernel_time = total.kernel > target->kernel_time ? total.kernel - target->kernel_time : 0;
}

static bool command_has_ended(const SampleTarget *target)
{
    siginfo_t news = {0};
    return target->child.ended || (waitid(P_PID, (id_t)target->child.pid, &news, WEXITED | WNOHANG | WNOWAIT) == 0 &&
                                   news.si_pid && news.si_code != CLD_TRAPPED && news.si_code != CLD_STOPPED);
}

static bool any_is_alive(const PidList *pids)
{
    VECTOR_EACH (pid, pids)
        if (!proc_thread_has_ended(proc_living_thread(*pid)))
            return true;
    return false;
}

/* False if one asks to stop sampling. A shell ignores SIGINT for a job in the background, but nohup means it. */
static bool handle_signals(SampleTarget *target)
{
    int number = child_take_signals(&target->child);
    return !target->attached || !number || (number == SIGHUP && signal_is_ignored(SIGHUP));
}

static bool is_time_to_look(SampleTarget *target)
{
    uint64_t now = time_now();
    if (now < target->next_look)
        return false;
    target->next_look = now + LOOK_INTERVAL;
    return true;
}

bool target_goes_on(SampleTarget *target)
{
    if (!handle_signals(target) ||
        (target->attached ? is_time_to_look(target) && !any_is_alive(&target->roots) : command_has_ended(target)))
        return false;
    target->timed_out = time_now() >= target->deadline;
    return !target->timed_out;
}

static void reap_orphans(const SampleTarget *target)
{
    AUTO(vector_free) PidList orphans = list_orphans(target);
    VECTOR_EACH (orphan, &orphans)
        waitpid(*orphan, NULL, WNOHANG);
}

void target_reap_orphans(SampleTarget *target)
{
    if (target->adopts && is_time_to_look(target))
        reap_orphans(target);
}

void target_reaped(SampleTarget *target, pid_t pid, int status)
{
    if (pid == target->child.pid) {
        target->child.ended = true;
        target->child.status = status;
    }
}

/* False if some outlive the grace period. */
static bool end_family(SampleTarget *target, int number)
{
    AUTO(vector_free) PidList signalled = {0};
    /* A process that passes to us while the family is being listed is missed, so it must be seen dead twice. */
    unsigned dead_looks = 0;
    for (uint64_t limit = time_now() + GRACE_PERIOD; dead_looks < 2 && time_now() < limit;) {
        AUTO(vector_free) PidList family = target_family(target);
        dead_looks = any_is_alive(&family) ? 0 : dead_looks + 1;
        /* What a process starts on SIGTERM is its clean-up, which has the grace period too. */
        bool sends = number == SIGKILL || !signalled.count;
        VECTOR_EACH (member, &family) {
            if (sends && !pid_list_contains(&signalled, *member)) {
                kill(*member, number);
                VECTOR_PUSH(&signalled, *member);
            }
        }
        poll(&(struct pollfd){target->signals, POLLIN, 0}, 1, dead_looks ? 0 : 20);
        handle_signals(target);
    }
    return dead_looks == 2;
}

int target_finish(SampleTarget *target)
{
    bool was_released = target->deadline;
    if (!target->attached && target->duration && was_released && !end_family(target, SIGTERM))
        end_family(target, SIGKILL);
    reap_orphans(target);
    if (target->adopts)
        prctl(PR_SET_CHILD_SUBREAPER, target->was_subreaper);
    int failure = child_finish(&target->child);
    target->status = target->child.status;
    return failure;
}
