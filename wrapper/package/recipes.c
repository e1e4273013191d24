#include "package/recipes.h"

#include <pthread.h>
#include <string.h>

#include "config/config.h"
#include "python/distributions.h"

extern const char EMBEDDED_RECIPES[];
static Config shipped;

static void read_shipped(void)
{
    bool is_sound = config_merge_text(&shipped, "recipes.ini", EMBEDDED_RECIPES, strlen(EMBEDDED_RECIPES), NULL);
    if (!is_sound)
        abort();
}

static const Recipes *shipped_recipes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_shipped);
    return &shipped.recipes;
}

static const StrList *values_in(const Recipes *recipes, const char *name, RecipeKey key)
{
    VECTOR_EACH (recipe, recipes)
        if (recipe->is_set[key] && distribution_names_equal(recipe->name, name))
            return &recipe->values[key];
    return NULL;
}

const StrList *recipe_values(const Config *config, const char *name, RecipeKey key)
{
    static const StrList NONE;
    const StrList *users = config ? values_in(&config->recipes, name, key) : NULL;
    return users ?: values_in(shipped_recipes(), name, key) ?: &NONE;
}

const char *recipe_value(const Config *config, const char *name, RecipeKey key)
{
    const StrList *values = recipe_values(config, name, key);
    return values->count ? values->items[values->count - 1] : NULL;
}

StrList recipes_with(const Config *config, RecipeKey key)
{
    StrList names = {0};
    const Recipes *all[] = {shipped_recipes(), config ? &config->recipes : &(Recipes){0}};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        VECTOR_EACH (recipe, all[i])
            if (recipe_values(config, recipe->name, key)->count)
                strlist_add_unique(&names, recipe->name);
    return names;
}

char *recipe_of_library(const Config *config, const char *library)
{
    AUTO_STRLIST names = recipes_with(config, RECIPE_ALSO);
    for (size_t i = 0; i < names.count; i++)
        if (strlist_contains(recipe_values(config, names.items[i], RECIPE_ALSO), library))
            return xstrdup(names.items[i]);
    return xstrdup(library);
}
