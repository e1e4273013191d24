#include "base/libraries.h"

#include <link.h>
#include <unistd.h>

#include "base/file.h"
#include "base/ld_cache.h"
#include "base/process.h"
#include "base/text.h"

/* Copies an entry of a table, whatever its alignment. */
static bool read_entry(ByteSpan file, uint64_t table, size_t index, void *entry, size_t size)
{
    ByteSpan bytes = span_slice(file, table + index * size, size);
    return bytes.size && memcpy(entry, bytes.data, size);
}

static bool find_section(ByteSpan file, const ElfW(Ehdr) * header, size_t index, ElfW(Shdr) * section)
{
    return index < header->e_shnum && read_entry(file, header->e_shoff, index, section, sizeof *section);
}

/* An entry of the loader's cache may outlive its file. */
static bool cache_has(ByteSpan cache, const char *library)
{
    AUTO_STRLIST paths = ld_cache_find(cache, library);
    for (size_t i = 0; i < paths.count; i++)
        if (access(paths.items[i], R_OK) != 0)
            return false;
    return paths.count > 0;
}

/* Whether it has each library that the program names. Their packages bring all that these need. */
static bool cache_has_all(ByteSpan program, ByteSpan cache)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) dynamic = {0}, strings;
    if (!read_entry(program, 0, 0, &header, sizeof header))
        return false;
    for (size_t i = 0; dynamic.sh_type != SHT_DYNAMIC; i++)
        if (!find_section(program, &header, i, &dynamic))
            return false;
    if (!find_section(program, &header, dynamic.sh_link, &strings))
        return false;
    ElfW(Dyn) entry;
    for (size_t i = 0; read_entry(program, dynamic.sh_offset, i, &entry, sizeof entry); i++) {
        if (entry.d_tag == DT_NULL)
            return true;
        if (entry.d_tag != DT_NEEDED)
            continue;
        const char *name = span_string(program, strings.sh_offset + entry.d_un.d_val);
        if (!name || !cache_has(cache, name))
            return false;
    }
    return false;
}

/* Spares a trial, which takes as long as the program's own start. */
static bool looks_complete(const char *path)
{
    AUTO(file_unmap) ByteSpan program = {0};
    AUTO(file_unmap) ByteSpan cache = {0};
    return file_map(path, &program, NULL) && file_map(LD_CACHE, &cache, NULL) && cache_has_all(program, cache);
}

void missing_libraries(const char *program, StrList *missing)
{
    if (looks_complete(program))
        return;
    AUTO_STRLIST environment = {0};
    strlist_add(&environment, "LD_TRACE_LOADED_OBJECTS=1");
    strlist_add_argv(&environment, environ);
    AUTO_STRBUF listing = {0};
    int status;
    if (!process_capture((char *[]){(char *)program, NULL}, environment.items, &listing, &status, NULL))
        return;

    AUTO_STRLIST lines = {0};
    strlist_add_split(&lines, strbuf_text(&listing), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *verdict = strstr(lines.items[i], " => not found");
        if (verdict) {
            *verdict = '\0';
            strlist_add_unique(missing, text_trim(lines.items[i]));
        }
    }
}
