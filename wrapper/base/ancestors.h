/* The processes above this one, as far as /proc shows them. */
#pragma once

#include <sys/types.h>

/* The parent of `pid`; 0 if it has none, or it cannot be seen. */
pid_t process_parent(pid_t pid);

/* The file that `pid` is running, or NULL. */
char *process_executable(pid_t pid);
