/* Getting a conda package's recipe and sources, of which nothing is run. False with the step ended. */
#pragma once

#include "rebuild/sources/conda/recipe.h"
#include "rebuild/sources/conda/record.h"

/* From the package cache, else from the address that the package came from. */
bool conda_fetch_recipe(RebuildUnit *unit, const CondaRecord *record, CondaRecipe *recipe);

/* Points the recipe at local files. Adds the digest of each one that is not the recipe's own to `others`. */
bool conda_fetch_sources(RebuildUnit *unit, CondaRecipe *recipe, StrBuf *others);
