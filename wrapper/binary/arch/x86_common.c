#include "binary/arch/x86_common.h"

#include "binary/arch/x86_any.h"
#include "binary/arch/x86_shape.h"

enum { AX = 0, DX = 2 }; /* as instructions number them */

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
    return is_rip_relative(shape, is_64_bit) && is_among_code(encoded, displacement_of(shape) + (shape->end - start));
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
        x86_decode_any(true, encoded, out);
}

void i386_decode(const Encoded *encoded, Instruction *out)
{
    if (encoded->bytes.size < BYTES_NEEDED ? !decode_padded(encoded, false, out)
                                           : !decode(encoded, encoded->bytes.data, false, out))
        x86_decode_any(false, encoded, out);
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
