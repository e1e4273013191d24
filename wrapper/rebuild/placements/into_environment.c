#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/digest.h"
#include "rebuild/installed.h"
#include "rebuild/placements/placements.h"
#include "rebuild/placements/swap/swap.h"

static const FilePair *pair_for(const RebuildUnit *unit, const char *path)
{
    VECTOR_EACH (pair, &unit->pairs)
        if (text_equal(pair->original, path))
            return pair;
    return NULL;
}

static const char *add_change(Journal *journal, const char *name, const char *original, const char *rebuilt)
{
    FileChange change = {xstrdup(name), digest_of_file(original), digest_of_file(rebuilt), .source = xstrdup(rebuilt)};
    VECTOR_PUSH(&journal->changes, change);
    return change.after ?: "";
}

/* The new RECORD comes last, so that it describes the files only once they are all there. */
static bool add_recorded(Journal *journal, const RebuildUnit *unit, Error *error)
{
    AUTO_INSTALLED_FILES files = {0};
    if (!installed_files(unit->installed, unit->context->python, &files, error))
        return false;
    AUTO_STRBUF record = {0};
    VECTOR_EACH (file, &files) {
        const FilePair *pair = pair_for(unit, file->path);
        struct stat status;
        AUTO_FREE char *size =
            pair && stat(pair->rebuilt, &status) == 0 ? xasprintf("%jd", (intmax_t)status.st_size) : NULL;
        const char *hash = pair ? add_change(journal, file->name, file->path, pair->rebuilt) : file->row.hash;
        record_format_row(&record, file->row.path, hash, size ?: file->row.size);
    }
    if (journal->changes.count < unit->pairs.count)
        return error_set(error, ERROR_UNSUPPORTED, "it was installed anew in the meantime");
    AUTO_FREE char *draft = path_join(unit->work, "RECORD");
    AUTO_FREE char *installed = path_join(unit->installed->info, "RECORD");
    AUTO_FREE char *name = path_join(path_base(unit->installed->info), "RECORD");
    if (!file_replace_unsynced(draft, record.data, record.length, error))
        return error_prefix(error, "%s", draft);
    add_change(journal, name, installed, draft);
    return true;
}

static bool place(RebuildUnit *unit, Error *error)
{
    const RebuildStep *step = &unit->step;
    AUTO(journal_free)
    Journal journal = journal_new(unit->installed->directory, unit->context->stamp, step->name, step->version);
    journal.prefix = xstrdup(unit->context->python->prefix);
    journal.is_library = step->kind == REBUILD_LIBRARY;
    /* An editable install records none of its modules. */
    if (unit->installed->origin.editable) {
        VECTOR_EACH (pair, &unit->pairs)
            add_change(&journal, pair->original, pair->original, pair->rebuilt);
    } else if (!add_recorded(&journal, unit, error)) {
        return false;
    }
    free(unit->placed);
    unit->placed = xstrdup(journal.folder);
    return swap_apply(&journal, error);
}

/* A swap that failed before it had a journal has changed nothing. */
static bool withdraw(RebuildUnit *unit, Error *error)
{
    AUTO(journal_free) Journal journal = {0};
    return !unit->placed || !journal_at(&journal, unit->installed->directory, unit->placed) ||
           (journal_read(&journal, error) && (swap_is_outdated(&journal) || swap_revert(&journal, NULL, error)));
}

static bool commit(RebuildUnit *unit, Error *error)
{
    AUTO(journal_free) Journal journal = {0};
    return journal_at(&journal, unit->installed->directory, unit->placed)
               ? journal_set_pending(&journal, false, error)
               : error_set(error, ERROR_MALFORMED, "the journal of %s is gone", unit->step.name);
}

const Placement SWAP_PLACEMENT = {place, withdraw, commit};
