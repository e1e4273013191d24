/* The state of the frame at each instruction of a function, for the sampler. */
#pragma once

#include "binary/units/program.h"

/* See binary_site. */
FrameSite program_site(BinaryProgram *program, uint64_t address, bool must_decode);
