/*
 * The files that `perf inject --jit` makes, one for each function of generated code. Only the name and the size are
 * believed: Python fills them with other bytes than it ran, and perf gives each an entry point, as if it were a root.
 */
#pragma once

#include "profile/code/generated.h"
#include "record/recording.h"

typedef struct {
    GeneratedFunction *function; /* nameless if the file is gone */
    uint64_t size;
} JittedCode;

bool jitted_is_path(const char *path);
JittedCode jitted_read(const PerfRecording *recording, const Mapping *mapping, GeneratedCode *generated);
