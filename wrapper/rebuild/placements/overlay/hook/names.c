#include "rebuild/placements/overlay/hook/names.h"

#include "rebuild/placements/overlay/hook/table.h"

#if OVERLAY_HOOK_RUNS_HERE

#include <errno.h>
#include <linux/limits.h>
#include <unistd.h>

#include "rebuild/placements/overlay/hook/bare.h"

/* In words, and with room to spare: glibc's include/link.h has l_origin near word 108, and l_file_id soon after. */
#define ORIGIN_LIMIT 144
#define INODE_LIMIT 24

static size_t origin_at, inode_at; /* 0 while unknown */
static char working_directory[PATH_MAX];

/* l_origin comes just before l_map_start and l_map_end, and the loader is mapped from its own l_addr on. */
void names_learn(const struct link_map *loader)
{
    const uintptr_t *words = (const uintptr_t *)loader;
    for (size_t i = sizeof *loader / sizeof *words; !origin_at && i < ORIGIN_LIMIT; i++)
        if (words[i + 1] == loader->l_addr && words[i + 2] > (uintptr_t)loader->l_ld)
            origin_at = i;
}

const char *names_with_room(const char *copy, const char *path)
{
    static char padded[PATH_MAX];
    size_t room = bare_length(path), length = bare_length(copy);
    if (*path != '/') {
        long size = KERNEL_CALL(SYS_getcwd, working_directory, sizeof working_directory);
        if (size <= 0 || *working_directory != '/')
            return NULL;
        room += size;
    }
    if (!origin_at || room >= sizeof padded || length >= sizeof padded)
        return NULL;
    char *end = padded;
    for (; length < room; length++)
        *end++ = '/';
    bare_append(end, copy);
    return padded;
}

/* NULL unless the field holds the directory of the record's name. The kernel says whether it points anywhere. */
static char *origin_of(const struct link_map *map)
{
    char *origin = origin_at ? ((char *const *)map)[origin_at] : NULL;
    if (!origin || KERNEL_CALL(SYS_faccessat, AT_FDCWD, origin, F_OK) == -EFAULT)
        return NULL;
    return bare_after(map->l_name, origin) == bare_base(map->l_name) - 1 ? origin : NULL;
}

/* In place, since the loader frees both strings. It gave each the size of the whole name. */
void names_restore(struct link_map *map, const char *path)
{
    char *origin = origin_of(map);
    if (origin) {
        char *end = *path == '/' ? origin : bare_append(origin, working_directory);
        if (end > origin && end[-1] != '/')
            *end++ = '/';
        bare_append(end, path);
        size_t slash = bare_base(origin) - 1 - origin;
        origin[slash ? slash : 1] = '\0';
    }
    bare_append(map->l_name, path);
}

static bool holds_inode(const struct link_map *map, size_t at, const struct stat *file)
{
    const uint64_t *words = (const uint64_t *)map;
    return words[at] == file->st_dev && words[at + 1] == file->st_ino;
}

void names_identify(struct link_map *map, const struct stat *mapped, const struct stat *original)
{
    for (size_t i = origin_at; origin_at && !inode_at && i < origin_at + INODE_LIMIT; i++)
        if (holds_inode(map, i, mapped))
            inode_at = i;
    if (inode_at && holds_inode(map, inode_at, mapped)) {
        ((uint64_t *)map)[inode_at] = original->st_dev;
        ((uint64_t *)map)[inode_at + 1] = original->st_ino;
    }
}

bool names_is_loaded(const struct link_map *member, const struct stat *original)
{
    while (member->l_prev)
        member = member->l_prev;
    for (; inode_at && member; member = member->l_next)
        if (holds_inode(member, inode_at, original))
            return true;
    return false;
}

#endif
