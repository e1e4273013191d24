#include "binary/flow/walk.h"

#include <sys/param.h>

#include "binary/flow/probe.h"

void walk_extend_marks(Walk *walk, size_t past)
{
    size_t known = walk->marks.count;
    walk->marks.items = vector_reserve(walk->marks.items, &walk->marks.capacity, past + 256, 1);
    walk->marks.count = walk->marks.capacity;
    memset(walk->marks.items + known, MARK_NONE, walk->marks.count - known);
    walk->result.effort += (walk->marks.count - known) / 64;
}

void walk_mark(Walk *walk, uint64_t address, uint64_t size, Mark mark)
{
    if (!code_holds(&walk->code, address))
        return;
    size_t offset = (size_t)(address - walk->code.start);
    size_t end = offset + (size_t)(size < walk->code.end - address ? size : walk->code.end - address);
    if (end > walk->marks.count)
        walk_extend_marks(walk, end);
    if (mark == MARK_DATA && memchr(walk->marks.items + offset, MARK_CODE, end - offset))
        walk->ran_into_data = true;
    memset(walk->marks.items + offset, mark, end - offset);
}

/* Instructions are marked together, once something is about to read the marks. Returns `end`. */
static uint64_t mark_instructions(Walk *walk, uint64_t start, uint64_t end)
{
    if (start < end)
        walk_mark(walk, start, end - start, MARK_CODE);
    return end;
}

static void mark_table(Walk *walk, uint64_t address, uint64_t guessed_size)
{
    const ImageRange *named = image_data_at(walk->code.image, address);
    if (named) {
        walk_mark(walk, address, named->end - address, MARK_DATA);
        return;
    }
    uint64_t size = 0;
    while (size < guessed_size && walk_mark_at(walk, address + size) != MARK_CODE)
        size++;
    walk_mark(walk, address, size, MARK_TABLE);
}

/* Whether code that a path leads to has yet to be followed. If that is inside a table, the table ends there. */
static bool claim(Walk *walk, uint64_t address)
{
    for (uint64_t at = address; walk_mark_at(walk, at) == MARK_TABLE; at++)
        walk->marks.items[at - walk->code.start] = MARK_NONE;
    return walk_mark_at(walk, address) == MARK_NONE;
}

static void note(TraceEvent *event, uint64_t address)
{
    if (!event->found || address < event->address)
        *event = (TraceEvent){true, address};
}

static void offer(Candidate *candidate, const State *state)
{
    if (!candidate->known || (state->link == LINK_WHOLE && candidate->state.link != LINK_WHOLE))
        *candidate = (Candidate){true, *state};
}

static void note_link(Walk *walk, uint64_t address, const State *state, FlowLink before)
{
    Trace *result = &walk->result;
    result->has_record = result->has_record || state_has_record(state);
    if (state->link != LINK_BROKEN)
        return;
    if (arch_chains_through_sp(walk->code.arch)) {
        note(&result->unlinked, address);
    } else {
        note(&result->clobber, address);
        result->clobbers_own_frame = result->clobbers_own_frame || before == LINK_WHOLE;
    }
}

static void queue(Walk *walk, Worklist *list, uint64_t address, const State *state)
{
    if (claim(walk, address) && !worklist_push(list, address, state))
        note(&walk->result.too_complex, address);
}

/* Within a function, nothing jumps to the very next instruction, or from an epilogue to a prologue. */
static bool is_tail_call(const Walk *walk, const Instruction *jump, const State *state)
{
    const FunctionCode *code = &walk->code;
    uint64_t target = jump->is.target;
    if (!walk->request->open_ended || jump->is.conditional || target < instruction_end(jump))
        return false;
    return target == code_skip_filler(code, instruction_end(jump)) ||
           (!state->sp_exact && probe(code, target) == PROBE_FUNCTION);
}

static void follow_jump(Walk *walk, const Instruction *jump, const State *state)
{
    const FunctionCode *code = &walk->code;
    uint64_t target = jump->is.target;
    bool at_entry = state_is_entry(state, code->arch);
    if (!jump->is.direct) {
        if (at_entry)
            walk->dispatches_at_entry = true;
        else
            offer(&walk->at_dispatch, state);
    } else if (code_holds(code, target)) {
        if (at_entry && is_tail_call(walk, jump, state) && (!walk->tail_call || target < walk->tail_call))
            walk->tail_call = target;
        uint64_t from = jump->is.address;
        if (walk->request->open_ended && !at_entry)
            VECTOR_PUSH(&walk->framed_jumps, from < target ? (ImageRange){from, target} : (ImageRange){target, from});
        queue(walk, &walk->jumps, target, state);
    } else if (target && !code_region_at(code, target)) {
        walk->result.implausible = true;
    } else if (target && !at_entry && walk->request->exits) {
        VECTOR_PUSH(walk->request->exits, (Exit){target, *state});
    }
}

/* Whether something says that what follows a call is not where it returns to. */
static bool never_returns(const Walk *walk, const Instruction *call, const State *state)
{
    uint64_t next = instruction_end(call);
    if (!walk->rows)
        return false;
    const Row *row = row_at(walk->rows, next);
    return row->address == next && !state_agrees_with_row(state, walk->code.arch, row);
}

static void follow_call(Walk *walk, const Instruction *call, const State *state)
{
    const FunctionCode *code = &walk->code;
    if (state->link != LINK_WHOLE)
        note(&walk->result.frameless_call, call->is.address);
    if (call->is.direct && !code->image->relocatable && !code_region_at(code, call->is.target))
        walk->result.implausible = true;
    if (!state_is_entry(state, code->arch))
        offer(&walk->at_call, state);
}

static void note_return(Walk *walk, const State *state)
{
    if (state_is_entry(state, walk->code.arch))
        walk->result.returns_cleanly = true;
    else
        walk->unbalanced = true;
    /* Clang on s390x jumps to a switch's case through the link register, which decodes as a return. */
    if (state_has_record(state) && arch_chains_through_sp(walk->code.arch))
        offer(&walk->at_dispatch, state);
}

/* Whether an operation neither stores into the stack nor gives its register a value that is followed. */
static bool is_inert(const Op *op, const State *state)
{
    return op->kind != OP_CONSTANT && op->base < REGISTER_COUNT && state->registers[op->base].kind == VALUE_UNKNOWN;
}

/* Most instructions only overwrite one register that says nothing of the frame, or none. Says whether this is one. */
static bool execute_plain(const Walk *walk, const Instruction *instruction, uint64_t special, State *state)
{
    const InstructionHead *is = &instruction->is;
    const Op *op = instruction->ops;
    uint64_t written = is->clobbers;
    if (is->flow | is->predicate | is->unlikely | is->data_size)
        return false;
    if (is->op_count) {
        /* Until then, any operation is an occasion to look at sp. */
        if (is->op_count > 1 || !walk->result.moves_sp || !is_inert(op, state))
            return false;
        written |= op->kind != OP_STORE && op->reg < REGISTER_COUNT ? UINT64_C(1) << op->reg : 0;
    }
    if ((written & special) | (written & (written - 1)))
        return false;
    state->registers[__builtin_ctzll(written | UINT64_C(1) << SCRATCH_REGISTER)] = (Value){0};
    state->known &= ~written;
    return true;
}

/* Runs one instruction on `state`, and queues where it leads, apart from the next instruction. */
static void execute(Walk *walk, const Instruction *instruction, State *state)
{
    const InstructionHead *is = &instruction->is;
    const Arch *arch = walk->code.arch;
    Trace *result = &walk->result;
    if (walk->request->observe)
        walk->request->observe(walk->request->context, instruction, state);
    if (is->flow == FLOW_CALL)
        follow_call(walk, instruction, state);
    if (is->op_count || is->clobbers || is->flow == FLOW_CALL) {
        FlowLink before = state->link;
        state_step(state, arch, instruction);
        if (state->link == LINK_BROKEN && walk->code.image->is_go)
            state_regain_go_fp(state, arch);
        if (state->link != before)
            note_link(walk, is->address, state, before);
        if (!result->moves_sp)
            result->moves_sp = !state_is_entry(state, arch);
        if (!result->saves_fp)
            result->saves_fp = state_slot_holding(state, VALUE_CALLER_FP);
    }
    if (is->flow == FLOW_JUMP)
        follow_jump(walk, instruction, state);
    else if (is->flow == FLOW_RETURN)
        note_return(walk, state);
    else if (is->flow == FLOW_INVALID)
        note(&result->invalid, is->address);
}

/* Instructions under one condition, such as a whole prologue, call and epilogue on ARM, act on a state of their own. */
typedef struct {
    uint8_t predicate;
    State state;
} Shadow;

static void execute_predicated(Walk *walk, const Instruction *instruction, State *state, Shadow *shadow)
{
    if (shadow->predicate != instruction->is.predicate)
        *shadow = (Shadow){instruction->is.predicate, *state};
    execute(walk, instruction, &shadow->state);
    if (instruction->is.flow == FLOW_JUMP || instruction->is.flow == FLOW_RETURN)
        shadow->predicate = 0;
}

static bool goes_on(const InstructionHead *is)
{
    return is->flow == FLOW_SYSTEM_CALL || is->conditional;
}

/* Such a one changes no state, and has no need of the marks behind it. */
static bool is_plain_branch(const InstructionHead *is)
{
    return is->flow == FLOW_JUMP && is->conditional && is->direct && is->target > is->address &&
           !(is->op_count | is->clobbers | is->predicate | is->unlikely | is->data_size);
}

/* The last two instructions of a block that moved sp. */
typedef struct {
    uint64_t last, before_last;
} StackMoves;

/* A loop that probes the stack moves sp once in each round, and is followed for only one. */
static bool closes_probe_loop(const InstructionHead *is, const StackMoves *moves)
{
    enum { LONGEST_LOOP = 32 };
    return is->conditional && is->direct && is->address - is->target <= LONGEST_LOOP && is->target <= moves->last &&
           is->target > moves->before_last;
}

static void follow_block(Walk *walk, uint64_t address, const State *first)
{
    State state;
    state_copy(&state, first);
    const FunctionCode *code = &walk->code;
    Shadow shadow;
    shadow.predicate = 0;
    uint8_t carry = 0;
    bool observes_all = walk->request->observe && !walk->request->observes_only_flow;
    StackMoves moves = {address - 1, address - 1};
    uint64_t marked = address, special = UINT64_C(1) << code->arch->sp | UINT64_C(1) << code->arch->fp;
    note_link(walk, address, &state, LINK_ABSENT);
    while (address < code->end && walk_mark_at(walk, address) == MARK_NONE) {
        Instruction instruction;
        code_decode(code, address, &carry, &instruction);
        const InstructionHead *is = &instruction.is;
        walk->result.instructions++;
        address = instruction_end(&instruction);
        if (!shadow.predicate && !observes_all && execute_plain(walk, &instruction, special, &state))
            continue;

        if (!shadow.predicate && !walk->request->observe && is_plain_branch(is)) {
            follow_jump(walk, &instruction, &state);
            continue;
        }
        if (is->flow != FLOW_NEXT || is->data_size)
            marked = mark_instructions(walk, marked, address);
        if (is->data_size && is->has_table)
            mark_table(walk, is->data, is->data_size);
        else if (is->data_size)
            walk_mark(walk, is->data, is->data_size, MARK_DATA);
        walk->result.implausible = walk->result.implausible || is->unlikely || is->flow == FLOW_INVALID;

        if (is->predicate) {
            execute_predicated(walk, &instruction, &state, &shadow);
            continue;
        }
        if (shadow.predicate)
            state_step(&shadow.state, code->arch, &instruction);
        int32_t sp = state.registers[code->arch->sp].offset;
        execute(walk, &instruction, &state);
        if (sp != state.registers[code->arch->sp].offset)
            moves = (StackMoves){is->address, moves.last};
        if (is->flow == FLOW_NEXT)
            continue;
        if (closes_probe_loop(is, &moves))
            state_lose_sp(&state, code->arch);
        if (is->flow == FLOW_CALL && address < code->end && !never_returns(walk, &instruction, &state))
            queue(walk, &walk->returns, address, &state);
        if (!goes_on(is))
            return;
    }
    mark_instructions(walk, marked, address);
    if (address > code->end || address == region_end(code->region))
        walk->result.implausible = true;
}

/* Without CFI or a size, only a look at the next bytes tells a return from the start of the next function. */
static bool next_is_other_function(const Walk *walk, uint64_t address)
{
    if (!walk->request->open_ended)
        return false;
    FunctionCode code = walk->code;
    address = code_skip_filler(&code, address);
    if (address == code.end)
        return true;
    if (code_changes_set(&code, address))
        return probe(&code, address) != PROBE_FRAGMENT;
    return probe(&code, address) == PROBE_FUNCTION;
}

void walk_from(Walk *walk, uint64_t address, const State *state)
{
    follow_block(walk, address, state);
    for (;;) {
        bool after_call = !walk->jumps.work.count;
        state = worklist_pop(after_call ? &walk->returns : &walk->jumps, &address);
        if (!state)
            return;
        if (claim(walk, address) && !(after_call && next_is_other_function(walk, address)))
            follow_block(walk, address, state);
    }
}
