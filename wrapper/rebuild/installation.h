/* The Python environment that a rebuild works on: what is installed, how it checks, and who may change it. */
#pragma once

#include "check/results.h"
#include "config/config.h"
#include "python/distributions.h"
#include "rebuild/placements/swap/journal.h"

typedef VECTOR(int) InstallationLocks;

typedef struct {
    const Interpreter *python;
    Distributions distributions;
    ScanResults scan;
    Journals history; /* read; those of swaps that were whole when this began */
} Installation;

/* Keeps any other rebuild off each directory that holds distributions, until the locks are freed or fpcc ends. */
bool installation_lock(const Interpreter *python, InstallationLocks *locks, Error *error);
void installation_unlock(InstallationLocks *locks);

/* Those of every directory on the import path, unread. */
Journals installation_journals(const Interpreter *python);

/* Removes what swaps have left that no undo needs. It must be locked. */
void installation_tidy(const Interpreter *python);

/* `with_libraries` also checks the shared libraries that its files need. */
Installation installation_read(const Interpreter *python, const Config *config, bool with_libraries);

/* The one that Python would find, or NULL. */
const Distribution *installation_find(const Installation *installation, const char *name);

/* The distribution of a group of the scan, or NULL. */
const Distribution *installation_owner(const Installation *installation, const Group *group);

/* The result for the same file as `path`, by any name; or NULL. */
const FileResult *installation_file(const Installation *installation, const char *path);

/* Whether what is installed is still fpcc's own rebuild. */
bool installation_has_rebuilt(const Installation *installation, const Distribution *distribution);

void installation_free(Installation *installation);
