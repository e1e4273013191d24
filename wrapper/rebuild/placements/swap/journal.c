#include "rebuild/placements/swap/journal.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "python/distributions.h"
#include "rebuild/digest.h"
#include "rebuild/files.h"

#define JOURNAL_VERSION 1

static char *file_of(const char *folder, bool is_pending)
{
    return path_join(folder, is_pending ? "pending.json" : "done.json");
}

static bool has_file(const char *folder, bool is_pending)
{
    AUTO_FREE char *path = file_of(folder, is_pending);
    return access(path, F_OK) == 0;
}

Journal journal_new(const char *site, uint64_t stamp, const char *name, const char *version)
{
    /* Swaps of one rebuild may change one RECORD, so they are undone in their order. */
    static unsigned made;
    AUTO_FREE char *key = distribution_key(name);
    return (Journal){.site = xstrdup(site),
                     .folder =
                         xasprintf("%s/" REBUILD_STATE_DIRECTORY "/%" PRIu64 ".%06u-%s", site, stamp, ++made, key),
                     .stamp = stamp,
                     .is_pending = true,
                     .name = xstrdup(name),
                     .version = xstrdup(version)};
}

const char *journal_add_change(Journal *journal, const char *name, const char *original, const char *rebuilt)
{
    FileChange change = {xstrdup(name), digest_of_file(original), digest_of_file(rebuilt), .source = xstrdup(rebuilt)};
    VECTOR_PUSH(&journal->changes, change);
    return change.after ?: "";
}

static StrList list_folders(const char *site)
{
    AUTO_FREE char *state = path_join(site, REBUILD_STATE_DIRECTORY);
    return directory_matches(state, "[0-9]*");
}

static int latest_first(const void *a, const void *b)
{
    const Journal *first = a, *second = b;
    return first->stamp != second->stamp ? COMPARE(second->stamp, first->stamp)
                                         : strcmp(path_base(second->folder), path_base(first->folder));
}

bool journal_at(Journal *journal, const char *site, const char *folder)
{
    bool is_pending = has_file(folder, true);
    if (!is_pending && !has_file(folder, false))
        return false;
    *journal = (Journal){.site = xstrdup(site),
                         .folder = xstrdup(folder),
                         .stamp = strtoull(path_base(folder), NULL, 10),
                         .is_pending = is_pending};
    return true;
}

void journals_find(const char *site, Journals *journals)
{
    AUTO_STRLIST folders = list_folders(site);
    Journal journal;
    for (size_t i = 0; i < folders.count; i++)
        if (journal_at(&journal, site, folders.items[i]))
            VECTOR_PUSH(journals, journal);
    VECTOR_SORT(journals, latest_first);
}

bool change_is_witness(const FileChange *change)
{
    return text_ends_with(change->path, ".dist-info/RECORD") || strstr(change->path, "../conda-meta/");
}

static char *copy_or_null(const json_t *text)
{
    return json_is_string(text) ? xstrdup(json_string_value(text)) : NULL;
}

static bool is_digest_or_null(const json_t *value)
{
    return json_is_null(value) || (json_is_string(value) && text_starts_with(json_string_value(value), "sha256="));
}

static bool read_changes(Journal *journal, const json_t *changes)
{
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const char *path;
        json_t *before, *after;
        if (json_unpack(json_array_get(changes, i), "{s:s,s:o,s:o}", "path", &path, "before", &before, "after",
                        &after) != 0 ||
            !is_digest_or_null(before) || !is_digest_or_null(after))
            return false;
        VECTOR_PUSH(&journal->changes, (FileChange){xstrdup(path), copy_or_null(before), copy_or_null(after), NULL});
    }
    return journal->changes.count > 0;
}

static bool parse(Journal *journal, const StrBuf *text, Error *error)
{
    json_error_t problem;
    json_auto_t *document = json_loadb(strbuf_text(text), text->length, 0, &problem);
    if (!document)
        return error_set(error, ERROR_MALFORMED, "damaged: %s", problem.text);
    json_int_t version = json_integer_value(json_object_get(document, "schema"));
    if (version > JOURNAL_VERSION)
        return error_set(error, ERROR_UNSUPPORTED, "a later fpcc wrote it, in format %" JSON_INTEGER_FORMAT, version);
    const char *name, *its_version;
    if (version != JOURNAL_VERSION || json_unpack(document, "{ss ss}", "name", &name, "version", &its_version) != 0 ||
        !read_changes(journal, json_object_get(document, "changes")))
        return error_set(error, ERROR_MALFORMED, "damaged: it is not a journal of fpcc's");
    journal->name = xstrdup(name);
    journal->version = xstrdup(its_version);
    journal->prefix = copy_or_null(json_object_get(document, "prefix"));
    journal->kind = copy_or_null(json_object_get(document, "kind"));
    return true;
}

bool journal_read(Journal *journal, Error *error)
{
    AUTO_FREE char *path = file_of(journal->folder, journal->is_pending);
    AUTO_STRBUF text = {0};
    return (file_read(path, METADATA_LIMIT, &text, error) && parse(journal, &text, error)) ||
           error_prefix(error, "%s", path);
}

bool journal_write(const Journal *journal, Error *error)
{
    json_t *changes = json_array();
    VECTOR_EACH (change, &journal->changes)
        json_array_append_new(changes, json_pack("{s:s,s:s?,s:s?,s:b}", "path", change->path, "before", change->before,
                                                 "after", change->after, "witness", change_is_witness(change)));
    bool is_whole = json_array_size(changes) == journal->changes.count;
    json_auto_t *document =
        json_pack("{s:i,s:s,s:s,s:s,s:s,s:o}", "schema", JOURNAL_VERSION, "name", journal->name, "version",
                  journal->version, "prefix", journal->prefix, "kind", journal->kind, "changes", changes);
    AUTO_FREE char *text = is_whole ? json_dumps(document, JSON_INDENT(1)) : NULL;
    if (!text)
        return error_set(error, ERROR_UNSUPPORTED, "the name of one of its files is not UTF-8");
    AUTO_FREE char *path = file_of(journal->folder, journal->is_pending);
    if (!file_replace(path, text, strlen(text), error))
        return error_prefix(error, "%s", path);
    return directory_sync(journal->folder, error);
}

bool journal_set_pending(Journal *journal, bool is_pending, Error *error)
{
    AUTO_FREE char *from = file_of(journal->folder, journal->is_pending);
    AUTO_FREE char *to = file_of(journal->folder, is_pending);
    if (rename(from, to) != 0)
        return error_from_errno(error, "cannot write %s", to);
    journal->is_pending = is_pending;
    return directory_sync(journal->folder, error);
}

char *journal_original(const Journal *journal, const FileChange *change)
{
    return xasprintf("%s/%td-%.200s", journal->folder, change - journal->changes.items, path_base(change->path));
}

void journal_remove(const Journal *journal)
{
    /* Without its journal, a folder is only litter. */
    AUTO_FREE char *path = file_of(journal->folder, journal->is_pending);
    unlink(path);
    tree_remove(journal->folder);
}

void journals_tidy(const char *site)
{
    AUTO_FREE char *state = path_join(site, REBUILD_STATE_DIRECTORY);
    AUTO_STRLIST folders = directory_matches(state, "*");
    for (size_t i = 0; i < folders.count; i++)
        if (!has_file(folders.items[i], true) && !has_file(folders.items[i], false))
            tree_remove(folders.items[i]);
    rmdir(state);
}

static void file_changes_free(FileChanges *changes)
{
    VECTOR_EACH (change, changes) {
        free(change->path);
        free(change->before);
        free(change->after);
        free(change->source);
    }
    vector_free(changes);
}

void journal_free(Journal *journal)
{
    free(journal->site);
    free(journal->folder);
    free(journal->name);
    free(journal->version);
    free(journal->prefix);
    free(journal->kind);
    file_changes_free(&journal->changes);
    *journal = (Journal){0};
}

void journals_free(Journals *journals)
{
    VECTOR_EACH (journal, journals)
        journal_free(journal);
    vector_free(journals);
}
