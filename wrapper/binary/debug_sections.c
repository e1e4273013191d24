#include "binary/debug_sections.h"

#include <gelf.h>

#include "base/bounds.h"
#include "base/text.h"

/* The size of a section once libdw has decompressed it. */
static uint64_t full_size(Elf_Scn *section, const GElf_Shdr *header, const char *name, ByteSpan image)
{
    GElf_Chdr compression;
    if (header->sh_flags & SHF_COMPRESSED)
        return gelf_getchdr(section, &compression) ? compression.ch_size : 0;
    Reader after_magic = reader_at(image, header->sh_offset + strlen("ZLIB"), true);
    return text_starts_with(name, ".zdebug") ? reader_u64(&after_magic) : 0;
}

static bool is_named(const char *name, const char *suffix)
{
    const char *rest = text_after(name, text_starts_with(name, ".z") ? ".zdebug_" : ".debug_");
    return rest && text_equal(rest, suffix);
}

DebugUse debug_section_use(ByteSpan image, const char *suffix)
{
    elf_version(EV_CURRENT);
    Elf *elf = image.size ? elf_memory((char *)image.data, image.size) : NULL;
    uint64_t room = EXPANSION_BASE + 10 * (uint64_t)image.size;
    bool found = false, fits = true, is_compressed = false;
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; fits && (section = elf_nextscn(elf, section));) {
        const char *name = elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(section, &header)
                               ? elf_strptr(elf, names, header.sh_name)
                               : NULL;
        if (!name)
            continue;
        found |= is_named(name, suffix);
        uint64_t size = full_size(section, &header, name, image);
        is_compressed |= header.sh_flags & SHF_COMPRESSED || text_starts_with(name, ".z");
        fits = size <= room;
        room -= fits ? size : 0;
    }
    GElf_Ehdr file;
    bool is_linked = gelf_getehdr(elf, &file) && file.e_type != ET_REL;
    elf_end(elf);
    return !found || !fits ? DEBUG_UNUSABLE : is_linked && !is_compressed ? DEBUG_AS_IT_IS : DEBUG_IN_A_COPY;
}
