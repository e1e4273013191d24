/* An ELF file put together again from the memory of a process that has it loaded. */
#pragma once

#include "proc/maps.h"

/* A descriptor of the copy, which has no section headers; -1 if it is not native ELF or cannot be read. */
int proc_copy_image(pid_t pid, const Mapping *mapping);
