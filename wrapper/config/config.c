#include "config/config.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "config/ini_text.h"

#define FILE_NAME "fpcc.ini"
#define SYSTEM_FILE "/etc/" FILE_NAME

/* Room for the --write-allow list of a whole distribution. */
#define FILE_LIMIT ((size_t)64 << 20)

typedef struct {
    Config *config;
    const char *path;
    bool foreign;
} Merge;

Config config_defaults(void)
{
    return (Config){.verify = VERIFY_UNSET};
}

static bool merge_key(void *context, const char *section, const char *name, const char *value, Error *error)
{
    const Merge *merge = context;
    if (merge->foreign && config_key_names_program(section, name)) {
        if (!merge->config->distrusted)
            merge->config->distrusted = xstrdup(merge->path);
        return true;
    }
    AUTO_FREE char *directory = path_parent(merge->path);
    return config_set_key(merge->config, section, name, value, directory, error);
}

static bool merge_text(Merge merge, const char *text, size_t length, Error *error)
{
    int line;
    return ini_text_parse(text, length, merge_key, &merge, &line, error) ||
           error_prefix(error, "%s:%d", merge.path, line);
}

bool config_merge_text(Config *config, const char *path, const char *text, size_t length, Error *error)
{
    return merge_text((Merge){config, path, false}, text, length, error);
}

static bool merge_file(Config *config, const char *path, bool foreign, Error *error)
{
    AUTO_STRBUF text = {0};
    if (!file_read(path, FILE_LIMIT, &text, error))
        return error_prefix(error, "%s", path);
    strlist_add(&config->files, path);
    return merge_text((Merge){config, path, foreign}, strbuf_text(&text), text.length, error);
}

static bool is_owned_by_us_or_root(const char *path, int flags)
{
    struct stat status;
    return fstatat(AT_FDCWD, path, &status, flags) == 0 && (status.st_uid == geteuid() || status.st_uid == 0);
}

/* A link counts too: relative programs are taken from beside it, whoever wrote the file that it leads to. */
static bool is_foreign(const char *path)
{
    return !is_owned_by_us_or_root(path, AT_SYMLINK_NOFOLLOW) || !is_owned_by_us_or_root(path, 0);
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
        if (is_there(optional[i]) && !merge_file(config, optional[i], false, error))
            return false;

    const char *named = env_value("FPCC_CONFIG");
    if (named || (scope != CONFIG_FOR_COMPILE && is_there(FILE_NAME))) {
        AUTO_FREE char *project = path_absolute(named ? named : FILE_NAME);
        bool foreign = !named && scope == CONFIG_FOR_LOOKING && is_foreign(project);
        config->project_file = foreign ? NULL : xstrdup(project);
        if (!merge_file(config, project, foreign, error))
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
    recipes_free(&config->recipes);
    free(config->project_file);
    free(config->distrusted);
    *config = config_defaults();
}
