/* What cannot be derived of how a distribution or a library is built: the user's recipes over those of recipes.ini. */
#pragma once

#include "config/settings.h"

/* `config` may be NULL, here and below, for the shipped recipes alone. Never NULL. */
const StrList *recipe_values(const Config *config, const char *name, RecipeKey key);

/* The last of them, or NULL. */
const char *recipe_value(const Config *config, const char *name, RecipeKey key);

/* The names of the recipes that have this key. */
StrList recipes_with(const Config *config, RecipeKey key);

/* The recipe that builds a library: the one that lists it under `also`, else its own. */
char *recipe_of_library(const Config *config, const char *library);
