/*
 * Makes the loader's record of a copy that of the system's file: its name, which dladdr and dl_iterate_phdr report,
 * its $ORIGIN, and the inode by which the loader knows that it has the file already.
 *
 * The last two are private fields of struct link_map. They are found by their values, not by a version's offsets, and
 * nothing is written to one that does not hold what it should.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Call this first, with the loader's own record. */
void names_learn(const struct link_map *loader);

/*
 * A library that is opened by its path is named after what the hook returns. This is `copy`, spelt long enough for
 * names_restore to write `path` over it. NULL if that cannot be done. It lasts until the next call.
 */
const char *names_with_room(const char *copy, const char *path);

/* `path` is no longer than the record's name, or that name came from names_with_room. */
void names_restore(struct link_map *map, const char *path);

/* Call it for every library, with the file that was mapped and the one that it passes for, which may be the same. */
void names_identify(struct link_map *map, const struct stat *mapped, const struct stat *original);

/* Whether the namespace of `member` has this file, or a copy that passes for it. */
bool names_is_loaded(const struct link_map *member, const struct stat *original);
