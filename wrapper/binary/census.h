/* What kinds of instruction a file has: from that, what it asks of the processor, and whether it was optimised. */
#pragma once

#include "binary/elf/contents.h"

typedef enum {
    EXTENSION_NONE,
    EXTENSION_SSE4,
    EXTENSION_AVX,
    EXTENSION_AVX2,
    EXTENSION_FMA,
    EXTENSION_AVX512,
    EXTENSION_BMI2,
    EXTENSION_AES,
    EXTENSION_CARRYLESS,
    EXTENSION_SHA,
    EXTENSION_SVE,
    EXTENSION_COUNT,
} CpuExtension;

/* All zero but for x86-64 and AArch64. */
typedef struct {
    size_t instructions;
    size_t undecoded;     /* a sign of data among the code, which makes up instructions of every kind */
    size_t frame_traffic; /* plain moves between a general register and the stack frame */
    size_t plain_vector;  /* SSE, which a compiler stops using once it may use AVX everywhere */
    size_t of[EXTENSION_COUNT];
} Census;

Census census_take(const ElfContents *contents);
const char *cpu_extension_name(CpuExtension extension);
