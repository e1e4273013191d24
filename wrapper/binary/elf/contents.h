/* The code and the constants of a linked file, which neither strip nor patchelf changes. */
#pragma once

#include "base/reader.h"
#include "base/vector.h"

typedef struct {
    VECTOR(ByteSpan) code;
    ByteSpan constants; /* .rodata */
    unsigned machine;
    bool is_stripped;
} ElfContents;

/* Empty unless the bytes are a whole ELF file. It points into them. */
ElfContents elf_contents(ByteSpan bytes);
void elf_contents_free(ElfContents *contents);
#define AUTO_ELF_CONTENTS AUTO(elf_contents_free) ElfContents
