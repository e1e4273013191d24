/* Passing over the x86 instructions that leave the frame register alone, without decoding them. See ByteHints. */
#pragma once

#include "binary/arch/arch.h"

size_t x86_64_skim(ByteSpan code, bool stop_at_calls);
size_t i386_skim(ByteSpan code, bool stop_at_calls);
