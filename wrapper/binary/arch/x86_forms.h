/* What each common x86 opcode is followed by, and what it writes. */
#pragma once

#include <stdint.h>

typedef enum {
    X86_UNCOMMON,
    X86_VAGUE, /* its length is known, and that it writes the frame register only as its traits say */
    X86_PLAIN, /* all that it does to the general registers is in its traits */
    X86_MOVE_TO_RM,
    X86_MOVE_TO_REG,
    X86_CONSTANT_TO_RM,
    X86_CONSTANT_TO_LOW,
    X86_LEA,
    X86_ADD,
    X86_SUBTRACT,
    X86_PUSH, /* this and all below change with an operand-size prefix */
    X86_POP,
    X86_LEAVE,
    X86_BRANCH,
    X86_JUMP,
    X86_CALL,
    X86_RETURN,
    X86_TRAP,
} X86Kind;

enum {
    X86_WRITES_REG = 1 << 0, /* the two operands of the ModRM byte */
    X86_WRITES_RM = 1 << 1,
    X86_WRITES_LOW = 1 << 2, /* the register in the opcode's low bits */
    X86_WRITES_AX = 1 << 3,
    X86_WRITES_DX = 1 << 4,
    X86_BYTE = 1 << 5, /* what it writes is one byte */
    X86_CALLS = 1 << 6,
    X86_NOTABLE = 1 << 7, /* whatever its operands, a skim stops at it */
};

typedef struct {
    uint8_t kind;
    uint8_t traits;
    uint8_t has_modrm;
    uint8_t immediate; /* its size without prefixes */
} X86Form;

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { X86_SP = 4, X86_BP = 5 }; /* as instructions number them */
enum { X86_ARPL = 0x63 };        /* which in 64 bits became a move */

/* What each byte does as a prefix, or 0. */
enum { X86_NARROWS = 1, X86_REPEATS = 2, X86_OWN_SEGMENT = 4, X86_IGNORED = 8, X86_OPENS_VECTOR = 16 };
extern const uint8_t X86_PREFIXES[256];

/* The size of a ModRM byte with its SIB byte and displacement. A SIB byte without a base adds four. */
extern const uint8_t X86_OPERAND_SIZES[256];

/* By opcode, with 256 added after 0F, and by the reg field of the byte that follows. */
extern X86Form x86_forms[512][8];

/*
 * The x87's opcodes D8 to DF, by reg field. None writes the frame register. A letter says where every operand is valid:
 * in (m)emory, in a (r)egister, or in (b)oth.
 */
extern const char X87_FORMS[8][9];

typedef enum { X86_LEGACY, X86_VEX, X86_EVEX } X86Encoding;

/* Of an opcode in map 1 (0F), 2 (0F 38) or 3 (0F 3A). */
X86Form x86_vector_form(X86Encoding encoding, unsigned map, uint8_t opcode);
