/* The links and scripts that a build takes for its compilers. They lead to the shim. */
#pragma once

#include "base/environment.h"
#include "base/error.h"

/* The shim that belongs to this fpcc. */
char *stand_in_shim(Error *error);

/*
 * Adds the directories that go first on PATH. The last has a link to the shim for each compiler name on PATH, and for
 * no other; before it comes one for each toolchain that keeps its own headers.
 */
bool stand_ins_for_path(const Environment *environment, StrList *directories, Error *error);

/*
 * A script to take the place of the first of `words`, which together name a compiler: "/opt/bin/gcc", or "zig" and
 * "cc". It has the same base name, from which build systems tell family and target, and needs no variable, so that a
 * build directory still works after the run.
 */
char *stand_in_for_words(const Environment *environment, const StrList *words, Error *error);

/* The shim under its name as cargo's RUSTC_WRAPPER. */
char *stand_in_for_cargo(const Environment *environment, Error *error);

/* Whether `path` is the shim or such a script, by what it holds. */
bool is_stand_in(const char *path);
