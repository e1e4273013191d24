#include "binary/arch/x86_skim.h"

#include "binary/arch/x86_automaton.h"

static size_t skim_with(const X86Automaton *automaton, ByteSpan code)
{
    size_t passed = 0;
    for (size_t at = 0, state = X86_AT_START; at < code.size && state != X86_AT_STOP;) {
        state = automaton->next[code.data[at++]][state];
        passed ^= (passed ^ at) & -(size_t)(state == X86_AT_START); /* a branch could not be predicted */
    }
    return passed;
}

size_t x86_64_skim(ByteSpan code, bool stop_at_calls)
{
    return skim_with(x86_automaton(true, stop_at_calls), code);
}

size_t i386_skim(ByteSpan code, bool stop_at_calls)
{
    return skim_with(x86_automaton(false, stop_at_calls), code);
}
