#include "rebuild/history.h"

#include <unistd.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/digest.h"
#include "rebuild/placements/overlay/overlay.h"
#include "rebuild/placements/swap/swap.h"

/* After a kill, the lock is held until all that was unproved is taken back. */
#define LOCK_ATTEMPTS 20
#define MICROSECONDS_BETWEEN_ATTEMPTS 50000

/* Each directory once: lib64 is often a link to lib. */
static StrList real_directories(const Interpreter *python)
{
    StrList directories = {0};
    for (size_t i = 0; i < python->import_path.count; i++) {
        AUTO_FREE char *real = realpath(python->import_path.items[i], NULL);
        if (real)
            strlist_add_unique(&directories, real);
    }
    return directories;
}

static bool lock_site(const char *directory, HistoryLocks *locks, Error *error)
{
    Lock lock = {0};
    for (unsigned attempt = 1; !lock_take(&lock, directory, LOCK_IF_FREE, error); attempt++) {
        if (!lock_was_busy(error))
            return false;
        if (attempt == LOCK_ATTEMPTS)
            return error_set(error, ERROR_SYSTEM, "another fpcc rebuild is already running on %s", directory);
        usleep(MICROSECONDS_BETWEEN_ATTEMPTS);
    }
    VECTOR_PUSH(&locks->sites, lock);
    return true;
}

/* The overlay's own lock is taken only for a moment, by `fpcc exec` too. This one is that of its entries. */
static bool lock_overlay(const RebuildContext *context, Lock *lock, Error *error)
{
    AUTO_FREE char *overlay = overlay_directory();
    AUTO_FREE char *entries = overlay ? path_join(overlay, OVERLAY_ENTRIES) : NULL;
    if (!entries)
        return error_set(error, ERROR_UNSUPPORTED, "there is no place for the overlay; set HOME or XDG_DATA_HOME");
    if (context->with_system && !path_make_directories(entries, error))
        return false;
    if (lock_take(lock, entries, LOCK_IF_FREE, error))
        return true;
    if (!context->with_system || !lock_was_busy(error))
        return false;
    rebuild_say(context, "Waiting for another fpcc rebuild --system");
    return lock_take(lock, entries, LOCK_WAITING, error);
}

bool history_lock(const RebuildContext *context, HistoryLocks *locks, Error *error)
{
    AUTO_STRLIST directories = real_directories(context->python);
    for (size_t i = 0; i < directories.count; i++) {
        AUTO_STRLIST distributions = directory_matches(directories.items[i], "*.dist-info");
        bool is_site = distributions.count || text_equal(path_base(directories.items[i]), "site-packages");
        if (is_site && access(directories.items[i], W_OK) == 0 && !lock_site(directories.items[i], locks, error))
            return false;
    }
    return !context->with_system || lock_overlay(context, &locks->overlay, error);
}

void history_unlock(HistoryLocks *locks)
{
    VECTOR_EACH (lock, &locks->sites)
        lock_release(lock);
    vector_free(&locks->sites);
    lock_release(&locks->overlay);
}

static Journals find_journals(const Interpreter *python)
{
    AUTO_STRLIST directories = real_directories(python);
    Journals journals = {0};
    for (size_t i = 0; i < directories.count; i++)
        journals_find(directories.items[i], &journals);
    return journals;
}

static void tidy(const Interpreter *python)
{
    for (size_t i = 0; i < python->import_path.count; i++)
        journals_tidy(python->import_path.items[i]);
}

/* Adds its step. */
static bool take_back(Journal *journal, bool only_plan, RebuildSteps *steps, Error *error)
{
    if (!journal->name && !journal_read(journal, error)) {
        Error cause = *error;
        return error_set(error, cause.kind,
                         "%s. The originals lie beside it: install the distribution again, then remove that folder",
                         cause.message);
    }
    bool is_outdated = swap_is_outdated(journal);
    AUTO_STRLIST changed = {0};
    if (is_outdated && !only_plan)
        journal_remove(journal);
    else if (!only_plan && !swap_revert(journal, &changed, error))
        return false;
    RebuildKind kind = REBUILD_CONDA;
    while (kind > REBUILD_DISTRIBUTION && !text_equal(rebuild_kind_name(kind), journal->kind ?: ""))
        kind--;
    RebuildStep step = rebuild_step_new(kind, journal->name, journal->version);
    step.status = only_plan ? REBUILD_PLANNED : REBUILD_UNDONE;
    differences_add(&step.notes, "", "what you have changed since stays as it is:", &changed);
    if (is_outdated)
        rebuild_step_hold(&step, OBSTACLE_CHANGED,
                          "it was installed anew or removed since the rebuild, so it stays as it is");
    VECTOR_PUSH(steps, step);
    return true;
}

static bool is_provisional(const OverlayEntry *entry, const void *context __attribute__((unused)))
{
    return entry->is_provisional;
}

bool history_recover(const RebuildContext *context, const HistoryLocks *locks, Error *error)
{
    AUTO(rebuild_steps_free) RebuildSteps steps = {0};
    AUTO(journals_free) Journals journals = find_journals(context->python);
    VECTOR_EACH (journal, &journals)
        if (journal->is_pending && !take_back(journal, false, &steps, error))
            return error_prefix(error, "cannot finish an interrupted rebuild");
    tidy(context->python);
    /* Where another rebuild has the overlay, what is provisional there is that one's. */
    AUTO_LOCK lock = {0};
    if ((locks->overlay.is_held || lock_overlay(context, &lock, error)) &&
        !overlay_remove(is_provisional, NULL, &steps, error))
        return false;
    VECTOR_EACH (step, &steps)
        if (step->status == REBUILD_UNDONE)
            rebuild_say(context, "Restored the original %s %s, whose rebuild was interrupted", step->name,
                        step->version);
    return true;
}

/* A venv may see its base's packages, whose rebuilds are the base's to undo unless this venv made them. */
static bool is_of_environment(Journal *journal, const Interpreter *python)
{
    AUTO_FREE char *prefix = realpath(python->prefix, NULL);
    const char *inside = prefix ? text_after(journal->site, prefix) : NULL;
    if ((inside && *inside == '/') || !journal_read(journal, NULL) || !journal->prefix)
        return true;
    AUTO_FREE char *its_prefix = realpath(journal->prefix, NULL);
    return !prefix || !its_prefix || text_equal(prefix, its_prefix);
}

static bool has_stamp(const OverlayEntry *entry, const void *stamp)
{
    return entry->stamp == *(const uint64_t *)stamp && !entry->is_provisional;
}

void history_undo(const RebuildContext *context, bool with_overlay, bool only_plan, RebuildOutcome *outcome)
{
    AUTO(journals_free) Journals journals = find_journals(context->python);
    AUTO_FREE char *overlay = with_overlay ? overlay_directory() : NULL;
    AUTO_OVERLAY_ENTRIES entries = overlay_entries_read(overlay, NULL);
    uint64_t latest = 0;
    VECTOR_EACH (entry, &entries)
        latest = entry->stamp > latest && !entry->is_provisional ? entry->stamp : latest;
    Error error;
    VECTOR_EACH (journal, &journals) {
        if (journal->stamp < latest || !is_of_environment(journal, context->python))
            continue;
        latest = journal->stamp;
        /* An earlier swap of the same distribution would then look outdated. */
        if (!take_back(journal, only_plan, &outcome->steps, &error) && !rebuild_outcome_fail(outcome, &error))
            return;
    }
    VECTOR_EACH (entry, &entries)
        if (only_plan && has_stamp(entry, &latest))
            VECTOR_PUSH(&outcome->steps, rebuild_step_new(entry->kind, entry->name, entry->version));
    if (!only_plan && entries.count && !overlay_remove(has_stamp, &latest, &outcome->steps, &error))
        rebuild_outcome_fail(outcome, &error);
    if (!only_plan)
        tidy(context->python);
    outcome->ok = outcome->steps.count && !outcome->errors.count;
}

Journals history_of_swaps(const Interpreter *python)
{
    AUTO(vector_free) Journals found = find_journals(python);
    Journals swaps = {0};
    VECTOR_EACH (journal, &found) {
        if (journal_read(journal, NULL))
            VECTOR_PUSH(&swaps, *journal);
        else
            journal_free(journal);
    }
    return swaps;
}

const char *history_original_digest(const Journals *swaps, const char *digest)
{
    const char *original = NULL;
    VECTOR_EACH (journal, swaps)
        VECTOR_EACH (change, &journal->changes)
            if (digest && change->before && digests_equal(change->after, original ?: digest))
                original = change->before;
    return original;
}
