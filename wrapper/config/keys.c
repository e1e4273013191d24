#include "config/keys.h"

#include <stdlib.h>
#include <strings.h>

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"

typedef enum {
    KEY_COMMAND,  /* a program with arguments */
    KEY_CHOICE,   /* one of `choices`, stored as its index */
    KEY_GLOB,     /* one more glob, which may hold spaces */
    KEY_WORDS,    /* more globs, split at white space */
    KEY_ALLOWING, /* one more FILE-GLOB:FUNCTION-GLOB */
} KeyKind;

typedef struct {
    const char *section;
    const char *name;
    const char *variable;
    KeyKind kind;
    size_t field;
    const char *choices[4];
} ConfigKey;

static const ConfigKey KEYS[] = {
    {"build", "cc", "FPCC_CC", KEY_COMMAND, offsetof(Config, cc), {0}},
    {"build", "cxx", "FPCC_CXX", KEY_COMMAND, offsetof(Config, cxx), {0}},
    {"build", "fc", "FPCC_FC", KEY_COMMAND, offsetof(Config, fc), {0}},
    {"build", "when", "FPCC_WHEN", KEY_CHOICE, offsetof(Config, when), {"always", "python"}},
    {"build",
     "explicit_omit",
     "FPCC_EXPLICIT_OMIT",
     KEY_CHOICE,
     offsetof(Config, explicit_omit),
     {"override", "respect"}},
    {"build", "skip", "FPCC_SKIP", KEY_GLOB, offsetof(Config, skip), {0}},
    {"build", "fallback", "FPCC_FALLBACK", KEY_CHOICE, offsetof(Config, fallback), {"allow", "error"}},
    {"build", "verify", "FPCC_VERIFY", KEY_CHOICE, offsetof(Config, verify), {"off", "warn", "error"}},
    {"python", "propagate", NULL, KEY_WORDS, offsetof(Config, propagate), {0}},
    {"check", "allow", NULL, KEY_ALLOWING, offsetof(Config, allow), {0}},
};

static void *field_of(Config *config, const ConfigKey *key)
{
    return (char *)config + key->field;
}

static bool set_command(StrList *command, const char *value, const char *directory, Error *error)
{
    strlist_free(command);
    if (value[0] == '/' && strchr(value, ' ') && path_is_executable(value))
        strlist_add(command, value);
    else if (!shell_split(value, command))
        return error_set(error, ERROR_MALFORMED, "a quote is not closed in '%s'", value);
    /* Builds change directory, so a relative program has to mean "beside this file". */
    if (directory && command->count && strchr(command->items[0], '/')) {
        AUTO_FREE char *written = command->items[0];
        AUTO_FREE char *beside = path_join(directory, written);
        command->items[0] = path_absolute(beside);
    }
    return true;
}

static bool set_choice(int *choice, const ConfigKey *key, const char *value, Error *error)
{
    size_t count = 0;
    for (; key->choices[count]; count++) {
        if (strcasecmp(value, key->choices[count]) == 0) {
            *choice = (int)count;
            return true;
        }
    }
    AUTO_STRBUF all = {0};
    for (size_t i = 0; i < count; i++)
        strbuf_printf(&all, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", key->choices[i]);
    return error_set(error, ERROR_MALFORMED, "'%.80s' is not a value of %s (%s); did you mean '%s'?", value, key->name,
                     strbuf_text(&all), text_nearest(value, key->choices, count));
}

bool config_add_allow(Config *config, const char *pattern, Error *error)
{
    const char *colon = strchr(pattern, ':');
    if (!colon)
        return error_set(error, ERROR_MALFORMED, "'%.200s' is not FILE-GLOB:FUNCTION-GLOB; did you mean '%.200s:*'?",
                         pattern, pattern);
    if (colon == pattern || !colon[1])
        return error_set(error, ERROR_MALFORMED, "'%.200s' is not FILE-GLOB:FUNCTION-GLOB; did you mean '%s%.200s%s'?",
                         pattern, colon == pattern ? "*" : "", pattern, colon[1] ? "" : "*");
    strlist_add(&config->allow, pattern);
    return true;
}

static bool set_value(Config *config, const ConfigKey *key, const char *value, const char *directory, Error *error)
{
    switch (key->kind) {
    case KEY_COMMAND:
        return set_command(field_of(config, key), value, directory, error);
    case KEY_CHOICE:
        return set_choice(field_of(config, key), key, value, error);
    case KEY_GLOB:
        if (*value)
            strlist_add(field_of(config, key), value);
        return true;
    case KEY_WORDS:
        strlist_add_split(field_of(config, key), value, " \t");
        return true;
    case KEY_ALLOWING:
        return !*value || config_add_allow(config, value, error);
    }
    return false;
}

static bool explain_unknown(const char *section, const char *name, Error *error)
{
    const char *sections[COUNT_OF(KEYS)];
    const char *names[COUNT_OF(KEYS)];
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        sections[i] = KEYS[i].section;
        names[i] = KEYS[i].name;
    }
    const char *near_section = text_nearest(section, sections, COUNT_OF(KEYS));
    if (*section && strcasecmp(section, near_section) != 0)
        return error_set(error, ERROR_MALFORMED, "unknown section [%s]; did you mean [%s]?", section, near_section);

    const char *near_name = text_nearest(name, names, COUNT_OF(KEYS));
    const ConfigKey *near = KEYS;
    while (near->name != near_name)
        near++;
    if (strcasecmp(name, near->name) == 0)
        return error_set(error, ERROR_MALFORMED, "'%s' belongs under [%s]", name, near->section);
    if (strcasecmp(section, near->section) == 0)
        return error_set(error, ERROR_MALFORMED, "unknown key '%s'; did you mean '%s'?", name, near->name);
    return error_set(error, ERROR_MALFORMED, "unknown key '%s'; did you mean '%s', under [%s]?", name, near->name,
                     near->section);
}

static const ConfigKey *find_key(const char *section, const char *name)
{
    for (const ConfigKey *key = KEYS; key < KEYS + COUNT_OF(KEYS); key++)
        if (strcasecmp(section, key->section) == 0 && strcasecmp(name, key->name) == 0)
            return key;
    return NULL;
}

bool config_set_key(Config *config, const char *section, const char *name, const char *value, const char *directory,
                    Error *error)
{
    if (recipe_section_name(section))
        return recipes_set_key(&config->recipes, recipe_section_name(section), name, value, error);
    const ConfigKey *key = find_key(section, name);
    return key ? set_value(config, key, value, directory, error) : explain_unknown(section, name, error);
}

bool config_key_names_program(const char *section, const char *name)
{
    const ConfigKey *key = find_key(section, name);
    return key ? key->kind == KEY_COMMAND : recipe_section_name(section) != NULL;
}

bool config_merge_variables(Config *config, Error *error)
{
    for (const ConfigKey *key = KEYS; key < KEYS + COUNT_OF(KEYS); key++) {
        const char *value = key->variable ? env_value(key->variable) : NULL;
        if (!value)
            continue;
        if (key->kind == KEY_GLOB)
            strlist_add_split(field_of(config, key), value, ":");
        else if (!set_value(config, key, value, NULL, error))
            return error_prefix(error, "%s", key->variable);
    }
    return true;
}
