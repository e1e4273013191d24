#include "package/paths.h"

#include "base/glob.h"
#include "base/path.h"
#include "base/text.h"

bool path_is_system(const char *path)
{
    static const char *const directories[] = {"/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/", "/libexec/"};
    const char *under_usr = text_after(path, "/usr");
    for (size_t i = 0; i < COUNT_OF(directories); i++)
        if (text_starts_with(under_usr ? under_usr : path, directories[i]))
            return true;
    return false;
}

char *path_conda_prefix(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        if (!text_starts_with(slash, "/lib/") && !text_starts_with(slash, "/bin/"))
            continue;
        AUTO_FREE char *metadata = xasprintf("%.*s/conda-meta", (int)(slash - path), path);
        if (path_is_directory(metadata))
            return xstrndup(path, (size_t)(slash - path));
    }
    return NULL;
}

bool path_is_python(const char *path)
{
    const char *name = path_base(path);
    return text_starts_with(name, "python3") || text_starts_with(name, "libpython") || strstr(path, "/lib-dynload/");
}

bool path_is_libc(const char *path)
{
    static const char *const names[] = {"libc.so*", "libc-2.*", "libc.musl*", "ld-musl-*"};
    return GLOBS_MATCH(names, path_base(path));
}

bool path_is_loader(const char *path)
{
    return text_starts_with(path_base(path), "ld-linux") && strstr(path_base(path), ".so");
}

bool path_is_plain_library(const char *path)
{
    const char *name = path_base(path);
    return text_starts_with(name, "lib") && !strstr(name, ".cpython-") && !strstr(name, ".abi3.");
}

size_t path_site_length(const char *path)
{
    const char *found = strstr(path, "/site-packages/");
    if (!found)
        found = strstr(path, "/dist-packages/");
    return found ? (size_t)(strchr(found + 1, '/') - path) : 0;
}

static bool is_in_bundle_directory(const char *path)
{
    AUTO_FREE char *directory = path_parent(path);
    return text_ends_with(directory, ".libs");
}

char *path_top_level_package(const char *path)
{
    size_t site = path_site_length(path);
    return site && !is_in_bundle_directory(path) ? xstrndup(path, site + 1 + strcspn(path + site + 1, "/")) : NULL;
}

const char *path_overlay_original(const char *path)
{
    const char *entry = strstr(path, "/fpcc/overlay/entries/");
    const char *files = entry ? strstr(entry, "/files/") : NULL;
    return files ? files + strlen("/files") : NULL;
}

bool package_bundles(const Package *package, const char *path)
{
    return (package->kind == PACKAGE_WHEEL || package->kind == PACKAGE_DISTRIBUTION) && !package->origin.editable &&
           is_in_bundle_directory(path);
}
