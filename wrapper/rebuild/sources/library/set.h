/* Libraries that a wheel carries, built from their sources of the same versions, each after those that it uses. */
#pragma once

#include "rebuild/installed.h"
#include "rebuild/sources/tree.h"

typedef struct {
    char *recipe;
    char *version; /* of the wheel's copy, or NULL if that cannot be read */
    bool is_static;
    double cpu_seconds; /* that its build is likely to take */
    SourceTree tree;
} LibraryBuild;

typedef VECTOR(LibraryBuild) LibrarySet;

/* Those that return a bool give false with the step ended. This one adds the source of the library at `path`, and what
 * it uses. */
bool library_set_add(RebuildUnit *unit, LibrarySet *set, const InstalledFiles *files, const char *path);

/* Adds those that are linked into these files, and those that --source or the recipe wants them built against. */
bool library_set_for_modules(RebuildUnit *unit, LibrarySet *set, const InstalledFiles *files, const StrList *natives,
                             const char *source_root);

/* Builds each that the store lacks, and leads `environment` to them all. `last`, unless NULL, gets the last's prefix.
 */
bool library_set_build(RebuildUnit *unit, const LibrarySet *set, Environment *environment, char **last);

/* The CPU time of those builds that are not kept, and that no earlier step has counted. */
double library_set_cost(const RebuildUnit *unit, const LibrarySet *set);

/* Notes the programs that its build lacks. */
bool library_can_be_made(RebuildUnit *unit, const LibraryBuild *library);

void library_set_describe(const RebuildUnit *unit, const LibrarySet *set, StrBuf *inputs);
StrList library_set_names(const LibrarySet *set);
void library_set_free(LibrarySet *set);

/* The version of the library in this file, as its recipe reads it; or NULL. */
char *library_version(const RebuildContext *context, const char *recipe, const char *path);
