/* A source, unpacked or copied into the unit's own directory, where a build may do what it likes. */
#pragma once

#include "rebuild/unit.h"

typedef struct {
    char *root;
    char *label;    /* the name of the archive or the directory */
    char *identity; /* a digest that is the same wherever this source is */
} SourceTree;

/* From an archive or a directory. These two return false with the step ended. */
bool source_tree_take(RebuildUnit *unit, const char *path, SourceTree *tree);

/* The same from what --source gives, which may be an address. `sha256`, in hexadecimal, may be NULL. */
bool source_tree_fetch(RebuildUnit *unit, const char *where, const char *sha256, SourceTree *tree);

/* Whether a path in a user's directory is no source, but an environment or what a build has left. */
bool source_path_is_product(const char *path);

/* Whether a file of this name goes into machine code. */
bool source_name_is_compiled(const char *name);

void source_tree_free(SourceTree *tree);
