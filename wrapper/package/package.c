#include "package/package.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

Package *package_new(PackageKind kind, const char *label, const char *name, const char *version)
{
    Package *package = xcalloc(1, sizeof *package);
    package->kind = kind;
    package->label = xstrdup(label);
    package->name = name ? xstrdup(name) : NULL;
    package->version = version ? xstrdup(version) : NULL;
    return package;
}

void package_free(Package *package)
{
    free(package->label);
    free(package->name);
    free(package->version);
    free(package->python);
    free(package->python_path);
    free(package->conda_prefix);
    free(package->origin.location);
    system_package_free(&package->system);
    free(package);
}

static bool is_plain(const char *word, const char *punctuation)
{
    if (!word || !isalnum((unsigned char)*word))
        return false;
    for (; *word; word++)
        if (!isalnum((unsigned char)*word) && !strchr(punctuation, *word))
            return false;
    return true;
}

bool package_names_are_plain(const Package *package)
{
    const char *location = package->origin.location;
    return is_plain(package->name, "._-") && is_plain(package->version, "._-+!") && (!location || location[0] != '-');
}

void system_package_free(SystemPackage *package)
{
    free(package->name);
    free(package->version);
    free(package->architecture);
    free(package->source);
    free(package->source_version);
    *package = (SystemPackage){0};
}

const char *package_kind_name(PackageKind kind)
{
    static const char *const names[PACKAGE_KIND_COUNT] = {
        "none", "distribution", "interpreter", "system", "conda-file", "wheel", "deb", "rpm", "conda"};
    return names[kind];
}
