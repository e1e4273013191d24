/* The places where a dynamic loader looks for a library. */
#pragma once

#include "binary/elf/linkage.h"

/*
 * Adds the directories of an RPATH, RUNPATH or LD_LIBRARY_PATH, with $ORIGIN, $LIB and $PLATFORM filled in. Without
 * an `origin`, those that depend on it are left out. `list` may be NULL.
 */
void search_path_add(StrList *directories, const char *list, const char *origin, ElfTarget target);

/* Adds the directories that this loader tries last. `interpreter` may be NULL. */
void search_path_add_defaults(StrList *directories, const char *interpreter, ElfTarget target);

bool loader_is_musl(const char *interpreter);
