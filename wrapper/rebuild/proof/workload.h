/* The user's own program, under the sampler: a command, running processes, or a recording. */
#pragma once

#include "profile/summary.h"
#include "rebuild/context.h"
#include "rebuild/proof/symptom.h"

typedef struct {
    /* One of these three. Only a command can be run again. */
    StrList command;
    PidList pids;
    const char *input;

    double min;
    double duration; /* in seconds; 0 for no limit */
    const StrList *allow;
} Workload;

typedef struct {
    Session session;
    SampleSummary summary;
    WorkloadRun run;
} WorkloadSample;

/*
 * The errors are in its summary. Each run gets the same standard input. `limit`, unless 0, ends it after so many
 * seconds where the duration does not do so sooner.
 */
WorkloadSample *workload_sample(const RebuildContext *context, const Workload *workload, double limit);
void workload_sample_free(WorkloadSample **sample);

/* The Python that a command line runs, as far as its words show; or NULL. */
char *workload_python(const StrList *command);

/* The Python whose distributions a sample blames, else the interpreter that it blames; or NULL. */
char *workload_sample_python(const WorkloadSample *sample);

/* The variables that the workload and the test run with: under --system, as `fpcc exec` would set them. */
MUST_USE bool workload_environment(const RebuildContext *context, Environment *environment, Error *error);
