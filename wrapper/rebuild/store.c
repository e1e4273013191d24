#include "rebuild/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/directory.h"
#include "base/glob.h"
#include "base/ld_cache.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/digest.h"
#include "rebuild/files.h"
#include "rebuild/workspace.h"

/* The number goes up when what is kept there changes its form. */
#define STORE_FOLDER "builds-1"
#define PRODUCTS "products"
#define SECONDS_KEPT (30L * 24 * 60 * 60)
#define KEY_LENGTH 24

void store_describe_list(StrBuf *inputs, const char *name, const StrList *values)
{
    AUTO_FREE char *text = strlist_join(values, "\t");
    strbuf_printf(inputs, "%s %s\n", name, text);
}

static void describe_variables(const Environment *environment, const char *const *globs, size_t count, StrBuf *inputs)
{
    AUTO_STRLIST chosen = {0};
    for (size_t i = 0; i < environment->variables.count; i++)
        if (globs_match(globs, count, environment->variables.items[i]))
            strlist_add(&chosen, environment->variables.items[i]);
    strlist_sort(&chosen);
    store_describe_list(inputs, "variables", &chosen);
}

static void describe_program(const Environment *environment, const char *name, StrBuf *inputs)
{
    AUTO_FREE char *path = environment_find_program(environment, name);
    struct stat status;
    if (path && stat(path, &status) == 0)
        strbuf_printf(inputs, "program %s %jd %jd\n", name, (intmax_t)status.st_size, (intmax_t)status.st_mtime);
}

void store_describe_settings(const Config *config, StrBuf *inputs)
{
    strbuf_printf(inputs, "fpcc " FPCC_VERSION " %d %d %d\n", config->when, config->explicit_omit, config->fallback);
    store_describe_list(inputs, "skip", &config->skip);
    store_describe_list(inputs, "propagate", &config->propagate);
}

void store_describe_compilers(const RebuildContext *context, const Environment *environment, StrBuf *inputs)
{
    static const char *const VARIABLES[] = {"CC=*", "CXX=*", "FC=*", "AR=*", "LD=*", "*FLAGS=*", "FPCC_DISABLE=*"};
    const Config *config = context->config;
    store_describe_settings(config, inputs);
    AUTO_ENVIRONMENT relevant = environment_copy(environment);
    environment_set(&relevant, "MAKEFLAGS", NULL);
    describe_variables(&relevant, VARIABLES, COUNT_OF(VARIABLES), inputs);
    AUTO_STRLIST programs = {0};
    strlist_add_split(&programs, "cc gcc c++ g++ gfortran clang as ld nasm", " ");
    strlist_add_split(&programs, environment_value(environment, "CC") ?: "", " ");
    strlist_add_split(&programs, environment_value(environment, "CXX") ?: "", " ");
    const StrList *configured[] = {&config->cc, &config->cxx, &config->fc};
    for (size_t i = 0; i < COUNT_OF(configured); i++) {
        store_describe_list(inputs, "compiler", configured[i]);
        strlist_add_all(&programs, configured[i]);
    }
    for (size_t i = 0; i < programs.count; i++)
        describe_program(environment, programs.items[i], inputs);
}

void store_describe_machine(const Environment *environment, StrBuf *inputs)
{
    static const char *const VARIABLES[] = {"CPATH=*",       "C*_INCLUDE_PATH=*", "LIBRARY_PATH=*",
                                            "PKG_CONFIG*=*", "CMAKE_*_PATH=*",    "CMAKE_TOOLCHAIN_FILE=*"};
    describe_variables(environment, VARIABLES, COUNT_OF(VARIABLES), inputs);
    AUTO_FREE char *libraries = digest_of_file(LD_CACHE);
    strbuf_printf(inputs, "libraries %s\n", libraries ?: "");
    AUTO_STRLIST directories = {0};
    STRLIST_ADD(&directories, "/usr/include", "/usr/local/include");
    strlist_add_split(&directories, environment_value(environment, "CPATH") ?: "", ":");
    strlist_add_split(&directories, environment_value(environment, "LIBRARY_PATH") ?: "", ":");
    for (size_t i = 0; i < directories.count; i++) {
        AUTO_STRLIST names = directory_names(directories.items[i]);
        store_describe_list(inputs, "files", &names);
    }
}

static char *entry_in(const char *store, const StrBuf *inputs)
{
    AUTO_FREE char *digest = digest_of_text(strbuf_text(inputs));
    return xasprintf("%s/b%.*s", store, KEY_LENGTH, strchr(digest, '=') + 1);
}

static char *products_of(const char *entry)
{
    AUTO_FREE char *products = path_join(entry, PRODUCTS);
    utimensat(AT_FDCWD, entry, NULL, 0);
    return path_is_directory(products) ? STEAL(products) : NULL;
}

char *store_find(const StrBuf *inputs)
{
    AUTO_FREE char *store = cache_folder(STORE_FOLDER, NULL);
    AUTO_FREE char *entry = store ? entry_in(store, inputs) : NULL;
    return entry ? products_of(entry) : NULL;
}

static void prune(const char *store)
{
    AUTO_STRLIST entries = directory_matches(store, "*");
    for (size_t i = 0; i < entries.count; i++) {
        struct stat status;
        if (stat(entries.items[i], &status) == 0 && status.st_mtime + SECONDS_KEPT < time(NULL))
            tree_remove(entries.items[i]);
    }
}

static bool lock_entry(RebuildUnit *unit, const char *entry, Lock *lock)
{
    Error error;
    if (path_make_directories(entry, &error) && lock_take(lock, entry, LOCK_IF_FREE, &error))
        return true;
    if (!lock_was_busy(&error))
        return rebuild_step_fail_by(&unit->step, &error);
    rebuild_say(unit->context, "Waiting for another fpcc rebuild, which is building %s too", unit->step.name);
    return lock_take(lock, entry, LOCK_WAITING, &error) || rebuild_step_fail_by(&unit->step, &error);
}

char *store_obtain(RebuildUnit *unit, const StrBuf *inputs, StoreBuilder *build, void *context)
{
    /* Without a cache, a build lasts as long as its unit. */
    AUTO_FREE char *store = cache_folder(STORE_FOLDER, NULL) ?: path_join(unit->work, STORE_FOLDER);
    AUTO_FREE char *entry = entry_in(store, inputs);
    AUTO_LOCK lock = {0};
    if (!lock_entry(unit, entry, &lock))
        return NULL;
    char *known = products_of(entry);
    if (known)
        return known;
    prune(store);
    AUTO(tree_remove_pointee) char *draft = path_join(entry, "draft");
    AUTO_FREE char *products = path_join(entry, PRODUCTS);
    Error error;
    if (tree_make_empty(draft, &error)) {
        unit->step.compiled = true;
        if (!build(context, draft, products))
            return NULL;
        if (rename(draft, products) == 0)
            return STEAL(products);
        error_from_errno(&error, "cannot write %s", products);
    }
    rebuild_step_fail_by(&unit->step, &error);
    return NULL;
}

void store_discard(const char *products)
{
    tree_remove(products);
}
