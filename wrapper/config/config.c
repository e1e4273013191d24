#include "config/config.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "config/ini_text.h"
#include "config/keys.h"

#define FILE_NAME "fpcc.ini"
#define SYSTEM_FILE "/etc/" FILE_NAME

/* Room for the --write-allow list of a whole distribution. */
#define FILE_LIMIT ((size_t)64 << 20)

typedef struct {
    Config *config;
    const char *directory;
} Merge;

Config config_defaults(void)
{
    return (Config){.verify = VERIFY_UNSET};
}

static bool merge_key(void *context, const char *section, const char *name, const char *value, Error *error)
{
    const Merge *merge = context;
    return config_set_key(merge->config, section, name, value, merge->directory, error);
}

bool config_merge_text(Config *config, const char *path, const char *text, size_t length, Error *error)
{
    AUTO_FREE char *directory = path_parent(path);
    int line;
    return ini_text_parse(text, length, merge_key, &(Merge){config, directory}, &line, error) ||
           error_prefix(error, "%s:%d", path, line);
}

static bool merge_file(Config *config, const char *path, Error *error)
{
    AUTO_STRBUF text = {0};
    if (!file_read(path, FILE_LIMIT, &text, error))
        return error_prefix(error, "%s", path);
    strlist_add(&config->files, path);
    return config_merge_text(config, path, strbuf_text(&text), text.length, error);
}

/* A home that this user cannot enter holds no file of theirs, and must not fail a build. */
static bool is_there(const char *path)
{
    return path && access(path, F_OK) == 0;
}

static char *user_file(void)
{
    AUTO_FREE char *directory = path_user_directory("XDG_CONFIG_HOME", ".config");
    return directory ? path_join(directory, FILE_NAME) : NULL;
}

bool config_load(Config *config, ConfigScope scope, Error *error)
{
    *config = config_defaults();
    const char *other_system = env_value("FPCC_SYSTEM_CONFIG");
    AUTO_FREE char *user = user_file();
    const char *optional[] = {other_system ? other_system : SYSTEM_FILE, user};
    for (size_t i = 0; i < COUNT_OF(optional); i++)
        if (is_there(optional[i]) && !merge_file(config, optional[i], error))
            return false;

    const char *project = env_value("FPCC_CONFIG");
    if (!project && scope == CONFIG_FOR_SUBCOMMAND && is_there(FILE_NAME))
        project = FILE_NAME;
    if (project) {
        config->project_file = path_absolute(project);
        if (!merge_file(config, config->project_file, error))
            return false;
    }
    return config_merge_variables(config, error);
}

void config_free(Config *config)
{
    StrList *lists[] = {&config->cc,        &config->cxx,   &config->fc,   &config->skip,
                        &config->propagate, &config->allow, &config->files};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        strlist_free(lists[i]);
    free(config->project_file);
    *config = config_defaults();
}
