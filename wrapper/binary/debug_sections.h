/* libdw inflates every debug section as it opens a file, without a limit, and writes to the image as it does. */
#pragma once

#include "base/reader.h"

typedef enum {
    DEBUG_UNUSABLE,  /* the image lacks the section, or its sections inflate past a sane size */
    DEBUG_IN_A_COPY, /* there is something to inflate or to relocate */
    DEBUG_AS_IT_IS,
} DebugUse;

/* How libdw may read .debug_SUFFIX. */
DebugUse debug_section_use(ByteSpan image, const char *suffix);
