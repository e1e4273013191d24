/* A library that a wheel bundles, built from its own source and given the bundled name. */
#include "base/directory.h"
#include "base/path.h"
#include "base/text.h"
#include "package/libraries.h"
#include "package/recipes.h"
#include "rebuild/build.h"
#include "rebuild/files.h"
#include "rebuild/placements/placements.h"
#include "rebuild/sources/in_wheel.h"
#include "rebuild/sources/library/set.h"
#include "rebuild/sources/sources.h"
#include "rebuild/store.h"

/* In a wheelhouse, one folder under this for each bundled name, whose digest tells the very build that it replaces. */
#define WHEELHOUSE_FOLDER "libraries-1"

typedef struct {
    char *path, *recipe;
    LibrarySet set;
    char *built; /* the opened one */
} LibrarySource;

static bool prepare(RebuildUnit *unit)
{
    LibrarySource *source = unit->source;
    AUTO_INSTALLED_FILES files = {0};
    if (!in_wheel_list(unit, &files) || !library_set_add(unit, &source->set, &files, source->path))
        return false;
    lack_add_program(&unit->step.lack, "patchelf");
    AUTO_STRLIST supplied = library_set_names(&source->set);
    lack_add_for_files(&unit->step.lack, &unit->step.files, &supplied, unit->context->config, NULL);
    unit->cpu_seconds = library_set_cost(unit, &source->set);
    return true;
}

static bool describe(RebuildUnit *unit, StrBuf *inputs)
{
    const LibrarySource *source = unit->source;
    AUTO_ENVIRONMENT environment = build_environment(NULL);
    strbuf_printf(inputs, "bundled %s\n", unit->step.name);
    library_set_describe(unit, &source->set, inputs);
    store_describe_compilers(unit->context, &environment, inputs);
    store_describe_machine(&environment, inputs);
    return source->set.count;
}

static bool build(RebuildUnit *unit, const char *products)
{
    const LibrarySource *source = unit->source;
    AUTO_ENVIRONMENT environment = {0};
    AUTO_FREE char *prefix = NULL;
    if (!library_set_build(unit, &source->set, &environment, &prefix))
        return false;
    AUTO_STRLIST files = {0};
    tree_add_files(&files, prefix, NULL);
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *name = library_name(files.items[i]);
        AUTO_FREE char *real = text_equal(name, unit->step.name) && strstr(path_base(files.items[i]), ".so")
                                   ? realpath(files.items[i], NULL)
                                   : NULL;
        AUTO_FREE char *kept = real ? path_join(products, path_base(real)) : NULL;
        Error error;
        if (kept)
            return file_place(real, kept, &error) || rebuild_step_fail_by(&unit->step, &error);
    }
    return rebuild_step_fail(&unit->step, OBSTACLE_BUILD_FAILED, "its build makes no %s.so", unit->step.name);
}

static char *wheelhouse_folder(const RebuildUnit *unit)
{
    const LibrarySource *source = unit->source;
    return xasprintf("%s/" WHEELHOUSE_FOLDER "/%s", unit->context->wheelhouse, path_base(source->path));
}

static StrList offers(RebuildUnit *unit)
{
    AUTO_FREE char *folder = wheelhouse_folder(unit);
    return offer_of_folder(folder);
}

/* Where no recipe can read the version, the name of the file is the one sign of it: auditwheel keeps that. */
static void compare_names(RebuildUnit *unit, const LibrarySource *source)
{
    AUTO_FREE char *expected = library_file_name(source->path);
    bool has_version = recipe_value(unit->context->config, source->recipe, RECIPE_VERSION) != NULL;
    if (!has_version && !text_equal(expected, path_base(source->built)))
        strlist_add_owned(&unit->step.differences,
                          xasprintf("is %s, where the wheel has %s", path_base(source->built), expected));
}

static bool open_library(RebuildUnit *unit, const char *build)
{
    LibrarySource *source = unit->source;
    AUTO_STRLIST built = directory_matches(build, "*.so*");
    AUTO_FREE char *folder = unit_folder(unit, "staged");
    AUTO_INSTALLED_FILES files = {0};
    if (!folder || !in_wheel_list(unit, &files))
        return false;
    free(source->built);
    source->built = xstrdup(built.count ? built.items[0] : build);
    AUTO_FREE char *staged = path_join(folder, path_base(source->path));
    Error error;
    if (!file_copy(source->built, staged, &error))
        return rebuild_step_fail_by(&unit->step, &error);
    compare_names(unit, source);
    VECTOR_EACH (file, &files) {
        if (!text_equal(file->path, source->path))
            continue;
        if (in_wheel_was_replaced(file, NULL))
            strlist_add_owned(&unit->step.differences,
                              xasprintf("would overwrite what was put in the place of %s", file->name));
        if (!in_wheel_pair(unit, &files, file, staged))
            return false;
    }
    in_wheel_ask(unit, &files);
    const StrList *features = recipe_values(unit->context->config, source->recipe, RECIPE_FEATURES);
    for (size_t i = 0; i < features->count; i++)
        probe_questions_add(&unit->questions, PROBE_VALUES, source->path, features->items[i]);
    return true;
}

static bool hand_over(RebuildUnit *unit, Error *error)
{
    const LibrarySource *source = unit->source;
    if (!unit->context->wheelhouse)
        return true;
    AUTO_FREE char *folder = wheelhouse_folder(unit);
    unit->step.wheel = unit->offer ? xstrdup(source->built) : path_join(folder, path_base(source->built));
    if (!unit->offer)
        tree_remove(folder);
    return unit->offer || file_place_copy(source->built, unit->step.wheel, error);
}

static void source_free(void *pointer)
{
    LibrarySource *source = pointer;
    library_set_free(&source->set);
    free(source->path);
    free(source->recipe);
    free(source->built);
    free(source);
}

RebuildUnit *library_unit(const RebuildContext *context, const Distribution *installed, const char *path)
{
    static const SourceKind KIND = {&SWAP_PLACEMENT, prepare,   describe,    build,          open_library,
                                    offers,          hand_over, source_free, in_wheel_record};
    AUTO_FREE char *name = library_name(path);
    LibrarySource *source = xmalloc(sizeof *source);
    *source = (LibrarySource){xstrdup(path), .recipe = recipe_of_library(context->config, name)};
    AUTO_FREE char *version = library_version(context, source->recipe, path);
    const char *suffix = strstr(path_base(path), ".so.");
    RebuildUnit *unit = unit_new(context, &KIND, source,
                                 rebuild_step_new(REBUILD_LIBRARY, name,
                                                  version
                                                      ?: suffix ? suffix + strlen(".so.")
                                                                : ""));
    unit->installed = installed;
    unit->site = xstrdup(installed->directory);
    unit->is_accepted |= rebuild_accepts(context, source->recipe);
    return unit;
}
