#include "rebuild/placements/overlay/publish.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/files.h"
#include "rebuild/placements/overlay/linked.h"

/* Before this, the loader sent every call between libraries through its profiler whenever it had an audit module. */
#define OLDEST_GLIBC "glibc 2.35"

static bool loader_is_fit(void)
{
    char version[64] = "";
#ifdef _CS_GNU_LIBC_VERSION
    confstr(_CS_GNU_LIBC_VERSION, version, sizeof version);
#endif
    return OVERLAY_HOOK_RUNS_HERE && strverscmp(version, OLDEST_GLIBC) >= 0;
}

char *overlay_installed_hook(Error *error)
{
    if (!loader_is_fit()) {
        error_set(error, ERROR_UNSUPPORTED, "an overlay needs " OLDEST_GLIBC " or later, on x86-64 or AArch64");
        return NULL;
    }
    AUTO_FREE char *self = path_of_self();
    AUTO_FREE char *directory = path_parent(self ? self : "");
    AUTO_FREE char *hook = path_join(directory, OVERLAY_HOOK_NAME);
    if (access(hook, R_OK) == 0)
        return STEAL(hook);
    error_from_errno(error, "%s", hook);
    return NULL;
}

const OverlayFile *overlay_current_loader(const OverlayEntries *entries)
{
    VECTOR_EACH (entry, entries)
        VECTOR_EACH (file, &entry->files)
            if (file->role == ROLE_LOADER && overlay_file_is_current(file))
                return file;
    return NULL;
}

/* NULL if it cannot be made, which leaves the program on the system's loader. */
static char *program_on_loader(const OverlayEntry *entry, const OverlayFile *program, const OverlayFile *loader)
{
    /* Named by the loader's entry, and under the same last folders, by which a program's file is recognised. */
    AUTO_FREE char *loaders_entry = xstrndup(loader->copy, strlen(loader->copy) - strlen(loader->original));
    *strrchr(loaders_entry, '/') = '\0';
    AUTO_FREE char *copy =
        xasprintf("%s/on-%s" OVERLAY_FILES "%s", entry->directory, path_base(loaders_entry), program->original);
    AUTO_FREE char *parent = path_parent(copy);
    bool exists = path_is_executable(copy) || (directories_make_alike(parent, NULL) &&
                                               linked_copy_with_loader(program->copy, loader->copy, copy, NULL));
    return exists ? STEAL(copy) : NULL;
}

static uint32_t add_path(StrBuf *paths, size_t start, const char *path)
{
    size_t offset = start + paths->length;
    if (path)
        strbuf_add_bytes(paths, path, strlen(path) + 1);
    return path ? (uint32_t)offset : 0;
}

static void decode_build_id(const char *text, uint8_t *bytes)
{
    for (size_t i = 0; i < OVERLAY_ID_BYTES && text[2 * i] && text[2 * i + 1]; i++)
        bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
}

/* The hook takes the first row that fits, so a newer entry hides an older one. */
static StrBuf make_table(const OverlayEntries *entries)
{
    OverlayTable head = {.version = OVERLAY_TABLE_VERSION};
    VECTOR_EACH (entry, entries)
        head.row_count += (uint32_t)entry->files.count;
    size_t start = sizeof head + head.row_count * sizeof(OverlayRow);
    const OverlayFile *loader = overlay_current_loader(entries);
    StrBuf table = {0};
    AUTO_STRBUF paths = {0};
    strbuf_add_bytes(&table, &head, sizeof head);
    VECTOR_EACH (entry, entries) {
        VECTOR_EACH (file, &entry->files) {
            AUTO_FREE char *on_own =
                loader && file->role == ROLE_PROGRAM ? program_on_loader(entry, file, loader) : NULL;
            OverlayRow row = {.role = file->role};
            decode_build_id(file->build_id, row.build_id);
            row.original = add_path(&paths, start, file->original);
            row.copy = add_path(&paths, start, file->copy);
            row.on_own_loader = add_path(&paths, start, on_own);
            strbuf_add_bytes(&table, &row, sizeof row);
        }
    }
    strbuf_add_bytes(&table, strbuf_text(&paths), paths.length + 1);
    return table;
}

static bool write_if_other(const char *overlay, const char *name, ByteSpan bytes, Error *error)
{
    AUTO_FREE char *path = path_join(overlay, name);
    AUTO(file_unmap) ByteSpan old = {0};
    if (file_map(path, &old, NULL) && old.size == bytes.size && memcmp(old.data, bytes.data, bytes.size) == 0)
        return true;
    return file_replace(path, bytes.data, bytes.size, error) || error_prefix(error, "cannot write %s", path);
}

/* The hook is copied, so that printed variables outlive this installation of fpcc. */
bool overlay_publish(const char *overlay, const OverlayEntries *entries, Error *error)
{
    AUTO_FREE char *installed = overlay_installed_hook(error);
    AUTO(file_unmap) ByteSpan hook = {0};
    if (!installed)
        return false;
    if (!file_map(installed, &hook, error))
        return error_prefix(error, "%s", installed);
    AUTO_STRBUF table = make_table(entries);
    return write_if_other(overlay, OVERLAY_HOOK_NAME, hook, error) &&
           write_if_other(overlay, OVERLAY_TABLE_NAME, (ByteSpan){(const uint8_t *)table.data, table.length}, error);
}
