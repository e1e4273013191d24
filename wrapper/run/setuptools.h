/* Making setuptools compile again, whatever an earlier build left in build/. */
#pragma once

/*
 * The text of a DIST_EXTRA_CONFIG file: the user's own (may be empty), with the keys that force a rebuild. `stamp`
 * names the directory for static libraries, which setuptools will not rebuild by force.
 */
char *setuptools_forcing_config(const char *users_text, const char *stamp);
