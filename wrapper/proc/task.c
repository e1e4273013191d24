#include "proc/task.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

/* The maps of a process at the kernel's default limit of mappings take under a tenth of this. */
#define PROC_FILE_LIMIT ((size_t)256 << 20)

/* Enough for a binary, its debug file, and the process's root, memory and perf map. */
#define SPARE_DESCRIPTORS 6

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STAT_STATE = 3,
    STAT_USER_TIME = 14,
    STAT_KERNEL_TIME,
    STAT_CHILDREN_USER_TIME,
    STAT_CHILDREN_KERNEL_TIME,
    STAT_START_TIME = 22
};

#define BILLION INT64_C(1000000000)

bool pid_parse(const char *text, pid_t *pid)
{
    char *end;
    long number = strtol(text, &end, 10);
    *pid = (pid_t)number;
    return text[0] >= '0' && text[0] <= '9' && !*end && number > 0 && number <= INT_MAX;
}

static bool process_error(pid_t pid, int number, Error *error)
{
    errno = number == ENOENT ? ESRCH : number;
    if (number == EACCES || number == EPERM)
        return error_from_errno(error, "process %d (run as its owner, or as root)", pid);
    return error_from_errno(error, "process %d", pid);
}

bool proc_read(pid_t pid, const char *name, StrBuf *contents, Error *error)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);
    Error cause = {0};
    return file_read(path, PROC_FILE_LIMIT, contents, &cause) ||
           process_error(pid, cause.kind == ERROR_SYSTEM ? cause.system_errno : EFBIG, error);
}

bool proc_list_threads(pid_t pid, PidList *threads, Error *error)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    DIR *directory = opendir(path);
    if (!directory)
        return process_error(pid, errno, error);
    pid_t thread;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (pid_parse(entry->d_name, &thread))
            VECTOR_PUSH(threads, thread);
    closedir(directory);
    return true;
}

void proc_list_children(pid_t pid, PidList *children)
{
    AUTO(vector_free) PidList threads = {0};
    AUTO_STRBUF text = {0};
    proc_list_threads(pid, &threads, NULL);
    VECTOR_EACH (thread, &threads) {
        AUTO_FREE char *name = xasprintf("task/%d/children", *thread);
        proc_read(pid, name, &text, NULL);
    }
    pid_t child;
    for (char *rest = text.data, *word; (word = strsep(&rest, " "));)
        if (pid_parse(word, &child))
            VECTOR_PUSH(children, child);
}

bool pid_list_contains(const PidList *list, pid_t pid)
{
    VECTOR_EACH (item, list)
        if (*item == pid)
            return true;
    return false;
}

long proc_status_number(pid_t pid, const char *key)
{
    AUTO_STRBUF status = {0};
    AUTO_FREE char *heading = xasprintf("\n%s:", key);
    const char *line = proc_read(pid, "status", &status, NULL) ? strstr(strbuf_text(&status), heading) : NULL;
    const char *last = line ? memrchr(line + 1, '\t', strcspn(line + 1, "\n")) : NULL;
    return last ? strtol(last, NULL, 10) : -1;
}

char stat_state(const char *text)
{
    /* The name before it is in parentheses, and may hold any character. */
    const char *close = strrchr(text, ')');
    return (char)(close && close[1] ? close[2] : 0);
}

/* In nanoseconds, from clock ticks. */
static int64_t stat_time(const char *text, int field)
{
    const char *space = strrchr(text, ')');
    for (int i = STAT_STATE; space && i <= field; i++)
        space = strchr(space + 1, ' ');
    return space ? strtoll(space, NULL, 10) * (BILLION / sysconf(_SC_CLK_TCK)) : 0;
}

void proc_add_time(pid_t pid, ProcessorTime *total)
{
    AUTO_STRBUF text = {0};
    proc_read(pid, "stat", &text, NULL);
    const char *stat = strbuf_text(&text);
    total->user += (uint64_t)(stat_time(stat, STAT_USER_TIME) + stat_time(stat, STAT_CHILDREN_USER_TIME));
    total->kernel += (uint64_t)(stat_time(stat, STAT_KERNEL_TIME) + stat_time(stat, STAT_CHILDREN_KERNEL_TIME));
}

static int64_t clock_time(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * BILLION + now.tv_nsec;
}

bool proc_read_birth(pid_t pid, ProcessBirth *birth)
{
    AUTO_STRBUF text = {0};
    long user = proc_status_number(pid, "Uid");
    if (user < 0 || !proc_read(pid, "stat", &text, NULL))
        return false;
    int64_t now = clock_time(CLOCK_REALTIME), booted = now - clock_time(CLOCK_BOOTTIME);
    *birth = (ProcessBirth){(uid_t)user, booted + stat_time(strbuf_text(&text), STAT_START_TIME)};
    return true;
}

bool proc_has_spare_descriptors(void)
{
    int held[SPARE_DESCRIPTORS], count = 0;
    while (count < SPARE_DESCRIPTORS && (held[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    bool enough = count == SPARE_DESCRIPTORS || (errno != EMFILE && errno != ENFILE);
    while (count)
        close(held[--count]);
    return enough;
}

bool proc_thread_has_ended(pid_t thread)
{
    AUTO_STRBUF text = {0};
    AUTO_FREE char *name = xasprintf("task/%d/stat", thread);
    return !proc_read(thread, name, &text, NULL) || stat_state(strbuf_text(&text)) == 'Z';
}

pid_t proc_living_thread(pid_t pid)
{
    AUTO(vector_free) PidList threads = {0};
    if (proc_thread_has_ended(pid) && proc_list_threads(pid, &threads, NULL))
        VECTOR_EACH (thread, &threads)
            if (!proc_thread_has_ended(*thread))
                return *thread;
    return pid;
}
