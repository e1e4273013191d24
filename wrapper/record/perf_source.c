/* Samples from perf_event_open: the kernel walks the chain and copies the stack, and the target never stops. */
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "proc/task.h"
#include "record/perf_rings.h"
#include "record/source.h"

#define FORMAT_LOST (1U << 4) /* PERF_FORMAT_LOST, from Linux 6.0 */

/* A ring should hold this much of one busy processor's samples. */
#define RING_NANOSECONDS (NANOSECONDS_PER_SECOND / 8)
#define SAMPLE_BYTES_BESIDE_STACK 1400

/* New threads are inherited, so further passes only catch those born while a pass ran. */
#define ATTACH_PASS_LIMIT 8

typedef struct {
    const Source *source;
    RecordFormat format;
    struct perf_event_attr attributes;
    RingList rings;
    VECTOR(int) counters; /* one for each ring and each thread that was there at the start */
    EventList pending;
    uint64_t lost;
    uint64_t covered; /* by each sample */
} Perf;

static void perf_free(Perf *perf)
{
    VECTOR_EACH (counter, &perf->counters)
        close(*counter);
    vector_free(&perf->counters);
    event_list_free(&perf->pending);
    rings_close(&perf->rings);
}

/* The clock, since virtual machines have no hardware counters. */
static struct perf_event_attr sampling_attributes(const Source *source)
{
    struct perf_event_attr attributes = perf_attributes(PERF_COUNT_SW_CPU_CLOCK);
    perf_record_request(source->machine, &attributes);
    attributes.exclude_kernel = attributes.exclude_callchain_kernel = !source->with_kernel;
    attributes.sample_period = source->period;
    attributes.sample_stack_user = (uint32_t)source->stack_bytes;
    attributes.read_format = FORMAT_LOST;
    attributes.inherit = true;
    attributes.disabled = attributes.enable_on_exec = !source->target->attached;
    return attributes;
}

/* Returns 0 or an errno. */
static int watch_thread(Perf *perf, pid_t thread)
{
    VECTOR_EACH (ring, &perf->rings) {
        int counter = perf_open(&perf->attributes, thread, ring->cpu);
        if (counter < 0 && errno == EINVAL && perf->attributes.read_format) {
            perf->attributes.read_format = 0;
            counter = perf_open(&perf->attributes, thread, ring->cpu);
        }
        if (counter < 0)
            return errno;
        VECTOR_PUSH(&perf->counters, counter);
        if (ioctl(counter, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return errno;
    }
    return 0;
}

/* A thread that has inherited its counters has a START among the events, and must not be counted twice. */
static bool is_watched(const Perf *perf, pid_t thread)
{
    VECTOR_EACH (event, &perf->pending)
        if ((*event)->kind == EVENT_START && (*event)->tid == thread)
            return true;
    return false;
}

/* Returns 0 or an errno. Sets `found` if it met a thread that was not watched. */
static int watch_process(Perf *perf, pid_t pid, bool *found)
{
    AUTO(vector_free) PidList threads = {0};
    Error error = {0};
    if (!proc_list_threads(pid, &threads, &error) && error.system_errno == EMFILE)
        return EMFILE;
    rings_drain(&perf->rings, &perf->format, &perf->pending);
    VECTOR_EACH (thread, &threads) {
        int failure = is_watched(perf, *thread) ? EEXIST : watch_thread(perf, *thread);
        if (failure == EEXIST || (failure && failure != EMFILE && proc_thread_has_ended(*thread)))
            continue;
        if (failure)
            return failure;
        *found = true;
        RecordEvent *start = event_new(EVENT_START, pid, *thread);
        start->time = 0;
        VECTOR_PUSH(&perf->pending, start);
    }
    return 0;
}

static Permission watch_family(Perf *perf)
{
    const SampleTarget *target = perf->source->target;
    bool found = true;
    for (int pass = 0; pass < ATTACH_PASS_LIMIT && found; pass++) {
        AUTO(vector_free) PidList family = target_family(target);
        found = false;
        VECTOR_EACH (member, &family) {
            int failure = watch_process(perf, *member, &found);
            /* A descendant may be another user's. If it is busy, the processor time that went unseen shows that. */
            if (failure && (failure != EACCES || pid_list_contains(&target->roots, *member)))
                return perf_refusal(failure, *member);
        }
    }
    return proc_has_spare_descriptors() ? (Permission){.allowed = true} : perf_refusal(EMFILE, 0);
}

static void hand_over(Perf *perf, RecordEvent *event)
{
    bool is_sample = !event->in_kernel && (event->kind == EVENT_SAMPLE || event->kind == EVENT_FOREIGN_SAMPLE);
    uint64_t lost = event->kind == EVENT_LOST ? event->lost : 0;
    perf->lost += lost;
    event->covered = (is_sample + lost) * perf->covered;
    queue_add(perf->source->queue, event);
}

/* All that happened up to `until`, a time before this call, is in the rings: hands that on in order. */
static void pass_on(Perf *perf, uint64_t until)
{
    rings_drain(&perf->rings, &perf->format, &perf->pending);
    AUTO(vector_free) EventList ready = {0};
    events_take_until(&perf->pending, until, &ready);
    VECTOR_EACH (event, &ready)
        hand_over(perf, *event);
    queue_flush(perf->source->queue);
}

/* The kernel tells of a loss with the next record that fits, so the last loss shows only in the counters. */
static void pass_on_last_loss(Perf *perf)
{
    uint64_t total = 0, count_and_lost[2];
    VECTOR_EACH (counter, &perf->counters)
        if (read(*counter, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
            total += count_and_lost[1];
    if (total > perf->lost) {
        RecordEvent *event = event_new(EVENT_LOST, 0, 0);
        event->lost = total - perf->lost;
        hand_over(perf, event);
    }
}

static void collect(Perf *perf)
{
    SampleTarget *target = perf->source->target;
    AUTO(vector_free) VECTOR(struct pollfd) waits = {0};
    VECTOR_PUSH(&waits, (struct pollfd){target->signals, POLLIN, 0});
    VECTOR_EACH (ring, &perf->rings)
        VECTOR_PUSH(&waits, (struct pollfd){ring->fd, POLLIN, 0});
    target_release(target);
    while (target_goes_on(target)) {
        pass_on(perf, time_now());
        target_reap_orphans(target);
        ppoll(waits.items, waits.count, &(struct timespec){.tv_nsec = FLUSH_INTERVAL}, NULL);
    }
    target_stop_clock(target);
    pass_on(perf, UINT64_MAX);
    pass_on_last_loss(perf);
}

Permission perf_source_run(const Source *source)
{
    AUTO(perf_free) Perf perf = {.source = source};
    perf.attributes = sampling_attributes(source);
    perf.format = perf_record_format(&perf.attributes);
    perf.format.machine = source->machine;
    perf.format.address_mask = machine_native_address_mask();
    perf.format.depth_limit = perf_depth_limit();
    perf.format.carries_on = source->carries_on;
    /* Past its limit the kernel drops samples evenly, which leaves no part of the program unseen. */
    uint64_t shortest = NANOSECONDS_PER_SECOND / perf_rate_limit();
    perf.covered = source->period > shortest ? source->period : shortest;
    const SampleTarget *target = source->target;
    size_t samples = RING_NANOSECONDS / source->period;
    int failure = rings_open(&perf.rings, samples * (source->stack_bytes + SAMPLE_BYTES_BESIDE_STACK));
    if (!failure && !target->attached)
        failure = watch_thread(&perf, target->child.pid);
    if (failure)
        return perf_refusal(failure, 0);
    Permission permission = target->attached ? watch_family(&perf) : (Permission){.allowed = true};
    if (permission.allowed)
        collect(&perf);
    return permission;
}
