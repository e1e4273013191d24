/* The two halves of a seal, for both fpcc and the hook. They guard against accidents, not against the user. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define DIGEST_LANES 4

/* One to one in each argument, so that no change to a single word is lost. */
static inline uint64_t digest_mix(uint64_t state, uint64_t word)
{
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    return state ^ state >> 29;
}

/* Changes with every write to the file, and also when it is moved into an image. Never 0. */
static inline uint64_t digest_of_status(const struct stat *status)
{
    // NOLINTNEXTLINE(clang-analyzer-core.*): it does not see the hook's system call fill a buffer
    uint64_t stamp = digest_mix(digest_mix(0, status->st_ino), (uint64_t)status->st_size);
    stamp = digest_mix(digest_mix(stamp, (uint64_t)status->st_mtim.tv_sec), (uint64_t)status->st_mtim.tv_nsec);
    return digest_mix(digest_mix(stamp, (uint64_t)status->st_ctim.tv_sec), (uint64_t)status->st_ctim.tv_nsec) | 1;
}

static inline bool digest_fits(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

/* Of a mapped file's size and all that gets loaded of it, so not its debug information. 0 unless it is whole ELF. */
static inline uint64_t digest_of_elf(const void *file, size_t size)
{
    const Elf64_Ehdr *header = file;
    const uint8_t *bytes = file;
    if (size < sizeof *header || bytes[EI_MAG0] != ELFMAG0 || bytes[EI_MAG1] != ELFMAG1 || bytes[EI_MAG2] != ELFMAG2 ||
        bytes[EI_MAG3] != ELFMAG3 || bytes[EI_CLASS] != ELFCLASS64 || header->e_phoff % sizeof(uint64_t) ||
        !digest_fits(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), size) ||
        !digest_fits(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return 0;
    const Elf64_Phdr *segments = (const void *)(bytes + header->e_phoff);
    uint64_t digest = size, lanes[DIGEST_LANES] = {1, 2, 3, 4};
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type != PT_LOAD && segments[i].p_type != PT_INTERP)
            continue;
        if (!digest_fits(segments[i].p_offset, segments[i].p_filesz, size))
            return 0;
        size_t at = segments[i].p_offset, end = at + segments[i].p_filesz;
        for (; at < end && at % sizeof *lanes; at++)
            digest = digest_mix(digest, bytes[at]);
        for (; end - at >= sizeof lanes; at += sizeof lanes) {
            const uint64_t *words = (const void *)(bytes + at);
#pragma GCC unroll 4
            for (size_t lane = 0; lane < DIGEST_LANES; lane++)
                lanes[lane] = digest_mix(lanes[lane], words[lane]);
        }
        for (; at < end; at++)
            digest = digest_mix(digest, bytes[at]);
    }
    for (size_t lane = 0; lane < DIGEST_LANES; lane++)
        digest = digest_mix(digest, lanes[lane]);
    return digest | 1;
}
