#pragma once

#include <jansson.h>

#include "base/error.h"

/* A YAML document, with each scalar as a string. NULL if it is damaged, or past the limits of depth and size. */
json_t *yaml_text_read(const char *text, Error *error);
