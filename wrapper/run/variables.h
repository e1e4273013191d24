/* Environment variables to be set, in order. */
#pragma once

#include "base/vector.h"

typedef struct {
    char *name;
    char *value;
} Variable;

typedef VECTOR(Variable) Variables;

static inline void variables_add(Variables *variables, const char *name, const char *value)
{
    VECTOR_PUSH(variables, (Variable){xstrdup(name), xstrdup(value)});
}

static inline void variables_free(Variables *variables)
{
    VECTOR_EACH (variable, variables) {
        free(variable->name);
        free(variable->value);
    }
    vector_free(variables);
}
