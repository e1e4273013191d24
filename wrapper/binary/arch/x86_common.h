/*
 * The instructions that make up nearly all compiled x86 code, decoded from small tables. Zydis, which has the rest,
 * takes ten times as long for each. tests/unit/test_x86.c holds the two to the same answers.
 */
#pragma once

#include "binary/arch/arch.h"

/* False, with `out` untouched, for any other instruction. It does not check a vector instruction's operands. */
bool x86_64_decode_common(const Encoded *encoded, Instruction *out);
bool i386_decode_common(const Encoded *encoded, Instruction *out);

/* See ByteHints. */
int64_t x86_64_table_displacement(ByteSpan code);
int64_t i386_table_displacement(ByteSpan code);
