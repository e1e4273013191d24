/* Sources from the user's own archives, through an apt state of fpcc's own. */
#pragma once

#include "rebuild/unit.h"

/*
 * Downloads that version of a source package into `folder`; if no suite serves it, the newest that one does. Returns
 * the version that it got, or NULL with the step failed.
 */
char *debian_fetch(RebuildUnit *unit, const char *name, const char *version, const char *folder);

/*
 * The path of a source package's upstream tarball, for which Debian's later suites are asked too; or NULL. It is of
 * `version` if that can be had, else the newest; `found` gets which. `version` may be NULL.
 */
char *debian_fetch_upstream(RebuildUnit *unit, const char *name, const char *version, char **found);

/* Whether version `a` comes before `b`, by dpkg's rules. */
bool debian_version_is_older(const char *a, const char *b);
