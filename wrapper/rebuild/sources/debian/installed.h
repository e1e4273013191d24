/* What dpkg has installed of one source package. */
#pragma once

#include "package/dpkg.h"

typedef struct {
    const SystemPackage *facts;         /* of one of its binary packages */
    VECTOR(const DpkgEntry *) packages; /* those for this machine's architecture, or for all */
    StrList files;                      /* their regular files, with links resolved */
} DebianInstalled;

DebianInstalled debian_installed(const DpkgDatabase *database, const DpkgEntry *one);
void debian_installed_free(DebianInstalled *installed);

/* Adds the libraries, else the programs, of the binary package of that name, else of the source package. */
void debian_add_main_files(DpkgDatabase *database, const char *name, StrList *files);
