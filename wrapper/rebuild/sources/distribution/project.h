/* A distribution's source, from where it came to a wheel of it. */
#pragma once

#include "rebuild/sources/distribution/release.h"
#include "rebuild/sources/library/set.h"

typedef struct {
    const Package *package;
    SourceTree tree; /* empty until it is fetched */
    char *stock;     /* the wheel that was installed, where an index still serves it */
    char *directory; /* of the uv or Poetry project that the environment is for, or NULL */
    char *index;     /* where that project gets its packages, if pip does not know; or NULL */
    StrBuf inputs;   /* what the source and the installer's settings add to the key of a build */
    ReleaseSettings release;
    LibrarySet libraries;
} SourceProject;

/* These two return false with the step ended. */
bool project_fetch(RebuildUnit *unit, SourceProject *project, const InstalledFiles *files);

/* Leaves one wheel in `products`. */
bool project_build(RebuildUnit *unit, const SourceProject *project, const char *products);

bool project_uses_uv(const RebuildUnit *unit, const SourceProject *project);
void project_free(SourceProject *project);
