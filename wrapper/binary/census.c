#include "binary/census.h"

#include <Zydis/Zydis.h>
#include <elf.h>

static const CpuExtension X86_EXTENSIONS[ZYDIS_ISA_EXT_MAX_VALUE + 1] = {
    [ZYDIS_ISA_EXT_SSSE3] = EXTENSION_SSE4,
    [ZYDIS_ISA_EXT_SSE4] = EXTENSION_SSE4,
    [ZYDIS_ISA_EXT_AVX] = EXTENSION_AVX,
    [ZYDIS_ISA_EXT_AVX2] = EXTENSION_AVX2,
    [ZYDIS_ISA_EXT_AVX2GATHER] = EXTENSION_AVX2,
    [ZYDIS_ISA_EXT_FMA] = EXTENSION_FMA,
    [ZYDIS_ISA_EXT_AVX512EVEX] = EXTENSION_AVX512,
    [ZYDIS_ISA_EXT_BMI2] = EXTENSION_BMI2,
    [ZYDIS_ISA_EXT_AES] = EXTENSION_AES,
    [ZYDIS_ISA_EXT_AVXAES] = EXTENSION_AES,
    [ZYDIS_ISA_EXT_PCLMULQDQ] = EXTENSION_CARRYLESS,
    [ZYDIS_ISA_EXT_SHA] = EXTENSION_SHA,
};

static bool moves_through_frame(const ZydisDecodedInstruction *instruction)
{
    enum { STACK_POINTER = 4, FRAME_POINTER = 5, REGISTER_OPERAND = 3 };
    bool is_move = instruction->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (instruction->opcode & 0xfc) == 0x88;
    unsigned mode = instruction->raw.modrm.mod, base = instruction->raw.modrm.rm;
    return is_move && mode != REGISTER_OPERAND && !instruction->raw.rex.B &&
           (base == STACK_POINTER ? instruction->raw.sib.base == STACK_POINTER : base == FRAME_POINTER && mode);
}

static void count_x86(Census *census, ByteSpan code)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    while (code.size) {
        ZydisDecodedInstruction instruction;
        if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code.data, code.size, &instruction))) {
            census->undecoded++;
            code = span_from(code, 1);
            continue;
        }
        ZydisISAExt extension = instruction.meta.isa_ext;
        census->instructions++;
        census->of[X86_EXTENSIONS[extension]]++;
        census->plain_vector += extension == ZYDIS_ISA_EXT_SSE || extension == ZYDIS_ISA_EXT_SSE2;
        census->frame_traffic += moves_through_frame(&instruction);
        code = span_from(code, instruction.length);
    }
}

static const struct {
    uint32_t mask, bits;
    CpuExtension extension;
} AARCH64_EXTENSIONS[] = {
    {0x1e000000, 0x04000000, EXTENSION_SVE},
    {0xffffcc00, 0x4e284800, EXTENSION_AES},
    {0xbfe0fc00, 0x0ee0e000, EXTENSION_CARRYLESS},
    {0xffe08c00, 0x5e000000, EXTENSION_SHA},
};

static void count_aarch64(Census *census, ByteSpan code)
{
    enum { FRAME_POINTER = 29, STACK_POINTER = 31 };
    for (Reader reader = reader_at(code, 0, false); reader_left(&reader) >= sizeof(uint32_t);) {
        uint32_t word = reader_u32(&reader), base = word >> 5 & 31;
        census->instructions++;
        census->undecoded += (word & 0x1e000000) == 0 && word;
        census->frame_traffic += (word & 0x3e000000) == 0x38000000 && (base == FRAME_POINTER || base == STACK_POINTER);
        for (size_t i = 0; i < COUNT_OF(AARCH64_EXTENSIONS); i++)
            census->of[AARCH64_EXTENSIONS[i].extension] +=
                (word & AARCH64_EXTENSIONS[i].mask) == AARCH64_EXTENSIONS[i].bits;
    }
}

Census census_take(const ElfContents *contents)
{
    Census census = {0};
    VECTOR_EACH (code, &contents->code) {
        if (contents->machine == EM_X86_64)
            count_x86(&census, *code);
        else if (contents->machine == EM_AARCH64)
            count_aarch64(&census, *code);
    }
    return census;
}

const char *cpu_extension_name(CpuExtension extension)
{
    static const char *const NAMES[EXTENSION_COUNT] = {
        NULL, "SSE4", "AVX", "AVX2", "FMA", "AVX-512", "BMI2", "AES", "carry-less multiplication", "SHA", "SVE"};
    return NAMES[extension];
}
