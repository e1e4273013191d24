/* Any x86 instruction, through Zydis. */
#pragma once

#include "binary/arch/arch.h"

/* As Arch.decode. */
void x86_decode_any(bool is_64_bit, const Encoded *encoded, Instruction *out);
