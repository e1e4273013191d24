#include "rebuild/build_environment.h"

#include "base/glob.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/words.h"

// clang-format off
static const char *const DROPPED[] = {
    "*FLAGS", "*FLAGS_*", "OPT", "LIBS", "LDLIBS", "LDSHARED", "LDCXXSHARED", "CL", "CCC_OVERRIDE_OPTIONS", "DESTDIR",
    "DEBUG", "*_DEBUG", "*_DEBUG_SYMBOLS", "DEB_*_SET", "DEB_*_STRIP", "DEB_*_APPEND", "DEB_*_PREPEND",
    "CMAKE_ARGS", "CMAKE_BUILD_TYPE", "CMAKE_CONFIG_TYPE", "SKBUILD_*", "MESON_ARGS", "CYTHON_TRACE*", "CYTHON_COVERAGE",
    "CARGO_PROFILE_*", "CARGO_BUILD_TARGET*", "CARGO_TARGET_DIR", "MATURIN_PEP517_ARGS", "SETUPTOOLS_RUST_CARGO_PROFILE",
    "SETUPTOOLS_SCM_PRETEND_*", "LD_PRELOAD", "LD_AUDIT", "LD_RUN_PATH", "MAKELEVEL"};
// clang-format on

static const struct {
    const char *option, *variables;
} SEARCH_OPTIONS[] = {{"-I", "CPATH"}, {"-isystem", "C_INCLUDE_PATH CPLUS_INCLUDE_PATH"}, {"-L", "LIBRARY_PATH"}};

void environment_prepend_path(Environment *environment, const char *name, const char *directory)
{
    const char *others = environment_value(environment, name);
    AUTO_FREE char *value = others ? xasprintf("%s:%s", directory, others) : xstrdup(directory);
    environment_set(environment, name, value);
}

void environment_add_prefix(Environment *environment, const char *prefix)
{
    static const char *const PLACES[][2] = {{"PATH", "/bin"},
                                            {"CPATH", "/include"},
                                            {"LIBRARY_PATH", "/lib"},
                                            {"PKG_CONFIG_PATH", "/lib/pkgconfig"},
                                            {"CMAKE_PREFIX_PATH", ""}};
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        AUTO_FREE char *directory = xasprintf("%s%s", prefix, PLACES[i][1]);
        environment_prepend_path(environment, PLACES[i][0], directory);
    }
}

void environment_set_all(Environment *environment, const StrList *assignments)
{
    for (size_t i = 0; i < assignments->count; i++) {
        AUTO_FREE char *name = xstrdup(assignments->items[i]);
        char *value = name;
        strsep(&value, "=");
        environment_set(environment, name, value);
    }
}

/* From the last to the first, which keeps their order. */
static void keep_search_paths(Environment *environment, const StrList *words)
{
    for (size_t i = words->count; i--;) {
        for (size_t k = 0; k < COUNT_OF(SEARCH_OPTIONS); k++) {
            const char *joined = text_after(words->items[i], SEARCH_OPTIONS[k].option);
            const char *directory = joined && !*joined ? words->items[i + 1] : joined;
            AUTO_FREE char *absolute = directory ? environment_absolute(environment, directory) : NULL;
            AUTO_STRLIST names = {0};
            strlist_add_split(&names, SEARCH_OPTIONS[k].variables, " ");
            for (size_t n = 0; absolute && n < names.count; n++)
                environment_prepend_path(environment, names.items[n], absolute);
        }
    }
}

/* What is left of a variable's words: of a compiler its name, of make's flags the number of jobs, else nothing. */
static char *harmless_part(const char *name, const StrList *words, bool is_compiler)
{
    AUTO_STRLIST kept = {0};
    for (size_t i = 0; is_compiler && i < words->count && words->items[i][0] != '-'; i++)
        strlist_add(&kept, words->items[i]);
    for (size_t i = 0; text_equal(name, "MAKEFLAGS") && i < words->count; i++)
        if (fnmatch("-j[0-9]*", words->items[i], 0) == 0)
            strlist_add(&kept, words->items[i]);
    return kept.count ? shell_join(&kept) : NULL;
}

void build_environment_clean(Environment *environment)
{
    AUTO_STRLIST given = {0};
    strlist_add_all(&given, &environment->variables);
    for (size_t i = 0; i < given.count; i++) {
        char *name = given.items[i], *value = name;
        strsep(&value, "=");
        bool is_compiler = words_contain("CC CXX FC F77 F90 CPP", name);
        if (!value || (is_compiler ? !strstr(value, " -") : !GLOBS_MATCH(DROPPED, name)))
            continue;
        AUTO_STRLIST words = {0};
        shell_split(value, &words);
        if (is_compiler || words_contain("CFLAGS CXXFLAGS CPPFLAGS LDFLAGS FFLAGS", name))
            keep_search_paths(environment, &words);
        AUTO_FREE char *rest = harmless_part(name, &words, is_compiler);
        environment_set(environment, name, rest);
    }
}
