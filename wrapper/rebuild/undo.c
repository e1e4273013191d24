#include "rebuild/undo.h"

#include "base/text.h"
#include "rebuild/installation.h"
#include "rebuild/placements/overlay/overlay.h"
#include "rebuild/placements/swap/swap.h"

typedef enum { UNDO_FAILED, UNDO_OUTDATED, UNDO_DONE } UndoResult;

static UndoResult take_back(Journal *journal, Error *error)
{
    if (!journal_read(journal, error)) {
        Error cause = *error;
        error_set(error, cause.kind,
                  "%s. The originals lie beside it: install the distribution again, then remove that folder",
                  cause.message);
        return UNDO_FAILED;
    }
    bool is_outdated = swap_is_outdated(journal);
    if (is_outdated)
        journal_remove(journal);
    else if (!swap_revert(journal, error))
        return UNDO_FAILED;
    return is_outdated ? UNDO_OUTDATED : UNDO_DONE;
}

bool undo_interrupted(const RebuildContext *context, Error *error)
{
    AUTO(journals_free) Journals journals = installation_journals(context->python);
    VECTOR_EACH (journal, &journals) {
        UndoResult result = journal->is_pending ? take_back(journal, error) : UNDO_OUTDATED;
        if (result == UNDO_FAILED)
            return error_prefix(error, "cannot finish an interrupted rebuild");
        if (result == UNDO_DONE)
            rebuild_say(context, "Restored the original %s %s, whose swap was interrupted", journal->name,
                        journal->version);
    }
    installation_tidy(context->python);
    return true;
}

static void undo_journal(Journal *journal, bool only_plan, RebuildOutcome *outcome)
{
    Error error;
    UndoResult result = !only_plan                       ? take_back(journal, &error)
                        : !journal_read(journal, &error) ? UNDO_FAILED
                        : swap_is_outdated(journal)      ? UNDO_OUTDATED
                                                         : UNDO_DONE;
    if (result == UNDO_FAILED) {
        rebuild_outcome_fail(outcome, &error);
        return;
    }
    RebuildStep step = rebuild_step_new(REBUILD_DISTRIBUTION, journal->name, journal->version);
    step.status = only_plan ? REBUILD_PLANNED : REBUILD_UNDONE;
    if (result == UNDO_OUTDATED)
        rebuild_step_stop(&step, REBUILD_HELD,
                          "it was installed anew or removed since the rebuild, so it stays as it is");
    VECTOR_PUSH(&outcome->steps, step);
}

static void list_overlay(uint64_t stamp, RebuildSteps *steps)
{
    AUTO_FREE char *overlay = overlay_directory();
    AUTO_OVERLAY_ENTRIES entries = overlay_entries_read(overlay, NULL);
    VECTOR_EACH (entry, &entries)
        if (entry->stamp == stamp)
            VECTOR_PUSH(steps, rebuild_step_new(entry->kind, entry->name, entry->version));
}

void undo_latest(const RebuildContext *context, bool only_plan, RebuildOutcome *outcome)
{
    outcome->mode = REBUILD_TAKEN_BACK;
    AUTO(journals_free) Journals journals = installation_journals(context->python);
    uint64_t of_overlay = overlay_last_stamp();
    uint64_t latest = journals.count && journals.items[0].stamp > of_overlay ? journals.items[0].stamp : of_overlay;
    VECTOR_EACH (journal, &journals)
        if (journal->stamp == latest)
            undo_journal(journal, only_plan, outcome);
    Error error;
    if (latest && latest == of_overlay && only_plan)
        list_overlay(latest, &outcome->steps);
    else if (latest && latest == of_overlay && !overlay_undo(latest, NULL, &outcome->steps, &error))
        rebuild_outcome_fail(outcome, &error);
    outcome->ok = outcome->steps.count && !outcome->errors.count;
}

bool undo_step(const RebuildContext *context, const RebuildStep *step, Error *error)
{
    if (step->kind != REBUILD_DISTRIBUTION) {
        AUTO(rebuild_steps_free) RebuildSteps undone = {0};
        return overlay_undo(context->stamp, step->name, &undone, error);
    }
    AUTO(journals_free) Journals journals = installation_journals(context->python);
    VECTOR_EACH (journal, &journals)
        if (journal->stamp == context->stamp && journal_is_for(journal, step->name))
            return take_back(journal, error) != UNDO_FAILED;
    return error_set(error, ERROR_MALFORMED, "the journal of %s is gone", step->name);
}
