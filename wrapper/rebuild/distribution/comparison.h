/* A rebuilt wheel against the installed distribution: is it better, is it the same otherwise, and what would change? */
#pragma once

#include "python/distributions.h"
#include "rebuild/distribution/wheel.h"
#include "rebuild/placements/swap/journal.h"

typedef struct {
    size_t offenders_before, offenders_after; /* functions compiled without frame pointers, bundled libraries aside */
    StrList differences;
    StrList importable; /* the native modules that import as installed */
    char *breakage;     /* why one of them does not from the wheel, or NULL */
    FileChanges changes;
} WheelComparison;

/* Free it even on failure. */
bool wheel_compare(WheelComparison *comparison, const Distribution *distribution, const Wheel *wheel,
                   const Interpreter *python, Error *error);

/* Two builds without the flags differ by chance, so a tenth of the offenders must be gone. */
static inline bool wheel_comparison_is_better(const WheelComparison *comparison)
{
    return comparison->offenders_after * 10 < comparison->offenders_before * 9;
}

void wheel_comparison_free(WheelComparison *comparison);
