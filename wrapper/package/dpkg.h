/* The one list of what dpkg has installed. $DPKG_ADMINDIR chooses the database, as it does for dpkg. */
#pragma once

#include "base/strbuf.h"
#include "base/vector.h"
#include "package/package.h"

typedef struct {
    SystemPackage facts;
    StrBuf files; /* each path between two newlines; read when it is first needed */
} DpkgEntry;

/* A zeroed one reads the database when it is first asked. */
typedef struct {
    bool is_read;
    VECTOR(DpkgEntry) entries;
    StrList diversions; /* in threes: the path, where others' files of that path go, and the package that keeps it */
} DpkgDatabase;

/* Whether dpkg looks after this system. It reads nothing. */
bool dpkg_is_in_use(void);

void dpkg_read(DpkgDatabase *database);

/* NULL if no package has its file there, or this is no dpkg system. Symbolic links are followed. */
const DpkgEntry *dpkg_owner(DpkgDatabase *database, const char *path);

/* The same as a copy. */
bool dpkg_find(DpkgDatabase *database, const char *path, SystemPackage *found);

/* Adds its regular files, with links resolved, but for those that are diverted. */
void dpkg_add_files(const DpkgDatabase *database, DpkgEntry *entry, StrList *files);

void dpkg_free(DpkgDatabase *database);
