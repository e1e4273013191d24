#include "config/recipe.h"

#include <strings.h>

#include "base/shell.h"
#include "base/text.h"

#define SECTION "recipe"
#define SHA256_DIGITS 64

typedef enum { FORM_TEXT, FORM_WORDS, FORM_ASSIGNMENT, FORM_NUMBER, FORM_SOURCE } RecipeForm;

static const char *const KEYS[RECIPE_KEY_COUNT] = {
    [RECIPE_SETTING] = "setting",   [RECIPE_VARIABLE] = "variable", [RECIPE_REQUIRES] = "requires",
    [RECIPE_WITH] = "with",         [RECIPE_OPTIONAL] = "optional", [RECIPE_FEATURES] = "features",
    [RECIPE_PACKAGES] = "packages", [RECIPE_SECONDS] = "seconds",   [RECIPE_ALSO] = "also",
    [RECIPE_MARK] = "mark",         [RECIPE_VERSION] = "version",   [RECIPE_SOURCE] = "source",
    [RECIPE_DEBIAN] = "debian",     [RECIPE_SCRIPT] = "script",     [RECIPE_CONFIGURE] = "configure",
    [RECIPE_VARIANT] = "variant"};

static const RecipeForm FORMS[RECIPE_KEY_COUNT] = {
    [RECIPE_SETTING] = FORM_ASSIGNMENT, [RECIPE_VARIABLE] = FORM_ASSIGNMENT, [RECIPE_WITH] = FORM_WORDS,
    [RECIPE_OPTIONAL] = FORM_WORDS,     [RECIPE_PACKAGES] = FORM_WORDS,      [RECIPE_SECONDS] = FORM_NUMBER,
    [RECIPE_ALSO] = FORM_WORDS,         [RECIPE_SOURCE] = FORM_SOURCE,       [RECIPE_DEBIAN] = FORM_WORDS,
    [RECIPE_CONFIGURE] = FORM_WORDS,    [RECIPE_VARIANT] = FORM_ASSIGNMENT};

const char *recipe_section_name(const char *section)
{
    if (strncasecmp(section, SECTION, strlen(SECTION)) != 0)
        return NULL;
    const char *rest = section + strlen(SECTION);
    return !*rest || strchr(" \t", *rest) ? rest + strspn(rest, " \t") : NULL;
}

static bool is_source(const char *value)
{
    AUTO_STRLIST words = {0};
    return shell_split(value, &words) && words.count == 3 && strstr(words.items[1], "://") &&
           strlen(words.items[2]) == SHA256_DIGITS && strspn(words.items[2], "0123456789abcdefABCDEF") == SHA256_DIGITS;
}

/* What the value should have been, or NULL if it is that. */
static const char *add_value(StrList *values, RecipeForm form, const char *value)
{
    if (form == FORM_WORDS)
        return shell_split(value, values) ? NULL : "words with every quote closed";
    if (form == FORM_ASSIGNMENT && (!strchr(value, '=') || value[0] == '='))
        return "NAME=VALUE";
    if (form == FORM_NUMBER && value[strspn(value, "0123456789")])
        return "a whole number";
    if (form == FORM_SOURCE && !is_source(value))
        return "VERSION URL SHA-256";
    strlist_add(values, value);
    return NULL;
}

static Recipe *recipe_called(Recipes *recipes, const char *name)
{
    VECTOR_EACH (recipe, recipes)
        if (strcasecmp(recipe->name, name) == 0)
            return recipe;
    VECTOR_PUSH(recipes, (Recipe){.name = xstrdup(name)});
    return &recipes->items[recipes->count - 1];
}

bool recipes_set_key(Recipes *recipes, const char *name, const char *key, const char *value, Error *error)
{
    if (!*name || strpbrk(name, " \t"))
        return error_set(error, ERROR_MALFORMED, "a recipe is for one name, as in [" SECTION " libfoo]");
    for (RecipeKey known = 0; known < RECIPE_KEY_COUNT; known++) {
        if (strcasecmp(key, KEYS[known]) != 0)
            continue;
        Recipe *recipe = recipe_called(recipes, name);
        recipe->is_set[known] = true;
        const char *expected = *value ? add_value(&recipe->values[known], FORMS[known], value) : NULL;
        return !expected ||
               error_set(error, ERROR_MALFORMED, "%s takes %s, not '%.200s'", KEYS[known], expected, value);
    }
    return error_set(error, ERROR_MALFORMED, "unknown key '%s' in a recipe; did you mean '%s'?", key,
                     text_nearest(key, KEYS, RECIPE_KEY_COUNT));
}

void recipes_free(Recipes *recipes)
{
    VECTOR_EACH (recipe, recipes) {
        free(recipe->name);
        for (RecipeKey key = 0; key < RECIPE_KEY_COUNT; key++)
            strlist_free(&recipe->values[key]);
    }
    vector_free(recipes);
}
