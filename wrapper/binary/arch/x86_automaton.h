/* An automaton over the bytes of x86 code, made from the tables of common instructions. It needs no branch to run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    X86_AT_START = 0, /* of an instruction */
    X86_AT_STOP = 15, /* this instruction is uncommon, or may write the frame register; from here it starts over */
};

typedef struct {
    uint8_t next[256][256]; /* by byte and state: so a step waits for nothing but the load of the one before */
} X86Automaton;

/* Made on first use, by any thread. */
const X86Automaton *x86_automaton(bool is_64_bit, bool stop_at_calls);
