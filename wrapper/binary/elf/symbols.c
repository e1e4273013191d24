/* The symbols that name code, or mark data inside it. */
#include <limits.h>
#include <sys/param.h>

#include "base/text.h"
#include "binary/elf/parts.h"
#include "binary/runtime_names.h"

/* Names lie scattered, so those of this many symbols are fetched side by side. */
#define BATCH 32

/* ARM, AArch64 and RISC-V say where code and data start with $a, $t, $x and $d. */
typedef struct {
    uint64_t address;
    bool is_data;
} MappingSymbol;
typedef VECTOR(MappingSymbol) Mappings;

void add_function_symbol(Image *image, ImageSymbol symbol)
{
    VECTOR_PUSH(&image->symbols, symbol);
    if (is_helper_name(symbol.name))
        VECTOR_PUSH(&image->helpers, symbol.address);
}

/* Prefers a function to a label, a known size to none, a global name, and then one without leading underscores. */
static uint8_t rank_of(const ElfSymbol *symbol, ImageSymbolKind kind)
{
    unsigned binding = GELF_ST_BIND(symbol->entry.st_info);
    return (uint8_t)((kind == SYMBOL_FUNCTION) << 4 | (symbol->entry.st_size != 0) << 3 | (binding != STB_LOCAL) << 2 |
                     (symbol->name[0] != '_') << 1 | (binding == STB_GLOBAL));
}

static void add_symbol(Image *image, const ElfSymbol *symbol, const char *source, Mappings *mappings)
{
    unsigned type = GELF_ST_TYPE(symbol->entry.st_info);
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    bool is_local = GELF_ST_BIND(symbol->entry.st_info) == STB_LOCAL;
    uint64_t address = is_function ? image_code_address(image, symbol->address) : symbol->address;
    const Region *region = image_region_at(image, address);
    if (!region || (!is_function && type != STT_NOTYPE && type != STT_OBJECT))
        return;
    /* Made-up addresses keep only sections with contents apart. */
    if (image->relocatable && symbol->section != region->section)
        return;
    uint64_t room = region_end(region) - address;
    uint64_t size = symbol->entry.st_size < room ? symbol->entry.st_size : room;
    const char *name = symbol->name;
    if (type == STT_OBJECT) {
        if (size)
            VECTOR_PUSH(&image->data, (ImageRange){address, address + size});
    } else if (!is_function && name[0] == '$') {
        VECTOR_PUSH(mappings, (MappingSymbol){address, name[1] == 'd'});
    } else if (name[0] && (is_function || !text_starts_with(name, ".L"))) {
        ImageSymbolKind kind = is_function || size || !is_local ? SYMBOL_FUNCTION : SYMBOL_LABEL;
        bool is_hidden = GELF_ST_VISIBILITY(symbol->entry.st_other) == STV_HIDDEN;
        image->names_statics = image->names_statics || (is_local && is_function);
        add_function_symbol(image,
                            (ImageSymbol){address, size, name, is_local && !is_hidden ? source : NULL, kind,
                                          rank_of(symbol, kind), address != symbol->address, !is_local && !is_hidden});
    }
}

static void add_mapped_data(Image *image, Mappings *mappings)
{
    SORT_BY_ADDRESS(mappings);
    for (size_t i = 0; i < mappings->count; i++) {
        const MappingSymbol *mapping = &mappings->items[i];
        uint64_t end = region_end(image_region_at(image, mapping->address));
        if (i + 1 < mappings->count && mapping[1].address < end)
            end = mapping[1].address;
        if (mapping->is_data && end > mapping->address)
            VECTOR_PUSH(&image->data, (ImageRange){mapping->address, end});
    }
}

/* The linker names an object that gave no source by the object's own file. */
static bool is_compiled_source(const char *name)
{
    return !is_assembly_source(name) && !text_ends_with(name, ".o") && !is_runtime_source(name);
}

static void take_symbol(Image *image, const ElfSymbol *symbol, const char **source, Mappings *mappings)
{
    /* A source's name comes before its static symbols, and an empty one before those that the linker made local. */
    if (GELF_ST_TYPE(symbol->entry.st_info) == STT_FILE) {
        *source = !symbol->name[0] ? NULL : strnlen(symbol->name, PATH_MAX) < PATH_MAX ? symbol->name : "?";
        image->compiled_sources += *source && is_compiled_source(*source);
    }
    if (symbol->defined)
        add_symbol(image, symbol, *source, mappings);
    if (GELF_ST_BIND(symbol->entry.st_info) != STB_LOCAL && is_fentry_name(symbol->name))
        image->uses_fentry = true;
}

void read_symbols(Image *image, const ElfFile *file, const SymbolTable *table)
{
    AUTO(vector_free) Mappings mappings = {0};
    const char *source = NULL;
    size_t most = image->symbols.count + table->entries.count;
    image->symbols.items = vector_reserve(image->symbols.items, &image->symbols.capacity, most, sizeof(ImageSymbol));
    for (size_t first = 1; first < table->entries.count; first += BATCH) {
        ElfSymbol batch[BATCH];
        size_t count = MIN(BATCH, table->entries.count - first);
        for (size_t i = 0; i < count; i++) {
            elf_read_symbol(file, table, first + i, &batch[i]);
            __builtin_prefetch(batch[i].name);
        }
        for (size_t i = 0; i < count; i++)
            take_symbol(image, &batch[i], &source, &mappings);
    }
    add_mapped_data(image, &mappings);
}

static void keep_best_names(Image *image)
{
    size_t kept = 0;
    VECTOR_EACH (symbol, &image->symbols) {
        ImageSymbol *last = kept ? &image->symbols.items[kept - 1] : NULL;
        if (!last || last->address != symbol->address)
            image->symbols.items[kept++] = *symbol;
        else if (symbol->rank > last->rank)
            *last = *symbol;
    }
    image->symbols.count = kept;
}

/* Joins ranges that touch, and ends each before any function, so that a wrong mark cannot hide one. */
static void tidy_data(Image *image)
{
    size_t kept = 0;
    VECTOR_EACH (range, &image->data) {
        ImageRange data = *range;
        size_t next = data.address ? COUNT_UP_TO(&image->symbols, data.address - 1) : 0;
        for (; next < image->symbols.count && image->symbols.items[next].address < data.end; next++)
            if (image->symbols.items[next].size)
                data.end = image->symbols.items[next].address;
        ImageRange *last = kept ? &image->data.items[kept - 1] : NULL;
        if (last && data.address <= last->end)
            last->end = data.end > last->end ? data.end : last->end;
        else if (data.end > data.address)
            image->data.items[kept++] = data;
    }
    image->data.count = kept;
}

void finish_symbols(Image *image)
{
    SORT_BY_ADDRESS(&image->symbols);
    keep_best_names(image);
    SORT_BY_ADDRESS(&image->data);
    tidy_data(image);
    addresses_sort(&image->helpers);
}
