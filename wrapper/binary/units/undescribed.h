/*
 * Code without CFI in a file that otherwise has it. That is assembly, or the work of a compiler that was told to leave
 * unwind tables out, as for musl and Rust's builtins. Only its manners, and those of its neighbours, tell which.
 */
#pragma once

#include "binary/units/program.h"

/* For a unit that is judged: changes its cause if it is such assembly. Not thread-safe. */
void settle_undescribed(BinaryProgram *program, Unit *unit);
