/* The one comparison of installed files with their rebuilt copies, by their bytes alone. */
#pragma once

#include "rebuild/compare/pair.h"

/* False if a rebuilt file is damaged, or cannot be loaded on this machine. Free the comparison either way. */
MUST_USE bool code_compare(const FilePairs *pairs, CodeComparison *comparison, Error *error);

/* Two builds without the flags differ by chance, so a tenth of the offenders must be gone. */
static inline bool comparison_is_better(const CodeComparison *comparison)
{
    return comparison->offenders_after * 10 < comparison->offenders_before * 9;
}

void code_comparison_free(CodeComparison *comparison);
void file_pair_free(FilePair *pair);
void file_pairs_free(FilePairs *pairs);
