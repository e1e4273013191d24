/* Any x86 instruction, through Zydis. */
#pragma once

#include "binary/arch/arch.h"

/* As Arch.decode. */
void x86_decode_any(const Arch *arch, const Encoded *encoded, Instruction *out);
