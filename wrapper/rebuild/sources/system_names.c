#include "rebuild/sources/system_names.h"

#include "base/words.h"
#include "package/paths.h"
#include "rebuild/compare/linking.h"
#include "rebuild/sources/debian/installed.h"

static void add_real_path(StrList *files, const char *path)
{
    AUTO_FREE char *real = path[0] ? realpath(path, NULL) : NULL;
    /* Under `fpcc exec`, an interpreter that is asked for its library names the overlay's. */
    if (real)
        strlist_add_unique(files, path_overlay_original(real) ?: real);
}

static void add_library_named(StrList *files, const char *name)
{
    AUTO_DYNAMIC *own = dynamic_of_file("/proc/self/exe");
    AUTO_FREE char *path =
        own ? library_for("/", &(Dynamic){own->target, .interpreter = own->interpreter}, name) : NULL;
    add_real_path(files, path ?: "");
}

bool system_files_named(const RebuildContext *context, const char *name, StrList *files, Error *error)
{
    if (strchr(name, '/')) {
        add_real_path(files, name);
        return files->count || error_from_errno(error, "%s", name);
    }
    if (words_contain("python python3", name)) {
        if (context->python && context->python->binary) {
            add_real_path(files, context->python->binary);
            add_real_path(files, context->python->libpython);
        }
        return files->count || error_set(error, ERROR_UNSUPPORTED, "there is no Python; name one with --python");
    }
    if (strstr(name, ".so"))
        add_library_named(files, name);
    if (!files->count)
        debian_add_main_files(context->dpkg, name, files);
    return files->count ||
           error_set(error, ERROR_UNSUPPORTED, "%s is no library, and no installed package with machine code", name);
}
