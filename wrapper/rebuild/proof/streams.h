/* The standard input and output of a workload that runs several times. */
#pragma once

#include <stdint.h>

#include "base/child.h"

typedef struct {
    int input, output; /* for a ChildSpec */
    Child feeder;
} WorkloadStreams;

/* Every call gives the same input. What has to be kept for that goes under `work`. Close it even on failure. */
MUST_USE bool streams_open(WorkloadStreams *streams, const char *work, Error *error);

/* Passes the output on to standard error, and returns its hash. */
uint64_t streams_close(WorkloadStreams *streams);
