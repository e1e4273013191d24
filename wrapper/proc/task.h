/* Processes and threads, as /proc shows them. */
#pragma once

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

/* Appends the children of a process, their children, and so on. */
void proc_list_descendants(pid_t pid, PidList *descendants);

bool pid_list_contains(const PidList *list, pid_t pid);

/* The last number on a line of /proc/PID/status, such as "Tgid", "TracerPid" or "NSpid"; -1 if there is none. */
long proc_status_number(pid_t pid, const char *key);

/* The state letter in the text of a /proc/PID/stat file ('R' is running, 'Z' has ended), or 0. */
char stat_state(const char *text);

/* Whether a thread is gone, or only waits to be reaped. */
bool proc_thread_has_ended(pid_t thread);

/* `pid`, or another of its threads if that one has ended: /proc shows no memory or root for an ended thread. */
pid_t proc_living_thread(pid_t pid);
