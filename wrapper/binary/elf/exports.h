/* What a shared library offers to others, and what it takes from them. */
#pragma once

#include "base/reader.h"
#include "base/strlist.h"

/*
 * Adds each exported symbol, as "name" or "name@VERSION", and sorts the list. A version that it defines appears as a
 * symbol of that name. False if the bytes are not ELF, or have no section for their dynamic symbols.
 */
bool exports_read(ByteSpan bytes, StrList *exports);

/* Adds the bare name of each symbol that it cannot do without, and each version that it needs as "LIBRARY VERSION". */
void imports_read(ByteSpan bytes, StrList *symbols, StrList *versions);

/* Adds those of the sorted `wanted` that the sorted `offered` lacks. */
void exports_add_missing(const StrList *wanted, const StrList *offered, StrList *missing);
