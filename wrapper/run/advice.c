#include "run/advice.h"

#include <fnmatch.h>

#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/compilers.h"

#define MARKER_LIMIT ((size_t)16 << 20)

#define INSTALLER_ADVICE                                                                                               \
    "If the package was already installed, add --force-reinstall. If a prebuilt wheel was taken, add --no-binary "     \
    "NAME."
#define UP_TO_DATE_ADVICE "If the targets were up to date, clean them first"
#define BY_PATH_ADVICE "If the build calls a compiler by its path, give it `fpcc` as CC and `fpc++` as CXX."
#define CONDA_ADVICE                                                                                                   \
    "If the recipe compiles something, it may keep fpcc out, as by merging its build and host environments. Start "    \
    "its "                                                                                                             \
    "build script with: eval \"$(fpcc env)\""

typedef struct {
    const char *glob;
    const char *advice;
} ToolAdvice;

static const ToolAdvice TOOLS[] = {
    {"pip", INSTALLER_ADVICE},
    {"pip[0-9]*", INSTALLER_ADVICE},
    {"sync", "If uv had the package already, or took a prebuilt wheel, add: --reinstall-package NAME "
             "--no-binary-package NAME"},
    {"make", UP_TO_DATE_ADVICE " (make clean), or add -B."},
    {"gmake", UP_TO_DATE_ADVICE " (gmake clean), or add -B."},
    {"ninja", UP_TO_DATE_ADVICE " (ninja -t clean)."},
    {"--build", UP_TO_DATE_ADVICE ": add --clean-first."},
    {"compile", UP_TO_DATE_ADVICE " (meson compile --clean)."},
    {"cargo", "cargo found everything fresh, as after an earlier `fpcc run` with these settings. `cargo clean` makes "
              "it start over."},
};

static const ToolAdvice RESETTERS[] = {
    {"debuild", "debuild resets PATH and the environment. Add, before its other options: --prepend-path \"$(fpcc env "
                "--path)\" -e 'FPCC_*'"},
    {"sudo", "sudo resets PATH and the environment. Put it first: sudo fpcc run ..."},
    {"conda-build", CONDA_ADVICE},
    {"rattler-build", CONDA_ADVICE},
};

/* A file in which a build system records the path of the compiler that it found. */
typedef struct {
    const char *file;
    const char *system;
    const char *configure_anew;
} Marker;

static const Marker MARKERS[] = {
    {"CMakeCache.txt", "CMake", "fpcc run cmake --fresh -B"},
    {"meson-info/intro-targets.json", "meson", "fpcc run meson setup --wipe"},
};

/* True once the answer is known, since a configured directory explains everything. */
static bool add_if_configured(const Environment *environment, const char *directory, StrList *advice)
{
    AUTO_FREE char *absolute = environment_absolute(environment, directory);
    for (const Marker *marker = MARKERS; marker < MARKERS + COUNT_OF(MARKERS); marker++) {
        AUTO_FREE char *path = path_join(absolute, marker->file);
        AUTO_STRBUF text = {0};
        if (!file_read(path, MARKER_LIMIT, &text, NULL) || !compilers_bypassed_by(environment, strbuf_text(&text)))
            continue;
        AUTO_FREE char *quoted = shell_quoted(directory);
        strlist_add_owned(advice, xasprintf("%s configured %s without fpcc, and keeps the real compiler's path. "
                                            "Configure it anew, with your options: %s %s",
                                            marker->system, quoted, marker->configure_anew, quoted));
        return true;
    }
    return false;
}

static bool add_configured_directory(const Environment *environment, const StrList *command, StrList *advice)
{
    for (size_t i = 1; i < command->count; i++) {
        const char *word = command->items[i];
        const char *attached = text_after(word, "-C");
        const char *directory = attached ? attached : word;
        if (*directory && add_if_configured(environment, directory, advice))
            return true;
    }
    return add_if_configured(environment, ".", advice) || add_if_configured(environment, "build", advice);
}

static void add_tool_advice(const StrList *command, const ToolAdvice *tools, size_t count, StrList *advice)
{
    for (size_t i = 0; i < command->count; i++)
        for (const ToolAdvice *tool = tools; tool < tools + count; tool++)
            if (fnmatch(tool->glob, path_base(command->items[i]), 0) == 0)
                strlist_add_unique(advice, tool->advice);
}

void advice_for_idle_build(const Environment *environment, const StrList *command, size_t probes,
                           bool compiled_elsewhere, StrList *advice)
{
    if (environment_is_on(environment, "FPCC_DISABLE")) {
        strlist_add(advice, "FPCC_DISABLE is set, which passes every compile through. Unset it.");
        return;
    }
    if (probes && !compiled_elsewhere)
        strlist_add(advice, "The compiler was only probed, as when configuring. Run the build itself under `fpcc run` "
                            "too.");
    else
        add_configured_directory(environment, command, advice);
    add_tool_advice(command, RESETTERS, COUNT_OF(RESETTERS), advice);
    if (!compiled_elsewhere)
        add_tool_advice(command, TOOLS, COUNT_OF(TOOLS), advice);
    if (advice->count)
        return;
    if (compiled_elsewhere) {
        strlist_add(advice, BY_PATH_ADVICE);
        strlist_add(advice, "If it resets PATH, put this directory first on the new one: fpcc env --path");
        return;
    }
    strlist_add(advice, UP_TO_DATE_ADVICE ". A build directory that was configured without fpcc must be made anew.");
    strlist_add(advice, "For pip and uv, add: --force-reinstall --no-binary NAME");
    strlist_add(advice, BY_PATH_ADVICE);
}
