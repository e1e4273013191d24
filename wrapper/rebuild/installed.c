#include "rebuild/installed.h"

#include <elf.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "binary/elf/exports.h"
#include "package/paths.h"

/* pip install --target records where a script lay before it was moved into the target. */
static char *real_name(const Distribution *distribution, const RecordRow *row)
{
    const char *in_target = text_after(row->path, "../../");
    AUTO_FREE char *moved = in_target ? path_join(distribution->directory, in_target) : NULL;
    return xstrdup(moved && *in_target != '.' && access(moved, F_OK) == 0 ? in_target : row->path);
}

static bool initialises_a_module(const char *path)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    AUTO_STRLIST exports = {0};
    if (file_map(path, &bytes, NULL))
        exports_read(bytes, &exports);
    for (size_t i = 0; i < exports.count; i++)
        if (text_starts_with(exports.items[i], "PyInit") || text_starts_with(exports.items[i], "PyModExport"))
            return true;
    return false;
}

char *native_module_of(const char *name, const char *path, const Interpreter *python)
{
    const char *suffix = strchr(name, '.');
    if (!suffix || !strlist_contains(&python->extension_suffixes, suffix) || !initialises_a_module(path))
        return NULL;
    char *module = xstrndup(name, (size_t)(suffix - name));
    for (char *slash = module; (slash = strchr(slash, '/'));)
        *slash = '.';
    if (text_ends_with(module, ".__init__"))
        *strrchr(module, '.') = '\0';
    return module;
}

bool file_is_linked_here(const char *path, const Interpreter *python)
{
    const char *suffix = strstr(path_base(path), ".cpython-");
    AUTO(file_unmap) ByteSpan bytes = {0};
    AUTO(file_unmap) ByteSpan own = {0};
    if (text_ends_with(path, ".py") || text_ends_with(path, ".pyc") ||
        (suffix && !strlist_contains(&python->extension_suffixes, suffix)) || !file_map(path, &bytes, NULL) ||
        !span_starts_with(bytes, ELFMAG, SELFMAG) || !file_map("/proc/self/exe", &own, NULL))
        return false;
    Reader header = reader_at(bytes, EI_NIDENT, BYTE_ORDER == BIG_ENDIAN),
           ours = reader_at(own, EI_NIDENT, header.big_endian);
    unsigned type = reader_u16(&header);
    reader_u16(&ours);
    return (type == ET_DYN || type == ET_EXEC) && reader_u16(&header) == reader_u16(&ours);
}

bool installed_files(const Distribution *distribution, const Interpreter *python, InstalledFiles *files, Error *error)
{
    AUTO_FREE char *record = path_join(distribution->info, "RECORD");
    AUTO_STRBUF text = {0};
    if (!file_read(record, METADATA_LIMIT, &text, error))
        return error_prefix(error, "its files are not known: %s", record);
    AUTO(vector_free) RecordRows rows = record_parse(strbuf_text(&text));
    VECTOR_EACH (row, &rows) {
        InstalledFile file = {*row, .name = real_name(distribution, row)};
        file.path = record_resolve(distribution->directory, file.name);
        file.is_native = file_is_linked_here(file.path, python);
        file.is_bundled = file.is_native && package_bundles(&(Package){.kind = PACKAGE_WHEEL}, file.path);
        file.module = file.is_native ? native_module_of(file.name, file.path, python) : NULL;
        VECTOR_PUSH(files, file);
    }
    return rows.count || error_set(error, ERROR_MALFORMED, "its files are not known: %s is empty", record);
}

bool installed_was_built_locally(const Distribution *distribution)
{
    AUTO_FREE char *path = path_join(distribution->info, "WHEEL");
    AUTO_STRBUF text = {0};
    file_read(path, METADATA_LIMIT, &text, NULL);
    AUTO_FREE char *tag = metadata_header(strbuf_text(&text), "Tag:");
    return !strstr(tag, "manylinux") && !strstr(tag, "musllinux");
}

void installed_files_free(InstalledFiles *files)
{
    VECTOR_EACH (file, files) {
        char *owned[] = {file->row.path, file->row.hash, file->row.size, file->name, file->path, file->module};
        for (size_t i = 0; i < COUNT_OF(owned); i++)
            free(owned[i]);
    }
    vector_free(files);
}
