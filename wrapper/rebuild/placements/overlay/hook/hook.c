/*
 * An rtld-audit(7) module. The loader searches for each library as it always does; only when it is about to open a
 * file that the overlay was made for is it given the copy, which then goes by that file's name. So an upgraded file,
 * conda's and a wheel's own are never replaced, however old the variables are, and an RPATH makes no difference.
 *
 * The loader holds its lock during every call. Whatever fails here leaves the process on the system's files.
 */
#include "rebuild/placements/overlay/hook/table.h"

#if OVERLAY_HOOK_RUNS_HERE

#include <linux/limits.h>

#include "rebuild/placements/overlay/hook/bare.h"
#include "rebuild/placements/overlay/hook/copies.h"
#include "rebuild/placements/overlay/hook/names.h"
#include "rebuild/placements/overlay/hook/restart.h"
#include "rebuild/placements/overlay/hook/tls.h"

#define EXPORTED __attribute__((visibility("default")))

/* What the latest search was answered with. */
static struct {
    const OverlayRow *row; /* NULL if that was no copy */
    HookedFile original;
    char path[PATH_MAX];   /* of the original */
    char record[PATH_MAX]; /* the name that the loader will give it */
} chosen;

static unsigned objects_opened;
static bool can_restart; /* no code of the program has run */

/* It reads symbols from the file that a library is named after, and would put its breakpoints amiss in a copy. */
static bool is_under_debugger(void)
{
    char text[512];
    text[bare_read("/proc/self/status", text, sizeof text - 1)] = '\0';
    const char *tracer = bare_find(text, "\nTracerPid:\t");
    size_t pid = tracer ? bare_number(tracer) : 0;
    if (!pid)
        return false;
    char path[64];
    bare_append(bare_append_number(bare_append(path, "/proc/"), pid), "/comm");
    text[bare_read(path, text, sizeof text - 1)] = '\0';
    return bare_find(text, "gdb") || bare_find(text, "lldb");
}

/* glibc hands a constructor what it hands main. */
__attribute__((constructor)) static void start(int count, char **argv, char **envp)
{
    (void)count;
    restart_arrive(argv, envp);
    const char *modules = restart_variable("LD_AUDIT=");
    /* Under ldd, nothing is going to run. */
    can_restart = !restart_variable("LD_TRACE_LOADED_OBJECTS=");
    if (modules && can_restart && !is_under_debugger())
        copies_open(modules);
}

EXPORTED unsigned la_version(unsigned version)
{
    return version; /* what is used here is the same in each, and AArch64's loader accepts only its own */
}

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    chosen.row = NULL;
    if ((flag == LA_SER_ORIG && !bare_find(name, "/")) || bare_length(name) >= PATH_MAX)
        return (char *)name;
    const char *path = copies_outside(name);
    const OverlayRow *row = object_read(path, &chosen.original) ? copies_of_library(path, &chosen.original) : NULL;
    /* Given the system's file, the loader finds the one that it has, whichever of the two that is. */
    if (!row || names_is_loaded((const struct link_map *)*cookie, &chosen.original.inode))
        return (char *)path;
    /* A library that is searched for keeps the name that was tried; one that is opened by its path does not. */
    const char *copy = flag == LA_SER_ORIG ? names_with_room(copies_path(row), path) : copies_path(row);
    if (!copy)
        return (char *)path;
    chosen.row = row;
    bare_append(chosen.path, path);
    bare_append(chosen.record, flag == LA_SER_ORIG ? copy : name);
    return (char *)copy;
}

/* The kernel has mapped the program before any variable counts, so the rebuilt one takes an exec of its own. */
static void replace_program(void)
{
    HookedFile file;
    if (object_read("/proc/self/exe", &file))
        for (const OverlayRow *row = NULL; (row = copies_of_program(&file, row));)
            restart_as(copies_path(row));
}

static void meet_library(struct link_map *map)
{
    const OverlayRow *row = chosen.row && bare_equal(map->l_name, chosen.record) ? chosen.row : NULL;
    chosen.row = NULL;
    const char *path = row ? chosen.path : copies_outside(map->l_name);
    if (!bare_equal(map->l_name, path))
        names_restore(map, path);
    HookedFile file;
    if (!object_read(row ? copies_path(row) : map->l_name, &file))
        return;
    names_identify(map, &file.inode, row ? &chosen.original.inode : &file.inode);
    if (row)
        copies_meet_library(row);
    if (can_restart)
        tls_make_room(map, &file);
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)lmid, (void)cookie;
    /* First comes the program, then the loader. */
    if (++objects_opened == 1) {
        tls_make_room(map, NULL);
    } else if (objects_opened == 2) {
        names_learn(map);
        copies_meet_loader(map->l_name);
        replace_program();
    } else {
        meet_library(map);
    }
    return 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    can_restart &= flag != LA_ACT_CONSISTENT;
}

#endif
