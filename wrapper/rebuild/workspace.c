#include "rebuild/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/private.h"
#include "rebuild/files.h"
#include "run/store.h"

/* Makefiles and configure scripts take no other in the name of their directory. */
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

/* A younger one may be about to be locked. */
#define SECONDS_UNTIL_STALE 60

char *cache_folder(const char *name, Error *error)
{
    AUTO_FREE char *cache = path_user_directory("XDG_CACHE_HOME", ".cache");
    AUTO_FREE char *folder = cache ? path_join(cache, name) : NULL;
    if (!folder)
        error_set(error, ERROR_UNSUPPORTED, "there is no place for a cache; set HOME or XDG_CACHE_HOME");
    if (!folder || !path_make_directories(folder, error))
        return NULL;
    if (directory_is_private(folder, PRIVATE_IN_HOME))
        return realpath(folder, NULL);
    error_set(error, ERROR_UNSUPPORTED, "others can write to %s", folder);
    return NULL;
}

/* What a power cut has left. */
static void sweep(const char *parent)
{
    AUTO_STRLIST others = directory_matches(parent, "rebuild-*");
    for (size_t i = 0; i < others.count; i++) {
        struct stat status;
        AUTO_LOCK lock = {0};
        if (stat(others.items[i], &status) == 0 && status.st_mtime + SECONDS_UNTIL_STALE < time(NULL) &&
            lock_take(&lock, others.items[i], LOCK_IF_FREE, NULL))
            tree_remove(others.items[i]);
    }
}

/* The cache comes first: /tmp is often in memory, and too small for a build. */
static char *make_directory(Error *error)
{
    AUTO_FREE char *parent = cache_folder("work", NULL);
    AUTO_FREE char *path =
        parent && !parent[strspn(parent, PLAIN_CHARACTERS)] ? path_join(parent, "rebuild-XXXXXX") : NULL;
    if (path && mkdtemp(path))
        return STEAL(path);
    AUTO_ENVIRONMENT ours = environment_make(environ, NULL);
    AUTO_FREE char *temporary = store_make_temporary(&ours, "rebuild-", error);
    return temporary ? realpath(temporary, NULL) : NULL;
}

static _Noreturn void guard(const Workspace *workspace, int lifeline, void (*rescue)(void *), void *context)
{
    /* Out of reach of what kills fpcc's process group. */
    setsid();
    ssize_t size;
    while ((size = read(lifeline, &(char){0}, 1)) < 0 && errno == EINTR)
        continue;
    if (size != 1) {
        rescue(context);
        tree_remove(workspace->directory);
    }
    _exit(0);
}

bool workspace_open(Workspace *workspace, void (*rescue)(void *context), void *context, Error *error)
{
    workspace->directory = make_directory(error);
    if (!workspace->directory || !lock_take(&workspace->lock, workspace->directory, LOCK_IF_FREE, error))
        return false;
    AUTO_FREE char *parent = path_parent(workspace->directory);
    sweep(parent);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(error, "cannot make a socket");
    AUTO_CLOSE int theirs = ends[1];
    workspace->lifeline = ends[0];
    fflush(NULL);
    workspace->guardian = fork();
    if (workspace->guardian == 0) {
        close(workspace->lifeline);
        guard(workspace, theirs, rescue, context);
    }
    return workspace->guardian > 0 || error_from_errno(error, "cannot start a process");
}

void workspace_close(Workspace *workspace)
{
    tree_remove_pointee(&workspace->directory);
    if (workspace->guardian > 0) {
        send(workspace->lifeline, "", 1, MSG_NOSIGNAL);
        while (waitpid(workspace->guardian, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (workspace->guardian)
        close(workspace->lifeline);
    lock_release(&workspace->lock);
}
