#include "rebuild/system/pairs.h"

#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "binary/elf/exports.h"
#include "binary/elf/linkage.h"
#include "check/coverage.h"
#include "check/scan.h"
#include "package/paths.h"
#include "rebuild/distribution/natives.h"
#include "rebuild/placements/overlay/linked.h"

static void dynamic_free_pointee(Dynamic **dynamic)
{
    dynamic_free(*dynamic);
}
#define AUTO_DYNAMIC AUTO(dynamic_free_pointee) Dynamic

static Dynamic *dynamic_of(const char *path)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    return file_map(path, &bytes, NULL) ? dynamic_read(bytes) : NULL;
}

static StrList exports_of(const char *path)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    StrList exports = {0};
    if (file_map(path, &bytes, NULL))
        exports_read(bytes, &exports);
    return exports;
}

LinkedKind linked_kind_of(const char *path)
{
    AUTO_DYNAMIC *file = text_ends_with(path, ".debug") ? NULL : dynamic_of(path);
    AUTO_DYNAMIC *own = file ? dynamic_of("/proc/self/exe") : NULL;
    if (!own || !target_equal(file->target, own->target))
        return LINKED_OTHER;
    /* libc can be run, and is a library all the same. */
    if (file->interpreter && !file->soname)
        return LINKED_PROGRAM;
    return file->soname || file->needed.count || strstr(path_base(path), ".so") ? LINKED_LIBRARY : LINKED_OTHER;
}

static bool is_loader(const char *path)
{
    return text_starts_with(path_base(path), "ld-linux") && linked_kind_of(path) == LINKED_LIBRARY;
}

bool source_is_libc(const InstalledSource *source)
{
    for (size_t i = 0; i < source->files.count; i++)
        if (is_loader(source->files.items[i]))
            return true;
    return false;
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
    AUTO_DYNAMIC *dynamic = dynamic_of(original);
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
static bool is_to_be_replaced(const SystemJob *job, const char *path, LinkedKind kind)
{
    return kind == LINKED_LIBRARY ||
           (kind == LINKED_PROGRAM && (strlist_contains(&job->step->files, path) ||
                                       (job->step->kind == REBUILD_INTERPRETER && path_is_python(path))));
}

static bool has_frame_pointers(const SystemJob *job, const StrList *copies)
{
    AUTO_RESULTS results = scan(&(ScanTargets){.paths = copies}, &(ScanOptions){0});
    if (results.errors.count)
        return rebuild_step_stop(job->step, REBUILD_FAILED, "the rebuilt %s cannot be checked: %s",
                                 path_base(results.errors.items[0].path), results.errors.items[0].message);
    if (coverage_of(&results.tally) != COVERAGE_LACKING)
        return true;
    return rebuild_step_stop(job->step, REBUILD_FAILED,
                             "%zu of %zu rebuilt functions still lack frame pointers: its build gets round `fpcc run`",
                             results.tally.curable, results.tally.functions);
}

bool pairs_find(const SystemJob *job, const char *tree, OverlayEntry *entry)
{
    AUTO_FREE char *root = realpath(tree, NULL);
    OverlayRole of_library = source_is_libc(job->installed) ? ROLE_LIBC_PART : ROLE_LIBRARY;
    AUTO_STRLIST asked_for = {0};
    for (size_t i = 0; i < job->installed->files.count; i++) {
        const char *original = job->installed->files.items[i];
        bool is_asked_for = strlist_contains(&job->step->files, original);
        LinkedKind kind = linked_kind_of(original);
        AUTO_FREE char *build_id = is_to_be_replaced(job, original, kind) ? linked_build_id(original) : NULL;
        AUTO_FREE char *copy = build_id && root ? copy_in(root, original) : NULL;
        if (!copy || linked_kind_of(copy) != kind) {
            if (is_asked_for && build_id)
                return rebuild_step_stop(job->step, REBUILD_FAILED, "its build does not make %s", original);
            continue;
        }
        if (is_asked_for)
            strlist_add(&asked_for, copy);
        OverlayRole role = kind == LINKED_PROGRAM ? ROLE_PROGRAM : is_loader(original) ? ROLE_LOADER : of_library;
        VECTOR_PUSH(&entry->files, (OverlayFile){xstrdup(original), STEAL(build_id), STEAL(copy), role});
    }
    if (!asked_for.count)
        return rebuild_step_stop(job->step, REBUILD_FAILED, "its build makes none of the files that were asked for");
    return has_frame_pointers(job, &asked_for);
}

static void add_names(StrList *differences, const char *file, const char *verb, const StrList *names)
{
    if (!names->count)
        return;
    AUTO_FREE char *some = list_some(names);
    strlist_add_owned(differences, xasprintf("%s %s %s", file, verb, some));
}

static bool uses_origin(const char *search_path)
{
    return search_path && strstr(search_path, "ORIGIN");
}

static void compare_file(const OverlayFile *file, StrList *differences)
{
    AUTO_DYNAMIC *original = dynamic_of(file->original);
    AUTO_DYNAMIC *copy = dynamic_of(file->copy);
    const char *name = path_base(file->original);
    if (!original || !copy) {
        strlist_add_owned(differences, xasprintf("%s cannot be read", name));
        return;
    }
    const char *was = original->soname ?: "none", *is = copy->soname ?: "none";
    if (!text_equal(was, is))
        strlist_add_owned(differences, xasprintf("%s has the soname %s, not %s", name, is, was));

    AUTO_STRLIST wanted = exports_of(file->original);
    AUTO_STRLIST offered = exports_of(file->copy);
    AUTO_STRLIST lost = {0};
    exports_add_missing(&wanted, &offered, &lost);
    add_names(differences, name, "lacks", &lost);

    /* Whether the linker lists the loader itself depends on which of its symbols the compiler happened to use. */
    AUTO_STRLIST needed = {0};
    for (size_t i = 0; i < copy->needed.count; i++)
        if (!strlist_contains(&original->needed, copy->needed.items[i]) &&
            !text_starts_with(copy->needed.items[i], "ld-linux"))
            strlist_add(&needed, copy->needed.items[i]);
    add_names(differences, name, "now needs", &needed);

    if (file->role == ROLE_PROGRAM && (uses_origin(copy->rpath) || uses_origin(copy->runpath)))
        strlist_add_owned(differences, xasprintf("%s looks for files beside itself, which the overlay lacks", name));
}

void pairs_compare(const OverlayEntry *entry, StrList *differences)
{
    VECTOR_EACH (file, &entry->files)
        compare_file(file, differences);
}
