#include "package/owners.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"

static Manager manager_of_python(const char *path)
{
    AUTO_FREE char *conda = path_conda_prefix(path);
    return conda                             ? MANAGER_CONDA
           : strstr(path, "pyenv/versions/") ? MANAGER_PYENV
           : path_is_system(path)            ? MANAGER_SYSTEM
                                             : MANAGER_USER;
}

static Package *keep(Owners *owners, Package *package)
{
    VECTOR_PUSH(&owners->packages, package);
    return package;
}

static Package *keep_python(Owners *owners, const char *label, const char *version, Manager manager, const char *path)
{
    Package *package = keep(owners, package_new(PACKAGE_INTERPRETER, label, "python", version));
    package->manager = manager;
    package->conda_prefix = path_conda_prefix(path);
    package->fits_overlay = manager == MANAGER_PYENV || (manager == MANAGER_SYSTEM && dpkg_is_in_use());
    return package;
}

/* The first claim holds, as the first entry of the import path does. */
static void claim(Owners *owners, const char *path, Package *package)
{
    void **slot = hashmap_slot(&owners->by_path, path, strlen(path));
    if (!*slot)
        *slot = package;
}

/* PREFIX/bin/python3.N for PREFIX/lib/python3.N/site-packages; for the site of --user, python3.N on PATH. */
static char *python_of_site(const char *site)
{
    AUTO_FREE char *versioned = path_parent(site);
    AUTO_FREE char *lib = path_parent(versioned);
    AUTO_FREE char *prefix = path_parent(lib);
    AUTO_FREE char *python = xasprintf("%s/bin/%s", prefix, path_base(versioned));
    if (!text_starts_with(path_base(versioned), "python"))
        return NULL;
    if (path_is_executable(python))
        return STEAL(python);
    return text_equal(path_base(prefix), ".local") ? path_find_program(path_base(versioned)) : NULL;
}

/* $PYTHONPATH with absolute entries, if `directory` is one of them. */
static char *python_path_with(const char *directory)
{
    AUTO_FREE char *wanted = realpath(directory, NULL);
    AUTO_STRLIST given = {0};
    AUTO_STRLIST entries = {0};
    strlist_add_split(&given, env_value("PYTHONPATH") ? env_value("PYTHONPATH") : "", ":");
    for (size_t i = 0; i < given.count; i++) {
        AUTO_FREE char *real = realpath(given.items[i], NULL);
        if (real)
            strlist_add(&entries, real);
    }
    return wanted && strlist_contains(&entries, wanted) ? strlist_join(&entries, ":") : NULL;
}

static Manager manager_of(const Distribution *distribution, const Interpreter *python, bool is_on_python_path)
{
    if (path_is_system(distribution->directory) || (python && python->externally_managed && !is_on_python_path))
        return MANAGER_SYSTEM;
    return text_equal(distribution->installer, "conda") ? MANAGER_CONDA : MANAGER_USER;
}

static Installer installer_of(const Distribution *distribution, const Interpreter *python)
{
    if (python && python->installer != INSTALLER_PIP)
        return python->installer;
    if (!text_equal(distribution->installer, "uv"))
        return INSTALLER_PIP;
    AUTO_FREE char *uv = path_find_program("uv");
    return uv || !python ? INSTALLER_UV : INSTALLER_PIP;
}

static void set_origin(Owners *owners, Package *package, const Origin *origin)
{
    package->origin = *origin;
    package->origin.location = xstrdup(origin->location);
    package->sources_are_gone = origin->location[0] == '/' && access(origin->location, F_OK) != 0;
    if (origin->editable)
        claim(owners, origin->location, package);
}

static void add_distribution(Owners *owners, const Distribution *distribution, const Interpreter *python)
{
    AUTO_FREE char *label = xasprintf("%s %s", distribution->name, distribution->version);
    Package *package =
        keep(owners, package_new(PACKAGE_DISTRIBUTION, text_trim(label), distribution->name, distribution->version));
    package->python = python ? xstrdup(python->executable) : python_of_site(distribution->directory);
    package->installer = installer_of(distribution, python);
    package->python_path = python_path_with(distribution->directory);
    package->manager = manager_of(distribution, python, package->python_path != NULL);
    if (package->manager == MANAGER_CONDA)
        package->conda_prefix = path_conda_prefix(distribution->directory);
    package->origin_is_damaged = distribution->origin_is_damaged;
    /* conda's packages keep the direct_url.json of the machine that built them. */
    if (distribution->origin.location && package->manager != MANAGER_CONDA)
        set_origin(owners, package, &distribution->origin);

    claim(owners, distribution->info, package);
    for (size_t i = 0; i < distribution->files.count; i++)
        claim(owners, distribution->files.items[i], package);
    for (size_t i = 0; i < distribution->top_level.count; i++) {
        AUTO_FREE char *path = path_join(distribution->directory, distribution->top_level.items[i]);
        claim(owners, path, package);
    }
}

/* Marks a directory as read, and says whether it was not before. */
static bool is_new_site(Owners *owners, const char *directory)
{
    size_t known = owners->sites.count;
    hashmap_slot(&owners->sites, directory, strlen(directory));
    return owners->sites.count > known;
}

void owners_add_python(Owners *owners, const Interpreter *python, const Distributions *installed)
{
    AUTO_FREE char *label = xasprintf("Python %s", python->version);
    Manager manager = python->is_conda ? MANAGER_CONDA : manager_of_python(python->binary);
    const char *version = manager == MANAGER_PYENV ? path_base(python->base_prefix) : python->version;
    Package *package = keep_python(owners, label, version, manager, python->binary);
    package->python = xstrdup(python->executable);
    claim(owners, python->binary, package);
    claim(owners, python->libpython, package);
    for (size_t i = 0; i < python->import_path.count; i++) {
        is_new_site(owners, python->import_path.items[i]);
        if (text_equal(path_base(python->import_path.items[i]), "lib-dynload"))
            claim(owners, python->import_path.items[i], package);
    }
    VECTOR_EACH (distribution, installed)
        add_distribution(owners, distribution, python);
}

const Package *owners_of_distribution(const Owners *owners, const Distribution *distribution)
{
    return hashmap_get(&owners->by_path, distribution->info, strlen(distribution->info));
}

static void read_site(Owners *owners, const char *directory)
{
    if (!is_new_site(owners, directory))
        return;
    AUTO_STRLIST site = {0};
    strlist_add(&site, directory);
    AUTO_DISTRIBUTIONS installed = distributions_find(&site);
    VECTOR_EACH (distribution, &installed)
        add_distribution(owners, distribution, NULL);
}

/* Reads the site directory that holds `path`, and returns the length of its name; 0 if there is none. */
static size_t read_site_of(Owners *owners, const char *path)
{
    size_t length = path_site_length(path);
    if (!length)
        return 0;
    AUTO_FREE char *site = xstrndup(path, length);
    read_site(owners, site);
    return length;
}

/* Tries the file, its name as a module, then each directory above it that is still inside the site directory. */
static const Package *find_claim(Owners *owners, const char *path)
{
    size_t site_length = read_site_of(owners, path);
    const Package *package = hashmap_get(&owners->by_path, path, strlen(path));
    const char *name = path_base(path);
    if (!package)
        package = hashmap_get(&owners->by_path, path, (size_t)(name - path) + strcspn(name, "."));
    for (size_t length = (size_t)(name - path); !package && length > site_length; length--)
        if (path[length] == '/')
            package = hashmap_get(&owners->by_path, path, length);
    return package;
}

/* As realpath, which asks the kernel about every part of a path, though most files share their directories. */
static char *resolve(Owners *owners, const char *absolute)
{
    struct stat status;
    if (lstat(absolute, &status) != 0 || !S_ISREG(status.st_mode))
        return realpath(absolute, NULL);
    AUTO_FREE char *directory = path_parent(absolute);
    void **slot = hashmap_slot(&owners->real_directories, directory, strlen(directory));
    if (!*slot)
        *slot = realpath(directory, NULL);
    return *slot ? path_join(*slot, path_base(absolute)) : NULL;
}

const Package *owners_find(Owners *owners, const char *path)
{
    AUTO_FREE char *absolute = path_absolute(path);
    AUTO_FREE char *resolved = resolve(owners, absolute);
    const char *real = resolved ? resolved : absolute;
    const Package *package = find_claim(owners, absolute);
    if (!package)
        package = find_claim(owners, real);
    if (package)
        return package;
    char *conda = path_is_system(real) ? NULL : path_conda_prefix(real);
    PackageKind kind = path_is_system(real) ? PACKAGE_SYSTEM : conda ? PACKAGE_CONDA_FILE : PACKAGE_NONE;
    Package *own = keep(owners, package_new(kind, path, NULL, NULL));
    own->conda_prefix = conda;
    own->fits_overlay =
        kind == PACKAGE_SYSTEM && path_is_plain_library(path) && strstr(path_base(path), ".so") && dpkg_is_in_use();
    return own;
}

static bool is_on_disk(const char *path, uint64_t inode)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == inode;
}

const Package *owners_find_mapped(Owners *owners, const char *path, uint64_t inode)
{
    if (is_on_disk(path, inode))
        return owners_find(owners, path);
    bool is_system = path_is_system(path) && !path_site_length(path);
    return keep(owners, package_new(is_system ? PACKAGE_SYSTEM : PACKAGE_NONE, path, NULL, NULL));
}

/* A directory that --target filled can have any name. */
static void read_sites_above(Owners *owners, const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *directory = xstrndup(path, (size_t)(slash - path));
        read_site(owners, directory);
    }
}

/* PREFIX/bin/python3.N for itself, for PREFIX/lib/libpython3.N.so and for PREFIX/lib/python3.N/lib-dynload/x.so. */
static char *python_of_own_file(const char *path)
{
    if (text_starts_with(path_base(path), "python3"))
        return xstrdup(path);
    AUTO_FREE char *directory = path_parent(path);
    const char *name = text_after(path_base(path), "lib");
    const char *lib = strstr(path, "/lib/");
    if (text_ends_with(directory, "/lib-dynload") || !name || !lib || !strstr(name, ".so"))
        return python_of_site(directory);
    AUTO_FREE char *python =
        xasprintf("%.*s/bin/%.*s", (int)(lib - path), path, (int)(strstr(name, ".so") - name), name);
    return path_is_executable(python) ? STEAL(python) : NULL;
}

static const Package *identify(Owners *owners, const char *path, uint64_t inode)
{
    if (path_overlay_original(path))
        return identify(owners, path_overlay_original(path), 0);
    /* Nothing here describes a file that was replaced since, or is in a container. */
    bool is_here = path[0] == '/' && (!inode || is_on_disk(path, inode));
    if (is_here && !path_site_length(path) && !path_is_system(path))
        read_sites_above(owners, path);
    Package *package = (Package *)(inode ? owners_find_mapped(owners, path, inode) : owners_find(owners, path));
    if (!package->name && path_is_python(path)) {
        package = keep_python(owners, "Python", NULL, manager_of_python(path), path);
        package->python = is_here ? python_of_own_file(path) : NULL;
    }
    bool is_systems = package->kind == PACKAGE_SYSTEM || package->manager == MANAGER_SYSTEM;
    if (is_systems && !package->system.name && !(is_here && dpkg_find(&owners->dpkg, path, &package->system)))
        package->fits_overlay = false;
    if (package->kind == PACKAGE_SYSTEM && package->system.name && !package->name) {
        package->name = xstrdup(package->system.name);
        package->version = xstrdup(package->system.version);
    }
    return package;
}

const Package *owners_identify(Owners *owners, const char *path, uint64_t inode)
{
    AUTO_FREE char *key = xasprintf("%" PRIu64 " %s", inode, path);
    void **slot = hashmap_slot(&owners->identified, key, strlen(key));
    if (!*slot)
        *slot = (void *)identify(owners, path, inode);
    return *slot;
}

void owners_free(Owners *owners)
{
    VECTOR_EACH (package, &owners->packages)
        package_free(*package);
    vector_free(&owners->packages);
    hashmap_free(&owners->by_path, NULL);
    hashmap_free(&owners->sites, NULL);
    hashmap_free(&owners->real_directories, free);
    hashmap_free(&owners->identified, NULL);
    dpkg_free(&owners->dpkg);
}
