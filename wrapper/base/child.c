#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"

/* Tells a keeper that fpcc was killed outright. */
#define SIGNAL_ORPHANED SIGRTMIN

/* Another thread may take a SIGCHLD, so no wait for one is endless. */
#define LONGEST_WAIT_MILLISECONDS 1000

static sigset_t supervised_signals(bool own_group)
{
    static const int NUMBERS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        sigaddset(&signals, NUMBERS[i]);
    if (own_group && !signal_is_ignored(SIGTSTP))
        sigaddset(&signals, SIGTSTP);
    return signals;
}

bool signal_is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* The terminal sends its keys' signals to our whole process group. */
static bool came_from_a_key(int number, int code)
{
    return code == SI_KERNEL && number != SIGHUP;
}

static int reap(pid_t pid)
{
    int status = status_of_exit(127);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static _Noreturn void give_up(int channel)
{
    send(channel, &errno, sizeof errno, MSG_NOSIGNAL);
    _exit(127);
}

/* By way of copies, since one stream's source may be another's place. */
static bool redirect_streams(const ChildSpec *spec)
{
    int sources[] = {spec->input, spec->output, spec->errors};
    for (int stream = 0; stream < 3; stream++) {
        if (sources[stream] == CHILD_INHERITS)
            continue;
        int source = sources[stream] == CHILD_DEV_NULL ? open("/dev/null", O_RDWR | O_CLOEXEC) : sources[stream];
        sources[stream] = source > STDERR_FILENO ? source : fcntl(source, F_DUPFD_CLOEXEC, 3);
    }
    for (int stream = 0; stream < 3; stream++)
        if (sources[stream] != CHILD_INHERITS && dup2(sources[stream], stream) < 0)
            return false;
    return true;
}

static _Noreturn void become_program(const ChildSpec *spec, const sigset_t *mask, int channel)
{
    if (!spec->helper)
        sigprocmask(SIG_SETMASK, mask, NULL);
    if (spec->exec)
        spec->exec(spec->argv);
    /* Unlike posix_spawnp, this runs a script that lacks a #! line, as a shell would. */
    execvp(spec->argv[0], spec->argv);
    give_up(channel);
}

/* A killed driver leaves cc1 running. Orphans come to the keeper; a server that left the process group is spared. */
static void end_orphans(void)
{
    for (bool found = true; found;) {
        found = false;
        char children[4096];
        AUTO_CLOSE int fd = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
        ssize_t length = read(fd, children, sizeof children - 1);
        children[length > 0 ? length : 0] = '\0';
        char *at = children;
        for (pid_t orphan; (orphan = (pid_t)strtol(at, &at, 10)) > 0 && *at == ' ';) {
            if (getpgid(orphan) == getpgrp() && kill(orphan, SIGKILL) == 0) {
                reap(orphan);
                found = true;
            }
        }
    }
}

static pid_t start_below_keeper(const ChildSpec *spec, const sigset_t *mask, int channel)
{
    /* The keeper has one thread and no signal handler, and does not use its heap again. */
    pid_t program = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (program == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // NOLINT(clang-analyzer-unix.Vfork)
        become_program(spec, mask, channel);
    }
    return program;
}

/* Stands between fpcc and the program, and returns the program's status. */
static int keep(const ChildSpec *spec, const sigset_t *mask, int channel, pid_t parent)
{
    sigset_t signals = supervised_signals(false);
    sigaddset(&signals, SIGNAL_ORPHANED);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    prctl(PR_SET_PDEATHSIG, SIGNAL_ORPHANED);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (getppid() != parent)
        _exit(1);
    pid_t program = start_below_keeper(spec, mask, channel);
    if (program < 0)
        give_up(channel);
    if (channel >= 0)
        close(channel);

    bool signalled = false;
    int status = 0;
    for (siginfo_t caught;;) {
        int number = sigwaitinfo(&signals, &caught);
        if (number == SIGCHLD && waitpid(program, &status, WNOHANG) != 0)
            break;
        if (number < 0 || number == SIGCHLD)
            continue;
        if (number == SIGNAL_ORPHANED)
            kill(program, SIGKILL);
        else if (!spec->own_group && !came_from_a_key(number, caught.si_code))
            kill(program, number);
        signalled |= !signal_is_ignored(number);
    }
    if (signalled || WIFSIGNALED(status))
        end_orphans();
    return status;
}

static _Noreturn void become_child(const ChildSpec *spec, const sigset_t *mask, int channel, pid_t parent)
{
    if (channel >= 0 && channel <= STDERR_FILENO)
        channel = fcntl(channel, F_DUPFD_CLOEXEC, 3);
    if (spec->held && read(channel, &(char){0}, 1) != 1)
        _exit(127);
    if ((spec->own_group && setpgid(0, 0) != 0) || (spec->directory && chdir(spec->directory) != 0) ||
        !redirect_streams(spec))
        give_up(channel);
    if (spec->environment)
        environ = (char **)spec->environment;
    if (spec->kept)
        process_exit_like(keep(spec, mask, channel, parent));
    become_program(spec, mask, channel);
}

static bool catch_signals(Child *child)
{
    sigset_t signals = supervised_signals(child->own_group);
    child->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    return child->signals >= 0 && sigprocmask(SIG_BLOCK, &signals, &child->old_mask) == 0;
}

bool child_catch_signals(Child *child, Error *error)
{
    *child = (Child){.channel = -1};
    return catch_signals(child) || error_from_errno(error, "cannot catch signals");
}

/* Waits for the exec, which closes the channel. */
static int exec_failure(Child *child)
{
    int failure = 0;
    if (child->channel < 0)
        return 0;
    shutdown(child->channel, SHUT_WR);
    while (recv(child->channel, &failure, sizeof failure, child->ended ? MSG_DONTWAIT : 0) < 0 && errno == EINTR)
        continue;
    close(child->channel);
    child->channel = -1;
    return failure;
}

/* Returns an errno, or 0. */
static int fork_child(Child *child, const ChildSpec *spec)
{
    int ends[] = {-1, -1};
    if ((spec->held || !spec->exec) && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    AUTO_CLOSE int theirs = ends[1];
    child->channel = ends[0];
    pid_t parent = spec->kept ? getpid() : 0;
    /* A keeper would write what is buffered a second time. */
    if (spec->kept)
        fflush(NULL);
    child->pid = fork();
    if (child->pid == 0) {
        close_pointee(&child->channel);
        become_child(spec, &child->old_mask, theirs, parent);
    }
    if (child->pid > 0 && spec->own_group)
        setpgid(child->pid, child->pid);
    return child->pid < 0 ? errno : 0;
}

bool child_start(Child *child, const ChildSpec *spec, Error *error)
{
    *child = (Child){.signals = -1, .channel = -1, .own_group = spec->own_group};
    signal(SIGCHLD, SIG_DFL);
    int failure = spec->helper || catch_signals(child) ? fork_child(child, spec) : errno;
    if (!failure && !spec->held)
        failure = exec_failure(child);
    if (!failure)
        return true;
    child_finish(child);
    errno = failure;
    if (spec->directory && access(spec->directory, X_OK) != 0)
        return error_from_errno(error, "cannot run %s in %s", spec->argv[0], spec->directory);
    return error_from_errno(error, "cannot run %s", spec->argv[0]);
}

void child_release(Child *child)
{
    send(child->channel, "", 1, MSG_NOSIGNAL);
}

/* Ctrl-Z does not reach another process group. */
static void pause_with(const Child *child)
{
    kill(-child->pid, SIGTSTP);
    raise(SIGSTOP);
    kill(-child->pid, SIGCONT);
}

int child_take_signals(Child *child)
{
    int last = 0;
    bool running = child->pid > 0 && !child->ended;
    struct signalfd_siginfo caught;
    while (child->signals >= 0 && read(child->signals, &caught, sizeof caught) == sizeof caught) {
        int number = (int)caught.ssi_signo;
        if (number == SIGTSTP && running)
            pause_with(child);
        if (number == SIGCHLD || number == SIGTSTP)
            continue;
        last = number;
        if (!signal_is_ignored(number))
            child->interruption = number;
        if (running && (child->own_group || !came_from_a_key(number, caught.ssi_code)))
            kill(child->own_group ? -child->pid : child->pid, number);
    }
    return last;
}

static void read_ready_streams(struct pollfd *waits, const ChildWatch *watch)
{
    for (size_t i = 0; i < COUNT_OF(watch->streams); i++)
        if (waits[i].revents && !(waits[i].revents & POLLIN && strbuf_read(watch->streams[i].into, waits[i].fd) > 0))
            waits[i].fd = -1;
}

/* Ticks if it is time to, and says how long until it is again. */
static int tick_when_due(const ChildWatch *watch, int64_t *due)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now = (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (now >= *due) {
        if (*due)
            watch->tick(watch->context);
        *due = now + watch->tick_milliseconds;
    }
    return *due - now < LONGEST_WAIT_MILLISECONDS ? (int)(*due - now) : LONGEST_WAIT_MILLISECONDS;
}

void child_wait(Child *child, const ChildWatch *watch)
{
    static const ChildWatch NOTHING;
    if (!watch && child->signals < 0 && !child->ended) {
        child->status = reap(child->pid);
        child->ended = true;
    }
    watch = watch ? watch : &NOTHING;
    enum { STREAMS = COUNT_OF(watch->streams) };
    struct pollfd waits[STREAMS + 1] = {[STREAMS] = {child->signals, POLLIN, 0}};
    for (size_t i = 0; i < STREAMS; i++)
        waits[i] = (struct pollfd){watch->streams[i].into ? watch->streams[i].fd : -1, POLLIN, 0};

    for (int64_t due = 0; !child->ended;) {
        int timeout = watch->tick ? tick_when_due(watch, &due) : LONGEST_WAIT_MILLISECONDS;
        if (poll(waits, COUNT_OF(waits), timeout) < 0)
            continue;
        read_ready_streams(waits, watch);
        if (waits[STREAMS].revents)
            child_take_signals(child);
        child->ended = waitpid(child->pid, &child->status, WNOHANG) != 0;
    }
    while ((waits[0].fd >= 0 || waits[1].fd >= 0) && poll(waits, STREAMS, 0) > 0)
        read_ready_streams(waits, watch);
}

int child_finish(Child *child)
{
    if (child->channel >= 0)
        shutdown(child->channel, SHUT_WR);
    if (child->pid > 0)
        child_wait(child, NULL);
    int failure = exec_failure(child);
    if (child->signals >= 0) {
        /* A second Ctrl-C that is already on its way must not cost the report. */
        child_take_signals(child);
        close(child->signals);
        child->signals = -1;
        sigprocmask(SIG_SETMASK, &child->old_mask, NULL);
    }
    return failure;
}

bool child_run(Child *child, const ChildSpec *spec, const ChildWatch *watch, Error *error)
{
    if (!child_start(child, spec, error))
        return false;
    child_wait(child, watch);
    child_finish(child);
    return true;
}

void process_exit_like(int status)
{
    fflush(NULL);
    if (!WIFSIGNALED(status))
        _exit(WEXITSTATUS(status));
    int number = WTERMSIG(status);
    /* The child's core dump is the useful one; ours would overwrite it. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number);
}
