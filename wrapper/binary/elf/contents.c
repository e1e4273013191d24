#include "binary/elf/contents.h"

#include "binary/elf/elf_file.h"

ElfContents elf_contents(ByteSpan bytes)
{
    ElfContents contents = {0};
    AUTO(elf_file_close) ElfFile file;
    if (!elf_file_open(&file, bytes, NULL))
        return contents;
    contents.machine = file.header.e_machine;
    contents.is_stripped = !elf_section_named(&file, ".debug_info");
    /* Sections may overlap, and a small file must not stand for much work. */
    size_t room = bytes.size;
    VECTOR_EACH (section, &file.sections) {
        if (section->header.sh_flags & SHF_EXECINSTR && section->bytes.size && section->bytes.size <= room) {
            VECTOR_PUSH(&contents.code, section->bytes);
            room -= section->bytes.size;
        }
    }
    const Section *constants = elf_section_named(&file, ".rodata");
    contents.constants = constants ? constants->bytes : (ByteSpan){0};
    return contents;
}

void elf_contents_free(ElfContents *contents)
{
    vector_free(&contents->code);
}
