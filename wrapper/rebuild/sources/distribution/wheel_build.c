#include <ctype.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/text.h"
#include "package/recipes.h"
#include "rebuild/build.h"
#include "rebuild/build_environment.h"
#include "rebuild/files.h"
#include "rebuild/sources/distribution/project.h"
#include "rebuild/sources/installer.h"

static bool start_installer(RebuildUnit *unit, const SourceProject *project, StrList *argv, const char *pips_command)
{
    if (!project_uses_uv(unit, project)) {
        if (!installer_add_pip(unit, argv))
            return false;
        STRLIST_ADD(argv, (char *)pips_command, "--verbose", "--no-input", "--no-deps");
        return true;
    }
    STRLIST_ADD(argv, "uv", "pip", "install", "--no-deps", "--python", unit->context->python->executable);
    if (project->directory)
        STRLIST_ADD(argv, "--project", project->directory);
    return true;
}

/* Packages that only bring headers and libraries to link against. */
static bool add_requirements(RebuildUnit *unit, const SourceProject *project, Environment *environment)
{
    const StrList *wanted = recipe_values(unit->context->config, unit->step.name, RECIPE_REQUIRES);
    if (!wanted->count)
        return true;
    AUTO_FREE char *folder = unit_folder(unit, "requires");
    AUTO_STRLIST argv = {0};
    if (!folder || !start_installer(unit, project, &argv, "install"))
        return false;
    STRLIST_ADD(&argv, "--only-binary", ":all:", "--target", folder, "--");
    strlist_add_all(&argv, wanted);
    BuildCommand install = {argv.items, environment, .activity = "fetching what the build requires"};
    if (!build_run(unit->context, &install, &unit->step))
        return false;
    AUTO_STRLIST libraries = directory_matches(folder, "*/lib");
    for (size_t i = 0; i < libraries.count; i++) {
        AUTO_FREE char *prefix = path_parent(libraries.items[i]);
        environment_add_prefix(environment, prefix);
    }
    return true;
}

/* A source outside its repository may not know its version, or may take a later tag for it. */
static void pretend_version(Environment *environment, const RebuildStep *step)
{
    AUTO_FREE char *key = distribution_key(step->name);
    for (char *c = key; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    AUTO_FREE char *name = xasprintf("SETUPTOOLS_SCM_PRETEND_VERSION_FOR_%s", key);
    environment_set(environment, name, step->version);
}

static bool is_source_copy(const char *path)
{
    return text_equal(path_base(path), "src") || path_base(path)[0] == '.';
}

static bool collect_wheel(RebuildUnit *unit, const char *output, const char *products)
{
    AUTO_STRLIST files = {0};
    tree_add_files(&files, output, is_source_copy);
    for (size_t i = 0; i < files.count; i++) {
        const char *name = path_base(files.items[i]);
        AUTO_FREE char *project = xstrndup(name, strcspn(name, "-"));
        if (!text_ends_with(name, ".whl") || !distribution_names_equal(project, unit->step.name) ||
            path_is_directory(files.items[i]))
            continue;
        AUTO_FREE char *kept = path_join(products, name);
        Error error;
        return file_place(files.items[i], kept, &error) || rebuild_step_fail_by(&unit->step, &error);
    }
    return rebuild_step_fail(&unit->step, OBSTACLE_BUILD_FAILED, "the build made no wheel of %s", unit->step.name);
}

bool project_build(RebuildUnit *unit, const SourceProject *project, const char *products)
{
    AUTO_ENVIRONMENT environment = build_environment(NULL);
    AUTO_STRLIST variables = {0};
    /* uv would break the compiler's messages across lines. git would write to the user's repository. */
    STRLIST_ADD(&variables, "UV_NO_WRAP=1", "GIT_OPTIONAL_LOCKS=0", "PIP_REQUIRE_HASHES=0", "UV_REQUIRE_HASHES=0");
    if (project->index && !environment_value(&environment, "PIP_EXTRA_INDEX_URL"))
        strlist_add_owned(&variables, xasprintf("PIP_EXTRA_INDEX_URL=%s", project->index));
    environment_set_all(&environment, &variables);
    pretend_version(&environment, &unit->step);
    AUTO_FREE char *output = unit_folder(unit, "output");
    AUTO_STRLIST argv = {0};
    if (!output || !library_set_build(unit, &project->libraries, &environment, NULL) ||
        !add_requirements(unit, project, &environment) || !start_installer(unit, project, &argv, "wheel"))
        return false;
    environment_set_all(&environment, &project->release.variables);

    bool with_uv = project_uses_uv(unit, project);
    for (char **setting = project->release.settings.items; setting && *setting; setting++)
        strlist_add_owned(&argv, with_uv ? xasprintf("--config-settings-package=%s:%s", unit->step.name, *setting)
                                         : xasprintf("--config-settings=%s", *setting));
    if (with_uv) {
        /* uv has no command that builds a requirement with a project's settings, but an install leaves the wheel in its
         * cache. */
        AUTO_FREE char *target = path_join(unit->work, "target");
        STRLIST_ADD(&argv, "--cache-dir", output, "--target", target);
        if (unit->installed->origin.kind == ORIGIN_INDEX)
            strlist_add(&argv, "--no-sources");
        environment_set(&environment, "UV_NO_CACHE", "0");
        strlist_add_owned(&argv, xasprintf("%s @ %s", unit->step.name, project->tree.root));
    } else {
        STRLIST_ADD(&argv, "--wheel-dir", output, project->tree.root);
    }
    BuildCommand build = {argv.items, &environment, "the build", .compiles = true};
    return build_run(unit->context, &build, &unit->step) && collect_wheel(unit, output, products);
}
