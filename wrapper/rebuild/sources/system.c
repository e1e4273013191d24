#include "rebuild/sources/system.h"

#include <limits.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "package/paths.h"
#include "rebuild/build.h"
#include "rebuild/build_environment.h"
#include "rebuild/compare/linking.h"
#include "rebuild/placements/overlay/linked.h"
#include "rebuild/placements/overlay/publish.h"

/* A venv, pyenv or conda on PATH would lend its Python, compiler or libraries to the distribution's rules. */
#define SYSTEM_SETTINGS                                                                                                \
    "CC CXX CPP FC AR LD CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH "        \
    "CMAKE_PREFIX_PATH MAKEFLAGS PYTHONHOME PYTHONPATH VIRTUAL_ENV CONDA_PREFIX LANGUAGE LC_ALL=C.UTF-8 "              \
    "PATH=/usr/sbin:/usr/bin:/sbin:/bin"

static bool fits_overlay(const char *path, Error *error)
{
    if (linked_kind_of(path) == LINKED_OTHER)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is not a library or dynamically linked program of this machine's architecture", path);
    AUTO_FREE char *build_id = linked_build_id(path);
    if (!build_id)
        return error_set(error, ERROR_UNSUPPORTED, "%s has no build ID, by which to notice an upgrade", path);
    AUTO_FREE char *hook = overlay_installed_hook(error);
    return hook != NULL;
}

RebuildUnit *system_unit(const RebuildContext *context, const SourceKind *kind, void *source, const char *name,
                         const char *version, const char *path, Error *error)
{
    if (fits_overlay(path, error))
        return unit_new(context, kind, source,
                        rebuild_step_new(path_is_python(path) ? REBUILD_INTERPRETER : REBUILD_SYSTEM, name, version));
    kind->free(source);
    return NULL;
}

Environment system_environment(const char *directory)
{
    Environment environment = build_environment(directory);
    AUTO_STRLIST settings = {0};
    strlist_add_split(&settings, SYSTEM_SETTINGS, " ");
    environment_set_all(&environment, &settings);
    return environment;
}

/* A link in the tree may be absolute, and then leads to the system's file, so only its last name is believed. */
static char *regular_file_at(const char *directory, const char *name)
{
    char target[PATH_MAX] = {0};
    AUTO_FREE char *path = path_join(directory, name);
    if (readlink(path, target, sizeof target - 1) > 0) {
        free(path);
        path = path_join(directory, path_base(target));
    }
    AUTO_FREE char *real = realpath(path, NULL);
    return real && text_equal(real, path) ? STEAL(path) : NULL;
}

/* A package may say /lib for /usr/lib, and another version's library has another file name but the same soname. */
static char *copy_in(const char *tree, const char *original)
{
    AUTO_DYNAMIC *dynamic = dynamic_of_file(original);
    AUTO_FREE char *parent = path_parent(original);
    const char *places[] = {parent, text_starts_with(parent, "/usr/") ? text_after(parent, "/usr") : parent};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *directory = xasprintf("%s%s", tree, places[i]);
        char *copy = regular_file_at(directory, path_base(original));
        if (!copy && dynamic && dynamic->soname)
            copy = regular_file_at(directory, path_base(dynamic->soname));
        if (copy)
            return copy;
    }
    return NULL;
}

/* A program in the overlay costs an exec and sees another /proc/self/exe, so none goes in unasked but Python. */
static bool is_to_be_replaced(const RebuildStep *step, const char *path, LinkedKind kind)
{
    return kind == LINKED_LIBRARY ||
           (kind == LINKED_PROGRAM &&
            (strlist_contains(&step->files, path) || (step->kind == REBUILD_INTERPRETER && path_is_python(path))));
}

bool system_pair(RebuildUnit *unit, const StrList *installed, const char *tree)
{
    RebuildStep *step = &unit->step;
    AUTO_FREE char *root = realpath(tree, NULL);
    bool has_wanted = false;
    for (size_t i = 0; i < installed->count; i++) {
        const char *original = installed->items[i];
        bool is_wanted = strlist_contains(&step->files, original);
        LinkedKind kind = linked_kind_of(original);
        AUTO_FREE char *build_id = is_to_be_replaced(step, original, kind) ? linked_build_id(original) : NULL;
        AUTO_FREE char *copy = build_id && root ? copy_in(root, original) : NULL;
        if (copy && linked_kind_of(copy) == kind) {
            has_wanted |= is_wanted;
            VECTOR_PUSH(&unit->pairs, (FilePair){PAIR_OF_SYSTEM, xstrdup(path_base(original)), xstrdup(original),
                                                 STEAL(copy), is_wanted});
        } else if (is_wanted && build_id) {
            return rebuild_step_fail(step, OBSTACLE_BROKE, "its build does not make %s", original);
        }
    }
    return has_wanted ||
           rebuild_step_fail(step, OBSTACLE_BROKE, "its build makes none of the files that were asked for");
}
