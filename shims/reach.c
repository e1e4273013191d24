#include "reach.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/private.h"
#include "base/shell.h"
#include "base/text.h"
#include "buildlog/run_context.h"
#include "policy/compiler.h"

#define MARKER ".fpcc-linked"

/* The installers' own, undocumented names: pip's and uv's. */
static const char *const THROWAWAYS[] = {"/pip-build-env-", "/builds-v0/.tmp"};

/* The length of the part of `path` that names a throwaway environment, or 0. */
static size_t throwaway_length(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(THROWAWAYS) && path[0] == '/'; i++) {
        const char *found = strstr(path, THROWAWAYS[i]);
        const char *rest = found ? strchr(found + strlen(THROWAWAYS[i]), '/') : NULL;
        if (rest)
            return (size_t)(rest - path);
    }
    return 0;
}

static void link_names_from(const char *directory, const char *bin, const char *self)
{
    AUTO_STRLIST names = directory_names(directory);
    for (size_t i = 0; i < names.count; i++) {
        Language language = compiler_name_language(names.items[i]);
        if (language != LANGUAGE_CXX && language != LANGUAGE_FORTRAN)
            continue;
        /* A name with no compiler behind it would make the build system choose a compiler that is not there. */
        AUTO_FREE char *real = compiler_on_path(names.items[i]);
        AUTO_FREE char *link = path_join(bin, names.items[i]);
        if (real)
            (void)!symlink(self, link);
    }
}

static void link_names(const StrList *path, const char *bin)
{
    AUTO_FREE char *marker = path_join(bin, MARKER);
    if (access(marker, F_OK) == 0)
        return;
    AUTO_FREE char *root = xstrndup(bin, throwaway_length(bin));
    AUTO_FREE char *self = path_of_self();
    if (!self || !directory_is_private(root, PRIVATE_OF_INSTALLER) || !path_make_directories(bin, NULL) ||
        !directory_is_private(bin, PRIVATE_OF_INSTALLER))
        return;
    for (size_t i = 0; i < path->count; i++)
        link_names_from(path->items[i], bin, self);
    AUTO_CLOSE int done = open(marker, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

static bool cxx_misses_shim(void)
{
    AUTO_STRLIST words = {0};
    shell_split(env_value("CXX") ? env_value("CXX") : "c++", &words);
    for (size_t i = 0; i < words.count; i++) {
        AUTO_FREE char *program =
            is_launcher_name(path_base(words.items[i])) ? NULL : path_find_program(words.items[i]);
        if (program)
            return !file_is_shim(program);
    }
    return false;
}

/* By the variables of pip, uv and other front ends. */
static bool is_under_installer(void)
{
    return env_value("PIP_BUILD_TRACKER") || env_value("_PYPROJECT_HOOKS_BUILD_BACKEND") ||
           env_value("PEP517_BUILD_BACKEND") || env_value("UV_INTERNAL__BUILD_DIR");
}

/* False if PATH has no throwaway environment. */
static bool link_into_throwaway(const char *entries)
{
    bool may_have_one = false;
    for (size_t i = 0; i < COUNT_OF(THROWAWAYS); i++)
        may_have_one |= memmem(entries, strlen(entries), THROWAWAYS[i], strlen(THROWAWAYS[i])) != NULL;
    AUTO_STRLIST path = {0};
    if (may_have_one)
        strlist_add_split(&path, entries, ":");
    for (size_t i = 0; i < path.count; i++) {
        if (throwaway_length(path.items[i]) && text_ends_with(path.items[i], "/bin")) {
            link_names(&path, path.items[i]);
            return true;
        }
    }
    return false;
}

const char *reach_other_languages(void)
{
    if (env_value(RUN_LOG_VARIABLE))
        return NULL;
    const char *entries = env_value("PATH");
    bool isolated = entries && link_into_throwaway(entries);
    if (!(isolated || is_under_installer()) || !cxx_misses_shim())
        return NULL;
    return "CC=fpcc does not reach the C++ compiler of this build, so any C++ in it gets no frame pointers. Set "
           "CXX=fpc++ too, or put 'fpcc run' before the command.";
}

bool is_reached_by_link(void)
{
    const char *executed = (const char *)getauxval(AT_EXECFN);
    return executed && throwaway_length(executed);
}
