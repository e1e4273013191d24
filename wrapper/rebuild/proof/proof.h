/* Showing in place that a rebuild is the same program: by the user's test, and by the workload. */
#pragma once

#include "rebuild/proof/workload.h"
#include "rebuild/unit.h"

/* Set the first two fields and zero the rest. */
typedef struct {
    const RebuildContext *context;
    const Workload *workload; /* NULL for none */
    WorkloadSample *sample;   /* the latest of what is committed */
    WorkloadRuns runs;        /* all of that */
    double seconds;           /* spent sampling */
    double slowdown;          /* over all that was committed; 0 before anything was */
    double test_seconds;      /* that the test takes on the original; 0 before it has run */
} Proof;

/* The first sample. The errors are added to `errors`, here and below. */
bool proof_begin(Proof *proof, StrList *errors);

/* A test that never passed can show nothing. It runs once. */
bool proof_test_original(Proof *proof, StrList *errors);

/* For a placed unit. If the test fails, the unit is stopped. */
bool proof_test(Proof *proof, RebuildUnit *unit);

/* Runs the workload on placed units, and commits or stops each. False if the workload has turned out unusable. */
bool proof_settle(Proof *proof, RebuildUnit **units, size_t count, StrList *errors);

void proof_free(Proof *proof);
