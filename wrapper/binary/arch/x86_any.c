#include "binary/arch/x86_any.h"

#include <Zydis/Zydis.h>

typedef struct {
    uint8_t word_size, sp, fp;
    ZydisRegister first_register;
    uint8_t dwarf_numbers[16];
    ZydisDecoder decoder;
} Mode;

static Mode mode_64 = {8, 7, 6, ZYDIS_REGISTER_RAX, {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15}, {0}};
static Mode mode_32 = {4, 4, 5, ZYDIS_REGISTER_EAX, {0, 1, 2, 3, 4, 5, 6, 7}, {0}};

__attribute__((constructor)) static void init_modes(void)
{
    ZydisDecoderInit(&mode_64.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderInit(&mode_32.decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
}

/* The DWARF number of a whole general register, else NO_REGISTER. */
static unsigned whole_register(const Mode *mode, ZydisRegister reg)
{
    unsigned index = (unsigned)reg - (unsigned)mode->first_register;
    return index < COUNT_OF(mode->dwarf_numbers) ? mode->dwarf_numbers[index] : NO_REGISTER;
}

static unsigned enclosing_register(const Mode *mode, ZydisRegister reg)
{
    if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    return whole_register(mode, ZydisRegisterGetLargestEnclosing(mode->decoder.machine_mode, reg));
}

static unsigned register_operand(const Mode *mode, const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? whole_register(mode, operand->reg.value) : NO_REGISTER;
}

/* The base of a memory operand of the form n(base). */
static unsigned plain_base(const Mode *mode, const ZydisDecodedOperand *operand)
{
    bool plain = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.index == ZYDIS_REGISTER_NONE &&
                 operand->mem.segment != ZYDIS_REGISTER_FS && operand->mem.segment != ZYDIS_REGISTER_GS;
    return plain ? enclosing_register(mode, operand->mem.base) : NO_REGISTER;
}

static void decode_flow(const ZydisDecodedInstruction *decoded, Instruction *out)
{
    bool relative = decoded->raw.imm[0].is_relative;
    int64_t distance = relative ? decoded->raw.imm[0].value.s + decoded->length : 0;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_JMP:
        out->is.flow = decoded->mnemonic == ZYDIS_MNEMONIC_CALL ? FLOW_CALL : FLOW_JUMP;
        if (relative)
            emit_direct(out, out->is.flow, distance);
        break;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        out->is.flow = FLOW_RETURN;
        break;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        out->is.flow = FLOW_TRAP;
        break;
    case ZYDIS_MNEMONIC_SYSCALL:
        out->is.flow = FLOW_SYSTEM_CALL;
        break;
    case ZYDIS_MNEMONIC_INT:
        if (decoded->raw.imm[0].value.u == 0x80)
            out->is.flow = FLOW_SYSTEM_CALL;
        break;
    default:
        if (relative)
            emit_branch(out, distance);
    }
}

/* One-byte opcodes that neither compilers nor hand-written user code use: ports, segments, far flow, decimal. */
static bool is_unlikely(const ZydisDecodedInstruction *decoded)
{
    static const char opcodes[] = "\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x62\x6c\x6d\x6e\x6f\x8c\x8e\x9a\xa0\xa2"
                                  "\xc4\xc5\xca\xcb\xce\xcf\xd4\xd5\xd6\xd7\xe0\xe1\xe4\xe5\xe6\xe7\xea\xec\xed\xee\xef"
                                  "\xf1\xf4\xfa\xfb";
    if (decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED || decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return true;
    if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT)
        return false;
    bool zeroes = decoded->opcode == 0 && decoded->length == 2 && !decoded->raw.modrm.mod && !decoded->raw.modrm.reg;
    return zeroes || memchr(opcodes, decoded->opcode, sizeof opcodes - 1);
}

static void emit_push(const Mode *mode, unsigned reg, Instruction *out)
{
    emit(out, OP_STORE, reg, mode->sp, -mode->word_size);
    emit(out, OP_ADD, mode->sp, mode->sp, -mode->word_size);
}

static void emit_pop(const Mode *mode, unsigned reg, Instruction *out)
{
    if (reg != NO_REGISTER)
        emit(out, OP_LOAD, reg, mode->sp, 0);
    if (reg != mode->sp)
        emit(out, OP_ADD, mode->sp, mode->sp, mode->word_size);
}

static bool decode_move(const Mode *mode, const ZydisDecodedOperand *to, const ZydisDecodedOperand *from,
                        Instruction *out)
{
    unsigned target = register_operand(mode, to);
    unsigned source = register_operand(mode, from);
    if (plain_base(mode, to) != NO_REGISTER)
        emit(out, OP_STORE, source, plain_base(mode, to), to->mem.disp.value);
    else if (target != NO_REGISTER && source != NO_REGISTER)
        emit(out, OP_ADD, target, source, 0);
    else if (target != NO_REGISTER && plain_base(mode, from) != NO_REGISTER)
        emit(out, OP_LOAD, target, plain_base(mode, from), from->mem.disp.value);
    else if (to->type == ZYDIS_OPERAND_TYPE_REGISTER && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && to->size >= 32)
        emit(out, OP_CONSTANT, enclosing_register(mode, to->reg.value), 0, from->imm.value.s);
    else if (to->type == ZYDIS_OPERAND_TYPE_REGISTER && from->type == ZYDIS_OPERAND_TYPE_REGISTER && to->size == 32)
        emit(out, OP_NARROW, enclosing_register(mode, to->reg.value), enclosing_register(mode, from->reg.value), 0);
    return out->is.op_count > 0;
}

/* False if the instruction is none of the few that move stack addresses and saved registers about. */
static bool decode_operations(const Mode *mode, ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands,
                              Instruction *out)
{
    const ZydisDecodedOperand *second = &operands[1];
    unsigned first = register_operand(mode, operands);
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        /* A realigning prologue copies the return address with a push from memory. */
        if (plain_base(mode, operands) != NO_REGISTER) {
            first = SCRATCH_REGISTER;
            emit(out, OP_LOAD, first, plain_base(mode, operands), operands->mem.disp.value);
        }
        emit_push(mode, first, out);
        return true;
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ:
        emit_push(mode, NO_REGISTER, out);
        return true;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
        emit_pop(mode, mnemonic == ZYDIS_MNEMONIC_POP ? first : NO_REGISTER, out);
        return true;
    case ZYDIS_MNEMONIC_ENTER:
        emit_push(mode, mode->fp, out);
        emit(out, OP_ADD, mode->fp, mode->sp, 0);
        emit(out, OP_ADD, mode->sp, mode->sp, -(int64_t)operands->imm.value.u);
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        emit(out, OP_ADD, mode->sp, mode->fp, 0);
        emit_pop(mode, mode->fp, out);
        return true;
    case ZYDIS_MNEMONIC_MOV:
        return decode_move(mode, operands, second, out);
    case ZYDIS_MNEMONIC_LEA:
        if (first != NO_REGISTER && second->mem.base == ZYDIS_REGISTER_RIP)
            emit(out, OP_CONSTANT, first, 0, (int64_t)(instruction_end(out) + (uint64_t)second->mem.disp.value));
        else if (first != NO_REGISTER && plain_base(mode, second) != NO_REGISTER)
            emit(out, OP_ADD, first, plain_base(mode, second), second->mem.disp.value);
        return out->is.op_count > 0;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (first != NO_REGISTER && second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            emit(out, OP_ADD, first, first,
                 mnemonic == ZYDIS_MNEMONIC_ADD ? second->imm.value.s : -second->imm.value.s);
        return out->is.op_count > 0;
    default:
        return false;
    }
}

static void decode_effects(const Mode *mode, const ZydisDecodedInstruction *decoded,
                           const ZydisDecodedOperand *operands, Instruction *out)
{
    bool understood = decode_operations(mode, decoded->mnemonic, operands, out);
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            if (operand->mem.base == ZYDIS_REGISTER_RIP && operand->actions == ZYDIS_OPERAND_ACTION_READ)
                emit_data(out, instruction_end(out) + (uint64_t)operand->mem.disp.value, operand->size / 8U);
        } else if (!understood && operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                   operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            unsigned reg = enclosing_register(mode, operand->reg.value);
            if (reg != NO_REGISTER)
                emit_clobber(out, reg);
        }
    }
}

void x86_decode_any(bool is_64_bit, const Encoded *encoded, Instruction *out)
{
    const Mode *mode = is_64_bit ? &mode_64 : &mode_32;
    const ZydisDecoder *decoder = &mode->decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(decoder, &context, encoded->bytes.data, encoded->bytes.size, &decoded))) {
        out->is.length = 1;
        out->is.flow = FLOW_INVALID;
        return;
    }
    out->is.length = decoded.length;
    decode_flow(&decoded, out);
    out->is.unlikely = is_unlikely(&decoded);
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (out->is.flow == FLOW_NEXT && decoded.operand_count &&
        ZYAN_SUCCESS(ZydisDecoderDecodeOperands(decoder, &context, &decoded, operands, decoded.operand_count)))
        decode_effects(mode, &decoded, operands, out);
}
