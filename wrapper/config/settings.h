/* The settings themselves. docs/configuration.md describes them. */
#pragma once

#include "base/strlist.h"
#include "config/recipe.h"

typedef enum { WHEN_ALWAYS, WHEN_PYTHON } When;
typedef enum { EXPLICIT_OMIT_OVERRIDE, EXPLICIT_OMIT_RESPECT } ExplicitOmit;
typedef enum { FALLBACK_ALLOW, FALLBACK_ERROR } Fallback;
typedef enum { VERIFY_UNSET = -1, VERIFY_OFF, VERIFY_WARN, VERIFY_ERROR } Verify;

typedef struct {
    StrList cc, cxx, fc; /* a program and its arguments; empty if not set */
    When when;
    ExplicitOmit explicit_omit;
    Fallback fallback;
    Verify verify; /* unset means warn under `fpcc run` and off elsewhere */
    StrList skip;
    StrList propagate; /* what the user added to the frame-pointer flags */
    StrList allow;
    Recipes recipes;

    StrList files;      /* the files that were read, in order */
    char *project_file; /* absolute; NULL if there is none */
    char *distrusted;   /* another user's ./fpcc.ini whose compilers were not taken, or NULL */
} Config;
