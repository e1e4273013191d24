#include "profile/session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/text.h"
#include "record/source.h"

#define TRAMPOLINE_VARIABLE "PYTHONPERFSUPPORT"

/* Enough for the caller of a leaf past a signal frame; for the callers of allowed code; for a whole Python stack. */
#define STACK_FOR_LEAVES 8192
#define STACK_FOR_ALLOWED 16384
#define STACK_FOR_UNWINDING 32768

const char *const BACKEND_NAMES[BACKEND_COUNT] = {"auto", "perf", "ptrace", "perf.data"};

typedef struct {
    Session *session;
    Source source;
} Sampler;

/* Each byte that perf copies is time that the target loses; under ptrace it is little beside the stop. */
static size_t stack_bytes(const SessionOptions *options, Backend backend)
{
    if (options->stack_bytes)
        return (options->stack_bytes + WORD_SIZE - 1) / WORD_SIZE * WORD_SIZE;
    if (options->python_names) /* with trampolines, a Python call takes 750 bytes */
        return STACK_BYTES_LIMIT;
    if (options->dwarf || options->true_stacks || backend == BACKEND_PTRACE)
        return STACK_FOR_UNWINDING;
    return options->allow->count ? STACK_FOR_ALLOWED : STACK_FOR_LEAVES;
}

static Permission try_backend(Sampler *sampler, Backend backend)
{
    const SessionOptions *options = &sampler->session->options;
    sampler->source.stack_bytes = stack_bytes(options, backend);
    /* Unless an option asks for more of the stack, a deep one is reported as a profiler would get it. */
    sampler->source.carries_on = options->stack_bytes || sampler->source.stack_bytes > STACK_FOR_LEAVES;
    sampler->source.with_kernel = backend == BACKEND_PERF && perf_may_sample_kernel();
    Permission permission = (backend == BACKEND_PERF ? perf_source_run : ptrace_source_run)(&sampler->source);
    if (permission.allowed) {
        sampler->session->backend = backend;
        sampler->session->has_kernel = sampler->source.with_kernel;
    }
    return permission;
}

static void *run_sampler(void *argument)
{
    Sampler *sampler = argument;
    Session *session = sampler->session;
    Backend wanted = session->options.backend;
    if (wanted != BACKEND_PTRACE)
        session->perf = try_backend(sampler, BACKEND_PERF);
    /* Nobody's running process is stopped unless that was asked for. */
    if (wanted == BACKEND_PTRACE || (wanted == BACKEND_AUTO && !session->perf.allowed && !session->target.attached))
        session->ptrace = try_backend(sampler, BACKEND_PTRACE);
    queue_close(sampler->source.queue);
    return NULL;
}

/* Not every user may sample the kernel, so of a live program such a sample is not judged: the verdict is the same for
 * all. */
static void take_sample_in_kernel(Session *session, const RecordEvent *sample)
{
    bool is_recorded = session->options.input;
    if (is_recorded && !processes_is_program(&session->processes, sample->pid))
        return;
    const Snapshot *snapshot = sample->kind == EVENT_SAMPLE ? &sample->snapshot : NULL;
    CodeLookup lookup = snapshot ? processes_lookup(&session->processes, sample) : (CodeLookup){0};
    /* In the midst of an exec, the registers are still those of a program that is gone. */
    if (snapshot && !lookup.find(lookup.context, snapshot, &snapshot->registers, true))
        snapshot = NULL;
    profile_add_in_kernel(&session->profile, snapshot, lookup, is_recorded);
}

static void take_event(Session *session, const RecordEvent *event)
{
    if (event->in_kernel && (event->kind == EVENT_SAMPLE || event->kind == EVENT_STACKLESS_SAMPLE))
        take_sample_in_kernel(session, event);
    else if (event->kind == EVENT_SAMPLE)
        profile_add(&session->profile, &event->snapshot, processes_lookup(&session->processes, event));
    else
        processes_update(&session->processes, event);
    session->profile.foreign += event->kind == EVENT_FOREIGN_SAMPLE && (!event->in_kernel || session->options.input);
    session->profile.lost += event->kind == EVENT_LOST ? event->lost : 0;
}

static bool sample(Session *session, const Machine *machine, Error *error)
{
    EventQueue queue = EVENT_QUEUE_INITIALIZER;
    uint64_t period = (uint64_t)((double)NANOSECONDS_PER_SECOND / session->options.rate);
    Sampler sampler = {session, {.machine = machine, .period = period, .target = &session->target, .queue = &queue}};
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run_sampler, &sampler);
    if (errno)
        return error_from_errno(error, "cannot start a thread");
    /* Without a descriptor a library reads as unknown, and a thread as asleep. Neither is the program's fault. */
    bool had_descriptors = true;
    for (EventList events; queue_take(&queue, &events); event_list_free(&events)) {
        VECTOR_EACH (event, &events) {
            if ((*event)->kind == EVENT_START || event == events.items)
                had_descriptors = had_descriptors && proc_has_spare_descriptors();
            if (had_descriptors)
                take_event(session, *event);
        }
    }
    pthread_join(thread, NULL);
    session->profile.lost += queue.dropped;
    session->covered = queue.covered;
    Permission refusal = descriptor_refusal();
    return had_descriptors || error_set(error, ERROR_LIMIT, "%s; %s", refusal.obstacle, refusal.remedy);
}

static void fill_with_zeroes(int number, siginfo_t *fault, void *context __attribute__((unused)))
{
    size_t size = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)fault->si_addr / size * size);
    if (fault->si_code != BUS_ADRERR ||
        mmap(page, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* What sampling changes in this process, to be put back for the next command. */
typedef struct {
    struct rlimit files;
    struct sigaction bus_error;
} OwnSettings;

static OwnSettings settings_for_sampling(void)
{
    OwnSettings old;
    /* Attaching takes a descriptor for each thread on each processor. A command has been forked with the old limit. */
    getrlimit(RLIMIT_NOFILE, &old.files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){old.files.rlim_max, old.files.rlim_max});
    /* The target may empty a file that we have mapped. It then reads as corrupt, instead of killing fpcc. */
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = fill_with_zeroes, .sa_flags = SA_SIGINFO}, &old.bus_error);
    return old;
}

static void settings_restore(const OwnSettings *old)
{
    setrlimit(RLIMIT_NOFILE, &old->files);
    sigaction(SIGBUS, &old->bus_error, NULL);
}

static bool start_target(Session *session, Error *error)
{
    const SessionOptions *options = &session->options;
    uint64_t duration = (uint64_t)(options->duration * (double)NANOSECONDS_PER_SECOND);
    if (!options->command)
        return target_attach(&session->target, &options->pids, duration, error);
    AUTO_ENVIRONMENT environment = environment_make(options->environment ? options->environment : environ, NULL);
    if (options->python_names)
        environment_set(&environment, TRAMPOLINE_VARIABLE, "1");
    ChildSpec command = {.argv = options->command,
                         .environment = environment_list(&environment),
                         .input = options->command_input,
                         .output = options->command_output};
    return target_start(&session->target, command, duration, error);
}

static bool sample_live(Session *session, Error *error)
{
    const SessionOptions *options = &session->options;
    const Machine *machine = machine_native();
    if (!machine)
        return error_set(error, ERROR_UNSUPPORTED, "sampling needs an x86-64 or AArch64 machine");
    bool causes_maps = options->python_names && !env_is_on(TRAMPOLINE_VARIABLE);
    if (causes_maps)
        session->old_maps = perf_map_list();
    processes_init(&session->processes, machine, session->allow, causes_maps ? &session->old_maps : NULL);
    session->profile.depth_limit = perf_depth_limit();
    if (!start_target(session, error))
        return false;
    AUTO(settings_restore) OwnSettings old = settings_for_sampling();
    bool sampled = sample(session, machine, error);
    int exec_failure = target_finish(&session->target);
    processes_finish(&session->processes);
    errno = exec_failure;
    return sampled &&
           (!exec_failure || !options->command || error_from_errno(error, "cannot run %s", options->command[0]));
}

static bool audit_recording(Session *session, PerfData *data, Error *error)
{
    const PerfRecording *recording = perf_data_recording(data);
    Profile *profile = &session->profile;
    if ((profile->compares || profile->keeps_true_stacks) && !recording_has_stack_copies(recording))
        return error_set(error, ERROR_UNSUPPORTED,
                         "has no copies of the stack to unwind: record it with perf record --call-graph dwarf");
    profile->compares |= session->options.forecasts;
    processes_init_recorded(&session->processes, recording, session->allow);
    profile->depth_limit = recording->formats.items[0]->depth_limit;
    session->backend = BACKEND_RECORDING;
    session->has_kernel = !recording_omits_kernel(recording);
    for (bool more = true; more;) {
        AUTO(event_list_free) EventList events = {0};
        if (!perf_data_read(data, &events, error))
            return false;
        more = events.count;
        VECTOR_EACH (event, &events) {
            /* A recording shows a raised limit only by its chains. */
            const Snapshot *snapshot = &(*event)->snapshot;
            if ((*event)->kind == EVENT_SAMPLE && snapshot->kernel_depth + snapshot->depth >= profile->depth_limit)
                profile->depth_limit = snapshot->kernel_depth + snapshot->depth + 1;
            take_event(session, *event);
        }
    }
    const char *confused = session->processes.catalog.confused;
    return !confused ||
           error_set(error, ERROR_UNSUPPORTED,
                     "has several files at %s and cannot tell them apart: record with --buildid-mmap", confused);
}

static bool sample_recorded(Session *session, Error *error)
{
    const char *path = session->options.input;
    bool is_standard = text_equal(path, "-");
    AUTO_CLOSE int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "%s: cannot read", path);
    AUTO(settings_restore) OwnSettings old = settings_for_sampling();
    PerfData *data = perf_data_open(fd, error);
    bool audited = data && audit_recording(session, data, error);
    processes_finish(&session->processes);
    perf_data_close(data);
    return audited || error_prefix(error, "%s", is_standard ? "standard input" : path);
}

bool session_run(Session *session, const SessionOptions *options, Error *error)
{
    *session = (Session){.options = *options,
                         .profile = {.keeps_stacks = options->keeps_stacks,
                                     .keeps_true_stacks = options->true_stacks,
                                     .compares = options->dwarf},
                         .allow = allow_list_new(options->allow)};
    return options->input ? sample_recorded(session, error) : sample_live(session, error);
}

void session_free(Session *session)
{
    target_free(&session->target);
    profile_free(&session->profile);
    processes_free(&session->processes);
    strlist_free(&session->old_maps);
    allow_list_free(session->allow);
}
