/*
 * The instructions that make up nearly all compiled x86 code, decoded from small tables. Zydis, which has the rest,
 * takes ten times as long for each. tests/unit/test_x86.c holds the two to the same answers.
 */
#pragma once

#include "binary/arch/arch.h"

/* As Arch.decode. They do not check a vector instruction's operands. */
void x86_64_decode(const Encoded *encoded, Instruction *out);
void i386_decode(const Encoded *encoded, Instruction *out);

/* See ByteHints. */
int64_t x86_64_table_displacement(ByteSpan code);
int64_t i386_table_displacement(ByteSpan code);
