#include "binary/elf/exports.h"

#include <gelf.h>
#include <limits.h>

#include "base/vector.h"

/* Far above the longest C++ names. */
#define NAME_LIMIT 4096
#define VERSION_INDEX_MASK 0x7fff

typedef struct {
    Elf_Data *data;
    size_t strings; /* the section of its names */
} ExportSection;

typedef struct {
    unsigned index;
    const char *name;
} ExportVersion;

typedef VECTOR(ExportVersion) ExportVersions;

static ExportSection find_section(Elf *elf, uint32_t type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return (ExportSection){elf_getdata(section, NULL), header.sh_link};
    return (ExportSection){0};
}

static ExportVersions read_versions(Elf *elf)
{
    ExportSection section = find_section(elf, SHT_GNU_verdef);
    ExportVersions versions = {0};
    GElf_Verdef version;
    for (uint64_t at = 0; at < INT_MAX && gelf_getverdef(section.data, (int)at, &version); at += version.vd_next) {
        GElf_Verdaux name;
        if (!(version.vd_flags & VER_FLG_BASE) && at + version.vd_aux < INT_MAX &&
            gelf_getverdaux(section.data, (int)(at + version.vd_aux), &name))
            VECTOR_PUSH(&versions, (ExportVersion){version.vd_ndx, elf_strptr(elf, section.strings, name.vda_name)});
        if (!version.vd_next || versions.count > VERSION_INDEX_MASK)
            break;
    }
    return versions;
}

static const char *version_of(const ExportVersions *versions, Elf_Data *indexes, int symbol)
{
    GElf_Versym index;
    if (gelf_getversym(indexes, symbol, &index))
        VECTOR_EACH (version, versions)
            if (version->index == (index & VERSION_INDEX_MASK))
                return version->name;
    return NULL;
}

bool exports_read(ByteSpan bytes, StrList *exports)
{
    elf_version(EV_CURRENT);
    Elf *elf = bytes.size ? elf_memory((char *)bytes.data, bytes.size) : NULL;
    ExportSection symbols = find_section(elf, SHT_DYNSYM);
    Elf_Data *indexes = find_section(elf, SHT_GNU_versym).data;
    AUTO(vector_free) ExportVersions versions = read_versions(elf);
    GElf_Sym symbol;
    for (int i = 0; i < INT_MAX && gelf_getsym(symbols.data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, symbols.strings, symbol.st_name);
        if (!name || !*name || symbol.st_shndx == SHN_UNDEF || GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
            continue;
        const char *version = version_of(&versions, indexes, i);
        strlist_add_owned(
            exports, xasprintf("%.*s%s%.*s", NAME_LIMIT, name, version ? "@" : "", NAME_LIMIT, version ? version : ""));
    }
    elf_end(elf);
    strlist_sort(exports);
    return symbols.data != NULL;
}

static void read_needed_versions(Elf *elf, StrList *versions)
{
    ExportSection section = find_section(elf, SHT_GNU_verneed);
    GElf_Verneed need;
    for (uint64_t at = 0; at < INT_MAX && gelf_getverneed(section.data, (int)at, &need); at += need.vn_next) {
        const char *library = elf_strptr(elf, section.strings, need.vn_file);
        GElf_Vernaux version;
        for (uint64_t next = at + need.vn_aux; next < INT_MAX && gelf_getvernaux(section.data, (int)next, &version);
             next += version.vna_next) {
            const char *name = elf_strptr(elf, section.strings, version.vna_name);
            if (library && name && !(version.vna_flags & VER_FLG_WEAK))
                strlist_add_owned(versions, xasprintf("%.*s %.*s", NAME_LIMIT, library, NAME_LIMIT, name));
            if (!version.vna_next || versions->count > VERSION_INDEX_MASK)
                break;
        }
        if (!need.vn_next || versions->count > VERSION_INDEX_MASK)
            break;
    }
}

void imports_read(ByteSpan bytes, StrList *symbols, StrList *versions)
{
    elf_version(EV_CURRENT);
    Elf *elf = bytes.size ? elf_memory((char *)bytes.data, bytes.size) : NULL;
    ExportSection table = find_section(elf, SHT_DYNSYM);
    GElf_Sym symbol;
    for (int i = 0; i < INT_MAX && gelf_getsym(table.data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, table.strings, symbol.st_name);
        if (name && *name && symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) == STB_GLOBAL)
            strlist_add_owned(symbols, xstrndup(name, NAME_LIMIT));
    }
    read_needed_versions(elf, versions);
    elf_end(elf);
    strlist_sort(symbols);
}

void exports_add_missing(const StrList *wanted, const StrList *offered, StrList *missing)
{
    for (size_t i = 0, k = 0; i < wanted->count; i++) {
        while (k < offered->count && strcmp(offered->items[k], wanted->items[i]) < 0)
            k++;
        if (k == offered->count || strcmp(offered->items[k], wanted->items[i]) != 0)
            strlist_add(missing, wanted->items[i]);
    }
}
