#include "run/setuptools.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "policy/toml.h"
#include "run/command_words.h"

#define FILE_LIMIT ((size_t)1 << 20)
#define OBJECTS_PREFIX "temp.fpcc-"

typedef struct {
    const char *header;
    const char *key;
    const char *value;
    bool written;
} Setting;

static bool sets_key(const char *line, const char *key)
{
    for (; *key; key++, line++)
        if ((*line == '-' ? '_' : tolower((unsigned char)*line)) != *key)
            return false;
    line += strspn(line, " \t");
    return *line == '=' || *line == ':';
}

/* Python's parser refuses a section or key that comes twice, so ours go into the user's sections. */
char *setuptools_forcing_config(const char *users_text, const char *base, const char *stamp)
{
    AUTO_FREE char *objects = xasprintf("%s/" OBJECTS_PREFIX "%s", base, stamp);
    Setting settings[] = {{"[build]", "force", "1", false}, {"[build_clib]", "build_temp", objects, false}};
    Setting *open = NULL;
    StrBuf out = {0};
    for (const char *line = users_text;;) {
        const char *start = line + strspn(line, " \t");
        if (open && (*start == '[' || !*line)) {
            strbuf_printf(&out, "%s = %s\n", open->key, open->value);
            open->written = true;
            open = NULL;
        }
        if (!*line)
            break;
        size_t length = strcspn(line, "\n");
        if (!open || !sets_key(start, open->key))
            strbuf_printf(&out, "%.*s\n", (int)length, line);
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            if (text_starts_with(start, settings[i].header))
                open = &settings[i];
        line += length + (line[length] == '\n');
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (!settings[i].written)
            strbuf_printf(&out, "%s\n%s = %s\n", settings[i].header, settings[i].key, settings[i].value);
    return strbuf_take(&out);
}

/* What can say where a static library's objects go, the strongest first. */
static const struct {
    const char *section, *key, *options[2];
} PLACE_KEYS[] = {{"build_clib", "build_temp", {0}},
                  {"build", "build_temp", {"-t", "--build-temp"}},
                  {"build", "build_base", {"-b", "--build-base"}}};

typedef struct {
    char *values[COUNT_OF(PLACE_KEYS)];
} BuildPlaces;

static void set_place(BuildPlaces *places, size_t index, const char *value)
{
    /* A percent sign may refer to another key of its file, which ours would lack. */
    if (!value || !*value || strpbrk(value, "%\n"))
        return;
    free(places->values[index]);
    bool is_outer_runs = text_starts_with(path_base(value), OBJECTS_PREFIX);
    places->values[index] = is_outer_runs ? path_parent(value) : xstrdup(value);
}

static void read_cfg(BuildPlaces *places, const char *text)
{
    AUTO_STRLIST lines = {0};
    strlist_add_split(&lines, text, "\r\n");
    const char *section = "";
    for (size_t i = 0; i < lines.count; i++) {
        char *line = text_trim(lines.items[i]);
        if (*line == '[') {
            line[strcspn(line, "]")] = '\0';
            section = line + 1;
        }
        for (size_t k = 0; k < COUNT_OF(PLACE_KEYS); k++)
            if (text_equal(section, PLACE_KEYS[k].section) && sets_key(line, PLACE_KEYS[k].key))
                set_place(places, k, text_trim(strpbrk(line, "=:") + 1));
    }
}

static void take_toml_value(void *places, const char *key, const char *value)
{
    AUTO_FREE char *line = xasprintf("%s=", key);
    for (size_t k = 0; k < COUNT_OF(PLACE_KEYS); k++) {
        AUTO_FREE char *wanted = xasprintf("tool.distutils.%s.%s", PLACE_KEYS[k].section, PLACE_KEYS[k].key);
        if (sets_key(line, wanted))
            set_place(places, k, value);
    }
}

static void notice_project_table(void *found, const char *key, const char *value)
{
    (void)value;
    *(bool *)found |= text_starts_with(key, "project.");
}

/* Without a [project] table, setuptools takes no option from the file. */
static void read_toml(BuildPlaces *places, const char *text)
{
    bool has_project = false;
    toml_walk(text, notice_project_table, &has_project);
    if (has_project)
        toml_walk(text, take_toml_value, places);
}

static void read_file_in(BuildPlaces *places, const char *directory, const char *name)
{
    AUTO_FREE char *path = directory ? path_join(directory, name) : NULL;
    AUTO_STRBUF text = {0};
    if (!path || !file_read(path, FILE_LIMIT, &text, NULL))
        return;
    (text_ends_with(name, ".toml") ? read_toml : read_cfg)(places, strbuf_text(&text));
}

/* The first project that the command names, as in `pip install ./lib[extra]`; else its own directory. */
static char *project_directory(const Environment *environment, const StrList *words)
{
    for (size_t i = 1; i < words->count; i++) {
        AUTO_FREE char *word = xstrndup(words->items[i], strcspn(words->items[i], "["));
        AUTO_FREE char *directory = environment_absolute(environment, word);
        if (path_exists_in(directory, "setup.py") || path_exists_in(directory, "pyproject.toml"))
            return STEAL(directory);
    }
    return environment_absolute(environment, ".");
}

static char *objects_base(const Environment *environment, const StrList *words, const char *users_text)
{
    BuildPlaces places = {0};
    AUTO_FREE char *project = project_directory(environment, words);
    read_file_in(&places, environment_value(environment, "HOME"), ".pydistutils.cfg");
    read_file_in(&places, project, "setup.cfg");
    read_cfg(&places, users_text);
    read_file_in(&places, project, "pyproject.toml");
    char *const *build = command_find_program(words, "setup.py") ? command_find_program(words, "build") : NULL;
    char *base = NULL;
    for (size_t k = 0; k < COUNT_OF(PLACE_KEYS); k++) {
        for (size_t i = 0; build && i < COUNT_OF(PLACE_KEYS[k].options) && PLACE_KEYS[k].options[i]; i++)
            set_place(&places, k, command_option(build, PLACE_KEYS[k].options[i]));
        if (!base)
            base = STEAL(places.values[k]);
        free(places.values[k]);
    }
    return base ? base : xstrdup("build");
}

char *setuptools_config_for(const Environment *environment, const StrList *words, const char *stamp, Error *error)
{
    const char *named = environment_value(environment, SETUPTOOLS_VARIABLE);
    AUTO_FREE char *users_file = named ? environment_absolute(environment, named) : NULL;
    AUTO_STRBUF users_text = {0};
    /* setuptools too passes over a file that is not there. */
    Error cause = {0};
    if (users_file && !file_read(users_file, FILE_LIMIT, &users_text, &cause) && cause.kind == ERROR_LIMIT) {
        error_set(error, cause.kind, "%s: %s", users_file, cause.message);
        return NULL;
    }
    AUTO_FREE char *base = objects_base(environment, words, strbuf_text(&users_text));
    return setuptools_forcing_config(strbuf_text(&users_text), base, stamp);
}
