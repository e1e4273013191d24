/* The one lock: on a directory, until it is released or every process that shares it has ended. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

/* A zeroed one holds nothing. */
typedef struct {
    bool is_held;
    int fd;
} Lock;

typedef enum { LOCK_IF_FREE, LOCK_WAITING } LockPatience;

/* Where another holds it, or a signal ends the wait, lock_was_busy is true of the error. */
MUST_USE bool lock_take(Lock *lock, const char *directory, LockPatience patience, Error *error);
bool lock_was_busy(const Error *error);

void lock_release(Lock *lock);
#define AUTO_LOCK AUTO(lock_release) Lock
