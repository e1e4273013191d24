/* What happens to every unit, whatever its source: prepare, stage, place, and then commit or withdraw. */
#pragma once

#include "rebuild/unit.h"

/*
 * Each returns false where it has held or failed the step, and then nothing of the unit is in place.
 *
 * prepare  Finds out all that can be known before a build. A lack is noted in the step, and stops only `stage`.
 * stage    Takes a build from the wheelhouse or the store, or makes one, and compares it with what is installed.
 * place    Puts it in use, provisionally, and compares what the files do there.
 */
bool pipeline_prepare(RebuildUnit *unit);
bool pipeline_stage(RebuildUnit *unit);
bool pipeline_place(RebuildUnit *unit);
bool pipeline_commit(RebuildUnit *unit);

/* The part of staging that compiles, for a prepared unit. Gives its products in the store; NULL if the step failed. */
char *pipeline_build(RebuildUnit *unit);

/* For a placed unit, to run the original once more: takes it out of use, and puts it back. The last placed goes first.
 */
bool pipeline_withdraw(RebuildUnit *unit);
bool pipeline_restore(RebuildUnit *unit);

/* For a unit whose step has been held or failed from outside. Returns false. */
bool pipeline_stop(RebuildUnit *unit);
