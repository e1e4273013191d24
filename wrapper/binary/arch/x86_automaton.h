/* An automaton over the bytes of x86 code, made from the tables of common instructions. It needs no branch to run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Where the state's row of 256 entries starts. */
typedef uint16_t X86State;

enum {
    X86_AT_START = 0,      /* of an instruction */
    X86_AT_STOP = 15 << 8, /* this instruction is uncommon, or may write the frame register; from here it starts over */
};

/* The next state is at the sum of the state and the byte. Made on first use, by any thread. */
const X86State *x86_automaton(bool is_64_bit, bool stop_at_calls);
