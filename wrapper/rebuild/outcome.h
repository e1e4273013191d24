/* All that the reports say of one `fpcc rebuild`. */
#pragma once

#include <sys/types.h>

#include "rebuild/step.h"

/* What still cuts stacks. */
typedef struct {
    char *module;
    char *package;  /* or NULL */
    double percent; /* of the judged stacks; NAN without a workload */
    Obstacle cause;
    char *remedy;
} RebuildLeftover;

typedef VECTOR(RebuildLeftover) RebuildLeftovers;

typedef struct {
    pid_t pid;
    char *name;
} RebuildRestart;

typedef enum { REBUILD_CARRIED_OUT, REBUILD_ONLY_PLANNED, REBUILD_DECLINED, REBUILD_TAKEN_BACK } RebuildMode;

/* A figure that was not measured is NAN. */
typedef struct {
    RebuildMode mode;
    bool ok;
    char *python;
    double before, after; /* percent_complete as sampled */
    double forecast;      /* for `after`, made before the last sample */
    double reachable;     /* with all that can be rebuilt here */
    double unwound;       /* the share that the last sample's unwind tables get whole */
    double min;
    double after_perf;      /* the last sample's percent_complete_perf */
    bool perf_omits_kernel; /* this user may not sample it */
    unsigned depth_needed;  /* as in that sample */
    double slowdown;
    double workload_seconds;
    RebuildSteps steps;
    char *fix; /* one command for all that they lack, or NULL */
    RebuildLeftovers left;
    VECTOR(RebuildRestart) restarts;
    StrList errors; /* why the environment or the workload is unusable */
} RebuildOutcome;

RebuildOutcome rebuild_outcome_new(double min);

/* Returns false. */
bool rebuild_outcome_fail(RebuildOutcome *outcome, const Error *error);

void rebuild_leftover_free(RebuildLeftover *left);
void rebuild_leftovers_free(RebuildLeftovers *left);
void rebuild_outcome_free(RebuildOutcome *outcome);
