/* Building a library with its own build system, into a prefix in the store. */
#include <stdio.h>

#include "base/path.h"
#include "check/pool.h"
#include "package/recipes.h"
#include "rebuild/build.h"
#include "rebuild/build_environment.h"
#include "rebuild/files.h"
#include "rebuild/sources/library/set.h"
#include "rebuild/store.h"

#define AUTOTOOLS                                                                                                      \
    "[ $SHARED = ON ] && kind='--enable-shared --disable-static' || kind='--disable-shared --with-pic'\n"              \
    "./configure --prefix=\"$PREFIX\" $kind \"$@\" && make -j$JOBS && make install"

/* The first whose file the source has. docs/recipes.md lists the variables. */
static const struct {
    const char *file, *programs, *script;
} BUILD_SYSTEMS[] = {
    {"CMakeLists.txt", "cmake make",
     "cmake -S . -B fpcc-build -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=\"$PREFIX\" "
     "-DCMAKE_INSTALL_LIBDIR=lib "
     "-DBUILD_SHARED_LIBS=$SHARED -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_TESTING=OFF \"$@\" && "
     "cmake --build fpcc-build -j $JOBS && cmake --install fpcc-build"},
    {"meson.build", "meson",
     "[ $SHARED = ON ] && kind=shared || kind=static\n"
     "meson setup fpcc-build --buildtype=release --prefix=\"$PREFIX\" --libdir=lib -Ddefault_library=$kind \"$@\" && "
     "meson install -C fpcc-build"},
    {"configure", "make", AUTOTOOLS},
    {"configure.ac", "make autoconf automake", "autoreconf --install\n" AUTOTOOLS},
};

typedef struct {
    RebuildUnit *unit;
    const LibraryBuild *library;
    const Environment *environment;
} LibraryMaking;

/* Notes the programs that are missing for it. NULL if the source has no build system that is known. */
static char *script_for(RebuildUnit *unit, const LibraryBuild *library)
{
    const StrList *own = recipe_values(unit->context->config, library->recipe, RECIPE_SCRIPT);
    for (size_t i = 0; !own->count && i < COUNT_OF(BUILD_SYSTEMS); i++) {
        AUTO_STRLIST programs = {0};
        if (!path_exists_in(library->tree.root, BUILD_SYSTEMS[i].file))
            continue;
        strlist_add_split(&programs, BUILD_SYSTEMS[i].programs, " ");
        for (size_t k = 0; k < programs.count; k++)
            lack_add_program(&unit->step.lack, programs.items[k]);
        return xstrdup(BUILD_SYSTEMS[i].script);
    }
    return own->count ? strlist_join(own, "\n") : NULL;
}

bool library_can_be_made(RebuildUnit *unit, const LibraryBuild *library)
{
    AUTO_FREE char *script = script_for(unit, library);
    return script ||
           rebuild_step_fail(&unit->step, OBSTACLE_OTHER_SOURCE,
                             "%s has no CMake, Meson or autotools build; a recipe's `script` can give another",
                             library->tree.label);
}

static bool make(void *context, const char *products, const char *home)
{
    const LibraryMaking *making = context;
    RebuildUnit *unit = making->unit;
    const LibraryBuild *library = making->library;
    const Config *config = unit->context->config;
    AUTO_FREE char *prefix = path_join(home, "prefix");
    AUTO(tree_remove_pointee) char *stage = path_join(products, "stage");
    AUTO_FREE char *jobs = xasprintf("%u", pool_usable_cores());
    AUTO_ENVIRONMENT environment = environment_make(environment_list(making->environment), library->tree.root);
    environment_set(&environment, "PREFIX", prefix);
    environment_set(&environment, "DESTDIR", stage);
    environment_set(&environment, "JOBS", jobs);
    environment_set(&environment, "SHARED", library->is_static ? "OFF" : "ON");
    environment_set_all(&environment, recipe_values(config, library->recipe, RECIPE_VARIABLE));
    AUTO_FREE char *script = script_for(unit, library);
    AUTO_STRLIST argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-ec", script, library->recipe);
    strlist_add_all(&argv, recipe_values(config, library->recipe, RECIPE_CONFIGURE));
    AUTO_FREE char *activity = xasprintf("the build of %s", library->recipe);
    if (!build_run(unit->context, &(BuildCommand){argv.items, &environment, activity, .compiles = true}, &unit->step))
        return false;
    AUTO_FREE char *staged = xasprintf("%s%s", stage, prefix);
    AUTO_FREE char *kept = path_join(products, "prefix");
    return rename(staged, kept) == 0 ||
           rebuild_step_fail(&unit->step, OBSTACLE_BUILD_FAILED, "%s installed nothing", activity);
}

static void describe(const RebuildUnit *unit, const LibraryBuild *library, StrBuf *inputs)
{
    static const RecipeKey KEYS[] = {RECIPE_SCRIPT, RECIPE_CONFIGURE, RECIPE_VARIABLE};
    strbuf_printf(inputs, "library %s %s %d\n", library->recipe, library->tree.identity, library->is_static);
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        store_describe_list(inputs, "recipe", recipe_values(unit->context->config, library->recipe, KEYS[i]));
}

void library_set_describe(const RebuildUnit *unit, const LibrarySet *set, StrBuf *inputs)
{
    VECTOR_EACH (library, set)
        describe(unit, library, inputs);
}

/* Each sees only those that its recipe names, so that it is one build in whichever set it is. */
static StrBuf inputs_of(const RebuildUnit *unit, const LibrarySet *set, const StrList *prefixes, Environment *own)
{
    const LibraryBuild *library = &set->items[prefixes->count];
    const StrList *used = recipe_values(unit->context->config, library->recipe, RECIPE_WITH);
    for (size_t i = 0; i < prefixes->count; i++)
        if (strlist_contains(used, set->items[i].recipe))
            environment_add_prefix(own, prefixes->items[i]);
    StrBuf inputs = {0};
    describe(unit, library, &inputs);
    store_describe_compilers(unit->context, own, &inputs);
    store_describe_machine(own, &inputs);
    return inputs;
}

double library_set_cost(const RebuildUnit *unit, const LibrarySet *set)
{
    AUTO_STRLIST prefixes = {0};
    double seconds = 0;
    VECTOR_EACH (library, set) {
        AUTO_ENVIRONMENT own = build_environment(NULL);
        AUTO_STRBUF inputs = inputs_of(unit, set, &prefixes, &own);
        AUTO_FREE char *kept = store_find(&inputs);
        strlist_add_owned(&prefixes, path_join(kept ?: unit->context->work, "prefix"));
        if (kept || strlist_contains(unit->context->estimated, library->tree.identity))
            continue;
        strlist_add(unit->context->estimated, library->tree.identity);
        seconds += library->cpu_seconds;
    }
    return seconds;
}

bool library_set_build(RebuildUnit *unit, const LibrarySet *set, Environment *environment, char **last)
{
    AUTO_STRLIST prefixes = {0};
    VECTOR_EACH (library, set) {
        AUTO_ENVIRONMENT own = build_environment(NULL);
        AUTO_STRBUF inputs = inputs_of(unit, set, &prefixes, &own);
        AUTO_FREE char *products = store_obtain(unit, &inputs, make, &(LibraryMaking){unit, library, &own});
        if (!products)
            return false;
        strlist_add_owned(&prefixes, path_join(products, "prefix"));
        environment_add_prefix(environment, prefixes.items[prefixes.count - 1]);
    }
    if (last && prefixes.count)
        *last = xstrdup(prefixes.items[prefixes.count - 1]);
    return true;
}
