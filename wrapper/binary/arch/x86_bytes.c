#include "binary/arch/x86_bytes.h"

#include <elf.h>

#include "base/text.h"

enum { PUSH_BP = 0x55, POP_BP = 0x5d, MOV_FROM = 0x89, LEA = 0x8d };
enum { NOP = 0x90, INT3 = 0xcc, LONG_NOP = 0x1f0f };

/* A push of a callee-saved register, a subtraction from sp, or endbr. */
bool x86_may_open_function(ByteSpan code)
{
    uint32_t start = peek(code, 0, 4, 0);
    return (start & 0xff) == PUSH_BP || (start & 0xff) == 0x53 || (start & 0xfcff) == 0x5441 ||
           (start & 0xfffdff) == 0xec8148 || (start & 0xffffff) == 0x1e0ff3;
}

/* GCC and Clang both save bp before bx. OpenSSL's assembly may first keep sp in ax. */
bool x86_opens_by_hand(ByteSpan code)
{
    enum { PUSH_AX = 0x50, PUSH_BX = 0x53, PUSH_DI = 0x57, REX_B = 0x41, ENDBR = 0x1e0ff3, MOV_SP_TO_AX = 0xe08948 };
    size_t at = (peek(code, 0, 4, 0) & 0xffffff) == ENDBR ? 4 : 0;
    at += (peek(code, at, 4, 0) & 0xffffff) == MOV_SP_TO_AX ? 3 : 0;
    for (bool saved_bx = false; at < code.size && at < 32; at++) {
        bool extended = code.data[at] == REX_B;
        uint32_t opcode = peek(code, at += extended, 1, 0);
        if (opcode < PUSH_AX || opcode > PUSH_DI)
            return false;
        if (!extended && opcode == PUSH_BP)
            return saved_bx;
        saved_bx = saved_bx || (!extended && opcode == PUSH_BX);
    }
    return false;
}

bool x86_64_may_call_kernel(ByteSpan code)
{
    return code.size && memmem(code.data, code.size, "\x0f\x05", 2);
}

/* The size of an instruction whose ModRM byte is at `modrm`, if its displacement is zero; else 0. */
static size_t size_with_zero_displacement(ByteSpan bytes, size_t modrm)
{
    uint32_t form = peek(bytes, modrm, 1, 0xc0);
    size_t start = modrm + 1 + (bits(form, 2, 0) == 4), size = bits(form, 7, 6) == 2 ? 4 : bit(form, 6);
    bool zero = size ? peek(bytes, start, size, 1) == 0 : bits(form, 2, 0) == 0;
    return zero && bits(form, 7, 6) != 3 ? start + size : 0;
}

static size_t count_prefixes(ByteSpan bytes)
{
    size_t count = 0;
    while (count < 14 && count < bytes.size && (bytes.data[count] == 0x66 || bytes.data[count] == 0x2e))
        count++;
    return count;
}

size_t x86_64_padding(ByteSpan bytes)
{
    static const bool may_start[256] = {
        [0] = true, [INT3] = true, [NOP] = true, [0x66] = true, [0x2e] = true, [0x0f] = true};
    if (!bytes.size || !may_start[bytes.data[0]])
        return 0;
    size_t run = 0;
    while (run < bytes.size && (bytes.data[run] == INT3 || bytes.data[run] == 0))
        run++;
    if (run)
        return run;
    size_t prefixes = count_prefixes(bytes);
    if (peek(bytes, prefixes, 1, 0) == NOP)
        return prefixes + 1;
    return peek(bytes, prefixes, 2, 0) == LONG_NOP ? size_with_zero_displacement(bytes, prefixes + 2) : 0;
}

/* Also moves of esi or edi to itself, from before there were long nops. */
size_t i386_padding(ByteSpan bytes)
{
    static const uint8_t same_register[] = {0x74, 0x76, 0xb4, 0xb6, 0xbc, 0xbf};
    size_t prefixes = count_prefixes(bytes);
    uint32_t move = peek(bytes, prefixes, 2, 0), modrm = move >> 8;
    if (move == (0xf600 | MOV_FROM))
        return prefixes + 2;
    bool plain_base = bits(modrm, 2, 0) != 4 || peek(bytes, prefixes + 2, 1, 0) == (0x20 | bits(modrm, 5, 3));
    if ((move & 0xff) == LEA && plain_base && memchr(same_register, (int)modrm, sizeof same_register))
        return size_with_zero_displacement(bytes, prefixes + 1);
    return x86_64_padding(bytes);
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

/*
 * A retpoline calls over a trap, then replaces or drops the return address that this pushed, and returns. All of it
 * becomes the one jump or return that it stands for.
 */
static bool explain_retpoline(const CallSite *call, Instruction *instruction)
{
    enum { REACH = 32, RET = 0xc3 };
    InstructionHead *is = &instruction->is;
    if (!is->direct || is->target - instruction_end(instruction) > REACH)
        return false;
    size_t rex = (peek(call->callee, 0, 1, 0) & 0xfb) == 0x48;
    uint32_t code = peek(call->callee, rex, 4, 0);
    bool replaces = (code & 0xffffc7ff) == ((uint32_t)RET << 24 | 0x240400 | MOV_FROM);
    bool drops = code == ((rex ? 8U : 4U) << 24 | 0x246400 | LEA) && peek(call->callee, rex + 4, 1, 0) == RET;
    if (!replaces && !drops)
        return false;
    uint8_t length = (uint8_t)(is->target - is->address + rex + 4 + drops);
    *is = (InstructionHead){.address = is->address, .length = length, .flow = replaces ? FLOW_JUMP : FLOW_RETURN};
    return true;
}

void x86_64_explain_call(const CallSite *call, Instruction *instruction)
{
    if (explain_retpoline(call, instruction))
        return;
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

/* Clang's way to read the program counter. Without the pop, it is a last call to the function that follows. */
static bool calls_next_to_pop(const CallSite *call, const Instruction *instruction)
{
    return instruction->is.direct && instruction->is.target == instruction_end(instruction) &&
           (peek(call->callee, 0, 1, 0) & 0xf8) == (POP_BP & 0xf8);
}

void i386_explain_call(const CallSite *call, Instruction *instruction)
{
    if (explain_retpoline(call, instruction))
        return;
    unsigned thunk_register = pc_thunk_register(call);
    if (thunk_register != NO_REGISTER) {
        instruction->is.flow = FLOW_NEXT;
        emit_clobber(instruction, thunk_register);
    } else if (calls_next_to_pop(call, instruction)) {
        instruction->is.flow = FLOW_NEXT;
        emit(instruction, OP_ADD, ARCH_I386.sp, ARCH_I386.sp, -4);
    } else if (call->relocation == R_386_TLS_DESC_CALL ||
               (call->tls_descriptors->count && calls_through_ax(call, instruction) && follows_lea_of_ax(call))) {
        instruction->is.flow = FLOW_NEXT;
    }
}
