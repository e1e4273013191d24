/* The [recipe NAME] sections of fpcc.ini. docs/recipes.md describes their keys. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"
#include "base/vector.h"

typedef enum {
    RECIPE_SETTING,
    RECIPE_VARIABLE,
    RECIPE_REQUIRES,
    RECIPE_WITH,
    RECIPE_OPTIONAL,
    RECIPE_FEATURES,
    RECIPE_PACKAGES,
    RECIPE_SECONDS,
    RECIPE_ALSO,
    RECIPE_MARK,
    RECIPE_VERSION,
    RECIPE_SOURCE,
    RECIPE_DEBIAN,
    RECIPE_SCRIPT,
    RECIPE_CONFIGURE,
    RECIPE_VARIANT,
    RECIPE_KEY_COUNT,
} RecipeKey;

typedef struct {
    char *name;
    StrList values[RECIPE_KEY_COUNT];
    bool is_set[RECIPE_KEY_COUNT]; /* if only to nothing */
} Recipe;

typedef VECTOR(Recipe) Recipes;

/* The NAME of such a section, which may be empty; NULL for another section. */
const char *recipe_section_name(const char *section);

bool recipes_set_key(Recipes *recipes, const char *name, const char *key, const char *value, Error *error);
void recipes_free(Recipes *recipes);
