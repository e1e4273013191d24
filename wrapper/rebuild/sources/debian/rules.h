/* Building a fetched source package with its own debian/rules. */
#pragma once

#include "rebuild/sources/debian/installed.h"
#include "rebuild/unit.h"

/* A build leaves packages at the top of its products' directory, or bare files under this. */
#define PRODUCT_FILES "files"

typedef struct {
    RebuildUnit *unit;
    DebianInstalled installed;
    char *folder;      /* where it is unpacked and built */
    char *description; /* its .dsc file; NULL until it is fetched */
} DebianJob;

/* These two return false with the step ended. This one unpacks the source, and notes its missing build dependencies. */
bool debian_unpack(const DebianJob *job);
bool debian_build(const DebianJob *job, const char *products);

/* Adds how much of the package is built, and with which options. */
void debian_describe_build(const DebianJob *job, StrBuf *inputs);

/* dpkg-checkbuilddeps's list, which has no commas, as its items. */
StrList debian_separate_dependencies(const char *unmet);
