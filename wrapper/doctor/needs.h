/* What building a distribution from source takes, judged by what its installed binaries were made with. */
#pragma once

#include "check/results.h"

typedef enum { APT, DNF, ZYPPER, PACMAN, APK, PACKAGE_MANAGER_COUNT } PackageManager;

typedef enum {
    NEED_C,
    NEED_HEADERS,
    NEED_CXX,
    NEED_FORTRAN,
    NEED_RUST,
    NEED_BLAS,
    NEED_OPENSSL,
    NEED_LIBXML2,
    NEED_LIBXSLT,
    NEED_LIBYAML,
    NEED_LIBFFI,
    NEED_COUNT,
} Need;

typedef struct {
    const char *name;
    const char *mark;   /* text in a binary that shows the need */
    const char *module; /* of a library: its name in pkg-config */
    const char *soname; /* of a library: how its name starts in a binary that links to it */
    const char *packages[PACKAGE_MANAGER_COUNT];
} NeedFacts;

extern const NeedFacts NEEDS[NEED_COUNT];

bool group_has_need(const Group *group, Need need);

/* The libraries that its wheel carries, beside its modules or linked into them. A rebuild brings none of them. */
StrList group_bundled_libraries(const Group *group);
