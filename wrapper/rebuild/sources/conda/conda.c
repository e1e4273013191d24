/* A package of a conda environment, built again from the recipe that it carries. */
#include <ctype.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "package/paths.h"
#include "package/recipes.h"
#include "rebuild/build.h"
#include "rebuild/compare/linking.h"
#include "rebuild/cost.h"
#include "rebuild/files.h"
#include "rebuild/installed.h"
#include "rebuild/placements/placements.h"
#include "rebuild/sources/conda/archive.h"
#include "rebuild/sources/conda/fetch.h"
#include "rebuild/sources/sources.h"
#include "rebuild/store.h"

/* In a wheelhouse, one folder under this for each package, by its name, version and build. */
#define WHEELHOUSE_FOLDER "conda-1"

/* For solving and installing the environments of a build. */
#define SECONDS_TO_SET_UP 40

typedef struct {
    CondaRecord record;
    CondaRecipe recipe;
    StrBuf other_sources;
    bool is_fetched;
    char *archive; /* the opened one */
} CondaSource;

static char *home_of_builder(const char *builder)
{
    AUTO_FREE char *cache = path_user_directory("XDG_CACHE_HOME", ".cache");
    return xasprintf("%s/tools/%s", cache ?: "/nonexistent", builder);
}

static char *find_builder(const char *builder)
{
    AUTO_FREE char *home = home_of_builder(builder);
    AUTO_FREE char *own = xasprintf("%s/bin/%s", home, builder);
    return path_find_program(builder) ?: path_is_executable(own) ? STEAL(own) : NULL;
}

/* In an environment of its own, so that none of the user's changes. */
static void lack_add_builder(Lack *lack, const char *builder)
{
    AUTO_FREE char *manager = path_find_program("micromamba") ?: path_find_program("mamba") ?: path_find_program("conda");
    AUTO_FREE char *pixi = manager ? NULL : path_find_program("pixi");
    AUTO_FREE char *home = home_of_builder(builder);
    AUTO_STRLIST argv = {0};
    if (pixi)
        STRLIST_ADD(&argv, "pixi", "global", "install", (char *)builder);
    else
        STRLIST_ADD(&argv, (char *)(manager ? path_base(manager) : env_value("CONDA_EXE") ?: "conda"), "create", "-y",
                    "-p", home, "-c", "conda-forge", (char *)builder);
    strlist_add(&lack->things, builder);
    strlist_add_owned(&lack->commands, shell_join(&argv));
}

static bool prepare(RebuildUnit *unit)
{
    CondaSource *source = unit->source;
    if (!conda_fetch_recipe(unit, &source->record, &source->recipe) ||
        !conda_fetch_sources(unit, &source->recipe, &source->other_sources))
        return false;
    AUTO_FREE char *builder = find_builder(conda_recipe_builder(&source->recipe));
    if (!builder)
        lack_add_builder(&unit->step.lack, conda_recipe_builder(&source->recipe));
    unit->cpu_seconds = SECONDS_TO_SET_UP + cost_of_files(unit->context->config, unit->step.name, &unit->step.files);
    return source->is_fetched = true;
}

/* The package's hash stands for its recipe, its compilers and its sources. */
static bool describe(RebuildUnit *unit, StrBuf *inputs)
{
    const CondaSource *source = unit->source;
    const CondaRecord *record = &source->record;
    strbuf_printf(inputs, "conda %s %s %s\n%s", path_base(record->path), conda_fact(record, "sha256"),
                  conda_fact(record, "md5"), strbuf_text(&source->other_sources));
    store_describe_list(inputs, "variant", recipe_values(unit->context->config, unit->step.name, RECIPE_VARIANT));
    store_describe_settings(unit->context->config, inputs);
    return source->is_fetched || !rebuild_given_source(unit->context, unit->step.name);
}

static bool build(RebuildUnit *unit, const char *products)
{
    CondaSource *source = unit->source;
    AUTO_FREE char *builder = find_builder(conda_recipe_builder(&source->recipe));
    AUTO_FREE char *output = unit_folder(unit, "output");
    AUTO_FREE char *platform = path_parent(conda_fact(&source->record, "url"));
    AUTO_FREE char *channel = path_parent(platform);
    if (!output ||
        !conda_recipe_build(unit, &source->recipe, builder ?: conda_recipe_builder(&source->recipe), channel, output))
        return false;
    AUTO_FREE char *start = xasprintf("%s-%s-", unit->step.name, unit->step.version);
    AUTO_STRLIST files = {0};
    tree_add_files(&files, output, NULL);
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *kept = path_join(products, path_base(files.items[i]));
        Error error;
        if (text_starts_with(path_base(kept), start))
            return file_place(files.items[i], kept, &error) || rebuild_step_fail_by(&unit->step, &error);
    }
    return rebuild_step_fail(&unit->step, OBSTACLE_BUILD_FAILED, "the build made no package %s", unit->step.name);
}

/* Returns its name for people. */
static char *ask_about(RebuildUnit *unit, const char *path)
{
    const char *folder = strstr(path, "/lib-dynload/");
    size_t site = folder ? (size_t)(folder - path) + strlen("/lib-dynload") : path_site_length(path);
    AUTO_FREE char *module = site ? native_module_of(path + site + 1, path, unit->context->python) : NULL;
    AUTO_FREE char *top = module ? xstrndup(module, strcspn(module, ".")) : NULL;
    if (module)
        probe_questions_add(&unit->questions, PROBE_MODULE, module, top);
    else if (linked_kind_of(path) == LINKED_LIBRARY)
        probe_questions_add(&unit->questions, PROBE_LIBRARY, path, "");
    return module ? STEAL(module) : xstrdup(path_base(path));
}

static bool pair_files(RebuildUnit *unit, const char *unpacked)
{
    const CondaRecord *record = &((CondaSource *)unit->source)->record;
    AUTO_FREE char *list = path_join(unpacked, "info/paths.json");
    json_auto_t *paths = json_load_file(list, 0, NULL);
    AUTO_STRLIST names = conda_native_files(record, unit->context->python);
    AUTO_STRLIST missing = {0};
    AUTO_STRLIST replaced = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *original = path_join(record->prefix, name);
        AUTO_FREE char *rebuilt = path_join(unpacked, name);
        AUTO_FREE char *real = realpath(rebuilt, NULL);
        if (!real || !text_equal(real, rebuilt)) {
            strlist_add(&missing, name);
            continue;
        }
        if (conda_file_was_replaced(record, name))
            strlist_add(&replaced, name);
        if (!conda_relocate(unit, unpacked, paths, name, record->prefix))
            return false;
        char *label = ask_about(unit, original);
        VECTOR_PUSH(&unit->pairs,
                    (FilePair){path_site_length(original) ? PAIR_OF_WHEEL : PAIR_OF_PREFIX, label, xstrdup(original),
                               STEAL(rebuilt), .is_wanted = strlist_contains(&unit->step.files, original)});
    }
    differences_add(&unit->step.differences, "", "lacks", &missing);
    differences_add(&unit->step.differences, "would overwrite what you or another package", "have put in the place of",
                    &replaced);
    const StrList *features = recipe_values(unit->context->config, unit->step.name, RECIPE_FEATURES);
    for (size_t i = 0; i < features->count; i++)
        probe_questions_add(&unit->questions, PROBE_VALUES, unit->step.name, features->items[i]);
    return true;
}

static bool open_package(RebuildUnit *unit, const char *build)
{
    CondaSource *source = unit->source;
    AUTO_STRLIST built = directory_matches(build, "*");
    free(source->archive);
    source->archive = xstrdup(built.count ? built.items[0] : build);
    AUTO_FREE char *unpacked = conda_unpack(unit, source->archive, "staged");
    return unpacked && pair_files(unit, unpacked);
}

static bool record_swap(RebuildUnit *unit, Journal *journal, Error *error)
{
    return conda_record_swap(&((CondaSource *)unit->source)->record, unit, journal, error);
}

static char *wheelhouse_folder(const RebuildUnit *unit)
{
    const char *name = path_base(((CondaSource *)unit->source)->record.path);
    return xasprintf("%s/" WHEELHOUSE_FOLDER "/%.*s", unit->context->wheelhouse, (int)(strlen(name) - strlen(".json")),
                     name);
}

static StrList offers(RebuildUnit *unit)
{
    AUTO_FREE char *folder = wheelhouse_folder(unit);
    return offer_of_folder(folder);
}

static bool hand_over(RebuildUnit *unit, Error *error)
{
    const char *archive = ((CondaSource *)unit->source)->archive;
    AUTO_FREE char *folder = unit->context->wheelhouse && !unit->offer ? wheelhouse_folder(unit) : NULL;
    unit->step.wheel = folder ? path_join(folder, path_base(archive)) : xstrdup(archive);
    if (folder)
        tree_remove(folder);
    return !folder || file_place_copy(archive, unit->step.wheel, error);
}

static void source_free(void *pointer)
{
    CondaSource *source = pointer;
    conda_record_free(&source->record);
    conda_recipe_free(&source->recipe);
    strbuf_free(&source->other_sources);
    free(source->archive);
    free(source);
}

RebuildUnit *conda_unit(const RebuildContext *context, const char *name)
{
    static const SourceKind KIND = {&SWAP_PLACEMENT, prepare,   describe,    build,      open_package,
                                    offers,          hand_over, source_free, record_swap};
    AUTO_FREE char *prefix = conda_prefix_to_change(context->python);
    AUTO(conda_record_free) CondaRecord record = prefix ? conda_record_find(prefix, name) : (CondaRecord){0};
    if (!record.facts || !isalnum((unsigned char)*conda_fact(&record, "version")))
        return NULL;
    CondaSource *source = xmalloc(sizeof *source);
    *source = (CondaSource){.record = record};
    RebuildUnit *unit =
        unit_new(context, &KIND, source,
                 rebuild_step_new(REBUILD_CONDA, conda_fact(&record, "name"), conda_fact(&record, "version")));
    AUTO_STRLIST names = conda_native_files(&record, context->python);
    record = (CondaRecord){0};
    for (size_t i = 0; i < names.count; i++)
        strlist_add_owned(&unit->step.files, path_join(prefix, names.items[i]));
    AUTO_FREE char *library = realpath(context->python->stdlib_directory, NULL);
    unit->site = path_join(library && text_starts_with(library, prefix) ? library : prefix, "site-packages");
    return unit;
}

char *conda_prefix_to_change(const Interpreter *python)
{
    return python->is_conda && !python->is_venv ? realpath(python->prefix, NULL) : NULL;
}
