/* Whether a run passes, and all that the reports say of it. */
#pragma once

#include "package/owners.h"
#include "package/remedy.h"
#include "profile/forecast.h"
#include "profile/session.h"

#define JUDGED_SAMPLES_NEEDED 30

typedef struct {
    double min;        /* percent of the judged stacks that must be complete */
    double min_judged; /* percent of all samples that must be judged */
} Thresholds;

typedef struct {
    const SampledSymbol *symbol;
    Verdict verdict; /* a function that passes the checker and still ends the chain is `unknown` */
    const char *reason;
    uint64_t samples;
} Blame;

typedef VECTOR(Blame) BlameList;

typedef struct {
    const Session *session;
    Thresholds thresholds;
    uint64_t judged; /* complete, gapped and broken */
    double percent_complete, percent_complete_all;
    double percent_complete_perf; /* of all samples, lost ones too, that perf record -g gets whole */
    bool omits_kernel_time;       /* that figure does: the kernel was not sampled */
    double percent_kernel;        /* the kernel's share of the CPU time, left out or not; negative if it is not known */
    double
        percent_complete_true; /* of all samples, that are whole in the true stacks; needs `dwarf` or `true_stacks` */
    unsigned depth_needed;     /* the kernel.perf_event_max_stack for the stacks that are too deep, or 0 */
    BlameList blamed, excused; /* most samples first */
    Forecast forecast;
    StrList errors;   /* why the run cannot be judged */
    StrList warnings; /* what weakens the evidence without deciding the outcome */
    bool ok;
    Owners *owners; /* asked only by the two functions below */
} SampleSummary;

/* `failure` is the message of a session that did not run, or NULL. */
SampleSummary sample_summary_make(const Session *session, Thresholds thresholds, const char *failure);
void sample_summary_free(SampleSummary *summary);

/* Whose the code is; never NULL. Its name is NULL if it is nobody's. */
const Package *sample_package_of(const SampleSummary *summary, const SampledSymbol *symbol);
Remedy sample_remedy_for(const SampleSummary *summary, const SampledSymbol *symbol);
