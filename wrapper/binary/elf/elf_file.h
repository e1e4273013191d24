/* The tables of an ELF file, through libelf. Private to this folder. */
#pragma once

#include <gelf.h>

#include "base/error.h"
#include "base/reader.h"
#include "base/vector.h"

typedef struct {
    GElf_Shdr header;
    const char *name;
    uint64_t address; /* made up in a relocatable object */
    ByteSpan bytes;   /* empty if it takes no room in the file */
} Section;

typedef struct {
    Elf *elf;
    ByteSpan bytes;
    GElf_Ehdr header;
    VECTOR(Section) sections; /* by index */
    VECTOR(GElf_Phdr) segments;
} ElfFile;

/* Checks that all headers and what they describe are inside the file. Close it even on failure. */
bool elf_file_open(ElfFile *file, ByteSpan bytes, Error *error);

/* As the dynamic loader sees a file: no sections, and the segments that can be read. False unless it is ELF. */
bool elf_file_open_segments(ElfFile *file, ByteSpan bytes);

void elf_file_close(ElfFile *file);

const Section *elf_section_named(const ElfFile *file, const char *name);
const Section *elf_section_of_type(const ElfFile *file, uint32_t type);
const Section *elf_section_at(const ElfFile *file, size_t index);
const GElf_Phdr *elf_segment_of_type(const ElfFile *file, uint32_t type);

/* From a loaded address to the end of its segment; empty if nothing is there. */
ByteSpan elf_bytes_at(const ElfFile *file, uint64_t address);

static inline bool elf_is_big_endian(const ElfFile *file)
{
    return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/* Entries of one type in the host's byte order. */
typedef struct {
    Elf_Data *data;
    size_t count;
} Table;

/* `bytes` is a part of the file. The table is empty if they cannot be read. */
Table elf_table(const ElfFile *file, ByteSpan bytes, Elf_Type type);

/* Of a section of type SHT_REL or SHT_RELA. */
Table elf_relocations_in(const ElfFile *file, const Section *section);

/* An entry of a table of ELF_T_REL or ELF_T_RELA. */
GElf_Rela elf_relocation(const Table *table, size_t index);

/* The symbols of a table with their names and sections. */
typedef struct {
    Table entries;
    ByteSpan names;
    Table large_indexes;
} SymbolTable;

typedef struct {
    GElf_Sym entry;
    const char *name;
    uint64_t address; /* with the made-up address of its section added */
    size_t section;
    bool defined;
} ElfSymbol;

SymbolTable elf_symbol_table(const ElfFile *file, const Section *section);
void elf_read_symbol(const ElfFile *file, const SymbolTable *table, size_t index, ElfSymbol *symbol);

static inline ElfSymbol elf_symbol(const ElfFile *file, const SymbolTable *table, size_t index)
{
    ElfSymbol symbol;
    elf_read_symbol(file, table, index, &symbol);
    return symbol;
}
