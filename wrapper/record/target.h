/* The processes to sample: a command that fpcc starts, or some that were running. It decides when sampling ends. */
#pragma once

#include <stdint.h>

#include "base/child.h"
#include "proc/task.h"

typedef struct {
    PidList roots; /* the command, or those attached to */
    bool attached;
    int signals; /* readable when target_goes_on has something to look at */
    Child child;
    uint64_t duration, deadline, next_look;

    bool adopts; /* the command's orphans become our children, so that the duration can end them */
    int was_subreaper;
    PidList other_children; /* ours from before, which are not the command's */

    uint64_t user_time;   /* nanoseconds that all used while they were sampled; set by target_stop_clock */
    uint64_t kernel_time; /* likewise */
    int status;           /* the command's, as from waitpid, after target_finish */
    bool timed_out;
} SampleTarget;

/* `duration` is in nanoseconds, or 0 for no limit. Free the target whatever they return. */
bool target_start(SampleTarget *target, ChildSpec command, uint64_t duration, Error *error);
bool target_attach(SampleTarget *target, const PidList *pids, uint64_t duration, Error *error);
void target_free(SampleTarget *target);

/* The roots and then their descendants, each once, and never fpcc itself. */
PidList target_family(const SampleTarget *target);

/* Lets the command run, and starts the clock. */
void target_release(SampleTarget *target);
void target_stop_clock(SampleTarget *target);

/* Passes signals on to a command, and says whether to go on sampling. It never waits, and never reaps. */
bool target_goes_on(SampleTarget *target);

/* For a source that does not wait for children itself. */
void target_reap_orphans(SampleTarget *target);

/* Notes the status of a process that a source has reaped. */
void target_reaped(SampleTarget *target, pid_t pid, int status);

/* With a duration, ends the command and all its descendants. Returns the errno of a failed exec, or 0. */
int target_finish(SampleTarget *target);
