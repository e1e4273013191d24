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

/* The last number on a line of /proc/PID/status, such as "Tgid", "TracerPid" or "NSpid"; -1 if there is none. */
long proc_status_number(pid_t pid, const char *key);

/* The state letter in the text of a /proc/PID/stat file ('R' is running, 'Z' has ended), or 0. */
char stat_state(const char *text);

/* `pid`, or another of its threads if that one has ended: /proc shows no memory or root for an ended thread. */
pid_t proc_living_thread(pid_t pid);
