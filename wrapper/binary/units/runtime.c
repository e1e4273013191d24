#include "binary/units/runtime.h"

#include "base/text.h"
#include "binary/runtime_names.h"

#define STARTUP_SIZE 256
#define MILLICODE_SIZE 64

/* How many functions may lie between one of Go's assembly routines and the nearest with the runtime's prefix. */
#define GO_REACH 32

typedef struct {
    const BinaryProgram *program;
    VECTOR(Unit *) pending; /* marked, and not yet followed to what they call */
    size_t unproven;        /* functions with a name of the runtime's and nothing else */
} RuntimeSearch;

/* The shared forms of the runtime export what the static ones hide. */
static bool exports_runtime(const Image *image)
{
    return image->soname && (text_starts_with(image->soname, "libgcc_s") || text_starts_with(image->soname, "libc.so"));
}

static bool is_proven(const Image *image, const Unit *unit, RuntimeName kind)
{
    const ImageSymbol *symbol = unit->symbol;
    if (kind == RUNTIME_STARTUP)
        return image->entry && unit->function.size <= STARTUP_SIZE;
    if (symbol->is_public)
        return kind != RUNTIME_PRIVATE && exports_runtime(image);
    if (kind == RUNTIME_GENERATED || (kind == RUNTIME_HIDDEN && !symbol->source))
        return true;
    if (text_equal(symbol->name, "init_have_lse_atomics") && image->arch == &ARCH_AARCH64)
        return addresses_contain(&image->init_array, unit->address);
    return symbol->source && is_runtime_source(symbol->source);
}

/* What the runtime reaches without a symbol's help is in its own object. */
static void note_reference(void *context, const Instruction *instruction, const State *before)
{
    (void)before;
    RuntimeSearch *search = context;
    bool takes_address = instruction->is.op_count && instruction->ops->kind == OP_CONSTANT;
    if (!instruction->is.direct && !takes_address)
        return;
    Unit *unit = unit_at(search->program, takes_address ? (uint64_t)instruction->ops->value : instruction->is.target);
    if (unit && !unit->is_toolchain && unit->symbol && !unit->symbol->is_public && runtime_name(unit->symbol->name)) {
        mark_toolchain(unit);
        VECTOR_PUSH(&search->pending, unit);
    }
}

static bool is_among_go_runtime(const Units *units, const Unit *unit)
{
    size_t index = (size_t)(unit - units->items);
    for (size_t i = index > GO_REACH ? index - GO_REACH : 0; i < units->count && i <= index + GO_REACH; i++) {
        const char *name = units->items[i].function.name;
        if (name && text_starts_with(name, "runtime.") && !text_equal(name, "runtime.etext"))
            return true;
    }
    return false;
}

static bool is_go_runtime(const BinaryProgram *program, const Unit *unit)
{
    const char *name = unit->function.name;
    return is_go_runtime_name(name) || (is_go_assembly_name(name) && is_among_go_runtime(&program->units, unit));
}

static bool is_millicode(const BinaryProgram *program, const Unit *unit)
{
    if (!unit->arch->is_millicode || unit->function.size > MILLICODE_SIZE)
        return false;
    FunctionCode code = unit_code(program, unit);
    return unit->arch->is_millicode(code_bytes(&code, code.start, code.end));
}

void mark_runtime(BinaryProgram *program)
{
    const Image *image = &program->image;
    RuntimeSearch search = {.program = program};
    VECTOR_EACH (unit, &program->units) {
        PREFETCH_LATER_NAME(unit, program->units.items + program->units.count);
        RuntimeName kind = unit->symbol ? runtime_name(unit->symbol->name) : RUNTIME_NONE;
        if (unit->symbol ? image->is_go && is_go_runtime(program, unit) : is_millicode(program, unit)) {
            mark_toolchain(unit);
        } else if (kind != RUNTIME_NONE && is_proven(image, unit, kind)) {
            mark_toolchain(unit);
            if (kind != RUNTIME_GENERATED) /* which is made of the user's code, and calls the user's functions */
                VECTOR_PUSH(&search.pending, unit);
        } else {
            search.unproven += kind != RUNTIME_NONE && !unit->is_toolchain;
        }
    }
    while (search.unproven && search.pending.count) {
        const Unit *unit = search.pending.items[--search.pending.count];
        trace(&(TraceRequest){.code = unit_code(program, unit), .observe = note_reference, .context = &search});
    }
    vector_free(&search.pending);
}
