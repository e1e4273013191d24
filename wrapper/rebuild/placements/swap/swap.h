/* Carrying out a journal's changes, and taking them back. Each file is old or new at every moment. */
#pragma once

#include "base/strlist.h"
#include "rebuild/placements/swap/journal.h"

/*
 * Keeps the originals, writes the journal, and changes the files in the journal's order. It is still pending then:
 * follow with journal_set_pending(false), or with swap_revert, as after a failure.
 */
bool swap_apply(const Journal *journal, Error *error);

/* Whether the distribution was installed anew or removed since, so that the originals no longer fit it. */
bool swap_is_outdated(const Journal *journal);

/*
 * Puts back the original of each file that is still as the swap left it, adds the others to `changed` unless that is
 * NULL, and removes the journal. If an original is lost or damaged, it changes nothing. May be repeated.
 */
MUST_USE bool swap_revert(Journal *journal, StrList *changed, Error *error);
