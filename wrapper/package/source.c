#include "package/source.h"

#include "package/paths.h"

static FileSource without(Obstacle obstacle, const char *detail)
{
    return (FileSource){ROUTE_NONE, obstacle, detail};
}

static FileSource source_of_distribution(const Package *package, const char *path)
{
    if (package->manager == MANAGER_SYSTEM)
        return without(OBSTACLE_MANAGED, "it is externally managed");
    if (!package->python)
        return without(OBSTACLE_NOT_INSTALLED, "no Python is known to import it");
    if (!package_names_are_plain(package))
        return without(OBSTACLE_UNOWNED, "its metadata does not give a valid name and version");
    if (path && package_bundles(package, path))
        return (FileSource){.route = ROUTE_LIBRARY};
    if (package->origin.kind == ORIGIN_WHEEL)
        return without(OBSTACLE_NO_SOURCE, "no source: it was installed from a wheel file");
    if (package->sources_are_gone)
        return without(OBSTACLE_NO_SOURCE, "no source: the place that it was installed from is gone");
    if (package->origin_is_damaged)
        return without(OBSTACLE_NO_SOURCE, "no source: its direct_url.json is damaged");
    return (FileSource){.route = ROUTE_DISTRIBUTION};
}

FileSource source_of(const Package *package, const char *path)
{
    if (path && path_overlay_original(path))
        return without(OBSTACLE_REBUILT, "it is rebuilt already");
    if (package->conda_prefix && (package->kind != PACKAGE_DISTRIBUTION || package_names_are_plain(package)))
        return (FileSource){.route = ROUTE_CONDA};
    if (package->fits_overlay)
        return (FileSource){.route = package->manager == MANAGER_PYENV ? ROUTE_PYENV : ROUTE_DEBIAN};
    if (package->manager == MANAGER_CONDA)
        return without(OBSTACLE_CONDA, "it is conda's package, outside its environment");
    if (package->kind == PACKAGE_DISTRIBUTION)
        return source_of_distribution(package, path);
    if (package->kind == PACKAGE_SYSTEM || package->manager == MANAGER_SYSTEM)
        return without(OBSTACLE_MANAGED, "it belongs to no package that dpkg has installed");
    if (package->kind == PACKAGE_NONE || package->kind == PACKAGE_INTERPRETER)
        return without(OBSTACLE_UNOWNED, path && path_site_length(path)
                                             ? "it came with a wheel, and the system's library is no stand-in for it"
                                             : "it belongs to no installed package; rebuild it under `fpcc run`");
    return without(OBSTACLE_NOT_INSTALLED, "it is not installed");
}

const char *obstacle_name(Obstacle obstacle)
{
    static const char *const NAMES[OBSTACLE_COUNT] = {
        [OBSTACLE_UNOWNED] = "unowned",
        [OBSTACLE_NOT_INSTALLED] = "not-installed",
        [OBSTACLE_MANAGED] = "managed",
        [OBSTACLE_CONDA] = "conda",
        [OBSTACLE_READ_ONLY] = "read-only",
        [OBSTACLE_NEEDS_SYSTEM] = "needs-system",
        [OBSTACLE_REBUILT] = "rebuilt",
        [OBSTACLE_NO_SOURCE] = "no-source",
        [OBSTACLE_REFUSED] = "refused",
        [OBSTACLE_UNREACHABLE] = "unreachable",
        [OBSTACLE_UNPROVEN_SOURCE] = "unproven-source",
        [OBSTACLE_OTHER_SOURCE] = "other-source",
        [OBSTACLE_VERSION_GONE] = "version-gone",
        [OBSTACLE_UNSUPPORTED] = "unsupported",
        [OBSTACLE_PREREQUISITES] = "prerequisites",
        [OBSTACLE_NO_SPACE] = "no-space",
        [OBSTACLE_NOT_CHOSEN] = "not-chosen",
        [OBSTACLE_BUILD_FAILED] = "build-failed",
        [OBSTACLE_DIFFERS] = "differs",
        [OBSTACLE_NO_HELP] = "no-help",
        [OBSTACLE_BROKE] = "broke",
        [OBSTACLE_OTHER_OUTPUT] = "other-output",
        [OBSTACLE_SLOWER] = "slower",
        [OBSTACLE_CHANGED] = "changed",
        [OBSTACLE_INTERRUPTED] = "interrupted",
        [OBSTACLE_ERROR] = "error",
        [OBSTACLE_ASSEMBLY] = "assembly",
        [OBSTACLE_PREBUILT] = "prebuilt",
        [OBSTACLE_GENERATED] = "generated",
        [OBSTACLE_UNKNOWN] = "unknown",
    };
    return NAMES[obstacle];
}
