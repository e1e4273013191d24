/* From what the user or a sample names to a planned step. */
#include "rebuild/system/system.h"

#include "base/file.h"
#include "base/ld_cache.h"
#include "base/path.h"
#include "base/text.h"
#include "base/words.h"
#include "check/search_path.h"
#include "package/paths.h"
#include "rebuild/placements/overlay/linked.h"
#include "rebuild/placements/overlay/overlay.h"
#include "rebuild/placements/overlay/publish.h"
#include "rebuild/system/pairs.h"
#include "rebuild/system/providers.h"

static void add_real_path(StrList *files, const char *path)
{
    AUTO_FREE char *real = path[0] ? realpath(path, NULL) : NULL;
    /* Under `fpcc exec`, an interpreter that is asked for its library names the overlay's. */
    if (real)
        strlist_add_unique(files, overlay_original_of(real) ?: real);
}

/* The one that the loader would take. */
static void add_library_named(StrList *files, const char *name)
{
    AUTO(file_unmap) ByteSpan own = {0};
    AUTO(file_unmap) ByteSpan cache = {0};
    file_map("/proc/self/exe", &own, NULL);
    file_map(LD_CACHE, &cache, NULL);
    Dynamic *self = dynamic_read(own);
    AUTO_STRLIST users = {0};
    AUTO_STRLIST defaults = {0};
    if (self) {
        search_path_add(&users, env_value("LD_LIBRARY_PATH"), NULL, self->target);
        search_path_add_defaults(&defaults, self->interpreter, self->target);
    }
    dynamic_free(self);
    AUTO_STRLIST cached = ld_cache_find(cache, name);
    AUTO_STRLIST paths = {0};
    for (size_t i = 0; i < users.count; i++)
        strlist_add_owned(&paths, path_join(users.items[i], name));
    strlist_add_all(&paths, &cached);
    for (size_t i = 0; i < defaults.count; i++)
        strlist_add_owned(&paths, path_join(defaults.items[i], name));
    for (size_t i = 0; i < paths.count && !files->count; i++)
        if (linked_kind_of(paths.items[i]) == LINKED_LIBRARY)
            add_real_path(files, paths.items[i]);
}

static bool find_files(const RebuildContext *context, const char *wanted, StrList *files, Error *error)
{
    if (strchr(wanted, '/')) {
        add_real_path(files, wanted);
        return files->count || error_from_errno(error, "%s", wanted);
    }
    if (words_contain("python python3", wanted)) {
        if (context->python && context->python->binary) {
            add_real_path(files, context->python->binary);
            add_real_path(files, context->python->libpython);
        }
        return files->count || error_set(error, ERROR_UNSUPPORTED, "there is no Python; name one with --python");
    }
    if (strstr(wanted, ".so"))
        add_library_named(files, wanted);
    if (!files->count)
        providers_files_of_package(wanted, files);
    return files->count ||
           error_set(error, ERROR_UNSUPPORTED, "%s is no library, and no installed package with machine code", wanted);
}

static const char *why_foreign(const char *path)
{
    AUTO_FREE char *dpkg = path_find_program("dpkg-query");
    return path_is_conda(path)             ? "belongs to conda, and the system's library is no stand-in for it"
           : path_site_length(path)        ? "came with a wheel, and the system's library is no stand-in for it"
           : !dpkg && path_is_system(path) ? "is from a distribution that --system does not know: it needs dpkg and apt"
                                           : "belongs to no installed package; rebuild it under `fpcc run`";
}

bool system_step_for(const RebuildContext *context, const char *wanted, RebuildStep *step, Error *error)
{
    if (overlay_holds_file(wanted))
        return error_set(error, ERROR_UNSUPPORTED, "%s is rebuilt already", overlay_original_of(wanted));
    AUTO_STRLIST files = {0};
    if (!find_files(context, wanted, &files, error) || !files.count)
        return false;
    const char *first = files.items[0];
    AUTO(installed_source_free) InstalledSource source = {0};
    if (!provider_of_file(first, &source))
        return error_set(error, ERROR_UNSUPPORTED, "%s %s", first, why_foreign(first));
    if (linked_kind_of(first) == LINKED_OTHER)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is not a library or dynamically linked program of this "
                         "machine's architecture",
                         first);
    AUTO_FREE char *build_id = linked_build_id(first);
    if (!build_id)
        return error_set(error, ERROR_UNSUPPORTED, "%s has no build ID, by which to notice an upgrade", first);
    AUTO_FREE char *hook = overlay_installed_hook(error);
    if (!hook)
        return false;

    *step = rebuild_step_new(path_is_python(first) ? REBUILD_INTERPRETER : REBUILD_SYSTEM, source.name, source.version);
    strlist_add_all(&step->files, &files);
    return true;
}
