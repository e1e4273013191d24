#include "rebuild/placements/overlay/hook/object.h"

#if OVERLAY_HOOK_RUNS_HERE

#include <elf.h>

#include "rebuild/placements/overlay/hook/bare.h"

#define SEGMENT_LIMIT 32
#define NOTES_LIMIT 512

// NOLINTBEGIN(clang-analyzer-core.*): it does not see a system call fill a buffer
static void read_build_id(long fd, const Elf64_Phdr *segment, HookedFile *file)
{
    uint32_t notes[NOTES_LIMIT / 4];
    long got = KERNEL_CALL(SYS_pread64, fd, notes, sizeof notes, segment->p_offset);
    size_t size = got < 0 ? 0 : (size_t)got < segment->p_filesz ? (size_t)got : segment->p_filesz;
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at / 4);
        size_t value = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (value + note->n_descsz > size)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && bare_equal((const char *)(note + 1), "GNU")) {
            for (size_t i = 0; i < OVERLAY_ID_BYTES; i++)
                file->build_id[i] = i < note->n_descsz ? ((const uint8_t *)notes)[value + i] : 0;
            file->has_build_id = true;
        }
        at = (value + note->n_descsz + mask) & ~mask;
    }
}

bool object_read(const char *path, HookedFile *file)
{
    long fd = bare_open(path);
    if (fd < 0)
        return false;
    file->has_build_id = false;
    file->tls_bytes = file->tls_alignment = 0;
    Elf64_Ehdr header;
    Elf64_Phdr segments[SEGMENT_LIMIT];
    long got = 0;
    if (KERNEL_CALL(SYS_newfstatat, fd, "", &file->inode, AT_EMPTY_PATH) == 0 &&
        KERNEL_CALL(SYS_pread64, fd, &header, sizeof header, 0) == sizeof header &&
        bare_after((const char *)header.e_ident, ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64)
        got = KERNEL_CALL(SYS_pread64, fd, segments, sizeof segments, header.e_phoff);
    for (long i = 0; i < got / (long)sizeof *segments && i < header.e_phnum; i++) {
        if (segments[i].p_type == PT_NOTE && !file->has_build_id) {
            read_build_id(fd, &segments[i], file);
        } else if (segments[i].p_type == PT_TLS) {
            file->tls_bytes = segments[i].p_memsz;
            file->tls_alignment = segments[i].p_align;
        }
    }
    KERNEL_CALL(SYS_close, fd);
    return got > 0;
}
// NOLINTEND(clang-analyzer-core.*)

#endif
