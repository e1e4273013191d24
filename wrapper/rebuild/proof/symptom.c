#include "rebuild/proof/symptom.h"

#include <math.h>

/* No flag makes a program so much quicker; it has skipped its work. */
#define EARLY_END 3

/* No noise makes it so much slower, in two runs of the original and one of the rebuild. */
#define PLAIN_SLOWDOWN 3

/* Of each side: by chance alone, all of one side's are the slower once in 70 times. */
#define RUNS_FOR_SPEED 4

void workload_runs_add(WorkloadRuns *runs, WorkloadRun run)
{
    runs->ending_varies |= runs->count && run.ending != runs->last.ending;
    runs->output_varies |= runs->count && run.output != runs->last.output;
    runs->least_cpu = runs->count ? fmin(runs->least_cpu, run.cpu_seconds) : run.cpu_seconds;
    runs->most_cpu = fmax(runs->most_cpu, run.cpu_seconds);
    runs->last = run;
    runs->count++;
}

double slowdown_of(const WorkloadRuns *original, const WorkloadRuns *rebuilt)
{
    return rebuilt->least_cpu / original->least_cpu;
}

Symptom symptom_of(const WorkloadRuns *original, const WorkloadRuns *rebuilt, bool accepts)
{
    RunEnding before = original->last.ending, after = rebuilt->last.ending;
    if (after == RUN_FAILED)
        return SYMPTOM_FAILS;
    if (after != before && !original->ending_varies)
        return after == RUN_CUT_OFF ? SYMPTOM_HANGS : SYMPTOM_ENDS_EARLY;
    if (accepts)
        return SYMPTOM_NONE;
    /* One that is cut off anyway shows a hang only by the work that it leaves undone. */
    if (rebuilt->most_cpu * EARLY_END < original->least_cpu)
        return after == RUN_CUT_OFF ? SYMPTOM_HANGS : SYMPTOM_ENDS_EARLY;
    if (before == RUN_PASSED && after == RUN_PASSED && !original->output_varies &&
        rebuilt->last.output != original->last.output)
        return SYMPTOM_OTHER_OUTPUT;
    bool is_slower = slowdown_of(original, rebuilt) > SLOWDOWN_LIMIT && rebuilt->least_cpu > original->most_cpu;
    return is_slower ? SYMPTOM_SLOWER : SYMPTOM_NONE;
}

bool symptom_is_certain(Symptom symptom, const WorkloadRuns *original, const WorkloadRuns *rebuilt)
{
    if (original->count < 2)
        return false;
    /* A rounded timing in the output may repeat itself once. */
    if (symptom == SYMPTOM_OTHER_OUTPUT)
        return original->count > 2 && rebuilt->count > 1;
    return symptom != SYMPTOM_SLOWER || rebuilt->least_cpu > PLAIN_SLOWDOWN * original->most_cpu ||
           (original->count >= RUNS_FOR_SPEED && rebuilt->count >= RUNS_FOR_SPEED);
}
