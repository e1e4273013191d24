#include "binary/units/program.h"

/* glibc starts the FDE of a signal trampoline one byte early. */
static const ImageSymbol *symbol_for(const Image *image, uint64_t start, uint64_t end, size_t count)
{
    const ImageSymbol *before = count ? &image->symbols.items[count - 1] : NULL;
    if (before && (before->address == start || start - before->address < before->size))
        return before;
    const ImageSymbol *after = count < image->symbols.count ? &image->symbols.items[count] : NULL;
    return after && after->address == start + 1 && after->address < end ? after : NULL;
}

static const Arch *instruction_set(const Image *image, const Region *region, uint64_t start, const ImageSymbol *symbol)
{
    const Arch *arch = image->arch;
    if (!arch || !arch->odd_address_set)
        return arch;
    if (addresses_contain(&image->entries, start + 1) || (symbol && symbol->odd))
        return arch->odd_address_set;
    return symbol && symbol->size ? arch : arch->guess_set(region_bytes_from(region, start), start);
}

Unit make_unit(const BinaryProgram *program, const Region *region, uint64_t start, uint64_t end)
{
    return make_unit_after(program, region, start, end, COUNT_UP_TO(&program->image.symbols, start));
}

Unit make_unit_after(const BinaryProgram *program, const Region *region, uint64_t start, uint64_t end, size_t symbols)
{
    const Image *image = &program->image;
    const ImageSymbol *symbol = symbol_for(image, start, end, symbols);
    Function function = {
        .name = symbol ? symbol->name : NULL,
        .address = image->relocatable ? start - region->address : start,
        .size = end - start,
        .section = region->section,
    };
    return (Unit){.address = start,
                  .function = function,
                  .region = region,
                  .arch = instruction_set(image, region, start, symbol),
                  .symbol = symbol};
}

void mark_toolchain(Unit *unit)
{
    if (unit && !unit->is_toolchain) {
        unit->is_toolchain = true;
        unit->judged = unit->judged && !unit_offends(unit);
    }
}

Unit *unit_at(const BinaryProgram *program, uint64_t address)
{
    Unit *unit = LAST_UP_TO(&program->units, address);
    return unit && address - unit->address < unit->function.size ? unit : NULL;
}

void program_free(BinaryProgram *program)
{
    VECTOR_EACH (unit, &program->units) {
        free(unit->given);
        if (unit->sites)
            vector_free(&unit->sites->changes);
        free(unit->sites);
    }
    vector_free(&program->units);
    cfi_entries_free(&program->cfi);
    image_free(&program->image);
}
