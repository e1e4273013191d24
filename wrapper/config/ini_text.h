/*
 * INI text as people save it. inih reads the structure, but is fed through a line reader of ours, because alone it
 * cuts long lines, splits values at colons and takes an indented key for a continuation.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef bool IniHandler(void *context, const char *section, const char *name, const char *value, Error *error);

/* Calls `handler` for each key. Stops at the first failure, whose line is left in `line`. */
bool ini_text_parse(const char *text, size_t length, IniHandler *handler, void *context, int *line, Error *error);
