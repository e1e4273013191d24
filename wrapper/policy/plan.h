/* Which flags one compile gets. */
#pragma once

#include "config/config.h"
#include "policy/command_line.h"
#include "policy/compiler.h"
#include "policy/target.h"

typedef struct {
    StrList handed_on;           /* from the target Python, by `propagate` */
    StrList frame_flags;         /* what a fallback takes away again */
    StrList lto_barrier;         /* for a source that matches `skip`: see plan_lto_barrier */
    const CompileTarget *target; /* NULL if the compiler was not asked */
    unsigned crowd;              /* assembly that wants fewer registers than this cannot miss the frame register */
    bool is_clang;
    bool left_alone;    /* by the settings, or since nothing is compiled */
    bool overrode;      /* the build asked to omit frame pointers */
    bool refused;       /* the target needs flags, and the compiler takes none of them */
    bool wants_split;   /* `skip` matches only a part of what the command compiles and links */
    bool untested;      /* the compiler gave no answer about a frame flag, so the compile itself must tell */
    bool guessed;       /* nor about `target` or `is_clang` */
    const char *note;   /* a string constant for the user, or NULL */
    const char *reason; /* a string constant: why flags are missing; else NULL */
} Plan;

/* May run the compiler to learn its target and what it accepts; the answers are cached. */
Plan plan_compile(const Config *config, const Compiler *compiler, const CommandLine *line);

/* Adds all the plan's flags, in their order on the command line. */
void plan_flags(const Plan *plan, StrList *flags);

/*
 * Adds what keeps link-time optimisation from inlining a source without frame pointers into callers that have them,
 * where its assembly would take their frame register.
 */
void plan_lto_barrier(const Plan *plan, const CommandLine *line, StrList *flags);

void plan_free(Plan *plan);
#define AUTO_PLAN AUTO(plan_free) Plan

/*
 * Adds the flags that `compiler` would get with these NULL-terminated arguments, which may be NULL. Arguments that
 * name no input stand for the compile of one source. False, with nothing added, if the compiler gave no answer.
 */
bool compiler_flags(const Config *config, const Compiler *compiler, char *const *arguments, StrList *flags);

/* Whether `when` asks for frame pointers in a compile with these include directories, which may be NULL. */
bool when_holds(const Config *config, const StrList *include_directories);

/* Whether a `skip` glob matches the source: as it is written, from the root, resolved, or by its base name. */
bool source_is_skipped(const Config *config, const char *source);
