#include "rebuild/placements/overlay/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/files.h"
#include "rebuild/placements/overlay/hook/digest.h"
#include "rebuild/placements/overlay/linked.h"
#include "rebuild/placements/overlay/seal.h"

/* The mirror takes its directory's time once it is complete, so that only a change there has it read again. */
static void link_neighbours(const char *directory, const char *mirror)
{
    struct stat systems, own;
    if (stat(directory, &systems) != 0 || stat(mirror, &own) != 0 ||
        (systems.st_mtim.tv_sec == own.st_mtim.tv_sec && systems.st_mtim.tv_nsec == own.st_mtim.tv_nsec))
        return;
    AUTO_STRLIST names = directory_names(directory);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *target = path_join(directory, names.items[i]);
        AUTO_FREE char *link = path_join(mirror, names.items[i]);
        if (symlink(target, link) != 0 && errno != EEXIST)
            return;
    }
    utimensat(AT_FDCWD, mirror, (struct timespec[]){systems.st_atim, systems.st_mtim}, 0);
}

/* Never a directory that holds the overlay, so neither the root nor a home: links to those would run in a circle. */
static void link_surroundings(const char *place, const char *original)
{
    AUTO_FREE char *directory = xstrdup(original);
    for (char *slash; (slash = strrchr(directory, '/'));) {
        *slash = '\0';
        const char *inside = text_after(place, directory);
        if (inside && *inside == '/')
            return;
        AUTO_FREE char *mirror = xasprintf("%s" OVERLAY_FILES "%s", place, directory);
        link_neighbours(directory, mirror);
    }
}

/* One for each program, or it would be written through another's links; and for each loader, whose path it holds. */
static char *place_of(const OverlayEntry *entry, const OverlayFile *program, const char *loader)
{
    uint64_t key = 0;
    for (const char *c = loader; c && *c; c++)
        key = digest_mix(key, (uint8_t)*c);
    return xasprintf("%s" OVERLAY_RUN "%td-%" PRIx64, entry->directory, program - entry->files.items, key);
}

char *mirror_program(const OverlayEntry *entry, const OverlayFile *program, const char *loader, OverlaySeal *seal)
{
    AUTO_FREE char *place = place_of(entry, program, loader);
    AUTO_FREE char *path = xasprintf("%s" OVERLAY_FILES "%s", place, program->original);
    *seal = seal_of_file(place, path);
    if (!seal->stamp) {
        tree_remove(place);
        AUTO_FREE char *parent = path_parent(path);
        if (!directories_make_alike(parent, NULL) ||
            !(loader ? linked_copy_with_loader(program->copy, loader, path, NULL)
                     : file_duplicate(program->copy, path, NULL)))
            return NULL;
        *seal = seal_of_file(place, path);
    }
    link_surroundings(place, program->original);
    return seal->stamp ? STEAL(path) : NULL;
}
