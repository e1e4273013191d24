#include "binary/flow/state.h"

#include <sys/param.h>

/* The prologue's stores come first, and are never forgotten to make room. */
#define PINNED_SLOTS 5

static const Value ENTRY_SP = {VALUE_STACK, 0, 0};
static const Value RETURN_ADDRESS = {VALUE_RETURN_ADDRESS, 0, 0};

static bool equal(Value a, Value b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static Value plus(Value value, int64_t amount)
{
    if (value.kind == VALUE_STACK && !__builtin_add_overflow(value.offset, amount, &value.offset))
        return value;
    return amount == 0 ? value : (Value){0};
}

/* Another base, and the same one whenever the same amount has been added in all. */
static Value plus_scaled(Value value, int64_t amount)
{
    enum { SPACING = 97 };
    return value.kind == VALUE_STACK ? (Value){VALUE_STACK, (uint16_t)(value.base + amount * SPACING), value.offset}
                                     : (Value){0};
}

static Value caller_fp(const Arch *arch)
{
    return arch_chains_through_sp(arch) ? ENTRY_SP : (Value){VALUE_CALLER_FP, 0, 0};
}

static Value get(const State *state, unsigned reg)
{
    return reg < REGISTER_COUNT ? state->registers[reg] : (Value){0};
}

static void put(State *state, unsigned reg, Value value)
{
    state->registers[reg] = value;
    state->known = (state->known & ~(UINT64_C(1) << reg)) | (uint64_t)(value.kind != VALUE_UNKNOWN) << reg;
}

static Value load(const State *state, Value address)
{
    for (size_t i = 0; address.kind == VALUE_STACK && i < state->slot_count; i++)
        if (equal(state->slots[i].address, address))
            return state->slots[i].value;
    return (Value){0};
}

static void forget_slot(State *state, size_t index)
{
    state->slot_count--;
    memmove(&state->slots[index], &state->slots[index + 1], (state->slot_count - index) * sizeof(Slot));
    state->slots[state->slot_count] = (Slot){0};
}

static void forget(State *state, Value address)
{
    for (size_t i = 0; i < state->slot_count; i++)
        if (equal(state->slots[i].address, address))
            forget_slot(state, i);
}

static void remember(State *state, Value address, Value value)
{
    forget(state, address);
    if (state->slot_count == COUNT_OF(state->slots))
        forget_slot(state, PINNED_SLOTS);
    state->slots[state->slot_count++] = (Slot){address, value};
}

/* A record may also lead to an outer one of the same function, as Go's do around its block copies. */
static FlowLink link_of(const State *state, const Arch *arch, Value pointer, bool may_nest)
{
    if (equal(pointer, caller_fp(arch)))
        return LINK_ABSENT;
    if (pointer.kind != VALUE_STACK)
        return LINK_BROKEN;
    for (const RecordLayout *record = arch->records; record < arch->records + arch->record_count; record++) {
        Value saved = load(state, plus(pointer, record->caller_fp));
        Value return_slot = plus(arch_chains_through_sp(arch) ? ENTRY_SP : pointer, record->return_address);
        if (!equal(saved, caller_fp(arch))) {
            if (may_nest && link_of(state, arch, saved, false) == LINK_WHOLE)
                return LINK_WHOLE;
        } else if (record->is_short) {
            return LINK_SHORT;
        } else if (equal(load(state, return_slot), RETURN_ADDRESS)) {
            return LINK_WHOLE;
        }
    }
    return LINK_BROKEN;
}

static void update_link(State *state, const Arch *arch)
{
    state->link = (uint8_t)link_of(state, arch, state->registers[arch->fp], true);
}

static Value new_base(State *state)
{
    return (Value){VALUE_STACK, (uint16_t)(state->bases++ % UINT16_MAX + 1), 0};
}

static void set(State *state, const Arch *arch, unsigned reg, Value value)
{
    if (reg >= REGISTER_COUNT)
        return;
    if (reg == arch->sp && value.kind != VALUE_STACK) {
        /* Compilers that keep a chain through sp carry it along in alloca, by more ways than are worth following. */
        if (arch_chains_through_sp(arch) && state_has_record(state))
            return;
        value = new_base(state);
    }
    put(state, reg, value);
}

/* Returns whether the slots changed. */
static bool store(State *state, const Arch *arch, const Op *op)
{
    Value address = plus(get(state, op->base), op->value), value = get(state, op->reg);
    if (address.kind != VALUE_STACK)
        return false;
    bool is_frame_register = value.kind == VALUE_STACK && equal(value, state->registers[arch->fp]);
    if (equal(value, caller_fp(arch)) || is_frame_register ||
        (equal(value, RETURN_ADDRESS) && state->link != LINK_WHOLE)) {
        remember(state, address, value);
        return true;
    }
    /* Other pointers may have moved in a loop that was followed only once. */
    bool certain = op->base == arch->sp && state->sp_exact && !arch_chains_through_sp(arch);
    if (!certain || load(state, address).kind == VALUE_UNKNOWN)
        return false;
    forget(state, address);
    return true;
}

static void load_register(State *state, const Arch *arch, const Op *op)
{
    Value value = load(state, plus(get(state, op->base), op->value));
    if (op->reg == arch->sp && value.kind == VALUE_UNKNOWN && arch_chains_through_sp(arch))
        return; /* a restore whose save was on a path that could not be followed */
    const Slot *saved = state_slot_holding(state, VALUE_CALLER_FP);
    /* Where sp is in doubt, a load of the frame register from it can only be the epilogue's, which settles sp too. */
    bool doubtful = !state->sp_exact || state->registers[arch->sp].base != 0;
    if (op->reg == arch->fp && op->base == arch->sp && value.kind == VALUE_UNKNOWN && saved && doubtful &&
        state_has_record(state)) {
        value = saved->value;
        set(state, arch, arch->sp, plus(saved->address, -op->value));
    }
    set(state, arch, op->reg, value);
}

void state_step(State *state, const Arch *arch, const Instruction *instruction)
{
    Value fp = state->registers[arch->fp];
    bool stored = false;
    for (const Op *op = instruction->ops; op < instruction->ops + instruction->is.op_count; op++) {
        if (op->kind == OP_ADD)
            set(state, arch, op->reg, plus(get(state, op->base), op->value));
        else if (op->kind == OP_CONSTANT)
            set(state, arch, op->reg,
                (Value){op->value == arch->thread_exit_call ? VALUE_THREAD_EXIT : VALUE_UNKNOWN, 0, 0});
        else if (op->kind == OP_NARROW)
            set(state, arch, op->reg,
                get(state, op->base).kind == VALUE_THREAD_EXIT ? get(state, op->base) : (Value){0});
        else if (op->kind == OP_SCALED)
            set(state, arch, op->reg, plus_scaled(get(state, op->base), op->value));
        else if (op->kind == OP_LOAD)
            load_register(state, arch, op);
        else
            stored |= store(state, arch, op);
    }
    for (uint64_t left = instruction->is.clobbers; left; left &= left - 1)
        set(state, arch, (unsigned)__builtin_ctzll(left), (Value){0});
    if (instruction->is.flow == FLOW_CALL) {
        set(state, arch, arch->link, (Value){0});
        state->sp_exact = false;
    }
    put(state, SCRATCH_REGISTER, (Value){0});
    if (stored || !equal(fp, state->registers[arch->fp]))
        update_link(state, arch);
}

void state_lose_sp(State *state, const Arch *arch)
{
    if (!arch_chains_through_sp(arch))
        put(state, arch->sp, new_base(state));
}

void state_regain_go_fp(State *state, const Arch *arch)
{
    if (arch->link == NO_REGISTER || !equal(state->registers[arch->fp], plus(ENTRY_SP, -arch->word_size)))
        return;
    put(state, arch->fp, caller_fp(arch));
    update_link(state, arch);
}

void state_copy(State *to, const State *from)
{
    memmove(to, from, sizeof *to);
}

State state_at_entry(const Arch *arch)
{
    State state = {.link = LINK_ABSENT, .sp_exact = true};
    put(&state, arch->sp, ENTRY_SP);
    put(&state, arch->fp, caller_fp(arch));
    if (arch->link == NO_REGISTER)
        remember(&state, ENTRY_SP, RETURN_ADDRESS);
    else
        put(&state, arch->link, RETURN_ADDRESS);
    return state;
}

static void make_record(State *state, const Arch *arch, Value pointer)
{
    const RecordLayout *record = arch->records;
    put(state, arch->fp, pointer);
    remember(state, plus(pointer, record->caller_fp), caller_fp(arch));
    remember(state, plus(arch_chains_through_sp(arch) ? ENTRY_SP : pointer, record->return_address), RETURN_ADDRESS);
}

State state_from_row(const Arch *arch, const Row *row, bool assume_frame)
{
    State state = state_at_entry(arch);
    if (row_is_entry(row, arch))
        return state;
    Value cfa = plus(ENTRY_SP, arch->entry_cfa_offset);
    state.sp_exact = row->cfa_register == arch->sp;
    put(&state, arch->sp, state.sp_exact ? plus(cfa, -(int64_t)row->cfa_offset) : new_base(&state));
    if (row->return_address.kind == RULE_AT_CFA) {
        remember(&state, plus(cfa, row->return_address.offset), RETURN_ADDRESS);
        set(&state, arch, arch->link, (Value){0});
    }
    bool saved_at_cfa = row->fp.kind == RULE_AT_CFA && row_saves_fp(row, arch);
    if (saved_at_cfa)
        remember(&state, plus(cfa, row->fp.offset), caller_fp(arch));

    if (row_shows_frame(row, arch) && saved_at_cfa)
        put(&state, arch->fp, plus(cfa, -(int64_t)row->cfa_offset));
    else if (row_shows_frame(row, arch))
        make_record(&state, arch, new_base(&state));
    else if (assume_frame && arch_chains_through_sp(arch))
        make_record(&state, arch, state.registers[arch->sp]);
    else if (assume_frame && saved_at_cfa)
        put(&state, arch->fp, plus(cfa, (int64_t)row->fp.offset - arch->records->caller_fp));
    else if (row_saves_fp(row, arch))
        put(&state, arch->fp, (Value){0});
    update_link(&state, arch);
    return state;
}

bool state_sp_offset(const State *state, const Arch *arch, int32_t *offset)
{
    *offset = state->registers[arch->sp].offset;
    return state->registers[arch->sp].base == 0;
}

bool state_agrees_with_row(const State *state, const Arch *arch, const Row *row)
{
    if (row_shows_frame(row, arch))
        return state->link == LINK_WHOLE;
    /* GCC can save the link register on only some of the paths through a frame. */
    if (row->return_address.kind == RULE_AT_CFA && !state_slot_holding(state, VALUE_RETURN_ADDRESS))
        return false;
    int32_t sp;
    if (row->cfa_register == arch->sp && state_sp_offset(state, arch, &sp))
        return (int64_t)sp + row->cfa_offset == arch->entry_cfa_offset;
    return row_is_entry(row, arch) == state_is_entry(state, arch);
}

const Slot *state_slot_holding(const State *state, ValueKind kind)
{
    for (const Slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->value.kind == kind)
            return slot;
    return NULL;
}
