#include "rebuild/system/pyenv.h"

#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "package/owners.h"
#include "rebuild/digest.h"
#include "rebuild/files.h"
#include "rebuild/placements/overlay/tree.h"
#include "sysconfig/sysconfig.h"

#define VERSIONS "pyenv/versions/"
#define SYSCONFIG_LIMIT ((size_t)16 << 20)
#define OPTIONS_DIGEST_LENGTH 8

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

static bool source_of_file(const char *path, InstalledSource *source)
{
    AUTO(owners_free) Owners owners = {0};
    const Package *owner = owners_identify(&owners, path, 0);
    if (owner->kind != PACKAGE_INTERPRETER || owner->manager != MANAGER_PYENV)
        return false;
    AUTO_FREE char *prefix = prefix_of(path);
    AUTO_FREE char *arguments = configure_arguments(prefix);
    if (!arguments)
        return false;
    /* `pyenv install --force` keeps the name and may change the options, and then a kept build is of no use. */
    AUTO_FREE char *digest = digest_of_text(arguments);
    *source = (InstalledSource){.name = xasprintf("pyenv-%s", path_base(prefix)),
                                .version = xstrdup(path_base(prefix)),
                                .variant = xstrndup(strchr(digest, '=') + 1, OPTIONS_DIGEST_LENGTH)};
    AUTO_STRLIST files = {0};
    tree_add_files(&files, prefix, "site-packages");
    for (size_t i = 0; i < files.count; i++)
        if (path_is_python(files.items[i]))
            strlist_add(&source->files, files.items[i]);
    return true;
}

/* python-build fetches the source itself, by the address and checksum in its definition of this version. */
static bool fetch(SystemJob *job)
{
    job->version = xstrdup(job->installed->version);
    return true;
}

/* python-build would add options of its own, and splits the user's at every space. */
static bool write_configure(const char *script, const char *prefix, Error *error)
{
    AUTO_FREE char *arguments = configure_arguments(prefix);
    AUTO_STRLIST words = {0};
    if (!arguments || !shell_split(arguments, &words))
        return error_set(error, ERROR_MALFORMED, "%s does not say how it was configured", prefix);
    AUTO_FREE char *quoted = shell_join(&words);
    AUTO_FREE char *text = xasprintf("#!/bin/sh\nunset CFLAGS CPPFLAGS LDFLAGS LIBS\nexec ./configure %s\n", quoted);
    if (!file_replace(script, text, strlen(text), error))
        return error_prefix(error, "cannot write %s", script);
    return chmod(script, S_IRWXU) == 0 || error_from_errno(error, "%s", script);
}

/* As `pyenv install` does. */
static void add_pyenv_settings(StrList *variables, const char *root)
{
    AUTO_STRLIST definitions = {0};
    strlist_add_split(&definitions, env_value("PYTHON_BUILD_DEFINITIONS") ?: "", ":");
    AUTO_STRLIST of_plugins = directory_matches(root, "plugins/*/share/python-build");
    strlist_add_all(&definitions, &of_plugins);
    AUTO_FREE char *list = strlist_join(&definitions, ":");
    strlist_add_owned(variables, xasprintf("PYTHON_BUILD_DEFINITIONS=%s", list));
    if (!env_value("PYTHON_BUILD_CACHE_PATH"))
        strlist_add_owned(variables, xasprintf("PYTHON_BUILD_CACHE_PATH=%s/cache", root));
    /* Unlike a distribution's package, it was built with the user's own tools. */
    strlist_add_owned(variables, xasprintf("PATH=%s", env_value("PATH") ?: DEFAULT_SEARCH_PATH));
}

static bool collect(const SystemJob *job, const char *stage, const char *products, Error *error)
{
    for (size_t i = 0; i < job->installed->files.count; i++) {
        AUTO_FREE char *built = xasprintf("%s%s", stage, job->installed->files.items[i]);
        AUTO_FREE char *kept = xasprintf("%s/" PRODUCT_FILES "%s", products, job->installed->files.items[i]);
        struct stat facts;
        if (stat(built, &facts) == 0 && !file_place(built, kept, error))
            return false;
    }
    return true;
}

/* The build is configured for the real prefix, whose library it will run with, and installed under a stage. */
static bool build(const SystemJob *job, const char *products)
{
    AUTO_FREE char *prefix = prefix_of(job->step->files.items[0]);
    AUTO_FREE char *versions = path_parent(prefix);
    AUTO_FREE char *root = path_parent(versions);
    AUTO_FREE char *plugin = path_join(root, "plugins/python-build/bin/python-build");
    AUTO_FREE char *builder = path_is_executable(plugin) ? STEAL(plugin) : path_find_program("python-build");
    if (!builder)
        return rebuild_step_stop(job->step, REBUILD_FAILED, "pyenv's python-build is not in %s or on PATH", root);
    /* It would split the stage's path, and install over the real interpreter. */
    if (strpbrk(job->work, " \t\n*?["))
        return rebuild_step_stop(job->step, REBUILD_FAILED,
                                 "python-build cannot work in %s; set XDG_CACHE_HOME to a "
                                 "path without spaces",
                                 job->work);
    AUTO_FREE char *script = path_join(job->work, "configure");
    AUTO_FREE char *stage = path_join(job->work, "stage");
    AUTO_FREE char *staged_prefix = xasprintf("%s%s", stage, prefix);
    Error error = {0};
    if (!write_configure(script, prefix, &error))
        return rebuild_step_stop(job->step, REBUILD_FAILED, "%s", error.message);

    AUTO_STRLIST variables = {0};
    add_pyenv_settings(&variables, root);
    strlist_add_owned(&variables, xasprintf("PYTHON_CONFIGURE=%s", script));
    strlist_add_owned(&variables, xasprintf("PYTHON_MAKE_INSTALL_OPTS=DESTDIR=%s", stage));
    strlist_add_owned(&variables, xasprintf("PYTHON_BUILD_BUILD_PATH=%s/source", job->work));
    strlist_add_owned(&variables, xasprintf("TMPDIR=%s", job->work));
    if (!system_job_compile(job, job->work, (char *[]){builder, job->version, staged_prefix, NULL}, &variables))
        return false;
    return collect(job, stage, products, &error) || rebuild_step_stop(job->step, REBUILD_FAILED, "%s", error.message);
}

const SourceProvider PYENV_PROVIDER = {.source_of_file = source_of_file, .fetch = fetch, .build = build};
