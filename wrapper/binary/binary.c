#include "binary/binary.h"

#include <elf.h>

#include "binary/elf/load.h"
#include "binary/units/origins.h"
#include "binary/units/partition.h"
#include "binary/units/roots.h"
#include "binary/units/sites.h"
#include "binary/units/verdicts.h"

/* Functions are mostly asked for in order. */
#define PREFETCH_DISTANCE 2
#define PREFETCH_SIZE 256

struct Binary {
    BinaryProgram program;
    bool knows_origins;
};

static bool is_bitcode(ByteSpan start)
{
    return span_starts_with(start, "BC\xc0\xde", 4);
}

bool binary_recognises(ByteSpan start)
{
    return span_starts_with(start, ELFMAG, SELFMAG) || is_bitcode(start);
}

static void add_bitcode_unit(Binary *binary)
{
    Function function = {
        .verdict = VERDICT_UNKNOWN,
        .cause = CAUSE_BITCODE,
        .reason = "is an LTO object that holds no machine code",
    };
    VECTOR_PUSH(&binary->program.units, (Unit){.function = function, .judged = true});
}

/* GCC's slim objects are ELF with nothing but intermediate code; its fat ones have machine code too. */
static bool read_elf(Binary *binary, ByteSpan bytes, const BinaryOptions *options, Error *error)
{
    if (!image_read(&binary->program.image, bytes, &options->debug, error) ||
        !partition(&binary->program, &options->workers, error))
        return false;
    if (binary->program.image.is_lto && !binary->program.units.count)
        add_bitcode_unit(binary);
    return true;
}

Binary *binary_open(ByteSpan bytes, const BinaryOptions *options, Error *error)
{
    Binary *binary = xcalloc(1, sizeof *binary);
    binary->program.deep = options->deep;
    if (is_bitcode(bytes)) {
        binary->program.image = (Image){.bytes = bytes, .arch_name = "llvm-bitcode"};
        add_bitcode_unit(binary);
    } else if (!read_elf(binary, bytes, options, error)) {
        binary_close(binary);
        return NULL;
    }
    return binary;
}

Binary *binary_open_code(ByteSpan code, uint64_t address, unsigned machine, const char *name)
{
    Binary *binary = xcalloc(1, sizeof *binary);
    if (image_of_code(&binary->program.image, code, address, machine, name) &&
        partition(&binary->program, &(Workers){0}, NULL))
        return binary;
    binary_close(binary);
    return NULL;
}

void binary_close(Binary *binary)
{
    if (!binary)
        return;
    program_free(&binary->program);
    free(binary);
}

const char *binary_arch(const Binary *binary)
{
    return binary->program.image.arch_name;
}

size_t binary_function_count(const Binary *binary)
{
    return binary->program.units.count;
}

static const Function *judged(const Binary *binary, Unit *unit)
{
    if (!unit->judged)
        judge_unit(&binary->program, unit);
    return &unit->function;
}

const Function *binary_function(Binary *binary, size_t index)
{
    Unit *unit = &binary->program.units.items[index];
    if (!unit->judged && index + PREFETCH_DISTANCE < binary->program.units.count) {
        /* Another thread may own this one, so only what never changes is read. */
        const Unit *later = unit + PREFETCH_DISTANCE;
        SPAN_PREFETCH(later->region->bytes, later->address - later->region->address, PREFETCH_SIZE);
        SPAN_PREFETCH(later->fde ? later->fde->program : (ByteSpan){0}, 0, 1);
    }
    return judged(binary, unit);
}

void binary_find_origins(Binary *binary)
{
    if (binary->knows_origins)
        return;
    binary->knows_origins = true;
    VECTOR_EACH (unit, &binary->program.units)
        judged(binary, unit);
    find_origins(&binary->program);
}

uint64_t binary_sole_symbol(const Binary *binary, const char **name)
{
    const Image *image = &binary->program.image;
    *name = image->symbols.count == 1 ? image->symbols.items->name : NULL;
    return *name ? image->symbols.items->size : 0;
}

bool binary_address_of_offset(const Binary *binary, uint64_t offset, uint64_t *address)
{
    VECTOR_EACH (segment, &binary->program.image.segments) {
        if (offset >= segment->offset && offset - segment->offset < segment->size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

ByteSpan binary_debug_image(const Binary *binary)
{
    return binary->program.image.debug_file.size ? binary->program.image.debug_file : binary->program.image.bytes;
}

FrameSite binary_site(Binary *binary, uint64_t address)
{
    return program_site(&binary->program, address, false);
}

FrameSite binary_decoded_site(Binary *binary, uint64_t address)
{
    return program_site(&binary->program, address, true);
}

bool binary_starts_thread(Binary *binary, uint64_t address)
{
    return program_starts_thread(&binary->program, address);
}
