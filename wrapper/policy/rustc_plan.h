/* Whether one call of rustc gets its flag. */
#pragma once

#include "config/config.h"
#include "policy/rustc_line.h"

typedef struct {
    StrList arguments; /* with response files expanded; `line` points into them */
    RustcLine line;
    bool adds_flag;
    const char *reason; /* why a compile gets no flag, or NULL */
} RustcPlan;

void rustc_plan(RustcPlan *plan, const Config *config, char *const *arguments);

/* As compiler_flags does for the other languages. */
void rustc_flags(const Config *config, char *const *arguments, StrList *flags);

/* A line for `rustc -vV` that changes whenever the flags might, and so makes cargo rebuild; NULL if there are none. */
char *rustc_version_line(const Config *config);

void rustc_plan_free(RustcPlan *plan);
