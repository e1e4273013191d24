#include "binary/arch/x86_forms.h"

#include <stdbool.h>
#include <stddef.h>

const uint8_t X86_PREFIXES[256] = {
    [0x66] = X86_NARROWS,      [0xf2] = X86_REPEATS,      [0xf3] = X86_REPEATS, [0x64] = X86_OWN_SEGMENT,
    [0x65] = X86_OWN_SEGMENT,  [0x2e] = X86_IGNORED,      [0x3e] = X86_IGNORED, [0x62] = X86_OPENS_VECTOR,
    [0xc4] = X86_OPENS_VECTOR, [0xc5] = X86_OPENS_VECTOR,
};

#define BY_RM(size, with_bp) size, size, size, size, (size) + 1, with_bp, size, size
#define BY_REG(...)                                                                                                    \
    __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
const uint8_t X86_OPERAND_SIZES[256] = {BY_REG(BY_RM(1, 5)), BY_REG(BY_RM(2, 2)), BY_REG(BY_RM(5, 5)),
                                        BY_REG(1, 1, 1, 1, 1, 1, 1, 1)};

/* The maps below have a letter for each opcode. A capital is the byte form, or the one with a longer immediate. */
static const X86Form FORMS[128] = {
    ['.'] = {X86_UNCOMMON, X86_NOTABLE, false, 0},
    ['?'] = {X86_VAGUE, X86_WRITES_REG | X86_WRITES_RM, true, 0},
    ['!'] = {X86_VAGUE, X86_WRITES_REG | X86_WRITES_RM, true, 1},
    ['~'] = {X86_VAGUE, 0, true, 0},
    ['-'] = {X86_VAGUE, 0, false, 0},
    ['n'] = {X86_PLAIN, 0, false, 0},
    ['t'] = {X86_PLAIN, 0, false, 1},
    ['T'] = {X86_PLAIN, 0, false, 4},
    ['v'] = {X86_PLAIN, 0, true, 0},
    ['i'] = {X86_PLAIN, 0, true, 1},
    ['I'] = {X86_PLAIN, 0, true, 4},
    ['e'] = {X86_PLAIN, X86_WRITES_AX, false, 0},
    ['a'] = {X86_PLAIN, X86_WRITES_AX, false, 1},
    ['d'] = {X86_PLAIN, X86_WRITES_DX, false, 0},
    ['D'] = {X86_PLAIN, X86_WRITES_AX | X86_WRITES_DX, true, 0},
    ['r'] = {X86_PLAIN, X86_WRITES_REG, true, 0},
    ['R'] = {X86_PLAIN, X86_WRITES_REG | X86_BYTE, true, 0},
    ['s'] = {X86_PLAIN, X86_WRITES_REG, true, 1},
    ['S'] = {X86_PLAIN, X86_WRITES_REG, true, 4},
    ['m'] = {X86_PLAIN, X86_WRITES_RM, true, 0},
    ['M'] = {X86_PLAIN, X86_WRITES_RM | X86_BYTE, true, 0},
    ['w'] = {X86_PLAIN, X86_WRITES_RM, true, 1},
    ['W'] = {X86_PLAIN, X86_WRITES_RM | X86_BYTE, true, 1},
    ['z'] = {X86_PLAIN, X86_WRITES_RM, true, 4},
    ['b'] = {X86_PLAIN, X86_WRITES_LOW, false, 0},
    ['B'] = {X86_PLAIN, X86_WRITES_LOW | X86_BYTE, false, 1},
    ['f'] = {X86_MOVE_TO_RM, X86_WRITES_RM, true, 0},
    ['F'] = {X86_MOVE_TO_RM, X86_WRITES_RM | X86_BYTE, true, 0},
    ['g'] = {X86_MOVE_TO_REG, X86_WRITES_REG, true, 0},
    ['G'] = {X86_MOVE_TO_REG, X86_WRITES_REG | X86_BYTE, true, 0},
    ['h'] = {X86_CONSTANT_TO_RM, X86_WRITES_RM, true, 4},
    ['H'] = {X86_CONSTANT_TO_RM, X86_WRITES_RM | X86_BYTE, true, 1},
    ['k'] = {X86_CONSTANT_TO_LOW, X86_WRITES_LOW, false, 4},
    ['l'] = {X86_LEA, X86_WRITES_REG, true, 0},
    ['>'] = {X86_ADD, X86_WRITES_RM, true, 1},
    [']'] = {X86_ADD, X86_WRITES_RM, true, 4},
    ['<'] = {X86_SUBTRACT, X86_WRITES_RM, true, 1},
    ['['] = {X86_SUBTRACT, X86_WRITES_RM, true, 4},
    ['A'] = {X86_PLAIN, X86_WRITES_AX, false, 4},
    ['E'] = {X86_ADD, X86_WRITES_AX, false, 4},
    ['K'] = {X86_SUBTRACT, X86_WRITES_AX, false, 4},
    ['p'] = {X86_PUSH, 0, false, 0},
    ['q'] = {X86_PUSH, 0, false, 1},
    ['Q'] = {X86_PUSH, 0, false, 4},
    ['o'] = {X86_POP, X86_WRITES_LOW, false, 0},
    ['L'] = {X86_LEAVE, X86_NOTABLE, false, 0},
    ['j'] = {X86_BRANCH, 0, false, 1},
    ['J'] = {X86_BRANCH, 0, false, 4},
    ['u'] = {X86_JUMP, 0, false, 1},
    ['U'] = {X86_JUMP, 0, false, 4},
    ['V'] = {X86_JUMP, 0, true, 0},
    ['c'] = {X86_CALL, X86_CALLS, false, 4},
    ['C'] = {X86_CALL, X86_CALLS, true, 0},
    ['y'] = {X86_RETURN, 0, false, 0},
    ['x'] = {X86_TRAP, 0, false, 0},
};

/* Opcodes that the reg field completes. A map has '0' for the first of these, and so on. */
static const char GROUPS[][9] = {
    "WWWWWWWi", /* 80: arithmetic with an immediate */
    "]zzzz[zI", /* 81 */
    ">wwww<wi", /* 83 */
    "i.MM....", /* f6: test, not, neg, multiply, divide */
    "I.mmDDDD", /* f7 */
    "MM......", /* fe: inc, dec */
    ".......v", /* 0f 1e: endbr */
    "....iwww", /* 0f ba: bit tests */
    "H.......", /* c6: mov */
    "h.......", /* c7 */
    "mmC.V.~.", /* ff: inc, dec, call, jmp, push */
};

/* clang-format off */
static const char ONE_BYTE[] =
    ".mRraE..MmRraA.." "MmRraA..MmRraA.." "MmRraA..MmRraK.." "MmRraA..vvvvtT.." /* 00 */
    "................" "ppppppppoooooooo" "...r....QSqs...." "jjjjjjjjjjjjjjjj" /* 40 */
    "01.2vv..FfGg.l.." "n.......ed......" "....--..tT--...." "BBBBBBBBkkkkkkkk" /* 80 */
    "Ww.y..89.L..x..." "MmMm............" "........cU.u...." "......34......5:"; /* c0 */

static const char AFTER_0F[] =
    "...........x...." "vvvvvvvvv.....6v" "........vvvv??vv" "................" /* 00 */
    "rrrrrrrrrrrrrrrr" "?vvvvvvvvvvvvvvv" "vvvvvvvvvvvvvvvv" "iiiivvv.....vv?v" /* 40 */
    "JJJJJJJJJJJJJJJJ" "MMMMMMMMMMMMMMMM" "...vwm.....mwm.r" "...m..rrr.7mrrrr" /* 80 */
    "..ivi!i.bbbbbbbb" "vvvvvvv?vvvvvvvv" "vvvvvvvvvvvvvvvv" "vvvvvvvvvvvvvvv."; /* c0 */

static const char AFTER_0F_38[] =
    "vvvvvvvvvvvv...." "v...vv.v....vvv." "vvvvvv..vvvv...." "vvvvvv.vvvvvvvvv" /* 00 */
    "vv.............." "................" "................" "................" /* 40 */
    "................" "................" "................" "................" /* 80 */
    "........vvvvvv.v" "........v..v.vvv" "................" "........vv......"; /* c0 */

static const char AFTER_0F_3A[] =
    "........iiiiiiii" "....!!!!........" "iii............." "................" /* 00 */
    "iii.i..........." "................" "i.i............." "................" /* 40 */
    "................" "................" "................" "................" /* 80 */
    "............i.ii" "...............i" "................" "................"; /* c0 */

/* With the instructions for SHA-512, SM3 and SM4, which Zydis 4.0 lacks. */
static const char *const VEX[] = {
    "................" "vvvvvvvvv......." "........vvvv??vv" "................" /* 00 */
    ".vvvvvvvvvvv...." "?vvvvvvvvvvvvvvv" "vvvvvvvvvvvvvvvv" "iiiivvvn....vv?v" /* 40 */
    "................" "vvv?....vv......" "................" "................" /* 80 */
    "..i.i!i........." "vvvvvvv?vvvvvvvv" "vvvvvvvvvvvvvvvv" "vvvvvvvvvvvvvvv.", /* c0 */

    "vvvvvvvvvvvvvvvv" "...v..vvvvv.vvv." "vvvvvv..vvvvvvvv" "vvvvvvvvvvvvvvvv" /* 00 */
    "vv...vvv........" "vvvv....vvv.v.v." "................" "........vv......" /* 40 */
    "............v.v." "vvvv..vvvvvvvvvv" "......vvvvvvvvvv" "......vvvvvvvvvv" /* 80 */
    "...........vvv.v" "..........vvvvvv" "................" "..?..?.?........", /* c0 */

    "iii.iii.iiiiiiii" "....!!!!ii...i.." "iii............." "iiii....ii....i." /* 00 */
    "iii.i.i.iiiii..." "............iiii" "i.i.....iiiiiiii" "........iiiiiiii" /* 40 */
    "................" "................" "................" "................" /* 80 */
    "..............ii" "..............ii" "................" "................", /* c0 */
};

static const char *const EVEX[] = {
    "................" "vvvvvvvv........" "........vvvv??vv" "................" /* 00 */
    "................" ".v..vvvvvvvvvvvv" "vvvvvvvvvvvvvvvv" "iiiivvv...vv..?v" /* 40 */
    "................" "................" "................" "................" /* 80 */
    "..i.i.i........." ".vvvvvv.vvvvvvvv" "vvvvvvvvvvvvvvvv" ".vvvvvv.vvvvvvv.", /* c0 */

    "v...v......vvv.." "vvvvvvv.vvvvvvvv" "vvvvvvvvvvvvvv.." "vvvvvvvvvvvvvvvv" /* 00 */
    "v.vvvvvv....vvvv" "vvvvvv..vvvv...." "..vvvvv.v......." "vvvv.vvvvvvvvvvv" /* 40 */
    "...v....vvvv.v.v" "vvvv..vvvvvvvvvv" "vvvv..vvvvvvvvvv" "....vvvvvvvvvvvv" /* 80 */
    "....v.vvv.vvvv.v" "............vvvv" "................" "................", /* c0 */

    "ii.iii..iiii...i" "....!!!!iiii.iii" "iiii.iii........" "........iiii..ii" /* 00 */
    "..iii..........." "ii..iiii........" "......ii........" "iiii............" /* 40 */
    "................" "................" "................" "................" /* 80 */
    "..i...........ii" "................" "................" "................", /* c0 */
};
/* clang-format on */

const char X87_FORMS[8][9] = {"bbbbbbbb", "brmmmmbb", "bbbbmmmm", "bbbb.brm",
                              "bbmmbbbb", "bmbbbrmm", "bbmmbbbb", "mmmmmbbm"};

X86Form x86_forms[512][8];

__attribute__((constructor)) static void expand_groups(void)
{
    for (size_t opcode = 0; opcode < 512; opcode++) {
        size_t letter = (size_t)(opcode < 256 ? ONE_BYTE[opcode] : AFTER_0F[opcode - 256]), group = letter - '0';
        for (size_t reg = 0; reg < 8; reg++)
            x86_forms[opcode][reg] =
                FORMS[group < sizeof GROUPS / sizeof *GROUPS ? (size_t)GROUPS[group][reg] : letter];
    }
}

X86Form x86_vector_form(X86Encoding encoding, unsigned map, uint8_t opcode)
{
    if (map < 1 || map > 3)
        return FORMS['.'];
    const char *letters = encoding == X86_LEGACY ? map == 2 ? AFTER_0F_38 : AFTER_0F_3A
                          : encoding == X86_VEX  ? VEX[map - 1]
                                                 : EVEX[map - 1];
    return FORMS[(size_t)letters[opcode]];
}
