/* What every step of one `fpcc rebuild` shares. */
#pragma once

#include <stdint.h>

#include "config/config.h"
#include "package/dpkg.h"
#include "rebuild/compare/python_probe.h"

/* How a rebuild tells of itself while it runs. Either function may be NULL. */
typedef struct {
    void (*say)(void *context, const char *sentence);
    /* About once a second during a build. `left` is the seconds that it is likely to take yet, or NAN. */
    void (*progress)(void *context, const char *label, double seconds, double left, size_t compiles);
    void *context;
} RebuildListener;

typedef struct {
    const Config *config;
    const Interpreter *python;
    const char *wheelhouse;  /* absolute, and it exists; or NULL */
    const StrList *accepted; /* the names given to --accept */
    const StrList *sources;  /* each NAME=WHERE of --source */
    const char *test;        /* the shell command of --test, or NULL */
    bool with_system;
    const char *work; /* a directory that goes when this rebuild ends */
    PythonProbe *probe;
    DpkgDatabase *dpkg;
    StrList *estimated; /* the shared builds whose time some step's estimate has already */
    uint64_t stamp;     /* when this rebuild began, in nanoseconds since 1970: --undo takes the latest first */
    RebuildListener listener;
} RebuildContext;

/* Whether --accept names it, in any spelling. */
bool rebuild_accepts(const RebuildContext *context, const char *name);

/* Where --source says that its source is, or NULL. */
const char *rebuild_given_source(const RebuildContext *context, const char *name);

/* Passes one sentence to the listener. */
void rebuild_say(const RebuildContext *context, const char *format, ...) __attribute__((format(printf, 2, 3)));
