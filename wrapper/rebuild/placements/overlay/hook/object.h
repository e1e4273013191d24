/* What the hook reads of an ELF file before the loader does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#include "rebuild/placements/overlay/hook/table.h"

typedef struct {
    uint8_t build_id[OVERLAY_ID_BYTES];
    bool has_build_id;
    size_t tls_bytes, tls_alignment;
    struct stat inode;
} HookedFile;

/* False unless it can be read, and is 64-bit ELF. */
bool object_read(const char *path, HookedFile *file);
