#include "run/session.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "buildlog/run_context.h"
#include "policy/compiler.h"
#include "run/compilers.h"
#include "run/store.h"

/* The run's directory holds no program, and goes last, where it costs lookups nothing. */
static void set_path(const char *names_directory, const char *run_directory)
{
    AUTO_STRBUF path = {0};
    strbuf_printf(&path, "%s:", names_directory);
    AUTO_FREE char *old = xstrdup(search_path());
    for (char *rest = old; rest;) {
        const char *entry = strsep(&rest, ":");
        if (!text_equal(entry, names_directory) && !text_starts_with(path_base(entry), RUN_DIRECTORY_PREFIX))
            strbuf_printf(&path, "%s:", entry);
    }
    strbuf_add(&path, run_directory);
    setenv("PATH", strbuf_text(&path), 1);
}

/* Without HOME, the shim would lose the user's fpcc.ini and its cache. */
static void add_base_directory(StrList *variables, const char *name, const char *under_home)
{
    AUTO_FREE char *ours = path_user_directory(name, under_home);
    AUTO_FREE char *base = ours ? path_parent(ours) : NULL;
    if (base)
        strlist_add_owned(variables, xasprintf("%s=%s", name, base));
}

static bool save_context(const char *directory, Error *error)
{
    AUTO_STRLIST variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (text_starts_with(*variable, "FPCC_"))
            strlist_add(&variables, *variable);
    add_base_directory(&variables, "XDG_CONFIG_HOME", ".config");
    add_base_directory(&variables, "XDG_CACHE_HOME", ".cache");
    return run_context_save(directory, &variables, error);
}

bool run_session_begin(RunSession *session, const BuildEnvironment *environment, Error *error)
{
    const char *outer_log = env_value(RUN_LOG_VARIABLE);
    *session = (RunSession){.outer_log = outer_log ? xstrdup(outer_log) : NULL};
    session->directory = store_make_temporary(RUN_DIRECTORY_PREFIX, error);
    if (!session->directory)
        return false;
    session->log = path_join(session->directory, "log");
    if (!file_replace(session->log, "", 0, error))
        return error_prefix(error, "%s", session->log);

    VECTOR_EACH (variable, &environment->variables)
        setenv(variable->name, variable->value, 1);
    unsetenv(CALLERS_VARIABLE);
    setenv(RUN_LOG_VARIABLE, session->log, 1);
    set_path(environment->names_directory, session->directory);
    return save_context(session->directory, error);
}

/* A line a write, since the outer run's other compiles may be appending too. */
static void append_lines(const char *from, const char *to)
{
    AUTO_CLOSE int out = open(to, O_WRONLY | O_APPEND | O_CLOEXEC);
    FILE *in = out >= 0 ? fopen(from, "re") : NULL;
    if (!in)
        return;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    while ((length = getline(&line, &capacity, in)) > 0 && fd_write_all(out, line, (size_t)length))
        continue;
    fclose(in);
}

static void remove_flat_directory(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
    rmdir(path);
}

void run_session_end(RunSession *session)
{
    if (session->log && session->outer_log)
        append_lines(session->log, session->outer_log);
    if (session->directory)
        remove_flat_directory(session->directory);
    free(session->directory);
    free(session->log);
    free(session->outer_log);
    *session = (RunSession){0};
}
