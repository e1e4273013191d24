/* The files of an installed distribution, as its RECORD has them now. */
#pragma once

#include "python/distributions.h"
#include "python/interpreter.h"
#include "python/record.h"

typedef struct {
    RecordRow row;
    char *name; /* where it really is, relative to the site directory */
    char *path;
    char *module; /* the name that imports it, if it is a native module */
    bool is_native, is_bundled;
} InstalledFile;

typedef VECTOR(InstalledFile) InstalledFiles;

/* False if it has no RECORD, since then nobody knows its files. */
MUST_USE bool installed_files(const Distribution *distribution, const Interpreter *python, InstalledFiles *files,
                              Error *error);

/* Packages ship other ELF files as data: objects, and programs for other machines or for another Python. */
bool file_is_linked_here(const char *path, const Interpreter *python);

/* The name that imports this file, which would lie at `name` under a site directory; NULL if it is no native module. */
char *native_module_of(const char *name, const char *path, const Interpreter *python);

/* Whether its wheel was built for this machine alone. Public indexes refuse those, so an installer probably built it.
 */
bool installed_was_built_locally(const Distribution *distribution);

void installed_files_free(InstalledFiles *files);
#define AUTO_INSTALLED_FILES AUTO(installed_files_free) InstalledFiles
