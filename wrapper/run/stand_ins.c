#include "run/stand_ins.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "buildlog/run_context.h"
#include "policy/compiler.h"
#include "run/store.h"

#define GROUP "compilers"
#define SCRIPT_START "#!/bin/sh\n"
#define SCRIPT_LIMIT ((size_t)64 << 10)

/* CMake and meson look for these beside the compiler, and a toolchain that is not on PATH has them nowhere else. */
static const char *const COMPANIONS[] = {"addr2line", "ar",      "as",   "clang-scan-deps", "dlltool", "gcov",
                                         "ld",        "ld.lld",  "nm",   "objcopy",         "objdump", "ranlib",
                                         "readelf",   "rustdoc", "strip"};

/*
 * clang-scan-deps, clangd and their like never run the compiler: they look for these around the path that the build
 * gives for it. Libraries and other headers stay out, or CMake would find them through PATH and record our paths.
 */
static const char *const SURROUNDINGS[] = {"include/c++", "include/*/c++", "lib*/clang*", "lib*/gcc",
                                           "sysroot",     "*/sysroot",     "bin/*.cfg"};

char *stand_in_shim(Error *error)
{
    AUTO_FREE char *self = path_of_self();
    AUTO_FREE char *folder = self ? path_parent(self) : NULL;
    AUTO_FREE char *expected = folder ? path_join(folder, "../../bin/fpcc") : NULL;
    char *shim = expected ? realpath(expected, NULL) : NULL;
    if (!shim)
        error_from_errno(error, "cannot find the shim at %s", expected ? expected : "bin/fpcc");
    return shim;
}

static void add_names_in(const char *path, bool (*wanted)(const char *), StrList *names)
{
    AUTO_STRLIST all = directory_names(path);
    for (size_t i = 0; i < all.count; i++)
        if (wanted(all.items[i]))
            strlist_add_unique(names, all.items[i]);
}

static void add_matches(const char *prefix, const char *pattern, StoreEntries *entries)
{
    AUTO_STRLIST found = directory_matches(prefix, pattern);
    for (size_t i = 0; i < found.count; i++)
        store_entries_add(entries, STORE_LINK, found.items[i] + strlen(prefix) + 1, found.items[i]);
}

/* False if the compilers in `folder` have none of their own. Those of the system are found from anywhere. */
static bool add_surroundings(const char *folder, StoreEntries *entries)
{
    AUTO_FREE char *above = path_join(folder, "..");
    AUTO_FREE char *prefix = realpath(above, NULL);
    if (!prefix || text_equal(prefix, "/") || text_equal(prefix, "/usr"))
        return false;
    for (size_t i = 0; i < COUNT_OF(SURROUNDINGS); i++)
        add_matches(prefix, SURROUNDINGS[i], entries);
    return entries->count > 0;
}

/* Publishes `programs` in a directory that has the surroundings of `folder`, and returns that directory. */
static char *publish_like(const Environment *environment, const char *folder, StoreEntries *programs, Error *error)
{
    AUTO_STORE_ENTRIES all = {0};
    if (!add_surroundings(folder, &all))
        return store_publish(environment, GROUP, programs, error);
    VECTOR_EACH (program, programs) {
        AUTO_FREE char *name = path_join("bin", program->name);
        store_entries_add(&all, program->kind, name, program->content);
    }
    AUTO_FREE char *prefix = store_publish(environment, GROUP, &all, error);
    return prefix ? path_join(prefix, "bin") : NULL;
}

static bool has_surroundings(const char *folder)
{
    AUTO_STORE_ENTRIES entries = {0};
    return add_surroundings(folder, &entries);
}

/* A name without a compiler behind it would make configure scripts choose it. */
static void link_new_names(const char *folder, const char *shim, StrList *names, StoreEntries *links)
{
    AUTO_STRLIST found = {0};
    add_names_in(folder, is_compiler_name, &found);
    for (size_t i = 0; i < found.count; i++) {
        if (strlist_contains(names, found.items[i]))
            continue;
        AUTO_FREE char *path = path_join(folder, found.items[i]);
        AUTO_FREE char *real = compiler_on_path(path);
        if (real && text_equal(real, path)) {
            strlist_add(names, found.items[i]);
            store_entries_add(links, STORE_LINK, found.items[i], shim);
        }
    }
}

static bool add_directory(StrList *directories, char *directory)
{
    if (directory)
        strlist_add_owned(directories, directory);
    return directory != NULL;
}

bool stand_ins_for_path(const Environment *environment, StrList *directories, Error *error)
{
    AUTO_FREE char *shim = stand_in_shim(error);
    if (!shim)
        return false;
    AUTO_STRLIST folders = {0};
    AUTO_STRLIST names = {0};
    strlist_add_split(&folders, environment_search_path(environment), ":");
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *folder = environment_absolute(environment, folders.items[i]);
        AUTO_STORE_ENTRIES links = {0};
        link_new_names(folder, shim, &names, &links);
        if (links.count && has_surroundings(folder) &&
            !add_directory(directories, publish_like(environment, folder, &links, error)))
            return false;
    }
    AUTO_STORE_ENTRIES links = {0};
    for (size_t i = 0; i < names.count; i++)
        store_entries_add(&links, STORE_LINK, names.items[i], shim);
    return add_directory(directories, store_publish(environment, GROUP, &links, error));
}

/* As in "ar", "llvm-ar-19" and "aarch64-linux-gnu-gcc-ar". */
static bool is_companion(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(COMPANIONS); i++) {
        for (const char *at = name; (at = strstr(at, COMPANIONS[i])); at++) {
            const char *rest = at + strlen(COMPANIONS[i]);
            if ((at == name || at[-1] == '-') && !rest[strspn(rest, "-.0123456789")])
                return true;
        }
    }
    return false;
}

static void add_companions(const char *compiler, StoreEntries *entries)
{
    AUTO_FREE char *folder = path_parent(compiler);
    AUTO_STRLIST names = {0};
    add_names_in(folder, is_companion, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *target = path_join(folder, names.items[i]);
        if (!text_equal(target, compiler))
            store_entries_add(entries, STORE_LINK, names.items[i], target);
    }
}

/* `command` starts with the program's path. With other words than the rest of it, as in `zig ar`, it runs as it is. */
static char *script_for(const char *shim, const StrList *command)
{
    AUTO_FREE char *quoted_shim = shell_quoted(shim);
    AUTO_FREE char *program = shell_quoted(command->items[0]);
    if (command->count == 1 && is_compiler_name(path_base(command->items[0])))
        return xasprintf(SCRIPT_START "exec %s %s \"$@\"\n", quoted_shim, program);

    StrBuf script = {0};
    strbuf_add(&script, SCRIPT_START);
    for (size_t i = 1; i < command->count; i++) {
        AUTO_FREE char *word = shell_quoted(command->items[i]);
        strbuf_printf(&script, "[ \"${%zu-}\" = %s ] || exec %s \"$@\"\n", i, word, program);
    }
    if (command->count > 1)
        strbuf_printf(&script, "shift %zu\n", command->count - 1);
    AUTO_FREE char *line = shell_join(command);
    AUTO_FREE char *value = shell_quoted(line);
    strbuf_printf(&script, "FPCC_CC=%s exec %s \"$@\"\n", value, quoted_shim);
    return strbuf_take(&script);
}

char *stand_in_for_words(const Environment *environment, const StrList *words, Error *error)
{
    AUTO_FREE char *shim = stand_in_shim(error);
    if (!shim)
        return NULL;
    AUTO_STRLIST command = {0};
    AUTO_FREE char *program = environment_find_program(environment, words->items[0]);
    strlist_add(&command, program ? program : words->items[0]);
    strlist_add_argv(&command, words->items + 1);
    const char *name = path_base(command.items[0]);
    AUTO_FREE char *script = script_for(shim, &command);
    AUTO_STORE_ENTRIES entries = {0};
    store_entries_add(&entries, STORE_SCRIPT, name, script);
    add_companions(command.items[0], &entries);
    AUTO_FREE char *folder = path_parent(command.items[0]);
    AUTO_FREE char *directory = publish_like(environment, folder, &entries, error);
    return directory ? path_join(directory, name) : NULL;
}

char *stand_in_for_cargo(const Environment *environment, Error *error)
{
    AUTO_FREE char *shim = stand_in_shim(error);
    if (!shim)
        return NULL;
    AUTO_STORE_ENTRIES link = {0};
    store_entries_add(&link, STORE_LINK, RUSTC_WRAPPER_NAME, shim);
    AUTO_FREE char *directory = store_publish(environment, GROUP, &link, error);
    return directory ? path_join(directory, RUSTC_WRAPPER_NAME) : NULL;
}

bool is_stand_in(const char *path)
{
    AUTO_STRBUF text = {0};
    if (file_is_shim(path))
        return true;
    if (!file_read(path, SCRIPT_LIMIT, &text, NULL) || !text_starts_with(strbuf_text(&text), SCRIPT_START))
        return false;
    AUTO_STRLIST words = {0};
    const char *last_line = strrchr(text_trim(text.data), '\n');
    if (!last_line || !shell_split(last_line, &words))
        return false;
    size_t at = words.count && text_starts_with(words.items[0], "FPCC_CC=");
    return at + 1 < words.count && text_equal(words.items[at], "exec") && file_is_shim(words.items[at + 1]);
}
