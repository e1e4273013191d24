#include "rebuild/placements/overlay/hook/restart.h"

#include "rebuild/placements/overlay/hook/table.h"

#if OVERLAY_HOOK_RUNS_HERE

#include <elf.h>
#include <linux/limits.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "rebuild/placements/overlay/hook/bare.h"
#include "rebuild/placements/overlay/hook/object.h"

#define NAME_BYTES 16      /* of a task, in the kernel */
#define LOADERS_WORDS 4096 /* room for the options of a loader that was run as a command */
#define SELF "/proc/self/exe"

/*
 * A restart adds two variables at the end: the tunable, or else the marker twice. The marker's value is "the static
 * TLS granted/the task's name/AT_EXECFN".
 */
#define MARKER "FPCC_RESTARTED="
#define TUNABLES "GLIBC_TUNABLES="
#define TLS_TUNABLE "glibc.rtld.optional_static_tls="
#define TLS_TUNABLE_DEFAULT 512
#define AUDIT "LD_AUDIT="

static char **arguments, **variables;
static const char *started_as = ""; /* the path that the first exec was given */
static bool loader_is_command;
static size_t tls_granted;

static size_t count_of(char *const *list)
{
    size_t count = 0;
    while (list[count])
        count++;
    return count;
}

static void take_marker(const char *marker)
{
    static char name[NAME_BYTES];
    tls_granted = bare_number(marker);
    marker = bare_next(marker, '/');
    for (size_t i = 0; i < NAME_BYTES - 1 && marker[i] && marker[i] != '/'; i++)
        name[i] = marker[i];
    KERNEL_CALL(SYS_prctl, PR_SET_NAME, name);
    started_as = bare_next(marker, '/');
}

void restart_arrive(char **argv, char **envp)
{
    arguments = argv;
    variables = envp;
    size_t count = count_of(envp);
    Elf64_auxv_t *vector = (Elf64_auxv_t *)(envp + count + 1);
    const char *marker = count >= 2 ? bare_after(envp[count - 1], MARKER) : NULL;
    if (marker) {
        take_marker(marker);
        /* Some runtimes, such as Go's, look for the auxiliary vector after the variables, so it grows into the gap. */
        envp[count - 2] = NULL;
        envp[count - 1] = (char *)AT_IGNORE;
    }
    for (; vector->a_type != AT_NULL; vector++) {
        if (vector->a_type == AT_BASE)
            loader_is_command = !vector->a_un.a_val;
        else if (vector->a_type == AT_EXECFN && marker)
            vector->a_un.a_val = (uintptr_t)started_as;
        else if (vector->a_type == AT_EXECFN)
            started_as = (const char *)vector->a_un.a_val;
    }
}

const char *restart_variable(const char *name_and_sign)
{
    for (char **entry = variables; *entry; entry++)
        if (bare_after(*entry, name_and_sign))
            return bare_after(*entry, name_and_sign);
    return NULL;
}

size_t restart_tls_granted(void)
{
    return tls_granted;
}

static char **marked_variables(size_t tls)
{
    static char name[NAME_BYTES + 1], marker[PATH_MAX + 64], tunables[96];
    size_t count = count_of(variables);
    char **passed = bare_allocate((count + 3) * sizeof *passed);
    if (!passed || bare_length(started_as) >= PATH_MAX)
        return NULL;
    for (size_t i = 0; i < count; i++)
        passed[i] = variables[i];
    const char *users = restart_variable(TUNABLES) ? bare_find(restart_variable(TUNABLES), TLS_TUNABLE) : NULL;
    bare_append_number(bare_append(tunables, TUNABLES TLS_TUNABLE),
                       tls + (users ? bare_number(users) : TLS_TUNABLE_DEFAULT));
    KERNEL_CALL(SYS_prctl, PR_GET_NAME, name);
    char *end = bare_append(bare_append_number(bare_append(marker, MARKER), tls), "/");
    bare_append(bare_append(bare_append(end, name), "/"), started_as);
    passed[count] = tls ? tunables : marker;
    passed[count + 1] = marker;
    return passed;
}

/* The loader has taken its own arguments out of argv, but the kernel still has them. */
static char **loaders_arguments(void)
{
    size_t size = PATH_MAX + LOADERS_WORDS;
    for (char **argument = arguments; *argument; argument++)
        size += bare_length(*argument) + 1;
    char *text = bare_allocate(size), **words = bare_allocate(size * sizeof *words);
    size_t length = text && words ? bare_read("/proc/self/cmdline", text, size) : 0;
    if (!length || length == size)
        return NULL;
    for (size_t at = 0, count = 0; at < length; at += bare_length(text + at) + 1)
        words[count++] = text + at;
    return words;
}

/* By the path that was used before where that can be, since the kernel names the task after it. */
static void repeat_command(char **passed)
{
    if (loader_is_command) {
        static char loader[PATH_MAX];
        char **words = loaders_arguments();
        if (words && KERNEL_CALL(SYS_readlinkat, AT_FDCWD, SELF, loader, sizeof loader - 1) > 0)
            KERNEL_CALL(SYS_execve, loader, words, passed);
        return;
    }
    HookedFile file;
    char start[3] = "";
    if (object_read(started_as, &file)) {
        KERNEL_CALL(SYS_execve, started_as, arguments, passed);
    } else if (*arguments && bare_read(started_as, start, 2) && bare_equal(start, "#!")) {
        /* The kernel has put the interpreter before the script, and will do so again. */
        for (char **script = arguments + 1; *script; script++)
            if (bare_equal(*script, started_as))
                KERNEL_CALL(SYS_execve, started_as, script, passed);
    }
    KERNEL_CALL(SYS_execve, SELF, arguments, passed);
}

void restart_as(const char *program)
{
    char **passed = marked_variables(tls_granted);
    if (passed)
        KERNEL_CALL(SYS_execve, program, arguments, passed);
}

void restart_with_tls(size_t bytes)
{
    char **passed = marked_variables(bytes);
    if (passed)
        repeat_command(passed);
}

/* Writes the variable with the other modules alone, and says whether the hook was among them. */
static bool drop_hook(const char *modules, char *variable)
{
    bool was_there = false;
    char *start = bare_append(variable, AUDIT), *end = start;
    for (; *modules; modules = bare_next(modules, ':')) {
        char *before = end;
        if (end > start)
            *end++ = ':';
        char *module = end;
        for (const char *c = modules; *c && *c != ':'; c++)
            *end++ = *c;
        *end = '\0';
        if (bare_equal(bare_base(module), OVERLAY_HOOK_NAME)) {
            was_there = true;
            *(end = before) = '\0';
        }
    }
    return was_there;
}

void restart_without_hook(void)
{
    char **passed = bare_allocate((count_of(variables) + 1) * sizeof *passed), **end = passed;
    bool is_dropped = false;
    for (char **entry = variables; passed && *entry; entry++) {
        const char *modules = bare_after(*entry, AUDIT);
        char *others = modules ? bare_allocate(bare_length(*entry) + 1) : NULL;
        is_dropped |= others && drop_hook(modules, others);
        if (!others || !bare_equal(others, AUDIT))
            *end++ = others ? others : *entry;
    }
    if (is_dropped)
        repeat_command(passed);
}

#endif
