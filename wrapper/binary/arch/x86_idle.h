/* Passes over the x86-64 instructions that are nothing to a trace, as two in three are, without decoding them. */
#pragma once

#include "binary/arch/arch.h"

/* As Arch.pass_idle. */
IdleRun x86_64_pass_idle(const Encoded *encoded, const Watch *watch);
