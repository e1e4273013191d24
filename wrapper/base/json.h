/* Not for the shim, which does not link jansson. */
#pragma once

#include <jansson.h>

#include "base/memory.h"

/* NULL unless `object` is an object with a string there. */
static inline const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline char *json_text_copy_at(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text ? xstrdup(text) : NULL;
}
