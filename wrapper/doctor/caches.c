/* Places that could hand back something built earlier without frame pointers. */
#include <glob.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "doctor/topics.h"

#define TOPIC "cache"

typedef struct {
    const char *subject;
    const char *wheels[3]; /* globs under its directory for the wheels that it built itself */
    const char *option;    /* what makes it build again */
} WheelCache;

static const WheelCache PIP_CACHE = {"pip's cache", {"wheels/*/*/*/*/*.whl"}, "--no-cache-dir"};

/* From an index: sdists-v9/pypi/NAME/VERSION/ID, one level more for another index, one less for a path or git. */
static const WheelCache UV_CACHE = {
    "uv's cache", {"*-v*/*/*/*/*.whl", "*-v*/*/*/*/*/*.whl", "*-v*/*/*/*/*/*/*.whl"}, "--no-cache"};

/* What a build leaves in the current directory. */
static const struct {
    const char *glob;
    const char *tool;
    const char *remedy;
} LEFTOVERS[] = {
    {"build/lib.*", "setuptools", "`fpcc run` compiles again; with CC=fpcc alone, delete build/ first."},
    {"build/{,*/}CMakeCache.txt", "CMake", "It keeps the compiler that it found first: configure a new directory."},
    {"build{,dir}/{,*/}meson-info", "meson", "It keeps the compiler that it found first: configure a new directory."},
    {"target/.rustc_info.json", "cargo", "`fpcc run cargo` compiles again; CC=fpcc does not reach Rust."},
};

static StrList matches_of(const char *pattern)
{
    StrList paths = {0};
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        strlist_add_argv(&paths, found.gl_pathv);
    globfree(&found);
    return paths;
}

/* The tool knows its own settings files and variables. NULL if it is absent or its cache is off. */
static char *ask_directory(char *const *argv)
{
    AUTO_STRBUF output = {0};
    int status;
    if (!process_capture(argv, NULL, &output, &status, NULL) || status != 0 || !output.length)
        return NULL;
    return xstrdup(text_trim(output.data));
}

static bool examine_wheel_cache(Diagnosis *diagnosis, const WheelCache *cache, char *const *question)
{
    AUTO_FREE char *directory = ask_directory(question);
    size_t native = 0;
    for (size_t i = 0; directory && i < COUNT_OF(cache->wheels) && cache->wheels[i]; i++) {
        AUTO_STRBUF pattern = {0};
        escape_glob(&pattern, directory);
        strbuf_printf(&pattern, "/%s", cache->wheels[i]);
        AUTO_STRLIST wheels = matches_of(pattern.data);
        for (size_t k = 0; k < wheels.count; k++)
            native += !text_ends_with(wheels.items[k], "-none-any.whl");
    }
    if (native)
        advise(observe(diagnosis, HEALTH_WARN, TOPIC, cache->subject, "%s holds %zu native %s from earlier builds",
                       directory, native, native == 1 ? "wheel" : "wheels"),
               "`fpcc run` builds afresh; with CC=fpcc alone, add %s.", cache->option);
    return native != 0;
}

static bool examine_leftovers(Diagnosis *diagnosis)
{
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(LEFTOVERS); i++) {
        AUTO_STRLIST found = matches_of(LEFTOVERS[i].glob);
        if (!found.count)
            continue;
        AUTO_FREE char *directory = path_parent(found.items[0]);
        advise(observe(diagnosis, HEALTH_WARN, TOPIC, "build directory", "./%s holds an earlier build by %s", directory,
                       LEFTOVERS[i].tool),
               "%s", LEFTOVERS[i].remedy);
        any = true;
    }
    return any;
}

void examine_caches(Diagnosis *diagnosis, const Interpreter *python)
{
    bool stale = false;
    if (python && python->has_pip)
        stale |= examine_wheel_cache(diagnosis, &PIP_CACHE,
                                     (char *[]){python->executable, "-I", "-B", "-m", "pip", "cache", "dir", NULL});
    stale |= examine_wheel_cache(diagnosis, &UV_CACHE, (char *[]){"uv", "cache", "dir", NULL});
    stale |= examine_leftovers(diagnosis);
    if (!stale)
        observe(diagnosis, HEALTH_OK, TOPIC, "caches", "no earlier build in pip's, uv's or this directory");

    AUTO_FREE char *ccache = path_find_program("ccache");
    if (ccache)
        observe(diagnosis, HEALTH_OK, TOPIC, "ccache", "serves no object that was built without the flags");
}
