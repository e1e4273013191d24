/* apt's sources, cut into single suites and turned from binary packages to source packages. Pure but for reading. */
#pragma once

#include "base/strlist.h"
#include "base/vector.h"

typedef struct {
    char *label;    /* the suite; never the URI, which may hold a password */
    char *entry;    /* the text of a sources file with this suite alone, and the user's keys and options for it */
    bool is_deb822; /* the file must be called *.sources, and otherwise *.list */
} AptArchive;

typedef VECTOR(AptArchive) AptArchives;

/* Adds the enabled entries of one file's text, but none twice. */
void apt_archives_parse(AptArchives *archives, const char *text, bool is_deb822);

/* Adds those of this system, wherever apt's configuration puts them. */
void apt_archives_read(AptArchives *archives);

/* Adds a suite, or with NULL its own, of the user's first archive that is a whole distribution and not its updates. */
void apt_archives_add_suite(AptArchives *archives, const AptArchives *users, const char *suite);

void apt_archives_free(AptArchives *archives);
