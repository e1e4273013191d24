/* The summary at the end of `fpcc run`. */
#pragma once

#include <stdio.h>

#include "run/result.h"

void report_run_text(FILE *out, const RunResult *result);
void report_run_json(FILE *out, const RunResult *result);

/* Only what must not go unseen when the report goes to a file: that nothing was compiled, or that the run failed. */
void report_run_alarm(FILE *out, const RunResult *result);
