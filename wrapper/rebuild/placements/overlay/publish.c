#include "rebuild/placements/overlay/publish.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "rebuild/placements/overlay/mirror.h"
#include "rebuild/placements/overlay/seal.h"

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
            if (file->role == ROLE_LOADER && overlay_file_is_current(file) && seal_is_intact(entry, file))
                return file;
    return NULL;
}

static void decode_build_id(const char *text, uint8_t *bytes)
{
    for (size_t i = 0; i < OVERLAY_ID_BYTES && text[2 * i] && text[2 * i + 1]; i++)
        bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
}

typedef struct {
    VECTOR(OverlayRow) rows; /* so far with offsets into `paths`, and 1 for any loader */
    StrBuf paths;
    const OverlayFile *loader;
    uint32_t loaders_row;
} TableDraft;

static uint32_t add_path(TableDraft *draft, const char *path)
{
    size_t offset = draft->paths.length;
    strbuf_add_bytes(&draft->paths, path, strlen(path) + 1);
    return (uint32_t)offset;
}

static void add_row(TableDraft *draft, const OverlayFile *file, const char *copy, OverlaySeal seal, bool on_own_loader)
{
    OverlayRow row = {.seal = seal, .role = file->role, .loader = on_own_loader};
    decode_build_id(file->build_id, row.build_id);
    row.original = add_path(draft, file->original);
    row.copy = add_path(draft, copy);
    VECTOR_PUSH(&draft->rows, row);
}

static void add_program(TableDraft *draft, const OverlayEntry *entry, const OverlayFile *program, bool on_own_loader)
{
    OverlaySeal seal;
    AUTO_FREE char *copy = mirror_program(entry, program, on_own_loader ? draft->loader->copy : NULL, &seal);
    if (copy)
        add_row(draft, program, copy, seal, on_own_loader);
}

static void add_entry(TableDraft *draft, const OverlayEntry *entry)
{
    AUTO_FREE OverlaySeal *seals = seals_of_entry(entry);
    VECTOR_EACH (file, &entry->files) {
        OverlaySeal seal = seals[file - entry->files.items];
        if (file->role == ROLE_PROGRAM && seal.stamp) {
            if (draft->loader)
                add_program(draft, entry, file, true);
            add_program(draft, entry, file, false);
        } else if (seal.stamp || file->role == ROLE_LOADER) {
            /* Even a damaged loader's row says which loader the entry's libc goes with. */
            add_row(draft, file, file->copy, seal, false);
        }
        if (file == draft->loader)
            draft->loaders_row = (uint32_t)draft->rows.count;
    }
}

/* The hook takes the first row that fits, so a newer entry hides an older one. */
static StrBuf make_table(const OverlayEntries *entries)
{
    TableDraft draft = {.loader = overlay_current_loader(entries)};
    VECTOR_EACH (entry, entries)
        add_entry(&draft, entry);
    OverlayTable head = {.version = OVERLAY_TABLE_VERSION, .row_count = (uint32_t)draft.rows.count};
    uint32_t start = (uint32_t)(sizeof head + head.row_count * sizeof(OverlayRow));
    StrBuf table = {0};
    strbuf_add_bytes(&table, &head, sizeof head);
    VECTOR_EACH (row, &draft.rows) {
        row->original += start;
        row->copy += start;
        row->loader = row->loader ? draft.loaders_row : 0;
        strbuf_add_bytes(&table, row, sizeof *row);
    }
    strbuf_add_bytes(&table, strbuf_text(&draft.paths), draft.paths.length + 1);
    vector_free(&draft.rows);
    strbuf_free(&draft.paths);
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
