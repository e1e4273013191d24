/* The environment's own installer, for finding sources and for building them. installer.py does the asking. */
#pragma once

#include <jansson.h>

#include "rebuild/unit.h"

/* The answer to a request, which it takes over. NULL with the step ended. */
json_t *installer_locate(RebuildUnit *unit, json_t *request);

/* Adds the words that start pip. False with the step failed. */
bool installer_add_pip(RebuildUnit *unit, StrList *argv);
