/* File names and the places where fpcc keeps things. Results of type `char *` belong to the caller. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* What execvp takes for PATH when it is unset. */
#define DEFAULT_SEARCH_PATH "/bin:/usr/bin"

const char *path_base(const char *path);

/* All before the last slash; "." if there is none. */
char *path_parent(const char *path);

/* `name` under `directory`, or `name` itself if it is absolute. */
char *path_join(const char *directory, const char *name);

/* The same, without the `./` that `path` may start with. */
char *path_from(const char *directory, const char *path);

/* `path` from the root. Symlinks and `..` stay as they are. */
char *path_absolute(const char *path);

bool path_is_directory(const char *path);
bool path_exists_in(const char *directory, const char *name);
bool path_is_executable(const char *path);

/* What execvp would run for `name`, or NULL. */
char *path_find_program(const char *name);

/* The same with `entries` for PATH, as seen from `directory` unless that is NULL. */
char *path_search(const char *entries, const char *directory, const char *name);

/* The running executable with symlinks resolved, or NULL. */
char *path_of_self(void);

/* fpcc's folder under an XDG base directory, such as ("XDG_CACHE_HOME", ".cache"). NULL without a home. */
char *path_user_directory(const char *variable, const char *under_home);

/* The same from the values of that variable and of HOME, which may be NULL. */
char *path_user_directory_of(const char *base, const char *home, const char *under_home);

/* Like mkdir -p; new directories are private to the user. */
bool path_make_directories(const char *path, Error *error);
