#include "rebuild/placements/overlay/linked.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define PROGRAM_LIMIT ((size_t)2 << 30)

char *linked_build_id(const char *path)
{
    /* Not mapped: every `fpcc exec` asks this of glibc's 280 files, and page faults would be most of its time. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    elf_version(EV_CURRENT);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
    const void *id = NULL;
    ssize_t length = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &id) : 0;
    StrBuf text = {0};
    for (ssize_t i = 0; i < length; i++)
        strbuf_printf(&text, "%02x", ((const uint8_t *)id)[i]);
    elf_end(elf);
    return text.data;
}

/* NULL unless all of them are inside the file. */
static void *headers_at(const StrBuf *file, size_t offset, size_t count, size_t size)
{
    bool fits = offset <= file->length && offset % sizeof(long) == 0 && count <= (file->length - offset) / size;
    return fits ? file->data + offset : NULL;
}

/* The kernel finds the loader's name by its offset alone, so it can go at the end, and nothing that is loaded moves. */
static bool name_loader(StrBuf *file, const char *loader)
{
    size_t offset = file->length, size = strlen(loader) + 1;
    strbuf_add_bytes(file, loader, size);
    const ElfW(Ehdr) *header = headers_at(file, 0, 1, sizeof *header);
    ElfW(Phdr) *segments = header ? headers_at(file, header->e_phoff, header->e_phnum, sizeof *segments) : NULL;
    ElfW(Shdr) *sections = header ? headers_at(file, header->e_shoff, header->e_shnum, sizeof *sections) : NULL;
    for (size_t i = 0; segments && sections && i < header->e_phnum; i++) {
        if (segments[i].p_type != PT_INTERP)
            continue;
        /* gdb goes by the section, and would set its breakpoints by the wrong loader's symbols. */
        for (size_t k = 0; k < header->e_shnum; k++) {
            if (sections[k].sh_type == SHT_PROGBITS && sections[k].sh_offset == segments[i].p_offset) {
                sections[k].sh_offset = offset;
                sections[k].sh_size = size;
                sections[k].sh_addr = 0;
                sections[k].sh_flags = 0;
            }
        }
        segments[i].p_offset = offset;
        segments[i].p_filesz = segments[i].p_memsz = size;
        return true;
    }
    return false;
}

bool linked_copy_with_loader(const char *program, const char *loader, const char *copy, Error *error)
{
    AUTO_STRBUF file = {0};
    if (!file_read(program, PROGRAM_LIMIT, &file, error))
        return error_prefix(error, "%s", program);
    if (!name_loader(&file, loader))
        return error_set(error, ERROR_MALFORMED, "%s names no loader", program);
    AUTO_FREE char *draft = xasprintf("%s.draft", copy);
    if (!file_replace(draft, file.data, file.length, error))
        return error_prefix(error, "cannot write %s", copy);
    return (chmod(draft, S_IRWXU) == 0 && rename(draft, copy) == 0) || error_from_errno(error, "cannot write %s", copy);
}
