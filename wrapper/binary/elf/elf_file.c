#include "binary/elf/elf_file.h"

#include <limits.h>
#include <pthread.h>

#include "base/text.h"

/* Leaves 0 free to mean "not in this file". */
#define FIRST_MADE_UP_ADDRESS 0x10000
#define SECTION_SPACING 16

static bool corrupt(Error *error, const char *part)
{
    return error_set(error, ERROR_MALFORMED, "corrupt: %s: %s", part, elf_errmsg(-1));
}

static bool truncated(Error *error, const char *part)
{
    return error_set(error, ERROR_MALFORMED, "truncated: %s ends past the file", part);
}

/* libelf takes a table that does not fit for no table at all, so the sizes are checked first. */
static bool check_tables(const ElfFile *file, Error *error)
{
    const GElf_Ehdr *header = &file->header;
    size_t section_size = gelf_fsize(file->elf, ELF_T_SHDR, 1, EV_CURRENT);
    size_t segment_size = gelf_fsize(file->elf, ELF_T_PHDR, 1, EV_CURRENT);
    size_t section_count = header->e_shnum ? header->e_shnum : 1;
    if (header->e_shoff && !span_holds(file->bytes, header->e_shoff, section_count * section_size))
        return truncated(error, "the section table");
    if (header->e_phnum && header->e_phnum != PN_XNUM &&
        !span_holds(file->bytes, header->e_phoff, header->e_phnum * segment_size))
        return truncated(error, "the program header table");
    if ((header->e_shoff && header->e_shnum && header->e_shentsize != section_size) ||
        (header->e_phnum && header->e_phentsize != segment_size))
        return error_set(error, ERROR_MALFORMED, "corrupt: the header gives a wrong size for its tables' entries");
    return true;
}

static bool read_sections(ElfFile *file, Error *error)
{
    size_t count = 0, names_index = 0;
    if (!file->header.e_shoff)
        return true;
    if (elf_getshdrnum(file->elf, &count) != 0 || (count && elf_getshdrstrndx(file->elf, &names_index) != 0))
        return corrupt(error, "the section table");
    uint64_t made_up = FIRST_MADE_UP_ADDRESS;
    for (size_t i = 0; i < count; i++) {
        Section section = {0};
        if (!gelf_getshdr(elf_getscn(file->elf, i), &section.header))
            return corrupt(error, "the section table");
        const GElf_Shdr *header = &section.header;
        if (header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL && header->sh_size) {
            if (!span_holds(file->bytes, header->sh_offset, header->sh_size))
                return truncated(error, "a section");
            section.bytes = span_slice(file->bytes, header->sh_offset, header->sh_size);
        }
        section.address = header->sh_addr;
        if (file->header.e_type == ET_REL && header->sh_flags & SHF_ALLOC) {
            section.address = made_up;
            made_up += (section.bytes.size / SECTION_SPACING + 2) * SECTION_SPACING;
        }
        VECTOR_PUSH(&file->sections, section);
    }
    const Section *names = elf_section_at(file, names_index);
    VECTOR_EACH (section, &file->sections) {
        section->name = names_index ? names ? span_string(names->bytes, section->header.sh_name) : NULL : "";
        if (!section->name)
            return error_set(error, ERROR_MALFORMED, "corrupt: a section's name is outside the table of names");
    }
    return true;
}

static bool read_segments(ElfFile *file, Error *error)
{
    size_t count = 0;
    if (file->header.e_phnum && elf_getphdrnum(file->elf, &count) != 0)
        return corrupt(error, "the program header table");
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(file->elf, (int)i, &segment))
            return corrupt(error, "the program header table");
        /* A separate debug file keeps the program headers of a file whose contents it does not have. */
        if (segment.p_type == PT_LOAD && !file->sections.count &&
            !span_holds(file->bytes, segment.p_offset, segment.p_filesz))
            return truncated(error, "a segment");
        VECTOR_PUSH(&file->segments, segment);
    }
    return true;
}

static void init_libelf(void)
{
    elf_version(EV_CURRENT);
}

static bool read_file_header(ElfFile *file, ByteSpan bytes, Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init_libelf);
    *file = (ElfFile){.bytes = bytes};
    if (bytes.size < sizeof(Elf32_Ehdr) || (bytes.data[EI_CLASS] != ELFCLASS32 && bytes.size < sizeof(Elf64_Ehdr)))
        return truncated(error, "the ELF header");
    file->elf = elf_memory((char *)bytes.data, bytes.size);
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
        return error_set(error, ERROR_MALFORMED, "corrupt: the ELF header is not valid");
    return true;
}

bool elf_file_open(ElfFile *file, ByteSpan bytes, Error *error)
{
    return read_file_header(file, bytes, error) && check_tables(file, error) && read_sections(file, error) &&
           read_segments(file, error);
}

bool elf_file_open_segments(ElfFile *file, ByteSpan bytes)
{
    if (!read_file_header(file, bytes, NULL))
        return false;
    for (GElf_Phdr segment;
         file->segments.count < INT_MAX && gelf_getphdr(file->elf, (int)file->segments.count, &segment);)
        VECTOR_PUSH(&file->segments, segment);
    return true;
}

void elf_file_close(ElfFile *file)
{
    elf_end(file->elf);
    vector_free(&file->sections);
    vector_free(&file->segments);
}

const Section *elf_section_named(const ElfFile *file, const char *name)
{
    VECTOR_EACH (section, &file->sections)
        if (section->bytes.size && text_equal(section->name, name))
            return section;
    return NULL;
}

const Section *elf_section_of_type(const ElfFile *file, uint32_t type)
{
    VECTOR_EACH (section, &file->sections)
        if (section->bytes.size && section->header.sh_type == type)
            return section;
    return NULL;
}

const Section *elf_section_at(const ElfFile *file, size_t index)
{
    return index < file->sections.count ? &file->sections.items[index] : NULL;
}

const GElf_Phdr *elf_segment_of_type(const ElfFile *file, uint32_t type)
{
    VECTOR_EACH (segment, &file->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

ByteSpan elf_bytes_at(const ElfFile *file, uint64_t address)
{
    VECTOR_EACH (segment, &file->segments)
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr && address - segment->p_vaddr < segment->p_filesz)
            return span_from(span_slice(file->bytes, segment->p_offset, segment->p_filesz), address - segment->p_vaddr);
    return (ByteSpan){0};
}

Table elf_table(const ElfFile *file, ByteSpan bytes, Elf_Type type)
{
    size_t entry_size = gelf_fsize(file->elf, type, 1, EV_CURRENT);
    size_t count = bytes.size / entry_size;
    if (!count || count > INT_MAX)
        return (Table){0};
    Elf_Data *data = elf_getdata_rawchunk(file->elf, bytes.data - file->bytes.data, count * entry_size, type);
    return (Table){data, data ? count : 0};
}

/* libelf looks through all the chunks that it has made before it makes another, so it is asked for the section. */
Table elf_relocations_in(const ElfFile *file, const Section *section)
{
    Elf_Type type = section->header.sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL;
    Elf_Data *data = elf_getdata(elf_getscn(file->elf, (size_t)(section - file->sections.items)), NULL);
    if (!data || data->d_type != type)
        return (Table){0};
    size_t count = data->d_size / gelf_fsize(file->elf, type, 1, EV_CURRENT);
    return (Table){data, count <= INT_MAX ? count : 0};
}

GElf_Rela elf_relocation(const Table *table, size_t index)
{
    GElf_Rela relocation = {0};
    GElf_Rel plain;
    if (table->data->d_type == ELF_T_RELA)
        gelf_getrela(table->data, (int)index, &relocation);
    else if (gelf_getrel(table->data, (int)index, &plain))
        relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return relocation;
}

SymbolTable elf_symbol_table(const ElfFile *file, const Section *section)
{
    const Section *names = section ? elf_section_at(file, section->header.sh_link) : NULL;
    if (!names)
        return (SymbolTable){0};
    const Section *indexes = section->header.sh_type == SHT_SYMTAB ? elf_section_of_type(file, SHT_SYMTAB_SHNDX) : NULL;
    return (SymbolTable){elf_table(file, section->bytes, ELF_T_SYM), names->bytes,
                         indexes ? elf_table(file, indexes->bytes, ELF_T_WORD) : (Table){0}};
}

/* Most names are never read, so where the table ends in a NUL their pages are left untouched. */
static const char *symbol_name(ByteSpan names, size_t offset)
{
    const char *name = offset < names.size && !names.data[names.size - 1] ? (const char *)names.data + offset
                                                                          : span_string(names, offset);
    return name ? name : "";
}

void elf_read_symbol(const ElfFile *file, const SymbolTable *table, size_t index, ElfSymbol *symbol)
{
    Elf32_Word large_index = 0;
    if (index >= table->entries.count ||
        !gelf_getsymshndx(table->entries.data, table->large_indexes.data, (int)index, &symbol->entry, &large_index)) {
        *symbol = (ElfSymbol){.name = ""};
        return;
    }
    size_t section_index = symbol->entry.st_shndx == SHN_XINDEX ? large_index : symbol->entry.st_shndx;
    symbol->section = section_index;
    symbol->name = symbol_name(table->names, symbol->entry.st_name);
    symbol->defined =
        section_index != SHN_UNDEF && symbol->entry.st_shndx != SHN_ABS && symbol->entry.st_shndx != SHN_COMMON;
    symbol->address = symbol->entry.st_value;
    if (symbol->defined && file->header.e_type == ET_REL) {
        const Section *section = elf_section_at(file, section_index);
        symbol->defined = section != NULL;
        symbol->address += section ? section->address : 0;
    }
}
