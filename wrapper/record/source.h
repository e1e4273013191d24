/* The two ways to take samples of live processes. Both give the same events. */
#pragma once

#include "record/event.h"
#include "record/permissions.h"
#include "record/target.h"

typedef struct {
    const Machine *machine;
    uint64_t period;    /* nanoseconds between samples of a running thread */
    size_t stack_bytes; /* to copy with each; a multiple of 8 */
    bool carries_on;    /* see Snapshot */
    bool with_kernel;   /* perf also samples threads while they are in the kernel */
    SampleTarget *target;
    EventQueue *queue;
} Source;

/*
 * Each releases the target and samples it until it says to stop; or is refused, and leaves it as it was.
 * Run ptrace on a thread that then ends: that is what lets go of the target.
 */
Permission perf_source_run(const Source *source);
Permission ptrace_source_run(const Source *source);

/* How long events may wait before the audit hears of them. */
#define FLUSH_INTERVAL (NANOSECONDS_PER_SECOND / 50)
