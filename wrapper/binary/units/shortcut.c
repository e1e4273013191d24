#include "binary/units/shortcut.h"

#include "binary/flow/trace.h"

typedef enum { WRITE_NONE, WRITE_SETS_FRAME, WRITE_RESTORES, WRITE_DATA, WRITE_UNCLEAR } FrameWrite;

typedef struct {
    const FunctionCode *code;
    const Rows *rows;
    bool has_frame;
    const Row *first_saving; /* NULL if no row saves the frame register */
    bool frame_was_set;
    bool calls_outside;
    uint64_t first_call;
} Sweep;

typedef enum { SWEEP_GOES_ON, SWEEP_CLOBBERS, SWEEP_FRAMELESS, SWEEP_IN_DOUBT } SweepOutcome;

static const Op *last_write_of(const Instruction *instruction, unsigned reg)
{
    const Op *last = NULL;
    for (const Op *op = instruction->ops; op < instruction->ops + instruction->is.op_count; op++)
        last = op->kind != OP_STORE && op->reg == reg ? op : last;
    return last;
}

/* Only in its prologue and epilogue does a function that realigns the stack keep the CFA in a third register. */
static bool is_realigning(const Row *row, const Arch *arch)
{
    return row->cfa_register != arch->sp && row->cfa_register != arch->fp && row->cfa_register != NO_REGISTER;
}

/* In a function whose CFI shows a frame, the register may change only where the CFI says that it does. */
static FrameWrite write_with_frame(const Sweep *sweep, const Row *row, const Instruction *instruction, const Op *op)
{
    const Arch *arch = sweep->code->arch;
    const Row *next = row_at(sweep->rows, instruction_end(instruction));
    if (!op || op->base != arch->sp)
        return WRITE_UNCLEAR;
    if (is_realigning(row, arch) && next->fp.kind == RULE_AT_FP)
        return op->kind == OP_LOAD                ? WRITE_RESTORES
               : op->kind == OP_ADD && !op->value ? WRITE_SETS_FRAME
                                                  : WRITE_UNCLEAR;
    if (row_shows_frame(row, arch) == row_shows_frame(next, arch))
        return WRITE_UNCLEAR;
    if (row_shows_frame(row, arch))
        return op->kind == OP_LOAD ? WRITE_RESTORES : WRITE_UNCLEAR;
    bool at_record = row->cfa_register == arch->sp && op->value - row->cfa_offset == -2 * (int64_t)arch->word_size;
    return op->kind == OP_ADD && at_record ? WRITE_SETS_FRAME : WRITE_UNCLEAR;
}

static FrameWrite write_without_frame(const Arch *arch, const Row *row, const Op *op)
{
    if (!row_saves_fp(row, arch) || row->fp.kind != RULE_AT_CFA || row->cfa_register != arch->sp)
        return WRITE_UNCLEAR;
    if (!op || op->base != arch->sp || op->value - row->cfa_offset != row->fp.offset)
        return WRITE_DATA;
    /* Assembly may set up a true frame while its CFI stays on sp. */
    return op->kind == OP_LOAD ? WRITE_RESTORES : row->fp.offset == -2 * arch->word_size ? WRITE_UNCLEAR : WRITE_DATA;
}

static FrameWrite frame_write(const Sweep *sweep, const Row *row, const Instruction *instruction)
{
    const Arch *arch = sweep->code->arch;
    const Op *op = last_write_of(instruction, arch->fp);
    if (!op && !(instruction->is.clobbers >> arch->fp & 1))
        return WRITE_NONE;
    return sweep->has_frame ? write_with_frame(sweep, row, instruction, op) : write_without_frame(arch, row, op);
}

static SweepOutcome look_at(Sweep *sweep, const Row *row, const Instruction *instruction)
{
    const InstructionHead *is = &instruction->is;
    if (is->flow == FLOW_INVALID || is->unlikely || (is->data_size && code_holds(sweep->code, is->data)))
        return SWEEP_IN_DOUBT;
    if (is->flow == FLOW_CALL && !sweep->calls_outside && !row_shows_frame(row, sweep->code->arch)) {
        sweep->calls_outside = true;
        sweep->first_call = is->address;
        /* CFI that should show a frame here may be wrong, and one that says nothing was not written by a compiler. */
        if (sweep->has_frame || !rows_speak(sweep->rows, sweep->code->arch))
            return SWEEP_IN_DOUBT;
        return sweep->first_saving ? SWEEP_GOES_ON : SWEEP_FRAMELESS;
    }
    FrameWrite write = frame_write(sweep, row, instruction);
    sweep->frame_was_set = sweep->frame_was_set || write == WRITE_SETS_FRAME;
    return write == WRITE_UNCLEAR ? SWEEP_IN_DOUBT : write == WRITE_DATA ? SWEEP_CLOBBERS : SWEEP_GOES_ON;
}

/*
 * Over rows that all show a frame, or all show none. Instructions that do not end where the last of them does were
 * decoded out of step, or are data.
 */
static SweepOutcome sweep_rows(Sweep *sweep, const Row *row, const Row *last, uint64_t end)
{
    const FunctionCode *code = sweep->code;
    bool in_frame = row_shows_frame(row, code->arch);
    for (uint64_t address = row->address;;) {
        bool calls_matter = !in_frame && !sweep->calls_outside;
        if (address < end)
            address += code->arch->hints->skim(code_bytes(code, address, end), calls_matter);
        if (address >= end)
            return address == end ? SWEEP_GOES_ON : SWEEP_IN_DOUBT;
        while (row < last && row[1].address <= address)
            row++;
        Instruction instruction;
        code_decode(code, address, &(uint8_t){0}, &instruction);
        SweepOutcome outcome = look_at(sweep, row, &instruction);
        if (outcome != SWEEP_GOES_ON)
            return outcome;
        address = instruction_end(&instruction);
    }
}

static SweepOutcome sweep_all(Sweep *sweep)
{
    const Arch *arch = sweep->code->arch;
    const Row *end = sweep->rows->items + sweep->rows->count;
    SweepOutcome outcome = SWEEP_GOES_ON;
    for (const Row *row = sweep->rows->items, *next; row < end && outcome == SWEEP_GOES_ON; row = next) {
        next = sweep->has_frame ? row + 1 : end;
        while (next < end && row_shows_frame(next, arch) == row_shows_frame(row, arch))
            next++;
        outcome = sweep_rows(sweep, row, next - 1, next < end ? next->address : sweep->code->end);
    }
    return outcome;
}

bool verdict_from_cfi(const FunctionCode *code, const Rows *rows, Verdict *verdict, uint64_t *at)
{
    const Arch *arch = code->arch;
    Sweep sweep = {.code = code, .rows = rows};
    VECTOR_EACH (row, rows) {
        sweep.has_frame = sweep.has_frame || row_shows_frame(row, arch);
        if (!sweep.first_saving && row_saves_fp(row, arch))
            sweep.first_saving = row;
    }
    /* A .cold part begins in the state that its function was in. */
    const Row *start = row_at(rows, rows->count > 1 ? trace_start(code, rows) : code->start);
    sweep.frame_was_set = row_shows_frame(start, arch);
    SweepOutcome outcome = !sweep.has_frame && row_saves_fp(start, arch) ? SWEEP_CLOBBERS : sweep_all(&sweep);

    if (outcome == SWEEP_CLOBBERS && sweep.first_saving) {
        *verdict = VERDICT_CLOBBERS;
        *at = sweep.first_saving->address;
    } else {
        *verdict = sweep.calls_outside ? VERDICT_FRAMELESS : sweep.has_frame ? VERDICT_FRAMED : VERDICT_LEAF;
        *at = sweep.first_call;
    }
    return outcome != SWEEP_IN_DOUBT && sweep.frame_was_set == sweep.has_frame;
}
