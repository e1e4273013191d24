/*
 * What is known of the registers and the stack at one instruction. Only three kinds of value are followed: the
 * caller's frame register, the return address, and addresses in the stack.
 */
#pragma once

#include "binary/cfi/rows.h"

typedef enum { VALUE_UNKNOWN, VALUE_CALLER_FP, VALUE_RETURN_ADDRESS, VALUE_STACK, VALUE_THREAD_EXIT } ValueKind;

typedef struct {
    uint16_t kind;
    uint16_t base; /* 0 for sp at entry; each change of sp by an unknown amount starts another */
    int32_t offset;
} Value;

typedef struct {
    Value address;
    Value value;
} Slot;

typedef enum {
    LINK_ABSENT, /* the frame register is as the caller left it */
    LINK_WHOLE,  /* it points at a frame record */
    LINK_SHORT,  /* it points at a record without the return address */
    LINK_BROKEN, /* it holds anything else */
} FlowLink;

typedef struct {
    Value registers[REGISTER_COUNT];
    Slot slots[8];
    uint8_t slot_count;
    uint8_t link;
    uint8_t sp_exact; /* off after a call, which may pop its arguments or never return */
    uint8_t unused;
    uint32_t bases;
    uint64_t known; /* a bit for each register that is not VALUE_UNKNOWN */
} State;

/* Assignment becomes a string instruction, which takes several times as long as the library does. */
void state_copy(State *to, const State *from);

State state_at_entry(const Arch *arch);

/* As much as a row says. `assume_frame` fills in what CFI cannot show on some architectures. */
State state_from_row(const Arch *arch, const Row *row, bool assume_frame);

bool state_agrees_with_row(const State *state, const Arch *arch, const Row *row);

void state_step(State *state, const Arch *arch, const Instruction *instruction);

/* For sp that has moved by an unknown amount. */
void state_lose_sp(State *state, const Arch *arch);

/* Go keeps a frame record one word below sp, so its leaves compute the caller's frame register instead of loading it.
 */
void state_regain_go_fp(State *state, const Arch *arch);

/* Whether a jump from here could be a tail call. */
static inline bool state_is_entry(const State *state, const Arch *arch)
{
    Value sp = state->registers[arch->sp];
    return state->link == LINK_ABSENT && sp.kind == VALUE_STACK && !sp.base && !sp.offset;
}

/* How far sp is above its place at entry; false if that is not known. */
bool state_sp_offset(const State *state, const Arch *arch, int32_t *offset);

/* The first slot that holds a value of this kind, or NULL. */
const Slot *state_slot_holding(const State *state, ValueKind kind);

static inline bool state_has_record(const State *state)
{
    return state->link == LINK_WHOLE || state->link == LINK_SHORT;
}
