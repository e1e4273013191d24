#include "rebuild/placements/overlay/entry.h"

#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/files.h"
#include "rebuild/placements/overlay/linked.h"

#define SCHEMA 1
#define MANIFEST "entry.json"
#define PROVISIONAL "provisional"

/* Where an entry is while it is put together or taken apart. Whatever a kill leaves there goes with the next. */
#define DRAFT "draft"

static const char *const ROLE_NAMES[] = {
    [ROLE_LIBRARY] = "library", [ROLE_PROGRAM] = "program", [ROLE_LIBC_PART] = "libc", [ROLE_LOADER] = "loader"};

char *overlay_directory(void)
{
    AUTO_FREE char *data = path_user_directory("XDG_DATA_HOME", ".local/share");
    AUTO_FREE char *overlay = data ? path_join(data, "overlay") : NULL;
    char *real = overlay ? realpath(overlay, NULL) : NULL;
    return real ? real : STEAL(overlay);
}

static bool read_file(OverlayEntry *entry, json_t *object)
{
    const char *original, *build_id, *role;
    if (json_unpack(object, "{ss ss ss}", "original", &original, "build_id", &build_id, "role", &role) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(ROLE_NAMES); i++) {
        if (text_equal(role, ROLE_NAMES[i])) {
            char *copy = xasprintf("%s" OVERLAY_FILES "%s", entry->directory, original);
            VECTOR_PUSH(&entry->files, (OverlayFile){xstrdup(original), xstrdup(build_id), copy, (OverlayRole)i});
            return true;
        }
    }
    return false;
}

static bool read_entry(OverlayEntry *entry, const char *directory)
{
    AUTO_FREE char *path = path_join(directory, MANIFEST);
    json_auto_t *manifest = json_load_file(path, 0, NULL);
    const char *name, *version, *built_version, *kind;
    int schema;
    json_int_t stamp;
    json_t *files;
    if (json_unpack(manifest, "{si ss ss ss ss sI so}", "schema", &schema, "name", &name, "version", &version,
                    "built_version", &built_version, "kind", &kind, "stamp", &stamp, "files", &files) != 0 ||
        schema != SCHEMA)
        return false;
    AUTO_FREE char *mark = path_join(directory, PROVISIONAL);
    bool is_interpreter = text_equal(kind, rebuild_kind_name(REBUILD_INTERPRETER));
    *entry = (OverlayEntry){.name = xstrdup(name),
                            .version = xstrdup(version),
                            .built_version = xstrdup(built_version),
                            .kind = is_interpreter ? REBUILD_INTERPRETER : REBUILD_SYSTEM,
                            .stamp = (uint64_t)stamp,
                            .is_provisional = access(mark, F_OK) == 0,
                            .directory = xstrdup(directory)};
    for (size_t i = 0; i < json_array_size(files); i++)
        if (!read_file(entry, json_array_get(files, i)))
            return false;
    return true;
}

static int newest_first(const void *a, const void *b)
{
    const OverlayEntry *first = a, *second = b;
    return first->stamp == second->stamp ? strcmp(first->directory, second->directory)
                                         : COMPARE(second->stamp, first->stamp);
}

OverlayEntries overlay_entries_read(const char *overlay, StrList *unreadable)
{
    OverlayEntries entries = {0};
    AUTO_STRLIST directories = overlay ? directory_matches(overlay, OVERLAY_ENTRIES "/*") : (StrList){0};
    for (size_t i = 0; i < directories.count; i++) {
        OverlayEntry entry = {0};
        if (read_entry(&entry, directories.items[i])) {
            VECTOR_PUSH(&entries, entry);
            continue;
        }
        overlay_entry_free(&entry);
        if (unreadable)
            strlist_add(unreadable, directories.items[i]);
    }
    VECTOR_SORT(&entries, newest_first);
    return entries;
}

static bool write_manifest(const OverlayEntry *entry, const char *directory, Error *error)
{
    json_t *files = json_array();
    VECTOR_EACH (file, &entry->files)
        json_array_append_new(files, json_pack("{ss ss ss}", "original", file->original, "build_id", file->build_id,
                                               "role", ROLE_NAMES[file->role]));
    bool is_whole = json_array_size(files) == entry->files.count;
    json_auto_t *manifest =
        json_pack("{si ss ss ss ss sI so}", "schema", SCHEMA, "name", entry->name, "version", entry->version,
                  "built_version", entry->built_version, "kind", rebuild_kind_name(entry->kind), "stamp",
                  (json_int_t)entry->stamp, "files", files);
    AUTO_FREE char *text = is_whole ? json_dumps(manifest, JSON_INDENT(1)) : NULL;
    if (!text)
        return error_set(error, ERROR_UNSUPPORTED, "a name in %s is not UTF-8", entry->name);
    AUTO_FREE char *path = path_join(directory, MANIFEST);
    return file_replace(path, text, strlen(text), error) || error_prefix(error, "cannot write %s", path);
}

/* Damage to a copy must not reach the kept build, from which it would be made again. */
static bool give_own_inode(const char *path, Error *error)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    return (file_map(path, &bytes, error) && file_replace(path, bytes.data, bytes.size, error)) ||
           error_prefix(error, "cannot write %s", path);
}

bool overlay_entry_store(const char *overlay, const OverlayEntry *entry, Error *error)
{
    AUTO(tree_remove_pointee) char *draft = path_join(overlay, DRAFT);
    AUTO_FREE char *entries = path_join(overlay, OVERLAY_ENTRIES);
    if (!tree_make_empty(draft, error) || !directories_make_alike(entries, error))
        return false;
    VECTOR_EACH (file, &entry->files) {
        AUTO_FREE char *copy = xasprintf("%s" OVERLAY_FILES "%s", draft, file->original);
        if (!file_place(file->copy, copy, error) || !give_own_inode(copy, error))
            return false;
    }
    /* One rebuild can come to a package twice, when a later sample blames another of its files. */
    AUTO_FREE char *directory = xasprintf("%s/%s-%" PRIu64, entries, entry->name, entry->stamp);
    for (unsigned again = 2; path_is_directory(directory); again++) {
        free(directory);
        directory = xasprintf("%s/%s-%" PRIu64 "-%u", entries, entry->name, entry->stamp, again);
    }
    AUTO_FREE char *mark = path_join(draft, PROVISIONAL);
    if (entry->is_provisional && !file_replace(mark, "", 0, error))
        return error_prefix(error, "cannot write %s", mark);
    if (!write_manifest(entry, draft, error) || !directory_sync(draft, error))
        return false;
    if (rename(draft, directory) != 0)
        return error_from_errno(error, "cannot write %s", directory);
    return directory_sync(entries, error);
}

bool overlay_entry_remove(const char *overlay, const OverlayEntry *entry, Error *error)
{
    AUTO(tree_remove_pointee) char *draft = path_join(overlay, DRAFT);
    tree_remove(draft);
    return rename(entry->directory, draft) == 0 || error_from_errno(error, "cannot remove %s", entry->directory);
}

bool overlay_entry_commit(const OverlayEntry *entry, Error *error)
{
    AUTO_FREE char *mark = path_join(entry->directory, PROVISIONAL);
    return file_discard(mark, entry->directory, error);
}

bool overlay_file_is_current(const OverlayFile *file)
{
    AUTO_FREE char *now = linked_build_id(file->original);
    return now && text_equal(now, file->build_id);
}

void overlay_entry_free(OverlayEntry *entry)
{
    VECTOR_EACH (file, &entry->files) {
        free(file->original);
        free(file->build_id);
        free(file->copy);
    }
    vector_free(&entry->files);
    free(entry->name);
    free(entry->version);
    free(entry->built_version);
    free(entry->directory);
    *entry = (OverlayEntry){0};
}

void overlay_entries_free(OverlayEntries *entries)
{
    VECTOR_EACH (entry, entries)
        overlay_entry_free(entry);
    vector_free(entries);
}
