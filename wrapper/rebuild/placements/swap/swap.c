#include "rebuild/placements/swap/swap.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/text.h"
#include "python/record.h"
#include "rebuild/digest.h"
#include "rebuild/files.h"

static bool keep_originals(const Journal *journal, Error *error)
{
    if (!directories_make_alike(journal->folder, error))
        return false;
    VECTOR_EACH (change, &journal->changes) {
        AUTO_FREE char *path = record_resolve(journal->site, change->path);
        AUTO_FREE char *original = journal_original(journal, change);
        if (change->before && !file_duplicate(path, original, error))
            return false;
    }
    return directory_sync(journal->folder, error);
}

/* A new file is as private as the one that it replaces, and belongs to whoever owns that. */
static bool take_after(const char *source, const char *path, Error *error)
{
    struct stat like;
    if (stat(path, &like) != 0 || chmod(source, like.st_mode & 07777) != 0 ||
        (geteuid() == 0 && chown(source, like.st_uid, like.st_gid) != 0 && errno != EINVAL && errno != EPERM))
        return error_from_errno(error, "cannot prepare %s", path);
    return true;
}

bool swap_apply(const Journal *journal, Error *error)
{
    if (!keep_originals(journal, error) || !journal_write(journal, error))
        return false;
    VECTOR_EACH (change, &journal->changes) {
        AUTO_FREE char *path = record_resolve(journal->site, change->path);
        if (!take_after(change->source, path, error) || !file_place(change->source, path, error))
            return false;
    }
    return true;
}

static char *digest_now(const Journal *journal, const FileChange *change)
{
    AUTO_FREE char *path = record_resolve(journal->site, change->path);
    return digest_of_file(path);
}

bool swap_is_outdated(const Journal *journal)
{
    VECTOR_EACH (change, &journal->changes) {
        AUTO_FREE char *now = change_is_witness(change) ? digest_now(journal, change) : NULL;
        if (change_is_witness(change) && !digests_equal(now, change->after) &&
            !(journal->is_pending && digests_equal(now, change->before)))
            return true;
    }
    return false;
}

static bool is_as_before(const Journal *journal, const FileChange *change)
{
    AUTO_FREE char *now = digest_now(journal, change);
    return digests_equal(now, change->before);
}

static bool originals_are_whole(const Journal *journal, Error *error)
{
    VECTOR_EACH (change, &journal->changes) {
        AUTO_FREE char *original = journal_original(journal, change);
        AUTO_FREE char *kept = digest_of_file(original);
        if (change->before && !digests_equal(kept, change->before) && !is_as_before(journal, change))
            return error_set(error, ERROR_MALFORMED, "%s: this copy of the original is %s", original,
                             kept ? "damaged" : "missing");
    }
    return true;
}

/* What Python has compiled from a source that is about to go. */
static void discard_bytecode(const Journal *journal, const char *source)
{
    AUTO_FREE char *directory = path_parent(source);
    AUTO_FREE char *stem =
        xasprintf("%s/__pycache__/%.*s", directory, (int)strlen(path_base(source)) - 3, path_base(source));
    AUTO_STRBUF pattern = {0};
    escape_glob(&pattern, stem);
    strbuf_add(&pattern, ".*.pyc");
    glob_t found;
    if (glob(pattern.data, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        file_discard(found.gl_pathv[i], journal->site, NULL);
    globfree(&found);
}

static bool revert_change(const Journal *journal, const FileChange *change, StrList *changed, Error *error)
{
    AUTO_FREE char *path = record_resolve(journal->site, change->path);
    AUTO_FREE char *original = journal_original(journal, change);
    AUTO_FREE char *now = digest_now(journal, change);
    bool is_done = change->before && digests_equal(now, change->before);
    /* A journal may list bytecode that it removed, and that Python has made again since. */
    if (!digests_equal(now, change->before) && !digests_equal(now, change->after) && !text_ends_with(path, ".pyc")) {
        if (changed)
            strlist_add(changed, change->path);
        return true;
    }
    if (!is_done && text_ends_with(path, ".py"))
        discard_bytecode(journal, path);
    if (!change->before)
        return file_discard(path, journal->site, error);
    file_discard_draft(path);
    if (is_done)
        return true;
    AUTO_FREE char *directory = path_parent(path);
    /* A rename needs no room on a full disk, but an editable install may lie on another. */
    return directories_make_alike(directory, error) &&
           (rename(original, path) == 0 ? directory_sync(directory, error) : file_place(original, path, error));
}

bool swap_revert(Journal *journal, StrList *changed, Error *error)
{
    if (!originals_are_whole(journal, error) || (!journal->is_pending && !journal_set_pending(journal, true, error)))
        return false;
    for (size_t i = journal->changes.count; i--;)
        if (!revert_change(journal, &journal->changes.items[i], changed, error))
            return false;
    journal_remove(journal);
    return true;
}
