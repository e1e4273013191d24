/*
 * Preloaded into fpcc, it counts the calls that change files under MISHAP_UNDER. The one numbered MISHAP_AT kills the
 * process, or sends it MISHAP_SIGNAL; or, with MISHAP_FULL, that one and all later ones that need room fail as on a
 * full disk.
 */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool strikes(const char *path, bool needs_room)
{
    static long calls;
    const char *under = getenv("MISHAP_UNDER"), *at = getenv("MISHAP_AT");
    if (!under || !at || strcmp(program_invocation_short_name, "fpcc") != 0 || !strstr(path, under))
        return false;
    if (getenv("MISHAP_FULL")) {
        errno = ENOSPC;
        return needs_room && ++calls >= strtol(at, NULL, 10);
    }
    if ((needs_room || access(path, F_OK) == 0) && ++calls == strtol(at, NULL, 10))
        raise(getenv("MISHAP_SIGNAL") ? (int)strtol(getenv("MISHAP_SIGNAL"), NULL, 10) : SIGKILL);
    return false;
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int link(const char *from, const char *to)
{
    return strikes(to, true) ? -1 : REAL(link)(from, to);
}

int rename(const char *old, const char *new)
{
    return strikes(new, !getenv("MISHAP_FULL")) ? -1 : REAL(rename)(old, new);
}

int unlink(const char *name)
{
    return strikes(name, false) ? -1 : REAL(unlink)(name);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    char name[64], path[4096] = "";
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    return readlink(name, path, sizeof path - 1) > 0 && strikes(path, true) ? -1 : REAL(write)(fd, buf, n);
}
