/* The keys of fpcc.ini, and what each value does to a Config. */
#pragma once

#include "config/config.h"

/* `section` and `name` may be in any case. Relative programs are taken from `directory` unless it is NULL. */
bool config_set_key(Config *config, const char *section, const char *name, const char *value, const char *directory,
                    Error *error);

/* Applies the variable of each [build] key. */
bool config_merge_variables(Config *config, Error *error);
