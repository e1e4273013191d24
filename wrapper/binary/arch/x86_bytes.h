/* What can be told about x86 code from its bytes, without decoding it. */
#pragma once

#include "binary/arch/arch.h"

bool x86_may_open_function(ByteSpan code);
bool x86_opens_by_hand(ByteSpan code);
bool x86_64_may_call_kernel(ByteSpan code);

size_t x86_64_padding(ByteSpan bytes);
size_t i386_padding(ByteSpan bytes);

void x86_64_explain_call(const CallSite *call, Instruction *instruction);
void i386_explain_call(const CallSite *call, Instruction *instruction);
