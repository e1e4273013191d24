#include "binary/arch/x86_common.h"

#include "binary/arch/x86_any.h"
#include "binary/arch/x86_forms.h"

/* With this many bytes in hand, no read below needs a check of its own. */
#define BYTES_NEEDED 24
#define LONGEST_INSTRUCTION 15
#define PREFIX_LIMIT 6

#define INLINE static inline __attribute__((always_inline))

enum { AX = 0, DX = 2 }; /* as instructions number them */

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

/* The base of a memory operand of the form n(base), or NO_REGISTER. */
INLINE unsigned plain_base(const X86Shape *shape, bool is_64_bit)
{
    unsigned base = shape->modrm & 7;
    if (rm_is_register(shape) || (shape->prefixes & X86_OWN_SEGMENT && shape->kind != X86_LEA))
        return NO_REGISTER;
    if (base == X86_SP) {
        if ((shape->sib >> 3 & 7) != X86_SP || shape->rex & REX_X)
            return NO_REGISTER;
        base = shape->sib & 7;
    }
    return base == X86_BP && shape->modrm < 0x40 ? NO_REGISTER
                                                 : dwarf_number(base | (shape->rex & REX_B) << 3, is_64_bit);
}

INLINE uint64_t written_registers(const X86Shape *shape, bool is_64_bit)
{
    unsigned traits = shape->traits;
    unsigned reg = traits & X86_WRITES_REG  ? reg_field(shape)
                   : traits & X86_WRITES_RM ? rm_field(shape)
                                            : low_field(shape);
    reg &= traits & X86_BYTE && !shape->rex ? 3 : 15; /* ah, ch, dh and bh */
    uint64_t named = (traits & (X86_WRITES_REG | X86_WRITES_LOW | rm_is_register(shape) * X86_WRITES_RM)) != 0;
    return named << dwarf_number(reg, is_64_bit) | (uint64_t) !!(traits & X86_WRITES_AX) << AX |
           (uint64_t) !!(traits & X86_WRITES_DX) << dwarf_number(DX, is_64_bit);
}

INLINE unsigned operand_size(const X86Shape *shape)
{
    return shape->traits & X86_BYTE ? 1 : shape->rex & REX_W ? 8 : shape->prefixes & X86_NARROWS ? 2 : 4;
}

/* Emits what the analysis follows; the rest becomes a clobber. */
INLINE void decode_move(const X86Shape *shape, bool is_64_bit, Instruction *out)
{
    unsigned size = operand_size(shape), base = plain_base(shape, is_64_bit);
    unsigned reg = dwarf_number(reg_field(shape), is_64_bit), rm = dwarf_number(rm_field(shape), is_64_bit);
    bool whole = size == (is_64_bit ? 8 : 4), to_reg = shape->kind == X86_MOVE_TO_REG;
    bool constant = shape->kind == X86_CONSTANT_TO_RM;
    if (base != NO_REGISTER && !to_reg)
        emit(out, OP_STORE, whole && !constant ? reg : NO_REGISTER, base, displacement_of(shape));
    else if (base != NO_REGISTER && whole)
        emit(out, OP_LOAD, reg, base, displacement_of(shape));
    else if (rm_is_register(shape) && size >= 4 && constant)
        emit(out, OP_CONSTANT, rm, 0, immediate_of(shape));
    else if (rm_is_register(shape) && size >= 4)
        emit(out, whole ? OP_ADD : OP_NARROW, to_reg ? reg : rm, to_reg ? rm : reg, 0);
}

INLINE bool is_rip_relative(const X86Shape *shape, bool is_64_bit)
{
    return is_64_bit & shape->has_modrm & ((shape->modrm & 0xc7) == X86_BP);
}

INLINE void decode_arithmetic(const X86Shape *shape, bool is_64_bit, Instruction *out)
{
    if (operand_size(shape) != (is_64_bit ? 8 : 4))
        return;
    if (shape->kind == X86_LEA) {
        unsigned reg = dwarf_number(reg_field(shape), is_64_bit), base = plain_base(shape, is_64_bit);
        if (is_rip_relative(shape, is_64_bit))
            emit(out, OP_CONSTANT, reg, 0, (int64_t)(instruction_end(out) + (uint64_t)displacement_of(shape)));
        else if (base != NO_REGISTER)
            emit(out, OP_ADD, reg, base, displacement_of(shape));
    } else if (!shape->has_modrm || rm_is_register(shape)) {
        unsigned reg = shape->has_modrm ? dwarf_number(rm_field(shape), is_64_bit) : AX;
        emit(out, OP_ADD, reg, reg, shape->kind == X86_ADD ? immediate_of(shape) : -immediate_of(shape));
    }
}

INLINE void decode_stack(const X86Shape *shape, bool is_64_bit, Instruction *out)
{
    unsigned sp = dwarf_number(X86_SP, is_64_bit), fp = dwarf_number(X86_BP, is_64_bit);
    unsigned reg = shape->kind == X86_LEAVE ? fp : dwarf_number(low_field(shape), is_64_bit);
    int word = is_64_bit ? 8 : 4;
    if (shape->kind == X86_PUSH) {
        emit(out, OP_STORE, shape->immediate_size ? NO_REGISTER : reg, sp, -word);
        emit(out, OP_ADD, sp, sp, -word);
        return;
    }
    if (shape->kind == X86_LEAVE)
        emit(out, OP_ADD, sp, fp, 0);
    emit(out, OP_LOAD, reg, sp, 0);
    if (reg != sp)
        emit(out, OP_ADD, sp, sp, word);
}

INLINE void decode_transfer(const X86Shape *shape, Instruction *out)
{
    out->is.flow = shape->kind == X86_CALL ? FLOW_CALL : FLOW_JUMP;
    out->is.conditional = shape->kind == X86_BRANCH;
    if (!shape->has_modrm)
        emit_direct(out, out->is.flow, immediate_of(shape) + out->is.length);
}

/* Whether the tables say too little: of a constant among the code, whose size matters, or of an odd encoding. */
INLINE bool needs_more(const X86Shape *shape, const Encoded *encoded, const uint8_t *start, bool is_64_bit)
{
    if (shape->kind == X86_VAGUE)
        return true;
    if (shape->kind == X86_LEA)
        return rm_is_register(shape);
    if (shape->opcode == 0x90 && shape->rex & REX_B && !shape->has_modrm)
        return true; /* not a nop but an exchange */
    if (!is_rip_relative(shape, is_64_bit))
        return false;
    int64_t distance = displacement_of(shape) + (shape->end - start);
    return (uint64_t)distance + encoded->before < encoded->before + encoded->bytes.size;
}

/* False, with `out` untouched, for an instruction that is left to Zydis. */
INLINE bool decode(const Encoded *encoded, const uint8_t *start, bool is_64_bit, Instruction *out)
{
    X86Shape shape;
    if (!measure(start, is_64_bit, &shape) || (size_t)(shape.end - start) > encoded->bytes.size ||
        needs_more(&shape, encoded, start, is_64_bit))
        return false;
    out->is.length = (uint8_t)(shape.end - start);
    switch ((X86Kind)shape.kind) {
    case X86_MOVE_TO_RM:
    case X86_MOVE_TO_REG:
    case X86_CONSTANT_TO_RM:
        decode_move(&shape, is_64_bit, out);
        break;
    case X86_CONSTANT_TO_LOW:
        if (operand_size(&shape) >= 4)
            emit(out, OP_CONSTANT, dwarf_number(low_field(&shape), is_64_bit), 0, immediate_of(&shape));
        break;
    case X86_LEA:
    case X86_ADD:
    case X86_SUBTRACT:
        decode_arithmetic(&shape, is_64_bit, out);
        break;
    case X86_PUSH:
    case X86_POP:
    case X86_LEAVE:
        decode_stack(&shape, is_64_bit, out);
        break;
    case X86_BRANCH:
    case X86_JUMP:
    case X86_CALL:
        decode_transfer(&shape, out);
        return true;
    case X86_RETURN:
    case X86_TRAP:
        out->is.flow = shape.kind == X86_RETURN ? FLOW_RETURN : FLOW_TRAP;
        return true;
    case X86_PLAIN:
    case X86_VAGUE:
    case X86_UNCOMMON:
        break;
    }
    out->is.clobbers = out->is.op_count ? 0 : written_registers(&shape, is_64_bit);
    return true;
}

/* Near the end of a section. */
__attribute__((noinline)) static bool decode_padded(const Encoded *encoded, bool is_64_bit, Instruction *out)
{
    uint8_t padded[BYTES_NEEDED] = {0};
    return encoded->bytes.size &&
           decode(encoded, memcpy(padded, encoded->bytes.data, encoded->bytes.size), is_64_bit, out);
}

void x86_64_decode(const Encoded *encoded, Instruction *out)
{
    if (encoded->bytes.size < BYTES_NEEDED ? !decode_padded(encoded, true, out)
                                           : !decode(encoded, encoded->bytes.data, true, out))
        x86_decode_any(&ARCH_X86_64, encoded, out);
}

void i386_decode(const Encoded *encoded, Instruction *out)
{
    if (encoded->bytes.size < BYTES_NEEDED ? !decode_padded(encoded, false, out)
                                           : !decode(encoded, encoded->bytes.data, false, out))
        x86_decode_any(&ARCH_I386, encoded, out);
}

static int64_t table_displacement(ByteSpan code, bool is_64_bit)
{
    X86Shape shape;
    if (code.size < BYTES_NEEDED || !measure(code.data, is_64_bit, &shape))
        return 0;
    bool indexes_words = (shape.modrm & 7) == X86_SP && shape.sib >= 0x80;
    return indexes_words && shape.immediate - shape.operands == 6 ? displacement_of(&shape) : 0;
}

int64_t x86_64_table_displacement(ByteSpan code)
{
    return table_displacement(code, true);
}

int64_t i386_table_displacement(ByteSpan code)
{
    return table_displacement(code, false);
}
