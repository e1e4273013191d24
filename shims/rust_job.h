/* What one call of rustc gets, and how it is logged. */
#pragma once

#include "config/config.h"
#include "policy/rustc_line.h"

typedef struct {
    StrList arguments; /* with response files expanded; `line` points into them */
    RustcLine line;
    bool adds_flag;
    const char *reason; /* why a compile gets no flag, or NULL */
} RustJob;

void rust_job_plan(RustJob *job, const Config *config, char *const *arguments);

/* Logs a compile that has ended. `command` is what the build asked for. */
void rust_job_record(const RustJob *job, const StrList *command, bool succeeded);

/* A line for `rustc -vV` that changes whenever the flags might, and so makes cargo rebuild; NULL if there are none. */
char *rust_version_line(const Config *config);

void rust_job_free(RustJob *job);
