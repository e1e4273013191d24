/* Settings from fpcc.ini files and FPCC_* variables. docs/configuration.md describes them. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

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

    StrList files;      /* the files that were read, in order */
    char *project_file; /* absolute; NULL if there is none */
} Config;

typedef enum {
    CONFIG_FOR_COMPILE,    /* ignores ./fpcc.ini: the directory may hold a stranger's sources */
    CONFIG_FOR_SUBCOMMAND, /* reads ./fpcc.ini unless FPCC_CONFIG names a file */
} ConfigScope;

Config config_defaults(void);

/* Defaults, then the system's, the user's and the project's file, then variables. Free it even on failure. */
bool config_load(Config *config, ConfigScope scope, Error *error);

/* Merges the text of one file, called `path` in messages, into `config`. */
bool config_merge_text(Config *config, const char *path, const char *text, size_t length, Error *error);

/* Adds a FILE-GLOB:FUNCTION-GLOB pattern, as `--allow` does. */
bool config_add_allow(Config *config, const char *pattern, Error *error);

void config_free(Config *config);
#define AUTO_CONFIG AUTO(config_free) Config
