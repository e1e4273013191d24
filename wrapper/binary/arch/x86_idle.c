#include "binary/arch/x86_idle.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "binary/arch/x86_shape.h"

/*
 * The opcode, the operand bytes and the REX byte each give a word of these fields, and what all three have holds for
 * the instruction. The first four are sets of registers; FIXED has only ax to bx.
 */
enum { REG = 0, RM = 16, BASE = 32, FIXED = 48, OPERAND_SIZE = 56, IMMEDIATE_SIZE = 60 };
#define FIELD(place, value) ((uint64_t)(value) << (place))
#define NEEDS_A_LOOK FIELD(52, 1)
#define READS_BY_RIP FIELD(53, 1)
#define NOT_WITH_REGISTER FIELD(54, 1)
#define NOT_WITH_PREFIX FIELD(55, 1)

enum { NOP_OR_EXCHANGE = 0x90, FIRST_X87 = 0xd8 };

static struct {
    uint64_t by_opcode[512][8]; /* as x86_forms */
    uint64_t by_operand[256];   /* by ModRM, with the SIB byte's base in place of the reg field */
    uint64_t by_rex[256];       /* also of a byte that is none */
} masks;

/* The two registers that three bits may name. */
static unsigned pair(unsigned number)
{
    return 1U << dwarf_number(number, true) | 1U << (number + 8);
}

static bool is_move(unsigned kind)
{
    return kind == X86_MOVE_TO_RM || kind == X86_MOVE_TO_REG || kind == X86_CONSTANT_TO_RM;
}

static uint64_t mask_of_x87(char valid_in)
{
    if (valid_in != 'b' && valid_in != 'm')
        return NEEDS_A_LOOK;
    return FIELD(OPERAND_SIZE, 15) | READS_BY_RIP | NOT_WITH_PREFIX | (valid_in == 'm' ? NOT_WITH_REGISTER : 0);
}

static uint64_t registers_of(X86Form form, unsigned reg)
{
    unsigned kind = form.kind, traits = form.traits;
    /* A byte may be ah, ch, dh or bh. */
    unsigned fixed = (traits & X86_WRITES_AX ? 1 : 0) | (traits & X86_WRITES_DX ? 2 : 0) | (traits & X86_BYTE ? 15 : 0);
    return FIELD(REG, traits & X86_WRITES_REG || kind == X86_MOVE_TO_RM ? pair(reg) : 0) |
           FIELD(RM, traits & X86_WRITES_RM || is_move(kind) ? 0xffff : 0) |
           FIELD(BASE, is_move(kind) || kind == X86_LEA ? 0xffff : 0) | FIELD(FIXED, fixed);
}

static uint64_t mask_of_opcode(unsigned opcode, unsigned reg)
{
    X86Form form = x86_forms[opcode][reg];
    if ((opcode & ~7U) == FIRST_X87)
        return mask_of_x87(X87_FORMS[opcode & 7][reg]);
    if (form.kind < X86_PLAIN || form.kind >= X86_PUSH || form.traits & X86_WRITES_LOW || opcode == NOP_OR_EXCHANGE)
        return NEEDS_A_LOOK;
    return registers_of(form, reg) | FIELD(OPERAND_SIZE, form.has_modrm ? 15 : 0) |
           FIELD(IMMEDIATE_SIZE, form.immediate) | (form.has_modrm && form.kind != X86_LEA ? READS_BY_RIP : 0) |
           (form.kind == X86_LEA || form.kind == X86_CONSTANT_TO_RM ? NOT_WITH_REGISTER : 0) |
           (opcode < 256 ? NOT_WITH_PREFIX : 0);
}

static uint64_t mask_of_operand(unsigned index)
{
    uint64_t mask = FIELD(REG, 0xffff) | FIELD(FIXED, 15) | FIELD(IMMEDIATE_SIZE, 15) | NEEDS_A_LOOK | NOT_WITH_PREFIX;
    unsigned rm = index & 7, base = rm == X86_SP ? index >> 3 & 7 : rm, size = X86_OPERAND_SIZES[index];
    if (index >= 0xc0)
        return mask | FIELD(OPERAND_SIZE, size) | FIELD(RM, pair(rm)) | NOT_WITH_REGISTER;
    if (index >= 0x40 || base != X86_BP)
        return mask | FIELD(OPERAND_SIZE, size) | FIELD(BASE, pair(base));
    return mask | (rm == X86_SP ? FIELD(OPERAND_SIZE, size + 4) : FIELD(OPERAND_SIZE, size) | READS_BY_RIP);
}

static uint64_t mask_of_rex(unsigned byte)
{
    unsigned rex = (byte & 0xf0) == 0x40 ? byte : 0, unnamed = rex & REX_B ? 0x00ff : 0xff00;
    return ~(FIELD(REG, rex & REX_R ? 0x00ff : 0xff00) | FIELD(RM, unnamed) | FIELD(BASE, unnamed));
}

static atomic_bool are_made;

static void make_masks(void)
{
    for (unsigned opcode = 0; opcode < 512; opcode++)
        for (unsigned reg = 0; reg < 8; reg++)
            masks.by_opcode[opcode][reg] = mask_of_opcode(opcode, reg);
    for (unsigned byte = 0; byte < 256; byte++) {
        masks.by_operand[byte] = mask_of_operand(byte);
        masks.by_rex[byte] = mask_of_rex(byte);
    }
    are_made = true;
}

/* The length of an instruction of which the masks say too little, if it is idle; else 0. */
static __attribute__((noinline)) size_t look_at(const uint8_t *at, const Watch *watch)
{
    X86Shape shape;
    if (!measure(at, true, &shape) || is_rip_relative(&shape, true))
        return 0;
    bool is_idle = shape.kind == X86_PLAIN && !shape.traits && shape.opcode != NOP_OR_EXCHANGE;
    if (shape.kind == X86_CONSTANT_TO_LOW)
        is_idle = !(watch->registers >> dwarf_number(low_field(&shape), true) & 1) &&
                  *shape.immediate != ARCH_X86_64.thread_exit_call;
    return is_idle ? (size_t)(shape.end - at) : 0;
}

typedef struct {
    uint64_t hits; /* what of the watched it has; if nothing, it is idle */
    const X86Form *form;
    const uint8_t *modrm, *immediate, *end;
} Glance;

INLINE Glance glance_at(const uint8_t *at, uint64_t watched)
{
    uint64_t word = word_at(at);
    if (X86_PREFIXES[(uint8_t)word] & (X86_NARROWS | X86_REPEATS)) {
        word >>= 8;
        at++;
        watched |= NOT_WITH_PREFIX;
    }
    uint64_t mask = masks.by_rex[(uint8_t)word];
    size_t has_rex = (word & 0xf0) == 0x40, escaped = ((uint8_t)word == 0x0f) | ((word & 0xfff0) == 0x0f40);
    word >>= 8 * (has_rex + escaped);
    size_t opcode = escaped << 8 | (uint8_t)word, reg = word >> 11 & 7;
    mask &= masks.by_opcode[opcode][reg] & masks.by_operand[(word >> 8 & 0xc7) | (word >> 13 & 0x38)];
    const uint8_t *modrm = at + has_rex + escaped + 1, *immediate = modrm + (mask >> OPERAND_SIZE & 15);
    return (Glance){mask & watched, &x86_forms[opcode][reg], modrm, immediate, immediate + (mask >> IMMEDIATE_SIZE)};
}

/* Whether all that its hits come to is a local variable, or data outside the code. */
INLINE bool reaches_only_data(const Glance *glance, const Encoded *encoded, const Watch *watch)
{
    bool by_sp = glance->hits == FIELD(BASE, 1U << dwarf_number(X86_SP, true));
    if (by_sp || glance->hits == FIELD(BASE, 1U << dwarf_number(X86_BP, true)))
        return glance->form->kind != X86_LEA &&
               number_at(glance->modrm + 1 + ((*glance->modrm & 7) == X86_SP), glance->immediate) <
                   (by_sp ? watch->sp_locals_end : watch->fp_locals_end);
    return glance->hits == READS_BY_RIP && !is_among_code(encoded, number_at(glance->modrm + 1, glance->modrm + 5) +
                                                                       (glance->end - encoded->bytes.data));
}

IdleRun x86_64_pass_idle(const Encoded *encoded, const Watch *watch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!are_made) /* which spares a call */
        pthread_once(&once, make_masks);
    if (encoded->bytes.size <= BYTES_NEEDED)
        return (IdleRun){0};
    const uint8_t *code = encoded->bytes.data, *stops = watch->stops.data;
    size_t reach = MIN(watch->stops.size, encoded->bytes.size - BYTES_NEEDED);
    uint64_t known = watch->registers & 0xffff;
    uint64_t watched = FIELD(REG, known) | FIELD(RM, known) | FIELD(BASE, known) | FIELD(FIXED, known & 15) |
                       NEEDS_A_LOOK | READS_BY_RIP | NOT_WITH_REGISTER;
    const uint8_t *at = code;
    for (size_t count = 0;; count++) {
        Glance glance = glance_at(at, watched);
        if (glance.hits == NEEDS_A_LOOK) {
            unsigned kind = glance.form->kind;
            glance.end = at + (kind == X86_UNCOMMON || kind == X86_CONSTANT_TO_LOW ? look_at(at, watch) : 0);
        } else if (glance.hits && !reaches_only_data(&glance, encoded, watch)) {
            glance.end = at;
        }
        size_t next = (size_t)(glance.end - code);
        if (glance.end == at || next >= reach || stops[next])
            return (IdleRun){(size_t)(at - code), count};
        at = glance.end;
    }
}
