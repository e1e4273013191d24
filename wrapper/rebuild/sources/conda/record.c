#include "rebuild/sources/conda/record.h"

#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/digest.h"
#include "rebuild/installed.h"

const char *conda_fact(const CondaRecord *record, const char *key)
{
    return json_text_at(record->facts, key) ?: "";
}

static bool lists(const json_t *facts, const char *name)
{
    const json_t *files = json_object_get(facts, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i)) ?: "";
        if (text_equal(file, name) || (strstr(name, ".so") && text_equal(path_base(file), name)))
            return true;
    }
    return false;
}

CondaRecord conda_record_find(const char *prefix, const char *name)
{
    AUTO_STRLIST paths = directory_matches(prefix, "conda-meta/*.json");
    const char *inside = text_after(name, prefix);
    name = inside && *inside == '/' ? inside + 1 : name;
    for (int by_file = 0; by_file < 2; by_file++) {
        for (size_t i = 0; i < paths.count; i++) {
            /* Together they have tens of megabytes, so most are not parsed. */
            AUTO(file_unmap) ByteSpan text = {0};
            if ((!by_file && !text_starts_with(path_base(paths.items[i]), name)) ||
                !file_map(paths.items[i], &text, NULL) || !text.size || text.size > METADATA_LIMIT ||
                !memmem(text.data, text.size, name, strlen(name)))
                continue;
            json_auto_t *facts = json_loadb((const char *)text.data, text.size, 0, NULL);
            if (by_file ? lists(facts, name) : text_equal(conda_fact(&(CondaRecord){.facts = facts}, "name"), name))
                return (CondaRecord){xstrdup(prefix), xstrdup(paths.items[i]), STEAL(facts)};
        }
    }
    return (CondaRecord){0};
}

StrList conda_native_files(const CondaRecord *record, const Interpreter *python)
{
    const json_t *files = json_object_get(record->facts, "files");
    StrList names = {0};
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name = json_string_value(json_array_get(files, i)) ?: "";
        AUTO_FREE char *path = path_join(record->prefix, name);
        /* A link is another name of one of them, or leads into the package cache. */
        AUTO_FREE char *real = file_is_linked_here(path, python) ? realpath(path, NULL) : NULL;
        if (real && text_equal(real, path) && text_starts_with(real, record->prefix))
            strlist_add_unique(&names, name);
    }
    return names;
}

json_t *conda_path_row(const json_t *paths, const char *name)
{
    const json_t *rows = json_object_get(paths, "paths");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (text_equal(json_string_value(json_object_get(json_array_get(rows, i), "_path")) ?: "", name))
            return json_array_get(rows, i);
    return NULL;
}

bool conda_file_was_replaced(const CondaRecord *record, const char *name)
{
    const json_t *row = conda_path_row(json_object_get(record->facts, "paths_data"), name);
    const char *recorded = json_text_at(row, "sha256_in_prefix");
    if (!recorded && !json_object_get(row, "prefix_placeholder"))
        recorded = json_text_at(row, "sha256");
    AUTO_FREE char *path = path_join(record->prefix, name);
    AUTO_FREE char *now = recorded ? digest_in_hex(path) : NULL;
    return now && !text_equal(now, recorded);
}

/* Relative, so that the journal holds in a copy of the environment. */
static char *name_from_site(const CondaRecord *record, const char *site, const char *path)
{
    AUTO_STRBUF name = {0};
    for (const char *slash = site + strlen(record->prefix); (slash = strchr(slash, '/')); slash++)
        strbuf_add(&name, "../");
    strbuf_add(&name, path + strlen(record->prefix) + 1);
    return strbuf_take(&name);
}

bool conda_record_swap(const CondaRecord *record, RebuildUnit *unit, Journal *journal, Error *error)
{
    json_auto_t *facts = json_load_file(record->path, 0, NULL);
    if (!json_equal(facts, record->facts))
        return error_set(error, ERROR_UNSUPPORTED, "it was installed anew in the meantime");
    VECTOR_EACH (pair, &unit->pairs) {
        AUTO_FREE char *name = name_from_site(record, unit->site, pair->original);
        AUTO_FREE char *digest = digest_in_hex(pair->rebuilt);
        journal_add_change(journal, name, pair->original, pair->rebuilt);
        /* By this `conda doctor` tells an altered file. */
        json_object_set_new(
            conda_path_row(json_object_get(facts, "paths_data"), pair->original + strlen(record->prefix) + 1),
            "sha256_in_prefix", json_string(digest));
    }
    AUTO_FREE char *draft = path_join(unit->work, "record.json");
    AUTO_FREE char *name = name_from_site(record, unit->site, record->path);
    if (json_dump_file(facts, draft, JSON_INDENT(2)) != 0)
        return error_from_errno(error, "cannot write %s", draft);
    journal_add_change(journal, name, record->path, draft);
    return true;
}

void conda_record_free(CondaRecord *record)
{
    free(record->prefix);
    free(record->path);
    json_decref(record->facts);
}
