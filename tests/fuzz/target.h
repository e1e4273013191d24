#pragma once

#include <stddef.h>
#include <stdint.h>

/* What each fuzz_*.c defines, for libFuzzer or replay.c to call. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
