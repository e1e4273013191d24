#include "check/arch/x86_bytes.h"

#include <elf.h>

#include "base/text.h"

enum { PUSH_BP = 0x55, POP_BP = 0x5d, MOV_FROM = 0x89, MOV_TO = 0x8b, LEA = 0x8d, LEAVE = 0xc9, CALL = 0xe8 };
enum { GROUP_5 = 0xff, MODRM_REG = 0x38, REG_CALL = 2 << 3, REG_BP = 5 << 3 };

static size_t last_call_end(ByteSpan code)
{
    const uint8_t *direct = code.size ? memrchr(code.data, CALL, code.size) : NULL;
    size_t end = direct ? (size_t)(direct - code.data) + 1 : 0;
    for (size_t size = code.size; size > end + 1;) {
        const uint8_t *group = memrchr(code.data + end, GROUP_5, size - 1 - end);
        if (!group)
            break;
        size = (size_t)(group - code.data) + 1;
        if ((group[1] & MODRM_REG) == REG_CALL)
            return size;
    }
    return end;
}

/* mov bp, sp in either encoding, or lea bp, [sp + n]. */
static bool may_set_frame(ByteSpan code)
{
    for (size_t i = 0; i + 1 < code.size; i++) {
        uint8_t opcode = code.data[i];
        uint8_t modrm = code.data[i + 1];
        if ((opcode == MOV_FROM && modrm == 0xe5) || (opcode == MOV_TO && modrm == 0xec) ||
            (opcode == LEA && (modrm & 0x3f) == (REG_BP | 4)))
            return true;
    }
    return false;
}

static bool holds(ByteSpan code, uint8_t byte)
{
    return code.size && memchr(code.data, byte, code.size);
}

/* A push that something undoes, or a mov out of bp. */
static bool may_save_frame_register(ByteSpan code)
{
    if (holds(code, PUSH_BP) && (holds(code, POP_BP) || holds(code, LEAVE)))
        return true;
    for (size_t i = 1; i + 1 < code.size; i++) {
        bool is_r13 = (code.data[i - 1] & 0xf4) == 0x44;
        if (code.data[i] == MOV_FROM && (code.data[i + 1] & MODRM_REG) == REG_BP && !is_r13)
            return true;
    }
    return false;
}

/* A push of a callee-saved register, a subtraction from sp, or endbr. */
static bool may_open_function(ByteSpan code)
{
    uint32_t start = peek(code, 0, 4, 0);
    return (start & 0xff) == PUSH_BP || (start & 0xff) == 0x53 || (start & 0xfcff) == 0x5441 ||
           (start & 0xfffdff) == 0xec8148 || (start & 0xffffff) == 0x1e0ff3;
}

const ByteHints X86_HINTS = {last_call_end, may_set_frame, may_save_frame_register, may_open_function};

typedef struct {
    const char *bytes;
    size_t size;
} Filler;

#define FILLER(text)                                                                                                   \
    {                                                                                                                  \
        text, sizeof(text) - 1                                                                                         \
    }

static size_t filler_size(ByteSpan bytes, const Filler *fillers, size_t count)
{
    size_t prefixes = 0;
    while (prefixes < 14 && prefixes < bytes.size && (bytes.data[prefixes] == 0x66 || bytes.data[prefixes] == 0x2e))
        prefixes++;
    ByteSpan rest = span_from(bytes, prefixes);
    for (size_t i = 0; i < count; i++)
        if (rest.size && rest.data[0] == (uint8_t)fillers[i].bytes[0] &&
            span_starts_with(rest, fillers[i].bytes, fillers[i].size))
            return prefixes + fillers[i].size;
    return 0;
}

size_t x86_64_padding(ByteSpan bytes)
{
    static const Filler nops[] = {
        FILLER("\x0f\x1f\x84\0\0\0\0\0"), FILLER("\x0f\x1f\x44\0\0"), FILLER("\x0f\x1f\x80\0\0\0\0"),
        FILLER("\x0f\x1f\x40\0"),         FILLER("\x0f\x1f\0"),       FILLER("\x90"),
    };
    if (bytes.size && (bytes.data[0] == 0xcc || bytes.data[0] == 0))
        return 1;
    return filler_size(bytes, nops, COUNT_OF(nops));
}

size_t i386_padding(ByteSpan bytes)
{
    /* Moves of a register to itself, from before there were long nops. */
    static const Filler moves[] = {
        FILLER("\x8d\xb4\x26\0\0\0\0"),
        FILLER("\x8d\xbc\x27\0\0\0\0"),
        FILLER("\x8d\xb6\0\0\0\0"),
        FILLER("\x8d\xbf\0\0\0\0"),
        FILLER("\x8d\x74\x26\0"),
        FILLER("\x8d\x76\0"),
        FILLER("\x89\xf6"),
    };
    size_t size = x86_64_padding(bytes);
    return size ? size : filler_size(bytes, moves, COUNT_OF(moves));
}

/* call *(%rax), the only form that a TLS descriptor call has. */
static bool calls_through_ax(const CallSite *call, const Instruction *instruction)
{
    return !instruction->is.direct && peek(call->before, call->before.size - 2, 2, 0) == 0x10ff;
}

/* Whether the function so far has a lea of a TLS descriptor's address. */
static bool names_tls_descriptor(const CallSite *call, const Instruction *instruction)
{
    enum { LEA_SIZE = 6, REACH = 4096 };
    ByteSpan before = call->before;
    for (size_t back = LEA_SIZE; back <= before.size && back < REACH; back++) {
        const uint8_t *lea = before.data + before.size - back;
        int32_t distance = (int32_t)peek(before, before.size - back + 2, 4, 0);
        uint64_t target = instruction_end(instruction) - back + LEA_SIZE + (uint64_t)(int64_t)distance;
        if (lea[0] == LEA && (lea[1] & 0xc7) == 5 && addresses_contain(call->tls_descriptors, target))
            return true;
    }
    return false;
}

void x86_64_explain_call(const CallSite *call, Instruction *instruction)
{
    if (call->relocation == R_X86_64_TLSDESC_CALL ||
        (call->tls_descriptors->count && calls_through_ax(call, instruction) &&
         names_tls_descriptor(call, instruction)))
        instruction->is.flow = FLOW_NEXT;
}

/* The register that `mov (%esp), reg; ret` sets, or NO_REGISTER. */
static unsigned pc_thunk_register(const CallSite *call)
{
    static const char names[] = "axcxdxbxspbpsidi";
    uint32_t code = peek(call->callee, 0, 4, 0);
    if ((code & 0xffffc7ff) == 0xc324048b)
        return bits(code, 13, 11);
    const char *name = call->name ? strstr(call->name, ".get_pc_thunk.") : NULL;
    for (size_t i = 0; name && i < 8; i++)
        if (strncmp(strrchr(name, '.') + 1, names + 2 * i, 2) == 0)
            return (unsigned)i;
    return NO_REGISTER;
}

/* Whether `lea n(reg), %eax` comes just before, as it does for a TLS descriptor in the GOT. */
static bool follows_lea_of_ax(const CallSite *call)
{
    for (size_t back = 8; back <= call->before.size && back < 40; back++)
        if ((peek(call->before, call->before.size - back, 2, 0) & 0xf8ff) == (0x8000 | LEA))
            return true;
    return false;
}

void i386_explain_call(const CallSite *call, Instruction *instruction)
{
    unsigned thunk_register = pc_thunk_register(call);
    if (thunk_register != NO_REGISTER) {
        instruction->is.flow = FLOW_NEXT;
        emit_clobber(instruction, thunk_register);
    } else if (instruction->is.direct && instruction->is.target == instruction_end(instruction) && !call->name) {
        /* Clang's way to read the program counter: a call to the next instruction, then a pop. */
        instruction->is.flow = FLOW_NEXT;
        emit(instruction, OP_ADD, ARCH_I386.sp, ARCH_I386.sp, -4);
    } else if (call->relocation == R_386_TLS_DESC_CALL ||
               (call->tls_descriptors->count && calls_through_ax(call, instruction) && follows_lea_of_ax(call))) {
        instruction->is.flow = FLOW_NEXT;
    }
}
