/* The Python environment that a rebuild works on: what is installed, and how it checks. */
#pragma once

#include "check/results.h"
#include "config/config.h"
#include "package/owners.h"
#include "python/distributions.h"
#include "rebuild/placements/swap/journal.h"

typedef struct {
    const Interpreter *python;
    Distributions distributions;
    ScanResults scan;
    Owners owners;
    Journals history; /* as it was when this began */
} Installation;

/* `with_libraries` also checks the shared libraries that its files need. */
Installation installation_read(const Interpreter *python, const Config *config, bool with_libraries);

/* The one that Python would find, or NULL. */
const Distribution *installation_find(const Installation *installation, const char *name);

/* The distribution of a file of the scan, or NULL. Of two that list it, the one whose copy it is. */
const Distribution *installation_owner(const Installation *installation, const FileResult *file);

/* The result for the same file as `path`, by any name; or NULL. */
const FileResult *installation_file(const Installation *installation, const char *path);

/* Whether the file is still fpcc's own rebuild. */
bool installation_has_rebuilt(const Installation *installation, const char *path);

void installation_free(Installation *installation);
