/* The distributions installed on an import path, read from their .dist-info and .egg-info without running Python. */
#pragma once

#include "base/strlist.h"
#include "base/vector.h"
#include "python/origin.h"

/* The largest real RECORD files have a few megabytes. */
#define METADATA_LIMIT ((size_t)64 << 20)

/* Beside the distributions that `fpcc rebuild` has changed, it keeps their originals here. Nothing imports them. */
#define REBUILD_STATE_DIRECTORY ".fpcc-rebuild"

typedef struct {
    char *name;      /* as its metadata spells it */
    char *version;   /* empty if it gives none */
    char *installer; /* "pip", "uv", "conda", "rpm"...; empty if it does not say, as with Debian's */
    char *directory; /* the entry of the import path that holds it */
    char *info;      /* its .dist-info or .egg-info */
    Origin origin;
    bool origin_is_damaged; /* its direct_url.json says nothing, so no index is known to be its source */
    StrList files;          /* absolute; empty where the installer kept no record */
    StrList top_level;      /* where `files` is empty: the names that it makes importable */
} Distribution;

typedef VECTOR(Distribution) Distributions;

/* In the order of the path, then by name. One whose metadata cannot be read is left out. */
Distributions distributions_find(const StrList *import_path);

/* The value of the first header that starts with `name`, such as "Version:", or an empty string. */
char *metadata_header(const char *metadata, const char *name);

/* A name as indexes compare it: in lower case, with one "-" for each run of "-", "_" and ".". */
char *distribution_key(const char *name);
bool distribution_names_equal(const char *a, const char *b);

/* Whether two spellings are one version, by PEP 440: "1.00" is "1", and "1.0+local" is not. */
bool distribution_versions_equal(const char *a, const char *b);

void distributions_free(Distributions *distributions);
#define AUTO_DISTRIBUTIONS AUTO(distributions_free) Distributions
