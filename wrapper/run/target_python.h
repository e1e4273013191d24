/* Which Python a build command is for. */
#pragma once

#include "base/strlist.h"

/* The command's own Python where it shows one, else the active one: a program or an environment. NULL if none. */
char *target_python_of(const StrList *command);
