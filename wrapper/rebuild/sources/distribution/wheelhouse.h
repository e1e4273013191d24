/* The user's directory of rebuilt wheels, each with a label that says what it was built from and for. */
#pragma once

#include "rebuild/installed.h"

/* The paths of its wheels that have this distribution's name and version, and fit this Python. */
StrList wheelhouse_find(const char *directory, const Distribution *distribution, const Interpreter *python);

/* Whether the label shows that it is a rebuild of what is installed, or there is none that could show otherwise. */
bool wheelhouse_fits_installed(const char *wheel, const Distribution *distribution, const InstalledFiles *files);

/* Whether it was built from the source with this identity. */
bool wheelhouse_fits_source(const char *wheel, const char *identity);

/* Returns the path of the copy, or NULL. */
char *wheelhouse_keep(const char *directory, const char *wheel, const char *identity, const char *code, Error *error);

/* A digest of the machine code that is installed now, bundled libraries aside. */
char *wheelhouse_code_digest(const InstalledFiles *files);
