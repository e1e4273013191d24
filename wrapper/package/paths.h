/* What a file's path alone says of its owner. Paths are absolute. */
#pragma once

#include "package/package.h"

/* In the directories of the system's package manager, which /usr/local and /opt are not. */
bool path_is_system(const char *path);

/* The conda environment in whose lib or bin it lies, or NULL. */
char *path_conda_prefix(const char *path);

/* Python's executable, libpython, or a module of its standard library. */
bool path_is_python(const char *path);

/* The C library, glibc's or musl's. */
bool path_is_libc(const char *path);

/* The dynamic loader, glibc's. */
bool path_is_loader(const char *path);

/* A library that programs link to, as against a Python extension. */
bool path_is_plain_library(const char *path);

/* The length of the site-packages or dist-packages directory that `path` starts with, or 0. */
size_t path_site_length(const char *path);

/* The top-level Python package or module that holds the file. NULL outside site-packages and for a bundled library. */
char *path_top_level_package(const char *path);

/* For a rebuilt copy in an overlay, the system's file that it stands in for; else NULL. Points into `path`. */
const char *path_overlay_original(const char *path);

/* Whether a file of this package is a library from elsewhere that auditwheel copied in. */
bool package_bundles(const Package *package, const char *path);
