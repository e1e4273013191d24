/* The tables of common x86 instructions must say what Zydis says, for every opcode and form of operand. */
#include <stdio.h>

#include "binary/arch/x86_any.h"
#include "unit.h"

typedef struct {
    uint8_t bytes[48];
    size_t compared, lenient;
    uint64_t random;
} Trial;

static uint8_t random_byte(Trial *trial)
{
    trial->random = trial->random * 6364136223846793005 + 1442695040888963407;
    return (uint8_t)(trial->random >> 56);
}

static bool same_effects(const Instruction *a, const Instruction *b)
{
    bool same = a->is.length == b->is.length && a->is.flow == b->is.flow && a->is.target == b->is.target &&
                a->is.direct == b->is.direct && a->is.conditional == b->is.conditional &&
                a->is.clobbers == b->is.clobbers && a->is.unlikely == b->is.unlikely &&
                a->is.op_count == b->is.op_count;
    for (size_t i = 0; same && i < a->is.op_count; i++)
        same = a->ops[i].kind == b->ops[i].kind && a->ops[i].reg == b->ops[i].reg && a->ops[i].base == b->ops[i].base &&
               a->ops[i].value == b->ops[i].value;
    return same;
}

static bool touches_frame_or_calls(const Arch *arch, const Instruction *instruction)
{
    bool touches = instruction->is.clobbers >> arch->fp & 1 || instruction->is.flow == FLOW_CALL;
    for (size_t i = 0; i < instruction->is.op_count; i++)
        touches = touches || (instruction->ops[i].kind != OP_STORE && instruction->ops[i].reg == arch->fp);
    return touches;
}

static void compare(Trial *trial, const Arch *arch)
{
    Encoded encoded = {{trial->bytes, sizeof trial->bytes}, 0, &(uint8_t){0}};
    Instruction common = {.is.address = 0x1000}, any = common;
    arch->decode(&encoded, &common);
    bool is_skimmed = arch->hints->skim(encoded.bytes, true);
    x86_decode_any(arch->word_size == 8, &encoded, &any);
    if (any.is.flow == FLOW_INVALID) {
        trial->lenient += common.is.flow != FLOW_INVALID || is_skimmed;
        return;
    }
    trial->compared += is_skimmed;
    size_t skimmed = arch->hints->skim(span_slice(encoded.bytes, 0, any.is.length), true);
    if (same_effects(&common, &any) &&
        (!is_skimmed || (skimmed == any.is.length && !touches_frame_or_calls(arch, &any))))
        return;
    for (size_t i = 0; i < any.is.length; i++)
        fprintf(stderr, "%02x ", trial->bytes[i]);
    fail_msg("decoded differently with words of %d bytes", arch->word_size);
}

/* Every opcode after `lead`, with `forms` of the 256 ModRM bytes, and then anything. */
static void compare_after(Trial *trial, const Arch *arch, const char *lead, size_t length, unsigned forms)
{
    memcpy(trial->bytes, lead, length);
    for (unsigned opcode = 0; opcode < 256; opcode++) {
        for (unsigned form = 0; form < forms; form++) {
            for (size_t i = length; i < 16; i++)
                trial->bytes[i] = random_byte(trial);
            trial->bytes[length] = (uint8_t)opcode;
            if (forms == 256)
                trial->bytes[length + 1] = (uint8_t)form;
            compare(trial, arch);
        }
    }
}

static void compare_legacy(Trial *trial, const Arch *arch, const char *const *rexes)
{
    static const char *const prefixes[] = {"",     "\x66",     "\xf2",     "\xf3",    "\x64",
                                           "\x3e", "\x66\x2e", "\x65\x2e", "\x66\xf3"};
    static const char *const escapes[] = {"", "\x0f", "\x0f\x38", "\x0f\x3a"};
    for (; *rexes; rexes++) {
        for (size_t prefix = 0; prefix < COUNT_OF(prefixes); prefix++) {
            for (size_t escape = 0; escape < COUNT_OF(escapes); escape++) {
                char lead[8];
                int length = snprintf(lead, sizeof lead, "%s%s%s", prefixes[prefix], *rexes, escapes[escape]);
                compare_after(trial, arch, lead, (size_t)length, prefix == 0 && escape < 2 ? 256 : 32);
            }
        }
    }
}

TEST(x86_64_agrees_with_zydis)
{
    Trial trial = {0};
    compare_legacy(&trial, &ARCH_X86_64, (const char *[]){"", "\x40", "\x41", "\x46", "\x48", "\x4b", "\x4c", NULL});
    assert_true(trial.compared > 500000);
}

TEST(i386_agrees_with_zydis)
{
    Trial trial = {0};
    compare_legacy(&trial, &ARCH_I386, (const char *[]){"", NULL});
    assert_true(trial.compared > 50000);
}

TEST(vector_instructions_agree_with_zydis)
{
    Trial trial = {0};
    for (unsigned choice = 0; choice < 128; choice++) {
        char map = (char)(0xf0 | (choice & 3)), w_and_prefix = (char)(0x78 | (choice >> 2 & 3) | (choice & 16) << 3);
        unsigned length = choice >> 5 & 1, mask = choice >> 6;
        compare_after(&trial, &ARCH_X86_64, (char[]){'\xc5', (char)(w_and_prefix | length << 2)}, 2, 4);
        compare_after(&trial, &ARCH_X86_64, (char[]){'\xc4', (char)(map & 0xe3), (char)(w_and_prefix | length << 2)}, 3,
                      8);
        compare_after(&trial, &ARCH_X86_64,
                      (char[]){'\x62', map, (char)(w_and_prefix | 4), (char)(length << 6 | 8 | mask)}, 4, 8);
    }
    assert_true(trial.compared > 30000);
}

TEST(a_one_byte_opcode_is_never_taken_for_valid_when_it_is_not)
{
    Trial trial = {0};
    for (unsigned start = 0; start < 0x10000; start++) {
        trial.bytes[0] = (uint8_t)(start >> 8);
        trial.bytes[1] = (uint8_t)start;
        if (!memchr((uint8_t[]){0x0f, 0x62, 0xc4, 0xc5}, trial.bytes[0], 4) && trial.bytes[1] != 0x0f)
            compare(&trial, &ARCH_X86_64);
    }
    assert_int_equal(trial.lenient, 0);
}

/* Where a skim must end, found one instruction at a time. */
static size_t skim_by_steps(const Arch *arch, ByteSpan code, bool stop_at_calls)
{
    for (size_t at = 0;;) {
        size_t length = 1;
        while (length <= 15 && !arch->hints->skim(span_slice(code, at, length), stop_at_calls))
            length++;
        if (length > 15)
            return at;
        at += length;
    }
}

TEST(a_long_skim_ends_where_single_steps_do)
{
    Trial trial = {0};
    uint8_t code[6000];
    size_t longest = 0;
    for (unsigned round = 0; round < 400; round++) {
        const Arch *arch = round & 1 ? &ARCH_I386 : &ARCH_X86_64;
        bool stop_at_calls = round & 2;
        size_t size = 1 + (size_t)(random_byte(&trial) << 8 | random_byte(&trial)) % (sizeof code >> round / 4 % 5);
        size_t passable = round % 3 ? size * random_byte(&trial) / 256 : size;
        for (size_t at = 0; at < size;) {
            size_t room = size - at < 15 ? size - at : 15;
            for (size_t i = 0; i < room; i++)
                code[at + i] = random_byte(&trial);
            at += at < passable ? arch->hints->skim((ByteSpan){code + at, room}, stop_at_calls) : room;
        }
        size_t expected = skim_by_steps(arch, (ByteSpan){code, size}, stop_at_calls);
        assert_true(expected >= passable);
        assert_int_equal(arch->hints->skim((ByteSpan){code, size}, stop_at_calls), expected);
        longest = expected > longest ? expected : longest;
    }
    assert_true(longest > 4096);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_64_agrees_with_zydis),
        cmocka_unit_test(i386_agrees_with_zydis),
        cmocka_unit_test(vector_instructions_agree_with_zydis),
        cmocka_unit_test(a_one_byte_opcode_is_never_taken_for_valid_when_it_is_not),
        cmocka_unit_test(a_long_skim_ends_where_single_steps_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
