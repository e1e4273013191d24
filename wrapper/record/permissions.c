#include "record/permissions.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "proc/task.h"
#include "record/perf_rings.h"

#define OWNER_REMEDY "run fpcc as the process's owner, or as root"

/* Faster than this, the interrupts themselves take much of the time, and the clock skips. */
#define RELIABLE_RATE 10000

static long kernel_setting(const char *name, long otherwise)
{
    AUTO_FREE char *path = xasprintf("/proc/sys/kernel/%s", name);
    AUTO_STRBUF text = {0};
    return file_read(path, 64, &text, NULL) && text.length ? strtol(text.data, NULL, 10) : otherwise;
}

unsigned perf_depth_limit(void)
{
    return (unsigned)kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);
}

unsigned perf_rate_limit(void)
{
    long limit = kernel_setting("perf_event_max_sample_rate", RELIABLE_RATE);
    return limit > 0 && limit < RELIABLE_RATE ? (unsigned)limit : RELIABLE_RATE;
}

__attribute__((format(printf, 2, 3))) static Permission refused(const char *remedy, const char *format, ...)
{
    Permission permission = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(permission.obstacle, sizeof permission.obstacle, format, arguments);
    va_end(arguments);
    snprintf(permission.remedy, sizeof permission.remedy, "%s", remedy);
    return permission;
}

Permission descriptor_refusal(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return refused("raise it with ulimit -n", "the limit of %llu open files is too low",
                   (unsigned long long)limit.rlim_max);
}

static bool under_seccomp(void)
{
    return proc_status_number(getpid(), "Seccomp") > 0;
}

Permission perf_refusal(int number, pid_t attached)
{
    long paranoid = kernel_setting("perf_event_paranoid", 2);
    if (number == EACCES && paranoid > 2)
        return refused("sudo sysctl kernel.perf_event_paranoid=2", "kernel.perf_event_paranoid is %ld", paranoid);
    if (number == EACCES && attached)
        return refused(OWNER_REMEDY, "the process is not this user's to observe");
    if ((number == EPERM || number == EACCES || number == ENOSYS) && under_seccomp())
        return refused("start the container with --cap-add PERFMON, or allow perf_event_open in its seccomp profile",
                       "a seccomp filter refuses perf_event_open");
    if (number == ENOSYS || number == ENOENT || number == ENODEV)
        return refused("use a kernel built with CONFIG_PERF_EVENTS", "this kernel has no perf events");
    if (number == ENOMEM)
        return refused("raise the limit with ulimit -l, or raise kernel.perf_event_mlock_kb",
                       "perf's buffers need more locked memory than this user has left");
    if (number == EMFILE)
        return descriptor_refusal();
    return refused("allow perf_event_open in this system's security policy", "perf_event_open: %s", strerror(number));
}

Permission ptrace_refusal(int number, pid_t attached)
{
    if (number == EMFILE)
        return descriptor_refusal();
    long tracer = proc_status_number(attached ? attached : getpid(), "TracerPid");
    if (tracer > 0)
        return refused("end that debugger or strace first", "process %ld is tracing it already", tracer);
    long scope = kernel_setting("yama/ptrace_scope", 0);
    if (scope >= 3)
        return refused("set kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and reboot", "kernel.yama.ptrace_scope is 3");
    if (scope > (attached ? 0 : 1) && geteuid() != 0)
        return refused(attached ? "sudo sysctl kernel.yama.ptrace_scope=0" : "sudo sysctl kernel.yama.ptrace_scope=1",
                       "kernel.yama.ptrace_scope is %ld", scope);
    if (under_seccomp())
        return refused("start the container with --cap-add SYS_PTRACE, or allow ptrace in its seccomp profile",
                       "ptrace is refused, under a seccomp filter");
    if (attached && number == EPERM)
        return refused(OWNER_REMEDY, "the process is not this user's to trace");
    return refused("allow ptrace in this system's security policy", "ptrace: %s", strerror(number));
}

Permission perf_permission(void)
{
    struct perf_event_attr attributes = perf_attributes(PERF_COUNT_SW_CPU_CLOCK);
    AUTO_CLOSE int event = perf_open(&attributes, 0, -1);
    return event >= 0 ? (Permission){.allowed = true} : perf_refusal(errno, 0);
}

bool perf_may_sample_kernel(void)
{
    struct perf_event_attr attributes = perf_attributes(PERF_COUNT_SW_CPU_CLOCK);
    attributes.exclude_kernel = false;
    AUTO_CLOSE int event = perf_open(&attributes, 0, -1);
    return event >= 0;
}

Permission ptrace_permission(void)
{
    /* It is never released, so it runs nothing. */
    Child child;
    if (!child_start(&child, &(ChildSpec){.argv = (char *[]){"true", NULL}, .held = true, .helper = true}, NULL))
        return refused("raise the limits on processes and open files", "cannot start a process: %s", strerror(errno));
    int number = ptrace(PTRACE_SEIZE, child.pid, NULL, NULL) == 0 ? 0 : errno;
    kill(child.pid, SIGKILL);
    child_finish(&child);
    return number ? ptrace_refusal(number, 0) : (Permission){.allowed = true};
}
