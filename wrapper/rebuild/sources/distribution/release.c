#include "rebuild/sources/distribution/release.h"

#include <ctype.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/process.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/words.h"
#include "package/recipes.h"
#include "policy/toml.h"
#include "rebuild/files.h"
#include "rebuild/installed.h"

#define SCRIPT_LIMIT ((size_t)16 << 20)

static void walk_file(const char *path, TomlVisitor *visit, void *context)
{
    AUTO_STRBUF text = {0};
    if (file_read(path, SCRIPT_LIMIT, &text, NULL))
        toml_walk(strbuf_text(&text), visit, context);
}

/* One of cibuildwheel's options. That of its linux table replaces the general one, and so do the overrides that apply.
 */
typedef struct {
    const char *name, *build; /* as "cp315-manylinux_x86_64" */
    StrList general, on_linux, overridden;
    bool is_selecting, is_selected, appends, has_dropped_earlier;
} WheelOption;

/* An override starts with its `select`, of one or more patterns. */
static StrList *list_of_override(WheelOption *option, const char *key, const char *value)
{
    bool was_selecting = option->is_selecting;
    option->is_selecting = text_equal(key, "select");
    if (option->is_selecting) {
        AUTO_STRLIST patterns = {0};
        strlist_add_split(&patterns, value, " ");
        option->is_selected = (was_selecting && option->is_selected) || strlist_glob_matches(&patterns, option->build);
        option->appends = false;
    }
    if (text_equal(text_after(key, "inherit.") ?: "", option->name))
        option->appends = !text_equal(value, "none");
    if (!option->is_selected || !text_starts_with(key, option->name))
        return NULL;
    if (!option->appends) {
        strlist_free(&option->overridden);
        option->appends = option->has_dropped_earlier = true;
    }
    return &option->overridden;
}

/* It is a table, or one string of KEY=VALUE words. */
static void take_option(void *context, const char *key, const char *value)
{
    WheelOption *option = context;
    const char *inside = text_after(key, "tool.cibuildwheel.") ?: "";
    const char *for_linux = text_after(inside, "linux."), *override = text_after(inside, "overrides.");
    const char *rest = text_after(override ?: for_linux ?: inside, option->name);
    StrList *list = override    ? list_of_override(option, override, value)
                    : for_linux ? &option->on_linux
                                : &option->general;
    if (list && rest && !*rest)
        shell_split(value, list);
    else if (list && rest && *rest == '.')
        strlist_add_owned(list, xasprintf("%s=%s", rest + 1, value));
}

/* What has a path or a placeholder in it fits only the makers' own machine. */
static void add_usable(StrList *usable, const StrList *assignments)
{
    for (size_t i = 0; i < assignments->count; i++)
        if (strchr(assignments->items[i], '=') && !strpbrk(assignments->items[i], "${/"))
            strlist_add(usable, assignments->items[i]);
}

static StrList wheel_option(const Interpreter *python, const char *root, const char *name)
{
    AUTO_FREE char *path = path_join(root, "pyproject.toml");
    AUTO_FREE char *build = xasprintf("cp%d%d%s-manylinux_%s", python->major, python->minor,
                                      python->free_threaded ? "t" : "", text_after(python->platform, "linux-") ?: "");
    WheelOption option = {.name = name, .build = build};
    walk_file(path, take_option, &option);
    StrList usable = {0};
    if (!option.has_dropped_earlier)
        add_usable(&usable, option.on_linux.count ? &option.on_linux : &option.general);
    add_usable(&usable, &option.overridden);
    strlist_free(&option.general);
    strlist_free(&option.on_linux);
    strlist_free(&option.overridden);
    return usable;
}

/* Symbols stay in, since they are what a profile shows. */
static void add_flags(StrList *variables, const char *assignment)
{
    AUTO_FREE char *name = xstrndup(assignment, strcspn(assignment, "="));
    AUTO_STRLIST words = {0};
    AUTO_STRLIST kept = {0};
    if (words_contain("CFLAGS CXXFLAGS CPPFLAGS FFLAGS LDFLAGS RUSTFLAGS", name))
        strlist_add_split(&words, assignment + strlen(name) + 1, " ");
    for (size_t i = 0; i < words.count; i++)
        if (!strstr(words.items[i], "strip") && !words_contain("-s -Wl,-s -Werror", words.items[i]))
            strlist_add(&kept, words.items[i]);
    AUTO_FREE char *flags = strlist_join(&kept, " ");
    if (kept.count)
        strlist_add_owned(variables, xasprintf("%s=%s", name, flags));
}

ReleaseSettings release_settings(const RebuildUnit *unit, const char *root)
{
    ReleaseSettings release = {0};
    const Config *config = unit->context->config;
    if (!installed_was_built_locally(unit->installed)) {
        release.settings = wheel_option(unit->context->python, root, "config-settings");
        AUTO_STRLIST environment = wheel_option(unit->context->python, root, "environment");
        for (size_t i = 0; i < environment.count; i++)
            add_flags(&release.variables, environment.items[i]);
    }
    strlist_add_all(&release.settings, recipe_values(config, unit->step.name, RECIPE_SETTING));
    strlist_add_all(&release.variables, recipe_values(config, unit->step.name, RECIPE_VARIABLE));
    return release;
}

void release_settings_free(ReleaseSettings *release)
{
    strlist_free(&release->settings);
    strlist_free(&release->variables);
}

/* As a string, or in the brackets of a shell, make or CMake. */
static bool names_variable(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++)
        if (at > text && strchr("\"'{($", at[-1]) && !isalnum((unsigned char)at[strlen(name)]) &&
            at[strlen(name)] != '_')
            return true;
    return false;
}

void release_describe_switches(const char *root, const Environment *environment, StrBuf *inputs)
{
    static const char *const SCRIPTS[] = {"setup*.py", "*build*.py",  "*backend*.py", "build.rs",  "CMakeLists.txt",
                                          "*.cmake",   "meson.build", "Makefile*",    "configure", "pyproject.toml"};
    AUTO_STRLIST paths = {0};
    AUTO_STRBUF scripts = {0};
    tree_add_files(&paths, root, NULL);
    for (size_t i = 0; i < paths.count; i++)
        if (GLOBS_MATCH(SCRIPTS, path_base(paths.items[i])))
            file_read(paths.items[i], SCRIPT_LIMIT, &scripts, NULL);
    AUTO_STRLIST variables = {0};
    strlist_add_all(&variables, &environment->variables);
    strlist_sort(&variables);
    for (size_t i = 0; i < variables.count; i++) {
        AUTO_FREE char *name = xstrndup(variables.items[i], strcspn(variables.items[i], "="));
        if (*name && !words_contain("_ PATH PWD OLDPWD SHLVL TMPDIR TERM", name) &&
            names_variable(strbuf_text(&scripts), name))
            strbuf_printf(inputs, "switch %s\n", variables.items[i]);
    }
}

static void take_rust_version(void *context, const char *key, const char *value)
{
    char **latest = context;
    if (words_contain("package.rust-version workspace.package.rust-version", key) && strverscmp(value, *latest) > 0) {
        free(*latest);
        *latest = xstrdup(value);
    }
}

void release_check_rust(RebuildUnit *unit, const char *root, StrBuf *inputs)
{
    AUTO_STRLIST paths = {0};
    tree_add_files(&paths, root, NULL);
    AUTO_FREE char *wanted = xstrdup("");
    bool has_rust = false;
    for (size_t i = 0; i < paths.count; i++) {
        if (text_equal(path_base(paths.items[i]), "Cargo.toml")) {
            has_rust = true;
            walk_file(paths.items[i], take_rust_version, &wanted);
        }
    }
    AUTO_STRBUF answer = {0};
    int status;
    if (!has_rust || !process_capture((char *[]){"rustc", "--version", NULL}, NULL, &answer, &status, NULL))
        return;
    strbuf_printf(inputs, "%s\n", strbuf_text(&answer));
    const char *rest = text_after(strbuf_text(&answer), "rustc ") ?: "";
    AUTO_FREE char *installed = xstrndup(rest, strspn(rest, "0123456789."));
    if (!*installed || strverscmp(installed, wanted) >= 0)
        return;
    AUTO_FREE char *rustup = path_find_program("rustup");
    strlist_add_owned(&unit->step.lack.things, xasprintf("Rust %s or later, where this is %s", wanted, installed));
    strlist_add_unique(&unit->step.lack.commands,
                       rustup
                           ? "rustup update stable && rustup default stable"
                           : "curl --proto =https -sSf https://sh.rustup.rs | sh -s -- -y && . \"$HOME/.cargo/env\"");
}
