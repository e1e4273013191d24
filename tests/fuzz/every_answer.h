#pragma once

#include <stdlib.h>

#include "binary/binary.h"

static inline void demand_sound_function(const Function *function)
{
    if (verdict_passes(function->verdict) != (function->reason == NULL) || function->size > INT32_MAX + UINT64_C(1))
        abort();
    if ((function->cause == CAUSE_PREBUILT) != (function->library != PREBUILT_NONE))
        abort();
}

/* Asks a binary all that the checker and the sampler would, and aborts on an answer that breaks its promises. */
static inline void demand_every_answer(Binary *binary)
{
    binary_find_origins(binary);
    for (size_t i = 0; i < binary_function_count(binary); i++) {
        const Function *function = binary_function(binary, i);
        demand_sound_function(function);
        binary_site(binary, function->address + function->size / 2);
        binary_decoded_site(binary, function->address);
        binary_starts_thread(binary, function->address);
    }
}
