#include "rebuild/sources/conda/recipe.h"

#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "package/recipes.h"
#include "rebuild/build.h"
#include "rebuild/sources/conda/outputs.h"
#include "rebuild/sources/conda/yaml_text.h"

#define RECIPE_LIMIT ((size_t)16 << 20)
#define RATTLERS_RECIPE "info/recipe/rendered_recipe.yaml"
#define CONDAS_RECIPE "info/recipe/meta.yaml"

bool conda_recipe_read(RebuildUnit *unit, const char *package, CondaRecipe *recipe)
{
    AUTO_FREE char *rattlers = path_join(package, RATTLERS_RECIPE);
    *recipe = (CondaRecipe){xstrdup(package), .is_rattlers = access(rattlers, F_OK) == 0};
    const char *name = recipe->is_rattlers ? RATTLERS_RECIPE : CONDAS_RECIPE;
    AUTO_FREE char *path = path_join(package, name);
    if (access(path, F_OK) != 0)
        return rebuild_step_hold(&unit->step, OBSTACLE_NO_SOURCE, "its conda package carries no recipe");
    Error error;
    if (file_read(path, RECIPE_LIMIT, &recipe->text, &error))
        recipe->document = yaml_text_read(strbuf_text(&recipe->text), &error);
    return recipe->document || rebuild_step_fail(&unit->step, OBSTACLE_ERROR, "its %s: %s", name, error.message);
}

static void add_once(json_t *sources, json_t *entry)
{
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (json_equal(json_array_get(sources, i), entry))
            return;
    if (json_is_object(entry))
        json_array_append(sources, entry);
}

/* An output that shares a build with others has that one's sources further down. */
static void add_sources(json_t *sources, json_t *node)
{
    json_t *own = json_object_get(node, "source");
    add_once(sources, own);
    for (size_t i = 0; i < json_array_size(own); i++)
        add_once(sources, json_array_get(own, i));
    for (size_t i = 0; i < json_array_size(node); i++)
        add_sources(sources, json_array_get(node, i));
    for (void *at = json_object_iter(node); at; at = json_object_iter_next(node, at))
        if (!text_equal(json_object_iter_key(at), "extra") && !text_equal(json_object_iter_key(at), "context"))
            add_sources(sources, json_object_iter_value(at));
}

json_t *conda_recipe_sources(const CondaRecipe *recipe)
{
    json_t *sources = json_array();
    add_sources(sources, recipe->is_rattlers ? json_object_get(recipe->document, "recipe") : recipe->document);
    return sources;
}

void conda_recipe_replace(CondaRecipe *recipe, const char *old, const char *new)
{
    AUTO_FREE char *text = strbuf_take(&recipe->text);
    const char *rest = text;
    for (const char *at; *old && (at = strstr(rest, old)); rest = at + strlen(old))
        strbuf_printf(&recipe->text, "%.*s%s", (int)(at - rest), rest, new);
    strbuf_add(&recipe->text, rest);
}

const char *conda_recipe_builder(const CondaRecipe *recipe)
{
    return recipe->is_rattlers ? "rattler-build" : "conda-build";
}

static bool save(RebuildUnit *unit, const char *path, const char *text)
{
    Error error;
    return file_replace_unsynced(path, text, strlen(text), &error) || error_prefix(&error, "%s", path) ||
           rebuild_step_fail_by(&unit->step, &error);
}

/* `rebuild` takes a package, of which it reads only the recipe; and it would work where the first build did. */
static bool add_rattlers_words(RebuildUnit *unit, CondaRecipe *recipe, const char *work, const Environment *environment,
                               StrList *argv)
{
    const char *first = NULL;
    if (json_unpack(recipe->document, "{s{s{ss}}}", "build_configuration", "directories", "build_dir", &first) != 0 ||
        *first != '/')
        return rebuild_step_fail(&unit->step, OBSTACLE_ERROR, "its " RATTLERS_RECIPE " has no build directory");
    conda_recipe_replace(recipe, first, work);
    AUTO_FREE char *path = path_join(recipe->package, RATTLERS_RECIPE);
    AUTO_FREE char *archive = path_join(unit->work, "recipe-0-0.tar.bz2");
    BuildCommand pack = {(char *[]){"tar", "-C", recipe->package, "-cjf", archive, "info", NULL}, environment,
                         .activity = "packing the recipe"};
    STRLIST_ADD(argv, "rebuild", "--package-file", archive, "--test=skip", "--log-style=plain", "--output-dir");
    return save(unit, path, recipe->text.data) && build_run(unit->context, &pack, &unit->step);
}

static void add_variants(const StrList *assignments, StrList *argv)
{
    json_auto_t *variants = json_object();
    for (size_t i = 0; i < assignments->count; i++) {
        AUTO_FREE char *key = xstrndup(assignments->items[i], strcspn(assignments->items[i], "="));
        json_object_set_new(variants, key, json_pack("[s]", assignments->items[i] + strlen(key) + 1));
    }
    AUTO_FREE char *text = json_dumps(variants, 0);
    if (assignments->count)
        STRLIST_ADD(argv, "--variants", text);
}

/* One output of several is not rendered whole, so it is built from the recipe of them all, with its own sources. */
static bool add_parents_words(RebuildUnit *unit, const CondaRecipe *recipe, const char *parent, StrList *argv)
{
    AUTO_FREE char *path = path_join(parent, "meta.yaml");
    AUTO_FREE char *overrides = path_join(unit->work, "source.yaml");
    AUTO_STRBUF template = {0};
    file_read(path, RECIPE_LIMIT, &template, NULL);
    AUTO_FREE char *narrowed = conda_outputs_narrow(strbuf_text(&template), unit->step.name);
    json_auto_t *edited = yaml_text_read(recipe->text.data, NULL);
    json_auto_t *source = json_pack("{sO*}", "source", json_object_get(edited, "source"));
    AUTO_FREE char *text = json_dumps(source, 0);
    STRLIST_ADD(argv, (char *)parent, "--clobber-file", overrides);
    add_variants(recipe_values(unit->context->config, unit->step.name, RECIPE_VARIANT), argv);
    return save(unit, path, narrowed) && save(unit, overrides, text);
}

static bool add_condas_words(RebuildUnit *unit, const CondaRecipe *recipe, const char *work, const char *channel,
                             StrList *argv)
{
    AUTO_FREE char *path = path_join(recipe->package, CONDAS_RECIPE);
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *parent = path_join(folder, "parent");
    AUTO_FREE char *variant = path_join(folder, "conda_build_config.yaml");
    if (path_is_directory(parent) ? !add_parents_words(unit, recipe, parent, argv)
                                  : !save(unit, path, recipe->text.data))
        return false;
    if (!path_is_directory(parent))
        strlist_add(argv, folder);
    if (access(variant, F_OK) == 0)
        STRLIST_ADD(argv, "--variant-config-files", variant);
    if (strstr(channel, "://"))
        strlist_add_owned(argv, xasprintf("--channel=%s", channel));
    /* The user's settings may ask for an upload of all that is built. */
    STRLIST_ADD(argv, "--no-anaconda-upload", "--no-test", "--no-include-recipe", "--package-format=conda",
                "--zstd-compression-level=3", "--croot", (char *)work, "--output-folder");
    return true;
}

static bool attempt(RebuildUnit *unit, CondaRecipe *recipe, const char *builder, const char *channel,
                    const char *output)
{
    AUTO_FREE char *work = unit_folder(unit, "build");
    AUTO_ENVIRONMENT environment = build_environment(unit->work);
    AUTO_STRLIST argv = {0};
    strlist_add(&argv, builder);
    if (!work || !(recipe->is_rattlers ? add_rattlers_words(unit, recipe, work, &environment, &argv)
                                       : add_condas_words(unit, recipe, work, channel, &argv)))
        return false;
    strlist_add(&argv, output);
    return build_run(unit->context, &(BuildCommand){argv.items, &environment, "the build", .compiles = true},
                     &unit->step);
}

/* Leaves the versions to the solver, within the recipe's variant. A label's packages, such as betas, are not asked for.
 */
static bool unpin(CondaRecipe *recipe, const char *channel)
{
    const char *start = strstr(recipe->text.data, "\nfinalized_dependencies:"), *end = start;
    while (end && (end == start || strchr(" -", end[1])) && end[1])
        end = strchr(end + 1, '\n');
    if (!end)
        return false;
    AUTO_FREE char *pins = xstrndup(start, (size_t)(end - start));
    conda_recipe_replace(recipe, pins, "");
    const json_t *channels = json_object_get(json_object_get(recipe->document, "build_configuration"), "channels");
    for (size_t i = 0; i < json_array_size(channels); i++) {
        const char *address = json_string_value(json_array_get(channels, i)) ?: "";
        AUTO_FREE char *line = xasprintf("  - %s\n", address);
        if (strstr(address, "/label/") && !text_equal(address, channel))
            conda_recipe_replace(recipe, line, "");
    }
    return true;
}

bool conda_recipe_build(RebuildUnit *unit, CondaRecipe *recipe, const char *builder, const char *channel,
                        const char *output)
{
    if (attempt(unit, recipe, builder, channel, output))
        return true;
    /* A mirror may lack a package of the first build's. The script is written only once all are there. */
    AUTO_FREE char *script = path_join(unit->work, "build/work/conda_build.sh");
    if (unit->step.cause != OBSTACLE_BUILD_FAILED || !recipe->is_rattlers || access(script, F_OK) == 0 ||
        !unpin(recipe, channel) || !rebuild_step_resume(&unit->step))
        return false;
    rebuild_say(unit->context, "%s cannot have all the packages of its first build; solving for others",
                unit->step.name);
    return attempt(unit, recipe, builder, channel, output);
}

void conda_recipe_free(CondaRecipe *recipe)
{
    free(recipe->package);
    strbuf_free(&recipe->text);
    json_decref(recipe->document);
}
