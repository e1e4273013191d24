#include "attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "launch.h"
#include "replay.h"
#include "say.h"

typedef struct {
    int ours, theirs; /* -1 where closed */
} Channel;

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void channel_close(Channel *channel)
{
    close_end(&channel->ours);
    close_end(&channel->theirs);
}
#define AUTO_CHANNEL AUTO(channel_close) Channel

static Channel open_pipe(void)
{
    int ends[2];
    return pipe2(ends, O_CLOEXEC) == 0 ? (Channel){ends[0], ends[1]} : (Channel){-1, -1};
}

/* Compilers choose colours, links and line lengths by their terminal. This one passes bytes on unchanged. */
static Channel open_terminal(void)
{
    Channel channel = {posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), -1};
    char name[64];
    if (channel.ours >= 0 && unlockpt(channel.ours) == 0 && ptsname_r(channel.ours, name, sizeof name) == 0)
        channel.theirs = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios modes;
    if (channel.theirs < 0 || tcgetattr(channel.theirs, &modes) != 0) {
        channel_close(&channel);
        return open_pipe();
    }
    cfmakeraw(&modes);
    tcsetattr(channel.theirs, TCSANOW, &modes);
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(channel.theirs, TIOCSWINSZ, &size);
    return channel;
}

static bool streams_are_mixed(void)
{
    struct stat output, errors;
    return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 && output.st_dev == errors.st_dev &&
           output.st_ino == errors.st_ino;
}

/* False at the end of the stream, or if nothing is there and the descriptor does not block. */
static bool read_some(int fd, StrBuf *into)
{
    char chunk[65536];
    ssize_t length = read(fd, chunk, sizeof chunk);
    if (length > 0)
        strbuf_add_bytes(into, chunk, (size_t)length);
    return length > 0;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* Takes one signal. False once the child has ended. */
static bool handle_signal(int signals, pid_t child, Attempt *attempt)
{
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info)
        return true;
    int number = (int)info.ssi_signo;
    if (number == SIGCHLD)
        return waitpid(child, &attempt->status, WNOHANG) == 0;
    if (!is_ignored(number)) {
        kill(child, number);
        attempt->interrupted = true;
    }
    return true;
}

/* Ends with the child, not with its streams, which a compile server may have inherited. */
static void collect(pid_t child, int signals, int output, int errors, Attempt *attempt)
{
    struct pollfd watched[] = {{output, POLLIN, 0}, {errors, POLLIN, 0}, {signals, POLLIN, 0}};
    StrBuf *buffers[] = {&attempt->output, &attempt->errors};
    for (bool running = true; running;) {
        if (poll(watched, COUNT_OF(watched), -1) < 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(buffers); i++)
            if (watched[i].revents && !(watched[i].revents & POLLIN && read_some(watched[i].fd, buffers[i])))
                watched[i].fd = -1;
        running = !watched[2].revents || handle_signal(signals, child, attempt);
    }
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        if (watched[i].fd >= 0 && fcntl(watched[i].fd, F_SETFL, O_NONBLOCK) == 0)
            while (read_some(watched[i].fd, buffers[i]))
                continue;
}

/* A descriptor of ours must not land on a standard stream that the build has closed. */
static void fill_standard_streams(void)
{
    struct pollfd streams[] = {{STDIN_FILENO, 0, 0}, {STDOUT_FILENO, 0, 0}, {STDERR_FILENO, 0, 0}};
    poll(streams, COUNT_OF(streams), 0);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i].revents & POLLNVAL)
            open("/dev/null", O_RDWR);
}

Attempt attempt_run(char *const *argv, Hold hold)
{
    fill_standard_streams();
    replay_rewind();
    AUTO_CHANNEL errors = isatty(STDERR_FILENO) ? open_terminal() : open_pipe();
    AUTO_CHANNEL output = hold == HOLD_PRODUCT ? open_pipe() : (Channel){-1, -1};
    int their_output = hold == HOLD_PRODUCT ? output.theirs : streams_are_mixed() ? errors.theirs : STDOUT_FILENO;

    sigset_t signals, mask;
    launch_signals(&signals);
    sigprocmask(SIG_BLOCK, &signals, &mask);
    /* If the build ignores SIGCHLD, the child's status would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    AUTO_CLOSE int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    bool ready = signal_fd >= 0 && errors.ours >= 0 && their_output >= 0;
    pid_t child = ready ? launch_kept(argv, their_output, errors.theirs, &mask) : -1;

    Attempt attempt = {.status = W_EXITCODE(126, 0)};
    if (child < 0) {
        say_error("cannot run %s: %s", argv[0], strerror(errno));
    } else {
        collect(child, signal_fd, output.ours, errors.ours, &attempt);
        attempt.interrupted |= WIFSIGNALED(attempt.status);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return attempt;
}

/* Some build tools hand their children a pipe that does not block. */
static void write_patiently(int fd, const StrBuf *text)
{
    for (size_t done = 0; done < text->length;) {
        ssize_t written = write(fd, text->data + done, text->length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EAGAIN || poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) < 0)
            return;
    }
}

void attempt_show(const Attempt *attempt)
{
    write_patiently(STDERR_FILENO, &attempt->errors);
    write_patiently(STDOUT_FILENO, &attempt->output);
}

void attempt_free(Attempt *attempt)
{
    strbuf_free(&attempt->errors);
    strbuf_free(&attempt->output);
}
