#include "binary/units/partition.h"

#include "binary/cfi/rows.h"
#include "binary/units/gaps.h"
#include "binary/units/runtime.h"
#include "binary/units/startup.h"

/* Start-up code and libgcc's pieces bring a little CFI into files that were compiled without any. */
#define STRAY_CFI_BYTES 256
#define UNDESCRIBED_RATIO 8

#define PREFETCH_DISTANCE 12

static bool read_cfi(BinaryProgram *program, Error *error)
{
    const Image *image = &program->image;
    const Loaded *sections[] = {&image->eh_frame, &image->debug_frame};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        CfiSection section = {sections[i]->bytes, sections[i]->address, sections[i] == &image->debug_frame,
                              image->big_endian, image->address_size};
        if (!cfi_read_entries(&program->cfi, &section, error))
            return false;
    }
    VECTOR_EACH (fde, &program->cfi.fdes)
        fde->address = image_code_address(image, fde->address);
    SORT_BY_ADDRESS(&program->cfi.fdes);
    cfi_prepare_cies(&program->cfi, image->arch);
    return true;
}

static void add_gap(const BinaryProgram *program, Gaps *gaps, const Region *region, uint64_t start, uint64_t end)
{
    const Image *image = &program->image;
    if (start < end && code_skip_filler(&(FunctionCode){image, image->arch, region, start, end}, start) < end)
        VECTOR_PUSH(gaps, (Gap){start, end, region});
}

/* Returns how many bytes have CFI. */
static uint64_t cut_region(BinaryProgram *program, const Region *region, Gaps *gaps)
{
    uint64_t done = region->address, end = region_end(region), described = 0;
    size_t next = done ? COUNT_UP_TO(&program->cfi.fdes, done - 1) : 0, count = program->cfi.fdes.count;
    size_t symbols = COUNT_UP_TO(&program->image.symbols, done);
    for (; next < count && program->cfi.fdes.items[next].address < end; next++) {
        const Fde *fde = &program->cfi.fdes.items[next];
        /* The filler after each function is read, and would otherwise be waited for. */
        const Fde *later = next + PREFETCH_DISTANCE < count ? fde + PREFETCH_DISTANCE : fde;
        SPAN_PREFETCH(region->bytes, later->address + later->size - region->address, 1);
        if (fde->address < done || fde->size > end - fde->address)
            continue;
        add_gap(program, gaps, region, done, fde->address);
        done = fde->address + fde->size;
        while (symbols < program->image.symbols.count && program->image.symbols.items[symbols].address <= fde->address)
            symbols++;
        VECTOR_PUSH(&program->units, make_unit_after(program, region, fde->address, done, symbols));
        program->units.items[program->units.count - 1].fde = fde;
        described += fde->size;
    }
    add_gap(program, gaps, region, done, end);
    return described;
}

static void add_unknown(BinaryProgram *program, const Region *region, uint64_t start, uint64_t end)
{
    Unit unit = make_unit(program, region, start, end);
    unit.function.verdict = VERDICT_UNKNOWN;
    unit.function.cause = CAUSE_UNSUPPORTED_ARCH;
    unit.function.reason = "is for an architecture that fpcc does not decode";
    unit.judged = true;
    VECTOR_PUSH(&program->units, unit);
}

static void cut_unsupported_region(BinaryProgram *program, const Region *region)
{
    const Image *image = &program->image;
    uint64_t start = region->address, end = region_end(region);
    for (size_t i = COUNT_UP_TO(&image->symbols, start);
         i < image->symbols.count && image->symbols.items[i].address < end; i++) {
        if (image->symbols.items[i].kind == SYMBOL_FUNCTION) {
            add_unknown(program, region, start, image->symbols.items[i].address);
            start = image->symbols.items[i].address;
        }
    }
    add_unknown(program, region, start, end);
}

bool partition(BinaryProgram *program, const Workers *workers, Error *error)
{
    const Image *image = &program->image;
    if (!image->arch) {
        VECTOR_EACH (region, &image->regions)
            cut_unsupported_region(program, region);
        return true;
    }
    if (!read_cfi(program, error))
        return false;
    program->units.items = vector_reserve(NULL, &program->units.capacity, program->cfi.fdes.count + 64, sizeof(Unit));
    AUTO(vector_free) Gaps gaps = {0};
    uint64_t described = 0, total = 0;
    VECTOR_EACH (region, &image->regions) {
        if (region->kind == REGION_CODE) {
            described += cut_region(program, region, &gaps);
            total += region->bytes.size;
        } else {
            VECTOR_PUSH(&program->units, make_unit(program, region, region->address, region_end(region)));
        }
    }
    program->mostly_has_cfi = image->arch->cfi_is_default && described > total / UNDESCRIBED_RATIO &&
                              described > (image->entry ? STRAY_CFI_BYTES : 0);
    add_units_of_gaps(program, &gaps, workers);
    mark_startup(program);
    mark_runtime(program);
    return true;
}
