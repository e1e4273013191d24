/* What the overlay needs to know of an ELF file, and the one change that it makes to one. */
#pragma once

#include "base/error.h"

/* In hexadecimal. NULL if the file cannot be read, is not ELF or has none. */
char *linked_build_id(const char *path);

/* Writes a copy of a native program that the kernel will start with another loader. */
bool linked_copy_with_loader(const char *program, const char *loader, const char *copy, Error *error);
