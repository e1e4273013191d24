/* What rebuilds have placed in an environment and in the overlay, who may change that, and taking it back. */
#pragma once

#include "base/lock.h"
#include "rebuild/context.h"
#include "rebuild/outcome.h"
#include "rebuild/placements/swap/journal.h"

typedef struct {
    VECTOR(Lock) sites;
    Lock overlay;
} HistoryLocks;

/* Refuses an environment that another rebuild has. With --system, it waits for its turn at the overlay. */
MUST_USE bool history_lock(const RebuildContext *context, HistoryLocks *locks, Error *error);
void history_unlock(HistoryLocks *locks);

/* Takes back whatever was placed and never proved, and removes what no undo needs. */
MUST_USE bool history_recover(const RebuildContext *context, const HistoryLocks *locks, Error *error);

/* Takes back the latest rebuild, with a step for each thing that it had changed. With `only_plan`, it lists them. */
void history_undo(const RebuildContext *context, bool with_overlay, bool only_plan, RebuildOutcome *outcome);

/* The swaps of one environment that can be read, the latest first. */
Journals history_of_swaps(const Interpreter *python);

/* For a file that swaps have put there, the digest that it had as installed; else NULL. */
const char *history_original_digest(const Journals *swaps, const char *digest);
