/* Files as another process sees them: it may be in a container, and they may have been deleted. */
#pragma once

#include "proc/maps.h"

/* The root directory of a process, or -1. It stays usable after the process has ended. */
int proc_open_root(pid_t pid);

/* These resolve `path` and its symlinks inside `root`, or return -1 and set errno. The file must be regular. */
int root_open_file(int root, const char *path);
int root_open_directory(int root, const char *path);

/*
 * Opens the very file behind a mapping, never another that has its name. A deleted ELF file that this user cannot
 * reach is copied from the process's memory, which holds all but its section headers and static symbols.
 * Returns -1, with the cause alone in `error`.
 */
int proc_open_mapped(pid_t pid, const Mapping *mapping, Error *error);
