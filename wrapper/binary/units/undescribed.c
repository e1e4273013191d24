#include "binary/units/undescribed.h"

#include <sys/param.h>

#include "binary/units/verdicts.h"

/* The functions of one object lie together, so this many on each side have a say. */
#define NEIGHBOURS 32

/* The start of a function shows its manners, and this bounds the time. */
#define STUDIED_BYTES 2048

/* Fewer instructions may all be moves of a structure, or a way into a routine that several share. */
#define TELLING_LENGTH 16

typedef struct {
    const BinaryProgram *program;
    const Arch *arch;
    size_t instructions;
    size_t aside;       /* those that touch no general register, as vector instructions do not */
    const Unit *helper; /* any one that it calls among its own kind */
    bool calls_out, misaligns;
} Study;

static bool is_aside(const Instruction *instruction)
{
    const InstructionHead *is = &instruction->is;
    bool only_stores = is->op_count == 1 && instruction->ops->kind == OP_STORE && instruction->ops->reg == NO_REGISTER;
    return is->flow == FLOW_NEXT && !is->clobbers && (!is->op_count || only_stores);
}

static void note_manner(void *context, const Instruction *instruction, const State *before)
{
    Study *study = context;
    const InstructionHead *is = &instruction->is;
    study->instructions++;
    study->aside += is_aside(instruction);
    int32_t sp;
    if (is->flow != FLOW_CALL || !state_sp_offset(before, study->arch, &sp))
        return;
    const Unit *callee = is->direct ? unit_at(study->program, is->target) : NULL;
    if (!callee || callee->fde || callee->region->kind == REGION_STUBS)
        study->calls_out = true;
    else
        study->helper = callee;
    study->misaligns |= ((int64_t)study->arch->entry_cfa_offset - sp) % (2 * (int64_t)study->arch->word_size) != 0;
}

/* Assembly is written for vectors or for arithmetic. If it calls at all, it mostly calls its own, and ignores the ABI.
 */
static Manner study_manner(const BinaryProgram *program, const Unit *unit, bool asks_helper)
{
    Study study = {.program = program, .arch = unit->arch};
    FunctionCode code = unit_code(program, unit);
    code.end = code.start + MIN(unit->function.size, STUDIED_BYTES);
    Trace result =
        trace(&(TraceRequest){.code = code, .given = unit->given, .observe = note_manner, .context = &study});
    bool is_long = study.instructions >= TELLING_LENGTH;
    bool breaks_abi = study.misaligns || (result.clobber.found && !result.saves_fp && !unit->given);
    if (breaks_abi || (is_long && 2 * study.aside > study.instructions) || unit_opens_by_hand(unit))
        return MANNER_BY_HAND;
    if (study.helper && !is_long && !study.calls_out && asks_helper &&
        study_manner(program, study.helper, false) == MANNER_BY_HAND)
        return MANNER_UNCLEAR;
    return study.calls_out || study.helper ? MANNER_COMPILED : MANNER_UNCLEAR;
}

static Manner manner_of(const BinaryProgram *program, Unit *unit)
{
    if (unit->manner == MANNER_NOT_ASKED)
        unit->manner = (uint8_t)study_manner(program, unit, true);
    return unit->manner;
}

/* How many more neighbours on one side look compiled than written by hand. */
static int lead_of_compiled(const BinaryProgram *program, const Unit *unit, int step)
{
    const Units *units = &program->units;
    int lead = 0;
    size_t index = (size_t)(unit - units->items);
    for (int i = 0; i < NEIGHBOURS && (index += (size_t)step) < units->count; i++) {
        Unit *next = &units->items[index];
        if (next->region != unit->region)
            break;
        Manner manner = next->fde || next->is_toolchain ? MANNER_UNCLEAR : manner_of(program, next);
        lead += (manner == MANNER_COMPILED) - (manner == MANNER_BY_HAND);
    }
    return lead;
}

void settle_undescribed(BinaryProgram *program, Unit *unit)
{
    if (unit->fde || unit->function.cause != CAUSE_FLAGS || !program->mostly_has_cfi || program->image.relocatable)
        return;
    Manner own = manner_of(program, unit);
    int before = lead_of_compiled(program, unit, -1), after = lead_of_compiled(program, unit, 1);
    /* At the edge of an object one side is another's, so a compiler gets the benefit of the doubt. */
    bool is_compiled = own == MANNER_COMPILED  ? before >= 0 || after >= 0
                       : own == MANNER_UNCLEAR ? before > 0 || after > 0
                                               : before + after > 1;
    if (is_compiled)
        return;
    unit->from_assembly = true;
    refine_cause(unit);
}
