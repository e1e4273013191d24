/*
 * The registers that asm statements and register variables in C or C++ text ask for. A name that is anything but one
 * plain string may be any register: a macro, an escape or two strings side by side can spell it.
 */
#pragma once

#include "base/reader.h"
#include "policy/target.h"

/*
 * Whether a statement may clobber the frame register, or a variable may live in it. Unless `crowd` is 0, also whether a
 * statement may want that many registers, and so need the frame register without naming it.
 */
bool asm_text_may_take_frame_register(ByteSpan text, const CompileTarget *target, unsigned crowd);

/* Whether a variable may live in it. */
bool asm_text_may_bind_frame_register(ByteSpan text, const CompileTarget *target);
