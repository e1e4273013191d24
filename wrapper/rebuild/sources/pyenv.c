/* An interpreter that pyenv built, built again by pyenv's python-build with the options that it had. */
#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "package/paths.h"
#include "rebuild/build.h"
#include "rebuild/build_environment.h"
#include "rebuild/cost.h"
#include "rebuild/files.h"
#include "rebuild/placements/placements.h"
#include "rebuild/sources/sources.h"
#include "rebuild/sources/system.h"
#include "rebuild/store.h"
#include "sysconfig/sysconfig.h"

#define VERSIONS "pyenv/versions/"
#define SYSCONFIG_LIMIT ((size_t)16 << 20)

/* An instrumented build, its training, and the real one. */
#define OPTIMISED_BUILD_FACTOR 4

typedef struct {
    char *prefix, *root;
    char *definition; /* the name of python-build's */
    char *arguments;  /* configure's */
    StrList files;
} PyenvSource;

/* ROOT/versions/NAME */
static char *prefix_of(const char *path)
{
    const char *name = strstr(path, VERSIONS) + strlen(VERSIONS);
    return xstrndup(path, (size_t)(strchrnul(name, '/') - path));
}

/* What configure was given, quoted for a shell. It includes the compiler and the flags from its environment. */
static char *configure_arguments(const char *prefix)
{
    AUTO_STRLIST files = directory_matches(prefix, "lib/python*/_sysconfigdata*.py");
    AUTO_STRBUF text = {0};
    if (!files.count || !file_read(files.items[0], SYSCONFIG_LIMIT, &text, NULL))
        return NULL;
    return sysconfig_value(strbuf_text(&text), text.length, "CONFIG_ARGS");
}

/* As `pyenv install` finds them. */
static StrList definition_folders(const PyenvSource *source)
{
    StrList folders = {0};
    strlist_add_split(&folders, env_value("PYTHON_BUILD_DEFINITIONS") ?: "", ":");
    AUTO_STRLIST of_plugins = directory_matches(source->root, "plugins/*/share/python-build");
    strlist_add_all(&folders, &of_plugins);
    return folders;
}

static StrBuf read_definition(const PyenvSource *source)
{
    AUTO_STRLIST folders = definition_folders(source);
    StrBuf text = {0};
    for (size_t i = 0; !text.length && i < folders.count; i++) {
        AUTO_FREE char *path = path_join(folders.items[i], source->definition);
        file_read(path, SYSCONFIG_LIMIT, &text, NULL);
    }
    return text;
}

static char *find_builder(const PyenvSource *source)
{
    AUTO_FREE char *plugin = path_join(source->root, "plugins/python-build/bin/python-build");
    return path_is_executable(plugin) ? STEAL(plugin) : path_find_program("python-build");
}

/* python-build fetches the source itself, by the address and checksum in its definition of this version. */
static bool prepare(RebuildUnit *unit)
{
    const PyenvSource *source = unit->source;
    AUTO_FREE char *builder = find_builder(source);
    AUTO_STRBUF definition = read_definition(source);
    if (!builder)
        return rebuild_step_fail(&unit->step, OBSTACLE_PREREQUISITES, "pyenv's python-build is not in %s or on PATH",
                                 source->root);
    if (text_ends_with(source->definition, "-dev") || strstr(strbuf_text(&definition), "install_git"))
        return rebuild_step_hold(&unit->step, OBSTACLE_UNPROVEN_SOURCE,
                                 "it was installed from a branch, which may have moved on since");
    unit->cpu_seconds = cost_of_files(unit->context->config, unit->step.name, &source->files) *
                        (strstr(source->arguments, "--enable-optimizations") ? OPTIMISED_BUILD_FACTOR : 1);
    return true;
}

/* Unlike a distribution's package, it was built with the user's own tools. */
static Environment pyenv_environment(const char *directory)
{
    Environment environment = system_environment(directory);
    environment_set(&environment, "PATH", env_value("PATH") ?: DEFAULT_SEARCH_PATH);
    return environment;
}

static bool describe(RebuildUnit *unit, StrBuf *inputs)
{
    const PyenvSource *source = unit->source;
    AUTO_ENVIRONMENT environment = pyenv_environment(NULL);
    AUTO_STRBUF definition = read_definition(source);
    strbuf_printf(inputs, "pyenv %s %s\n%s\n", source->prefix, source->arguments, strbuf_text(&definition));
    store_describe_compilers(unit->context, &environment, inputs);
    store_describe_machine(&environment, inputs);
    return true;
}

/* python-build would add options of its own, and splits the user's at every space. */
static bool write_configure(const char *script, const PyenvSource *source, Error *error)
{
    AUTO_STRLIST words = {0};
    if (!shell_split(source->arguments, &words))
        return error_set(error, ERROR_MALFORMED, "%s does not say how it was configured", source->prefix);
    AUTO_FREE char *quoted = shell_join(&words);
    AUTO_FREE char *text = xasprintf("#!/bin/sh\nunset CFLAGS CPPFLAGS LDFLAGS LIBS\nexec ./configure %s\n", quoted);
    if (!file_replace(script, text, strlen(text), error))
        return error_prefix(error, "cannot write %s", script);
    return chmod(script, S_IRWXU) == 0 || error_from_errno(error, "%s", script);
}

static bool collect(const PyenvSource *source, const char *stage, const char *products, Error *error)
{
    for (size_t i = 0; i < source->files.count; i++) {
        AUTO_FREE char *built = xasprintf("%s%s", stage, source->files.items[i]);
        AUTO_FREE char *kept = xasprintf("%s%s", products, source->files.items[i]);
        struct stat facts;
        if (stat(built, &facts) == 0 && !file_place(built, kept, error))
            return false;
    }
    return true;
}

/* The build is configured for the real prefix, whose library it will run with, and installed under a stage. */
static bool build(RebuildUnit *unit, const char *products)
{
    const PyenvSource *source = unit->source;
    AUTO_FREE char *work = unit_folder(unit, "build");
    if (!work)
        return false;
    AUTO_FREE char *script = path_join(work, "configure");
    AUTO_FREE char *stage = path_join(work, "stage");
    AUTO_FREE char *staged_prefix = xasprintf("%s%s", stage, source->prefix);
    Error error = {0};
    if (!write_configure(script, source, &error))
        return rebuild_step_fail_by(&unit->step, &error);

    AUTO_STRLIST folders = definition_folders(source);
    AUTO_FREE char *definitions = strlist_join(&folders, ":");
    AUTO_STRLIST variables = {0};
    strlist_add_owned(&variables, xasprintf("PYTHON_BUILD_DEFINITIONS=%s", definitions));
    if (!env_value("PYTHON_BUILD_CACHE_PATH"))
        strlist_add_owned(&variables, xasprintf("PYTHON_BUILD_CACHE_PATH=%s/cache", source->root));
    strlist_add_owned(&variables, xasprintf("PYTHON_CONFIGURE=%s", script));
    /* ensurepip would run with the real prefix, and uninstall the pip that it finds there. */
    strlist_add_owned(&variables, xasprintf("PYTHON_MAKE_INSTALL_OPTS=DESTDIR=%s ENSUREPIP=no", stage));
    strlist_add_owned(&variables, xasprintf("PYTHON_BUILD_BUILD_PATH=%s/source", work));
    AUTO_ENVIRONMENT environment = pyenv_environment(work);
    environment_set_all(&environment, &variables);
    AUTO_FREE char *builder = find_builder(source);
    BuildCommand command = {(char *[]){builder, source->definition, staged_prefix, NULL}, &environment, "the build",
                            .compiles = true};
    return build_run(unit->context, &command, &unit->step) &&
           (collect(source, stage, products, &error) || rebuild_step_fail_by(&unit->step, &error));
}

static bool open_build(RebuildUnit *unit, const char *build)
{
    return system_pair(unit, &((PyenvSource *)unit->source)->files, build);
}

static void source_free(void *pointer)
{
    PyenvSource *source = pointer;
    free(source->prefix);
    free(source->root);
    free(source->definition);
    free(source->arguments);
    strlist_free(&source->files);
    free(source);
}

static bool is_not_pythons_own(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real || !text_equal(real, path))
        return true;
    return path_is_directory(path) ? text_equal(path_base(path), "site-packages") : !path_is_python(path);
}

RebuildUnit *pyenv_unit(const RebuildContext *context, const char *path, Error *error)
{
    static const SourceKind KIND = {&OVERLAY_PLACEMENT, prepare, describe, build, open_build, .free = source_free};
    AUTO_FREE char *prefix = strstr(path, VERSIONS) ? prefix_of(path) : NULL;
    char *arguments = prefix ? configure_arguments(prefix) : NULL;
    if (!arguments) {
        error_set(error, ERROR_UNSUPPORTED, "%s does not say how it was configured", path);
        return NULL;
    }
    const char *version = path_base(prefix);
    AUTO_FREE char *versions = path_parent(prefix);
    /* `pyenv install --debug` adds this to the name, and its option to configure's. */
    size_t length = strlen(version) - (text_ends_with(version, "-debug") ? strlen("-debug") : 0);
    PyenvSource *source = xmalloc(sizeof *source);
    *source = (PyenvSource){xstrdup(prefix), path_parent(versions), xstrndup(version, length), .arguments = arguments};
    tree_add_files(&source->files, prefix, is_not_pythons_own);
    AUTO_FREE char *name = xasprintf("pyenv-%s", version);
    return system_unit(context, &KIND, source, name, version, path, error);
}
