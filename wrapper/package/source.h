/* What builds a file again, or why nothing does. Every command asks here, so none contradicts another. */
#pragma once

#include "package/package.h"

typedef enum {
    ROUTE_NONE,
    ROUTE_DISTRIBUTION, /* its project's source, into the environment */
    ROUTE_LIBRARY,      /* the source of a library that a wheel bundles, into the environment */
    ROUTE_CONDA,        /* the recipe that its conda package carries, into that environment */
    ROUTE_DEBIAN,       /* its source package, into the overlay */
    ROUTE_PYENV,        /* pyenv's definition, into the overlay */
} SourceRoute;

/* Why something is not rebuilt. docs/rebuilding.md lists their words. */
typedef enum {
    OBSTACLE_NONE,
    /* Known from what is installed. */
    OBSTACLE_UNOWNED,
    OBSTACLE_NOT_INSTALLED,
    OBSTACLE_MANAGED,
    OBSTACLE_CONDA,
    OBSTACLE_READ_ONLY,
    OBSTACLE_NEEDS_SYSTEM,
    OBSTACLE_REBUILT,
    /* Known from the plan. */
    OBSTACLE_NO_SOURCE,
    OBSTACLE_REFUSED,
    OBSTACLE_UNREACHABLE,
    OBSTACLE_UNPROVEN_SOURCE,
    OBSTACLE_OTHER_SOURCE,
    OBSTACLE_VERSION_GONE,
    OBSTACLE_UNSUPPORTED,
    OBSTACLE_PREREQUISITES,
    OBSTACLE_NO_SPACE,
    OBSTACLE_NOT_CHOSEN,
    /* Known from the build. */
    OBSTACLE_BUILD_FAILED,
    OBSTACLE_DIFFERS,
    OBSTACLE_NO_HELP,
    OBSTACLE_BROKE,
    OBSTACLE_OTHER_OUTPUT,
    OBSTACLE_SLOWER,
    OBSTACLE_CHANGED,
    OBSTACLE_INTERRUPTED,
    OBSTACLE_ERROR,
    /* Of code that no rebuild changes. */
    OBSTACLE_ASSEMBLY,
    OBSTACLE_PREBUILT,
    OBSTACLE_GENERATED,
    OBSTACLE_UNKNOWN,
    OBSTACLE_COUNT,
} Obstacle;

typedef struct {
    SourceRoute route;
    Obstacle obstacle;  /* exactly where there is no route */
    const char *detail; /* a phrase for some obstacles, or NULL */
} FileSource;

/* `path` is a file of the package, or NULL for the package's own code. It reads nothing. */
FileSource source_of(const Package *package, const char *path);

static inline bool route_needs_system(SourceRoute route)
{
    return route == ROUTE_DEBIAN || route == ROUTE_PYENV;
}

/* As in the JSON report; NULL for none. */
const char *obstacle_name(Obstacle obstacle);
