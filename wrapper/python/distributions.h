/* The distributions installed on an import path, read from their .dist-info and .egg-info without running Python. */
#pragma once

#include "base/strlist.h"
#include "base/vector.h"
#include "python/origin.h"

typedef struct {
    char *name;      /* as its metadata spells it */
    char *version;   /* empty if it gives none */
    char *installer; /* "pip", "uv", "conda", "rpm"...; empty if it does not say, as with Debian's */
    char *directory; /* the entry of the import path that holds it */
    Origin origin;
    StrList files;     /* absolute; empty where the installer kept no record */
    StrList top_level; /* where `files` is empty: the names that it makes importable */
} Distribution;

typedef VECTOR(Distribution) Distributions;

/* In the order of the path, then by name. One whose metadata cannot be read is left out. */
Distributions distributions_find(const StrList *import_path);

void distributions_free(Distributions *distributions);
#define AUTO_DISTRIBUTIONS AUTO(distributions_free) Distributions
