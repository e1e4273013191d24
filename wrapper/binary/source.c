#include "binary/source.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/vector.h"
#include "binary/debug_sections.h"
#include "binary/runtime_names.h"

typedef struct {
    uint64_t start, end;
    Dwarf_Die unit;
    bool is_assembly;
} SourceRange;

struct Sources {
    Dwfl *session; /* for a copy; or else: */
    Elf *in_place;
    Dwarf *dwarf;
    Elf *relocatable; /* whose sections libdwfl has given addresses; NULL for a linked file */
    VECTOR(SourceRange) ranges;
};

/* libdwfl's own search would also ask debuginfod servers. */
static int no_other_files(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base, const char *file,
                          const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

/* Through a copy, since libdwfl relocates and decompresses in place. */
static Dwfl_Module *report_image(Dwfl *session, ByteSpan image)
{
    int copy = memfd_create("fpcc-debug", MFD_CLOEXEC);
    if (copy < 0)
        return NULL;
    Dwfl_Module *module =
        fd_write_all(copy, image.data, image.size) ? dwfl_report_offline(session, "", "", copy) : NULL;
    if (!module)
        close(copy);
    dwfl_report_end(session, NULL, NULL);
    return module;
}

static bool unit_is_assembly(Dwarf_Die *unit)
{
    const char *name = dwarf_diename(unit);
    return dwarf_srclang(unit) == DW_LANG_Mips_Assembler || (name && is_assembly_source(name));
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const SourceRange *)a)->start, ((const SourceRange *)b)->start);
}

/* Not from .debug_aranges, which Clang leaves out. */
static void read_ranges(Sources *sources, Dwarf *dwarf)
{
    Dwarf_Die unit;
    for (Dwarf_CU *cursor = NULL; dwarf_get_units(dwarf, cursor, &cursor, NULL, NULL, &unit, NULL) == 0;) {
        if (!unit.addr)
            continue;
        bool is_assembly = unit_is_assembly(&unit);
        Dwarf_Addr base, start, end;
        /* The linker leaves discarded code at address 0 or 1. */
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            if (start < end && (start > 1 || sources->relocatable))
                VECTOR_PUSH(&sources->ranges, (SourceRange){start, end, unit, is_assembly});
    }
    VECTOR_SORT(&sources->ranges, by_start);
}

static Dwarf *open_copy(Sources *sources, ByteSpan image)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = no_other_files,
                                             .section_address = dwfl_offline_section_address};
    sources->session = dwfl_begin(&callbacks);
    Dwfl_Module *module = sources->session ? report_image(sources->session, image) : NULL;
    Dwarf_Addr bias;
    return dwfl_module_getdwarf(module, &bias);
}

static Dwarf *open_in_place(Sources *sources, ByteSpan image)
{
    sources->in_place = elf_memory((char *)image.data, image.size);
    return sources->dwarf = sources->in_place ? dwarf_begin_elf(sources->in_place, DWARF_C_READ, NULL) : NULL;
}

Sources *sources_open(ByteSpan image)
{
    DebugUse use = debug_section_use(image, "info");
    if (use == DEBUG_UNUSABLE)
        return NULL;
    Sources *sources = xcalloc(1, sizeof *sources);
    Dwarf *dwarf = (use == DEBUG_AS_IT_IS ? open_in_place : open_copy)(sources, image);
    if (!dwarf) {
        sources_close(sources);
        return NULL;
    }
    GElf_Ehdr header;
    if (gelf_getehdr(dwarf_getelf(dwarf), &header) && header.e_type == ET_REL)
        sources->relocatable = dwarf_getelf(dwarf);
    read_ranges(sources, dwarf);
    return sources;
}

void sources_close(Sources *sources)
{
    if (!sources)
        return;
    dwfl_end(sources->session);
    dwarf_end(sources->dwarf);
    elf_end(sources->in_place);
    vector_free(&sources->ranges);
    free(sources);
}

static uint64_t address_of(const Sources *sources, const Function *function)
{
    GElf_Shdr section;
    if (sources->relocatable && gelf_getshdr(elf_getscn(sources->relocatable, function->section), &section))
        return section.sh_addr + function->address;
    return function->address;
}

static int compare_to_range(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const SourceRange *range = element;
    return address < range->start ? -1 : address >= range->end;
}

static SourceRange *range_of(const Sources *sources, uint64_t address)
{
    if (!sources->ranges.count)
        return NULL;
    return bsearch(&address, sources->ranges.items, sources->ranges.count, sizeof(SourceRange), compare_to_range);
}

bool sources_is_assembly(const Sources *sources, const Function *function)
{
    const SourceRange *range = range_of(sources, address_of(sources, function));
    return range && range->is_assembly;
}

static Dwarf_Addr address_of_row(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

/* The first row at an address is the function's own line; later ones there belong to what was inlined into it. */
static Dwarf_Line *first_row(Dwarf_Die *unit, uint64_t address, uint64_t size)
{
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (address_of_row(rows, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && address_of_row(rows, low) - address < size; low++) {
        bool ends_sequence;
        if (dwarf_lineendsequence(dwarf_onesrcline(rows, low), &ends_sequence) == 0 && !ends_sequence)
            return dwarf_onesrcline(rows, low);
    }
    return NULL;
}

char *sources_locate(const Sources *sources, const Function *function, unsigned *line)
{
    uint64_t address = address_of(sources, function);
    SourceRange *range = range_of(sources, address);
    *line = 0;
    if (!range)
        return NULL;
    Dwarf_Line *row = first_row(&range->unit, address, function->size);
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int number;
    if (file && dwarf_lineno(row, &number) == 0 && number > 0)
        *line = (unsigned)number;
    if (!file)
        file = dwarf_diename(&range->unit);
    return file ? xstrndup(file, PATH_MAX) : NULL;
}
