/* Where the parts of a common x86 instruction are, and what its fields hold. */
#pragma once

#include "binary/arch/arch.h"
#include "binary/arch/x86_forms.h"

/* With this many bytes in hand, no read below needs a check of its own. */
#define BYTES_NEEDED 24
#define LONGEST_INSTRUCTION 15
#define PREFIX_LIMIT 6

/* Where the parts of an instruction are. */
typedef struct {
    unsigned kind, traits, has_modrm, immediate_size; /* its X86Form, in words so that all stays in registers */
    unsigned prefixes;
    unsigned rex;
    unsigned opcode;
    unsigned modrm, sib;     /* the two bytes after the opcode, whatever they are */
    const uint8_t *operands; /* where those are */
    const uint8_t *immediate;
    const uint8_t *end;
} X86Shape;

INLINE uint64_t word_at(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

INLINE void set_form(X86Shape *shape, X86Form form)
{
    shape->kind = form.kind;
    shape->traits = form.traits;
    shape->has_modrm = form.has_modrm;
    shape->immediate_size = form.immediate;
}

/* `word` holds the bytes from `opcode` on. */
INLINE void measure_operands(X86Shape *shape, const uint8_t *opcode, uint64_t word)
{
    shape->opcode = (uint8_t)word;
    shape->modrm = (uint8_t)(word >> 8);
    shape->sib = (uint8_t)(word >> 16);
    shape->operands = opcode + 1;
    unsigned has_no_base = (word & 0x07c700) == (X86_BP << 16 | X86_SP << 8);
    shape->immediate = shape->operands + ((X86_OPERAND_SIZES[shape->modrm] + 4 * has_no_base) & -shape->has_modrm);
    shape->end = shape->immediate + shape->immediate_size;
}

INLINE bool measure_vector(const uint8_t *at, X86Shape *shape)
{
    bool is_evex = *at == 0x62, is_short = *at == 0xc5;
    unsigned map = is_short ? 1 : at[1] & (is_evex ? 0x0f : 0x1f);
    const uint8_t *opcode = at + (is_short ? 2 : is_evex ? 4 : 3);
    set_form(shape, x86_vector_form(is_evex ? X86_EVEX : X86_VEX, is_evex && !(at[2] & 4) ? 0 : map, *opcode));
    shape->rex = 0;
    measure_operands(shape, opcode, word_at(opcode));
    return shape->kind != X86_UNCOMMON;
}

/* With few branches, since the mix of instructions cannot be predicted, and few loads that wait for each other. */
INLINE bool measure(const uint8_t *start, bool is_64_bit, X86Shape *shape)
{
    const uint8_t *at = start;
    shape->prefixes = 0;
    if (__builtin_expect(X86_PREFIXES[*at], 0)) {
        if (X86_PREFIXES[*at] == X86_OPENS_VECTOR)
            return is_64_bit && measure_vector(at, shape);
        for (; X86_PREFIXES[*at] & ~X86_OPENS_VECTOR && at < start + PREFIX_LIMIT; at++)
            shape->prefixes |= X86_PREFIXES[*at];
    }
    uint64_t word = word_at(at);
    unsigned has_rex = is_64_bit & ((word & 0xf0) == 0x40);
    shape->rex = (uint8_t)word & -has_rex;
    word >>= 8 * has_rex;
    unsigned escaped = (word & 0xff) == 0x0f;
    word >>= 8 * escaped;
    at += has_rex + escaped;
    set_form(shape, x86_forms[escaped << 8 | (word & 0xff)][word >> 11 & 7]);
    if (__builtin_expect(shape->kind == X86_UNCOMMON, 0)) {
        if (!escaped || (*at != 0x38 && *at != 0x3a))
            return false;
        set_form(shape, x86_vector_form(X86_LEGACY, *at == 0x38 ? 2 : 3, at[1]));
        if (shape->kind == X86_UNCOMMON)
            return false;
        word = word_at(++at);
    }
    if (!is_64_bit && !escaped && *at == X86_ARPL)
        return false;
    measure_operands(shape, at, word);
    bool is_wide = shape->rex & REX_W;
    if (__builtin_expect(shape->prefixes | ((shape->kind == X86_CONSTANT_TO_LOW) & is_wide), 0)) {
        if (is_wide && shape->kind == X86_CONSTANT_TO_LOW)
            shape->end += 4;
        else if (!is_wide && shape->prefixes & X86_NARROWS && shape->immediate_size == 4)
            shape->end -= 2;
        bool has_two_segments = shape->prefixes & X86_OWN_SEGMENT && shape->prefixes & X86_IGNORED;
        return shape->end - start <= LONGEST_INSTRUCTION && !has_two_segments &&
               !(shape->prefixes & X86_NARROWS && shape->kind >= X86_PUSH);
    }
    return true;
}

INLINE unsigned reg_field(const X86Shape *shape)
{
    return (shape->modrm >> 3 & 7) | (shape->rex & REX_R) << 1;
}

INLINE unsigned rm_field(const X86Shape *shape)
{
    return (shape->modrm & 7) | (shape->rex & REX_B) << 3;
}

INLINE unsigned low_field(const X86Shape *shape)
{
    return (shape->opcode & 7) | (shape->rex & REX_B) << 3;
}

INLINE bool rm_is_register(const X86Shape *shape)
{
    return shape->modrm >= 0xc0;
}

INLINE unsigned dwarf_number(unsigned reg, bool is_64_bit)
{
    static const uint8_t numbers[16] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    return is_64_bit ? numbers[reg] : reg;
}

/* The signed number between two places. */
INLINE int64_t number_at(const uint8_t *start, const uint8_t *end)
{
    return start == end ? 0 : sign_extend(word_at(start), 8 * (unsigned)(end - start));
}

INLINE int64_t immediate_of(const X86Shape *shape)
{
    return number_at(shape->immediate, shape->end);
}

INLINE int64_t displacement_of(const X86Shape *shape)
{
    return number_at(shape->operands + 1 + ((shape->modrm & 7) == X86_SP), shape->immediate);
}

INLINE bool is_rip_relative(const X86Shape *shape, bool is_64_bit)
{
    return is_64_bit & shape->has_modrm & ((shape->modrm & 0xc7) == X86_BP);
}

/* Whether a place, counted from the first of the encoded bytes, is in their section. */
INLINE bool is_among_code(const Encoded *encoded, int64_t distance)
{
    return (uint64_t)distance + encoded->before < encoded->before + encoded->bytes.size;
}
