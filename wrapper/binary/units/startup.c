#include "binary/units/startup.h"

#include <elf.h>

/* All four functions of crtbegin.o fit in this on every architecture. */
#define CRT_SIZE 512
#define START_SIZE 128
#define FEATURE_CONSTRUCTORS 2

static Unit *unit_starting_at(const BinaryProgram *program, uint64_t address)
{
    address = image_code_address(&program->image, address);
    Unit *unit = unit_at(program, address);
    return unit && unit->address == address ? unit : NULL;
}

/* The function that `unit` calls or jumps to just before `limit`, if there is one. */
typedef struct {
    const BinaryProgram *program;
    uint64_t limit;
    Unit *found;
} Neighbour;

static void note_neighbour(void *context, const Instruction *instruction, const State *before)
{
    (void)before;
    Neighbour *neighbour = context;
    uint64_t target = instruction->is.target;
    if (instruction->is.direct && target < neighbour->limit && neighbour->limit - target < CRT_SIZE) {
        Unit *unit = unit_at(neighbour->program, target);
        if (unit && unit->region->kind == REGION_CODE && (!neighbour->found || unit > neighbour->found))
            neighbour->found = unit;
    }
}

static Unit *neighbour_of(const BinaryProgram *program, const Unit *unit, uint64_t limit)
{
    Neighbour neighbour = {program, limit, NULL};
    if (unit->function.size < CRT_SIZE)
        trace(&(TraceRequest){.code = unit_code(program, unit), .observe = note_neighbour, .context = &neighbour});
    return neighbour.found;
}

/*
 * crtbegin.o is deregister_tm_clones, register_tm_clones, __do_global_dtors_aux and frame_dummy, in that order. The
 * third is in the fini array and calls the first; the last is in the init array and jumps to the second.
 */
static void mark_crt(BinaryProgram *program, Unit *finish)
{
    Unit *start = finish + 1;
    if (start == program->units.items + program->units.count)
        return;
    const Addresses *inits = &program->image.init_array;
    if (!addresses_contain(inits, start->address) && !addresses_contain(inits, start->address + 1))
        return;
    Unit *first = neighbour_of(program, finish, finish->address);
    Unit *second = neighbour_of(program, start, finish->address);
    if (!first || !second || first >= second)
        return;
    for (Unit *unit = first; unit <= start; unit++)
        mark_toolchain(unit);
    program->first_after_crt = (size_t)(start + 1 - program->units.items);
}

/* Before glibc 2.34, _start hands __libc_csu_init to libc in a register. */
static void mark_init_argument(const BinaryProgram *program, const Unit *start)
{
    FunctionCode code = unit_code(program, start);
    uint8_t carry = 0;
    Instruction instruction;
    for (uint64_t address = code.start; address < code.end && address - code.start < START_SIZE;
         address = instruction_end(&instruction)) {
        code_decode(&code, address, &carry, &instruction);
        const Op *op = instruction.ops;
        if (instruction.is.flow != FLOW_NEXT)
            return;
        if (instruction.is.op_count && op->kind == OP_CONSTANT && op->reg == code.arch->init_argument)
            mark_toolchain(unit_starting_at(program, (uint64_t)op->value));
    }
}

/* Whether the first call of a short function has AT_HWCAP for its argument. */
static bool asks_for_hardware_features(const BinaryProgram *program, const Unit *unit)
{
    FunctionCode code = unit_code(program, unit);
    bool asks = false;
    Instruction instruction;
    for (uint64_t address = code.start; address < code.end && unit->function.size <= START_SIZE;
         address = instruction_end(&instruction)) {
        code_decode(&code, address, &(uint8_t){0}, &instruction);
        if (instruction.is.flow == FLOW_CALL)
            return asks;
        const Op *op = instruction.ops;
        if (instruction.is.op_count && op->kind != OP_STORE && op->reg == 0)
            asks = op->kind == OP_CONSTANT && op->value == AT_HWCAP;
    }
    return false;
}

/* compiler-rt's two constructors for AArch64 have a priority that is reserved, and so come before all others. */
static void mark_feature_constructors(const BinaryProgram *program)
{
    const Addresses *inits = &program->image.init_array;
    for (size_t i = 0; i < inits->count && i < FEATURE_CONSTRUCTORS; i++) {
        Unit *unit = unit_starting_at(program, inits->items[i]);
        if (!unit || unit->symbol || !asks_for_hardware_features(program, unit))
            return;
        mark_toolchain(unit);
    }
}

static bool has_telling_cfi(const Unit *unit)
{
    AUTO_ROWS(rows);
    if (unit->fde)
        cfi_read_rows(unit->fde, unit->arch, &rows);
    return rows_speak(&rows, unit->arch);
}

static bool is_root_by_cfi(const Unit *unit)
{
    AUTO_ROWS(rows);
    if (unit->fde && unit->function.size < START_SIZE)
        cfi_read_rows(unit->fde, unit->arch, &rows);
    return rows.count && rows.items[rows.count - 1].return_address.kind == RULE_UNDEFINED;
}

static bool is_described(const CfiEntries *entries, const Unit *unit)
{
    const Fde *fde = LAST_UP_TO(&entries->fdes, unit->address);
    return fde && unit->address + unit->function.size - fde->address <= fde->size;
}

/* BOLT moves a function with its name and its CFI, and leaves the old code behind. */
static void mark_bolt_leftovers(BinaryProgram *program)
{
    const Image *image = &program->image;
    const Loaded *old = &image->eh_frame_before_bolt;
    AUTO(cfi_entries_free) CfiEntries before = {0};
    cfi_read_entries(&before, &(CfiSection){old->bytes, old->address, false, image->big_endian, image->address_size},
                     NULL);
    SORT_BY_ADDRESS(&before.fdes);
    VECTOR_EACH (unit, &program->units) {
        if (unit->region->section != image->bolt_leftovers)
            continue;
        if (!unit->symbol && (image->names_statics || (!unit->fde && is_described(&before, unit))))
            mark_toolchain(unit);
        else if (unit->arch->init_argument && is_root_by_cfi(unit))
            mark_init_argument(program, unit);
    }
}

void mark_startup(BinaryProgram *program)
{
    Image *image = &program->image;
    Unit *start = image->entry ? unit_at(program, image_code_address(image, image->entry)) : NULL;
    mark_toolchain(start);
    if (start && start->arch->init_argument)
        mark_init_argument(program, start);

    if (image->bolt_leftovers)
        mark_bolt_leftovers(program);

    /* One with CFI is the user's own, named with the linker's -init or -fini. BOLT gives the others an empty one. */
    VECTOR_EACH (address, &image->init_and_fini) {
        Unit *unit = unit_starting_at(program, *address);
        mark_toolchain(unit && !has_telling_cfi(unit) ? unit : NULL);
    }
    if (image->arch == &ARCH_AARCH64)
        mark_feature_constructors(program);
    addresses_sort(&image->init_array);
    addresses_sort(&image->fini_array);
    VECTOR_EACH (address, &image->fini_array) {
        Unit *unit = unit_starting_at(program, *address);
        if (unit)
            mark_crt(program, unit);
    }
}
