/* File names and the places where fpcc keeps things. Results of type `char *` belong to the caller. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

const char *path_base(const char *path);

/* All before the last slash; "." if there is none. */
char *path_parent(const char *path);

/* `name` under `directory`, or `name` itself if it is absolute. */
char *path_join(const char *directory, const char *name);

/* `path` from the root. Symlinks and `..` stay as they are. */
char *path_absolute(const char *path);

bool path_is_directory(const char *path);
bool path_is_executable(const char *path);

/* What execvp would run for `name`, or NULL. */
char *path_find_program(const char *name);

/* The running executable with symlinks resolved, or NULL. */
char *path_of_self(void);

/* fpcc's folder under an XDG base directory, such as ("XDG_CACHE_HOME", ".cache"). NULL without a home. */
char *path_user_directory(const char *variable, const char *under_home);

/* Like mkdir -p; new directories are private to the user. */
bool path_make_directories(const char *path, Error *error);
