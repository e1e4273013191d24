/* The libraries that a wheel carries: beside its modules, or linked into them. */
#pragma once

#include "config/settings.h"

/* "libwebp" for "libwebp-51b0b3f7.so.7.2.0" and for "libwebp.so.7". */
char *library_name(const char *path);

/* A file's name without the digests that auditwheel has put in it: "libwebp.so.7.2.0". */
char *library_file_name(const char *path);

/* The recipes of those that are linked into this file. `config` may be NULL. */
StrList libraries_linked_into(const Config *config, const char *path);
