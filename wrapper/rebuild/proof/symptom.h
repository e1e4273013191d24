/* Whether runs of a workload on a rebuild are like those on the original. Pure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SLOWDOWN_LIMIT 1.15

typedef enum { RUN_PASSED, RUN_FAILED, RUN_CUT_OFF } RunEnding;

typedef struct {
    RunEnding ending;
    double seconds, cpu_seconds;
    uint64_t output; /* a hash of its standard output */
} WorkloadRun;

/* The runs of one side. A zeroed one has none. */
typedef struct {
    unsigned count;
    WorkloadRun last;
    double least_cpu, most_cpu;
    bool ending_varies, output_varies;
} WorkloadRuns;

typedef enum {
    SYMPTOM_NONE,
    SYMPTOM_FAILS,
    SYMPTOM_HANGS,
    SYMPTOM_ENDS_EARLY,
    SYMPTOM_OTHER_OUTPUT,
    SYMPTOM_SLOWER,
} Symptom;

void workload_runs_add(WorkloadRuns *runs, WorkloadRun run);

/* Output and speed count only as far as the original repeats itself. With `accepts`, they do not count at all. */
Symptom symptom_of(const WorkloadRuns *original, const WorkloadRuns *rebuilt, bool accepts);

/* Whether the runs so far are enough to blame the rebuild for it. */
bool symptom_is_certain(Symptom symptom, const WorkloadRuns *original, const WorkloadRuns *rebuilt);

double slowdown_of(const WorkloadRuns *original, const WorkloadRuns *rebuilt);
