#include "rebuild/placements/placements.h"
#include "rebuild/placements/swap/swap.h"

static bool place(RebuildUnit *unit, Error *error)
{
    const RebuildStep *step = &unit->step;
    AUTO(journal_free) Journal journal = journal_new(unit->site, unit->context->stamp, step->name, step->version);
    journal.prefix = xstrdup(unit->context->python->prefix);
    journal.kind = xstrdup(rebuild_kind_name(step->kind));
    if (!unit->kind->record(unit, &journal, error))
        return false;
    free(unit->placed);
    unit->placed = xstrdup(journal.folder);
    /* Its process has loaded the interpreter, and the libraries of that, as they were. */
    if (step->kind == REBUILD_CONDA)
        probe_end(unit->context->probe);
    return swap_apply(&journal, error);
}

/* A swap that failed before it had a journal has changed nothing. */
static bool withdraw(RebuildUnit *unit, Error *error)
{
    AUTO(journal_free) Journal journal = {0};
    return !unit->placed || !journal_at(&journal, unit->site, unit->placed) ||
           (journal_read(&journal, error) && (swap_is_outdated(&journal) || swap_revert(&journal, NULL, error)));
}

static bool commit(RebuildUnit *unit, Error *error)
{
    AUTO(journal_free) Journal journal = {0};
    return journal_at(&journal, unit->site, unit->placed)
               ? journal_set_pending(&journal, false, error)
               : error_set(error, ERROR_MALFORMED, "the journal of %s is gone", unit->step.name);
}

const Placement SWAP_PLACEMENT = {place, withdraw, commit};
