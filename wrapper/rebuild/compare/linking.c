#include "rebuild/compare/linking.h"

#include "base/file.h"
#include "base/glob.h"
#include "base/ld_cache.h"
#include "base/path.h"
#include "base/text.h"
#include "binary/elf/exports.h"
#include "check/search_path.h"
#include "rebuild/step.h"

/* Which parts of the C runtime a file names depends on the linker and the age of glibc, not on its code. */
static const char *const C_RUNTIME[] = {"libc.so*",   "libc.musl-*",  "libm.so.*",     "libdl.so.*", "libpthread.so.*",
                                        "librt.so.*", "libutil.so.*", "libgcc_s.so.*", "ld-linux*",  "ld64.so.*"};

/* That of manylinux2014. Older ones are not worth a note. */
#define OLDEST_GLIBC "GLIBC_2.17"

typedef struct {
    Dynamic *dynamic;
    StrList exports, imports, versions;
} Linking;

static Linking linking_of(const char *path)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    Linking linking = {.dynamic = path && file_map(path, &bytes, NULL) ? dynamic_read(bytes) : NULL};
    exports_read(bytes, &linking.exports);
    imports_read(bytes, &linking.imports, &linking.versions);
    return linking;
}

static void linking_free(Linking *linking)
{
    dynamic_free(linking->dynamic);
    strlist_free(&linking->exports);
    strlist_free(&linking->imports);
    strlist_free(&linking->versions);
}

Dynamic *dynamic_of_file(const char *path)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    return file_map(path, &bytes, NULL) ? dynamic_read(bytes) : NULL;
}

void dynamic_free_pointee(Dynamic **dynamic)
{
    dynamic_free(*dynamic);
}

LinkedKind linked_kind_of(const char *path)
{
    AUTO_DYNAMIC *file = text_ends_with(path, ".debug") ? NULL : dynamic_of_file(path);
    AUTO_DYNAMIC *own = file ? dynamic_of_file("/proc/self/exe") : NULL;
    if (!own || !target_equal(file->target, own->target))
        return LINKED_OTHER;
    /* libc can be run, and is a library all the same. */
    if (file->interpreter && !file->soname)
        return LINKED_PROGRAM;
    return file->soname || file->needed.count || strstr(path_base(path), ".so") ? LINKED_LIBRARY : LINKED_OTHER;
}

static void add_each_with(StrList *paths, const StrList *directories, const char *name)
{
    for (size_t i = 0; i < directories->count; i++)
        strlist_add_owned(paths, path_join(directories->items[i], name));
}

char *library_for(const char *path, const Dynamic *dynamic, const char *name)
{
    AUTO_FREE char *origin = path_parent(path);
    AUTO_STRLIST first = {0};
    AUTO_STRLIST defaults = {0};
    search_path_add(&first, dynamic->runpath ? NULL : dynamic->rpath, origin, dynamic->target);
    search_path_add(&first, env_value("LD_LIBRARY_PATH"), NULL, dynamic->target);
    search_path_add(&first, dynamic->runpath, origin, dynamic->target);
    search_path_add_defaults(&defaults, dynamic->interpreter, dynamic->target);
    AUTO(file_unmap) ByteSpan cache = {0};
    file_map(LD_CACHE, &cache, NULL);
    AUTO_STRLIST cached = ld_cache_find(cache, name);
    AUTO_STRLIST paths = {0};
    add_each_with(&paths, &first, name);
    strlist_add_all(&paths, &cached);
    add_each_with(&paths, &defaults, name);
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_DYNAMIC *library = dynamic_of_file(paths.items[i]);
        if (library && target_equal(library->target, dynamic->target))
            return xstrdup(paths.items[i]);
    }
    return NULL;
}

/* Of a wheel, only C names are an interface: compilers differ in which C++ templates they leave exported. */
static void compare_exports(const FilePair *pair, const Linking *before, const Linking *after, StrList *differences)
{
    AUTO_STRLIST missing = {0};
    AUTO_STRLIST lost = {0};
    exports_add_missing(&before->exports, &after->exports, &missing);
    for (size_t i = 0; i < missing.count; i++)
        if (pair->kind >= PAIR_OF_PREFIX || missing.items[i][0] != '_')
            strlist_add(&lost, missing.items[i]);
    differences_add(differences, pair->name, "lacks", &lost);
}

/* Some linkers list a library that nothing is taken from. */
static bool takes_from(const FilePair *pair, const Linking *user, const char *name)
{
    AUTO_FREE char *path = library_for(pair->original, user->dynamic, name);
    AUTO(linking_free) Linking library = linking_of(path);
    for (size_t i = 0; i < library.exports.count; i++)
        *strchrnul(library.exports.items[i], '@') = '\0';
    strlist_sort(&library.exports);
    AUTO_STRLIST elsewhere = {0};
    exports_add_missing(&user->imports, &library.exports, &elsewhere);
    return elsewhere.count < user->imports.count;
}

static void compare_needed(const FilePair *pair, const Linking *before, const Linking *after, const StrList *known,
                           StrList *differences)
{
    AUTO_STRLIST added = {0};
    AUTO_STRLIST dropped = {0};
    for (char **name = after->dynamic->needed.items; name && *name; name++)
        if (!strlist_contains(known, *name) && !GLOBS_MATCH(C_RUNTIME, *name))
            strlist_add(&added, *name);
    /* What is called in libstdc++, and what is inlined from it, is the compiler's choice. */
    for (char **name = before->dynamic->needed.items; name && *name; name++)
        if (!strlist_contains(&after->dynamic->needed, *name) && !GLOBS_MATCH(C_RUNTIME, *name) &&
            !text_starts_with(*name, "libstdc++.") && takes_from(pair, before, *name))
            strlist_add(&dropped, *name);
    differences_add(differences, pair->name, "now needs", &added);
    differences_add(differences, pair->name, "no longer uses", &dropped);
}

/* Whether the original needs this version or a later one of its series, as GLIBC_2.17 is to GLIBC_2.14. */
static bool is_covered(const char *version, const StrList *needed)
{
    size_t series = strcspn(version, "0123456789");
    if (text_starts_with(version, "GLIBC_2.") && strverscmp(version, OLDEST_GLIBC) <= 0)
        return true;
    for (size_t i = 0; i < needed->count; i++) {
        const char *other = strrchr(needed->items[i], ' ') + 1;
        if (strncmp(other, version, series) == 0 && strverscmp(other, version) >= 0)
            return true;
    }
    return false;
}

static bool defines_versions(const Linking *library)
{
    for (size_t i = 0; i < library->exports.count; i++)
        if (strchr(library->exports.items[i], '@'))
            return true;
    return false;
}

/* A file that is loaded on first use would otherwise fail long after the rebuild was called good. */
static bool check_versions(const FilePair *pair, const Linking *before, const Linking *after, StrList *notes,
                           Error *error)
{
    for (size_t i = 0; i < after->versions.count; i++) {
        const char *need = after->versions.items[i], *version = strrchr(need, ' ') + 1;
        if (strlist_contains(&before->versions, need))
            continue;
        AUTO_FREE char *name = xstrndup(need, (size_t)(version - 1 - need));
        AUTO_FREE char *path = library_for(pair->original, after->dynamic, name);
        AUTO(linking_free) Linking library = linking_of(path);
        AUTO_FREE char *symbol = xasprintf("@%s", version);
        bool is_there = !defines_versions(&library);
        for (size_t k = 0; !is_there && k < library.exports.count; k++)
            is_there = text_ends_with(library.exports.items[k], symbol);
        if (!is_there && pair->kind != PAIR_OF_SYSTEM)
            return error_set(error, ERROR_UNSUPPORTED, "%s needs %s, which %s lacks", pair->name, version, path);
        if (text_starts_with(version, "GLIBC") && !is_covered(version, &before->versions))
            strlist_add_unique(notes, version);
    }
    return true;
}

bool linking_compare(const FilePair *pair, const StrList *known, CodeComparison *comparison, Error *error)
{
    AUTO(linking_free) Linking before = linking_of(pair->original);
    AUTO(linking_free) Linking after = linking_of(pair->rebuilt);
    if (!before.dynamic || !after.dynamic || !target_equal(before.dynamic->target, after.dynamic->target))
        return error_set(error, ERROR_MALFORMED, "%s is not for the same machine as the original", pair->name);
    StrList *differences = &comparison->differences;
    const char *was = before.dynamic->soname ?: "none", *is = after.dynamic->soname ?: "none";
    if (!text_equal(was, is) && pair->kind != PAIR_OF_WHEEL)
        strlist_add_owned(differences, xasprintf("%s has the soname %s, not %s", pair->name, is, was));
    if (pair->kind >= PAIR_OF_PREFIX || !before.dynamic->interpreter)
        compare_exports(pair, &before, &after, differences);
    compare_needed(pair, &before, &after, known, differences);
    const char *search_path = after.dynamic->runpath ?: after.dynamic->rpath ?: "";
    if (pair->kind == PAIR_OF_SYSTEM && after.dynamic->interpreter && !after.dynamic->soname &&
        strstr(search_path, "ORIGIN"))
        strlist_add_owned(differences,
                          xasprintf("%s looks for files beside itself, which the overlay lacks", pair->name));
    return check_versions(pair, &before, &after, &comparison->notes, error);
}
