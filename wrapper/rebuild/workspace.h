/* Where a rebuild unpacks and compiles, and what clears up after it even if it is killed outright. */
#pragma once

#include <sys/types.h>

#include "base/lock.h"

typedef struct {
    char *directory;
    Lock lock;
    pid_t guardian;
    int lifeline;
} Workspace;

/* A folder of fpcc's cache, made if need be. NULL if there is no place that this user alone can write to. */
char *cache_folder(const char *name, Error *error);

/*
 * If this process ends without closing it, another calls `rescue` and removes the directory. That one shares the locks
 * that are held now.
 */
MUST_USE bool workspace_open(Workspace *workspace, void (*rescue)(void *context), void *context, Error *error);
void workspace_close(Workspace *workspace);
