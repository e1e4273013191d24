#include "binary/units/roots.h"

#include "base/text.h"

/* Start code is short, and a long function is slow to trace. */
#define START_SIZE_LIMIT 16384

typedef struct {
    const Unit *unit;
    bool calls_indirectly;
    bool jumps_indirectly;
    bool returns;
    bool exits_thread;
    uint64_t callee;      /* of any one direct call */
    uint64_t tail_callee; /* of any one direct jump out */
} Habits;

static void note_habit(void *context, const Instruction *instruction, const State *before)
{
    Habits *habits = context;
    const Unit *unit = habits->unit;
    const InstructionHead *is = &instruction->is;
    habits->calls_indirectly |= is->flow == FLOW_CALL && !is->direct;
    habits->jumps_indirectly |= is->flow == FLOW_JUMP && !is->direct;
    habits->returns |= is->flow == FLOW_RETURN;
    habits->exits_thread |=
        is->flow == FLOW_SYSTEM_CALL && before->registers[unit->arch->system_call_register].kind == VALUE_THREAD_EXIT;
    if (is->direct && is->target - unit->address >= unit->function.size)
        *(is->flow == FLOW_CALL ? &habits->callee : &habits->tail_callee) = is->target;
}

static Habits habits_of(const BinaryProgram *program, const Unit *unit)
{
    Habits habits = {.unit = unit};
    if (unit && unit->arch)
        trace(&(TraceRequest){.code = unit_code(program, unit), .observe = note_habit, .context = &habits});
    return habits;
}

static bool is_named_start_main(const Unit *unit)
{
    return unit->function.name && text_starts_with(unit->function.name, "__libc_start_main");
}

/* In a stripped static program, musl's _start calls _start_c, which jumps to __libc_start_main. */
static const Unit *unnamed_start_main(BinaryProgram *program)
{
    if (!program->knows_start_main) {
        Habits start = habits_of(program, unit_at(program, image_code_address(&program->image, program->image.entry)));
        program->start_main = unit_at(program, habits_of(program, unit_at(program, start.callee)).tail_callee);
        program->knows_start_main = true;
    }
    return program->start_main;
}

static bool is_musl_start_main(BinaryProgram *program, const Unit *unit)
{
    if (!is_named_start_main(unit) && unit != unnamed_start_main(program))
        return false;
    Habits habits = habits_of(program, unit);
    return habits.jumps_indirectly && !habits.returns;
}

/* Go plants a return to this at the bottom of every goroutine's stack. */
static bool ends_goroutine(const BinaryProgram *program, const Unit *unit)
{
    const char *rest =
        program->image.is_go && unit->function.name ? text_after(unit->function.name, "runtime.goexit") : NULL;
    return rest && (!*rest || text_equal(rest, ".abi0"));
}

static bool may_call_kernel(const Unit *unit)
{
    const ByteHints *hints = unit->arch ? unit->arch->hints : NULL;
    return !hints || !hints->may_call_kernel || hints->may_call_kernel(unit_bytes(unit));
}

static bool starts_thread(BinaryProgram *program, const Unit *unit)
{
    if (ends_goroutine(program, unit) || is_named_start_main(unit))
        return true;
    /* musl calls main from a second stage, which lies beside the first, or without names seems one with it. */
    size_t index = (size_t)(unit - program->units.items);
    bool may_be_stage = is_musl_start_main(program, unit) || (index > 0 && is_musl_start_main(program, unit - 1)) ||
                        (index + 1 < program->units.count && is_musl_start_main(program, unit + 1));
    if (!may_be_stage && (unit->function.size > START_SIZE_LIMIT || !may_call_kernel(unit)))
        return false;
    Habits habits = habits_of(program, unit);
    return habits.calls_indirectly && (habits.exits_thread || (may_be_stage && !habits.returns));
}

bool program_starts_thread(BinaryProgram *program, uint64_t address)
{
    Unit *unit = unit_at(program, address);
    if (unit && unit->starts_thread == ROOT_NOT_ASKED)
        unit->starts_thread = starts_thread(program, unit) ? ROOT_YES : ROOT_NO;
    return unit && unit->starts_thread == ROOT_YES;
}
