#include "package/commands.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "package/libraries.h"
#include "package/source.h"

static StrList start_rebuild(const char *python_path)
{
    StrList argv = {0};
    if (python_path) {
        strlist_add(&argv, "env");
        strlist_add_owned(&argv, xasprintf("PYTHONPATH=%s", python_path));
    }
    STRLIST_ADD(&argv, "fpcc", "rebuild");
    return argv;
}

StrList command_for_distributions(const Package *const *packages, size_t count)
{
    const char *python_path = NULL;
    for (size_t i = 0; i < count && !python_path; i++)
        python_path = packages[i]->python_path;
    StrList argv = start_rebuild(python_path);
    STRLIST_ADD(&argv, "--yes", "--python", packages[0]->python);
    for (size_t i = 0; i < count; i++)
        strlist_add(&argv, packages[i]->name);
    return argv;
}

StrList command_for_package(const Package *package, const char *path)
{
    SourceRoute route = source_of(package, path).route;
    if (route == ROUTE_NONE || (package->kind == PACKAGE_INTERPRETER && !package->python))
        return (StrList){0};
    if (route == ROUTE_DISTRIBUTION)
        return command_for_distributions(&package, 1);
    if (route == ROUTE_CONDA) {
        StrList argv = start_rebuild(NULL);
        STRLIST_ADD(&argv, "--yes", "--python", package->conda_prefix);
        strlist_add_owned(&argv, package->name ? xstrdup(package->name) : path_absolute(package->label));
        return argv;
    }
    if (route == ROUTE_LIBRARY) {
        StrList argv = start_rebuild(package->python_path);
        AUTO_FREE char *library = library_name(path);
        STRLIST_ADD(&argv, "--yes", "--python", package->python, library[0] == '-' ? (char *)path : library);
        return argv;
    }
    StrList argv = start_rebuild(NULL);
    STRLIST_ADD(&argv, "--yes", "--system");
    if (package->kind == PACKAGE_INTERPRETER)
        STRLIST_ADD(&argv, "--python", package->python, "python");
    else
        strlist_add(&argv, package->system.name ? package->system.name : path_base(package->label));
    return argv;
}

char *command_line_for_package(const Package *package, const char *path)
{
    AUTO_STRLIST argv = command_for_package(package, path);
    return argv.count ? shell_join(&argv) : NULL;
}

StrList command_for_workload(const char *python, const char *python_path, const char *script, bool with_system)
{
    StrList argv = start_rebuild(python_path);
    if (with_system)
        strlist_add(&argv, "--system");
    STRLIST_ADD(&argv, "--", (char *)python, (char *)script);
    return argv;
}

StrList command_for_another_python(const Interpreter *python)
{
    StrList argv = {0};
    STRLIST_ADD(&argv, "env", "PYTHON_CONFIGURE_OPTS=--enable-optimizations --with-lto", "fpcc", "run", "pyenv",
                "install");
    strlist_add_owned(&argv, xasprintf("%.*s%s", (int)strcspn(python->version, "+"), python->version,
                                       python->free_threaded ? "t" : ""));
    return argv;
}
