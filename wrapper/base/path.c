#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return xstrdup(".");
    return xstrndup(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_join(const char *directory, const char *name)
{
    if (name[0] == '/' || !directory[0])
        return xstrdup(name);
    return xasprintf("%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", name);
}

char *path_from(const char *directory, const char *path)
{
    while (text_starts_with(path, "./"))
        path += 1 + strspn(path + 1, "/");
    return !path[0] || text_equal(path, ".") ? xstrdup(directory) : path_join(directory, path);
}

char *path_absolute(const char *path)
{
    AUTO_FREE char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    return here ? path_from(here, path) : xstrdup(path);
}

bool path_exists_in(const char *directory, const char *name)
{
    AUTO_FREE char *path = path_join(directory, name);
    return access(path, F_OK) == 0;
}

bool path_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static char *if_executable(const char *directory, const char *path)
{
    AUTO_FREE char *full = directory ? path_from(directory, path) : xstrdup(path);
    return path_is_executable(full) ? STEAL(full) : NULL;
}

char *path_search(const char *entries, const char *directory, const char *name)
{
    if (strchr(name, '/'))
        return if_executable(directory, name);
    for (const char *entry = entries;;) {
        size_t length = strcspn(entry, ":");
        AUTO_FREE char *candidate = length ? xasprintf("%.*s/%s", (int)length, entry, name) : path_join(".", name);
        char *found = if_executable(directory, candidate);
        if (found || !entry[length])
            return found;
        entry += length + 1;
    }
}

char *path_find_program(const char *name)
{
    const char *entries = getenv("PATH");
    return path_search(entries ? entries : DEFAULT_SEARCH_PATH, NULL, name);
}

char *path_of_self(void)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    if (length > 0 && (size_t)length < sizeof path)
        return xstrndup(path, (size_t)length);
    /* Build chroots often have no /proc. */
    const char *executed = (const char *)getauxval(AT_EXECFN);
    return executed ? realpath(executed, NULL) : NULL;
}

char *path_user_directory_of(const char *base, const char *home, const char *under_home)
{
    if (base && base[0] == '/')
        return path_join(base, "fpcc");
    return home ? xasprintf("%s/%s/fpcc", home, under_home) : NULL;
}

char *path_user_directory(const char *variable, const char *under_home)
{
    return path_user_directory_of(env_value(variable), env_value("HOME"), under_home);
}

bool path_make_directories(const char *path, Error *error)
{
    int result = mkdir(path, 0700);
    if (result != 0 && errno == ENOENT) {
        AUTO_FREE char *parent = path_parent(path);
        if (!text_equal(parent, path) && !path_make_directories(parent, error))
            return false;
        result = mkdir(path, 0700);
    }
    if (result == 0 || (errno == EEXIST && path_is_directory(path)))
        return true;
    return error_from_errno(error, "cannot create %s", path);
}
