/* The recipe that a conda package carries, in a copy that is pointed at local sources. */
#pragma once

#include <jansson.h>

#include "base/strbuf.h"
#include "rebuild/unit.h"

typedef struct {
    char *package; /* the copy's top, which has info/recipe */
    bool is_rattlers;
    StrBuf text;      /* as its builder rendered it, with every version pinned */
    json_t *document; /* the same as it was read, with each scalar as a string */
} CondaRecipe;

/* Those that return a bool give false with the step ended. */
bool conda_recipe_read(RebuildUnit *unit, const char *package, CondaRecipe *recipe);

/* An array of the entries under `source`, each once. */
json_t *conda_recipe_sources(const CondaRecipe *recipe);

void conda_recipe_replace(CondaRecipe *recipe, const char *old, const char *new);

/* "conda-build" or "rattler-build". */
const char *conda_recipe_builder(const CondaRecipe *recipe);

/* Builds the step's package alone, without tests, into `output`. `channel` is asked first for what that needs. */
bool conda_recipe_build(RebuildUnit *unit, CondaRecipe *recipe, const char *builder, const char *channel,
                        const char *output);

void conda_recipe_free(CondaRecipe *recipe);
