/* Processes and threads, as /proc shows them. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/strbuf.h"
#include "base/vector.h"

typedef VECTOR(pid_t) PidList;

/* Reads the argument of a --pid option. */
bool pid_parse(const char *text, pid_t *pid);

/* Appends /proc/PID/NAME. Errors name the process, and say whether it is gone or another user's. */
bool proc_read(pid_t pid, const char *name, StrBuf *contents, Error *error);

bool proc_list_threads(pid_t pid, PidList *threads, Error *error);

void proc_list_children(pid_t pid, PidList *children);

bool pid_list_contains(const PidList *list, pid_t pid);

/* The last number on a line of /proc/PID/status, such as "Tgid", "TracerPid" or "NSpid"; -1 if there is none. */
long proc_status_number(pid_t pid, const char *key);

/* The state letter in the text of a /proc/PID/stat file ('R' is running, 'Z' has ended), or 0. */
char stat_state(const char *text);

/* In nanoseconds. */
typedef struct {
    uint64_t user, kernel;
} ProcessorTime;

/* Adds that of a process and the children that it has reaped; nothing if it is gone. */
void proc_add_time(pid_t pid, ProcessorTime *total);

/* Whose a process is, and since when. */
typedef struct {
    uid_t user;      /* whom the files that it makes belong to */
    int64_t started; /* in nanoseconds of the wall clock; up to a tick early */
} ProcessBirth;

/* False, and `birth` is as it was, if the process is gone. */
bool proc_read_birth(pid_t pid, ProcessBirth *birth);

/* Whether this process could still open a few files. */
bool proc_has_spare_descriptors(void);

/* Whether a thread is gone, or only waits to be reaped. */
bool proc_thread_has_ended(pid_t thread);

/* `pid`, or another of its threads if that one has ended: /proc shows no memory or root for an ended thread. */
pid_t proc_living_thread(pid_t pid);
