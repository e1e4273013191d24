/* One run of a compiler, with its messages held back until it is known whether this run counts. */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

typedef struct {
    int status;       /* as from waitpid */
    bool interrupted; /* by a signal, sent to the shim or fatal to the compiler */
    StrBuf errors;    /* with standard output too, if the two go to the same place */
    StrBuf output;
} Attempt;

typedef enum {
    HOLD_MESSAGES, /* standard output is held only if it is mixed with them */
    HOLD_PRODUCT,  /* the compiler's product goes to standard output: hold it apart */
} Hold;

/* Runs the program at the path argv[0]. If our standard error is a terminal, so is the program's. */
Attempt attempt_run(char *const *argv, Hold hold);

/* Writes what was held back to where it was going. */
void attempt_show(const Attempt *attempt);

void attempt_free(Attempt *attempt);
#define AUTO_ATTEMPT AUTO(attempt_free) Attempt
