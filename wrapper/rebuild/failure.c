#include "rebuild/failure.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>

#include "base/glob.h"
#include "base/text.h"
#include "package/recipes.h"

#define LINES_SHOWN 8
#define LINE_LENGTH_SHOWN 300
/* Earlier than this, "not found" is most often a configure script's harmless question. */
#define LINES_READ 400

/* The surest sign first. */
static const struct {
    const char *pattern;
    const char *kind;
    size_t group; /* that holds the name of what is missing; 0 if `kind` has it */
} SIGNS[] = {
    {"fatal error: ([^ :]+\\.h[a-z]*): No such file", "the header ", 1},
    {"fatal error: '([^']+)' file not found", "the header ", 1},
    {"(cannot find|unable to find library) -l([^ :]+)", "the library lib", 2},
    {"(can't find Rust compiler|Rust package manager, is not installed)", "the program cargo", 0},
    {"Dependency \"([^\"]+)\" not found", "the library ", 1},
    {"Could NOT find ([^ ]+)", "the library ", 1},
    {"Package '?([^ ',]+)'?(, required by [^ ]+,| was) not found", "the library ", 1},
    {"command '([^']+)' failed: No such file", "the program ", 1},
    {"No such file or directory: '([^'/.]+)'$", "the program ", 1},
    {"([^ :]+): (command )?not found$", "the program ", 1},
};

static const struct {
    const char *glob;
    BuildTool tool;
} SUPPLIERS[] = {
    {"* Python.h", TOOL_HEADERS}, {"*program cargo", TOOL_RUST}, {"*program rustc", TOOL_RUST},
    {"*program *++", TOOL_CXX},   {"*program *cc", TOOL_C},      {"*program *fortran", TOOL_FORTRAN},
};

static const char *const TELLING[] = {
    "*error:*",    "*Error:*",       "*ERROR:*",   "*error[[]*",     "*Error at *",
    "*not found*", "*No such file*", "*No space*", "*cannot find *", "*undefined reference*",
    "*Because *",  "*Error"};
/* What installers say of any failure. */
static const char *const ROUTINE[] = {
    "*subprocess-exited-with-error*", "*Failed building wheel*", "*Failed to build*", "*Failed cleaning build dir*",
    "*metadata-generation-failed*",   "*failed-wheel-build*",    "checking *"};

static char *missing_by_sign(size_t sign, const StrList *lines, size_t first)
{
    regex_t pattern;
    if (regcomp(&pattern, SIGNS[sign].pattern, REG_EXTENDED) != 0)
        out_of_memory();
    char *missing = NULL;
    regmatch_t groups[3];
    for (size_t i = lines->count; !missing && i-- > first;) {
        if (regexec(&pattern, lines->items[i], COUNT_OF(groups), groups, 0) != 0)
            continue;
        const regmatch_t *name = &groups[SIGNS[sign].group];
        int length = SIGNS[sign].group ? (int)(name->rm_eo - name->rm_so) : 0;
        missing = xasprintf("%s%.*s", SIGNS[sign].kind, length, lines->items[i] + name->rm_so);
    }
    regfree(&pattern);
    return missing;
}

void lack_add_missing(Lack *lack, const Config *config, const char *missing)
{
    for (size_t i = 0; i < COUNT_OF(SUPPLIERS); i++) {
        if (fnmatch(SUPPLIERS[i].glob, missing, FNM_CASEFOLD) == 0) {
            lack_add_tool(lack, SUPPLIERS[i].tool);
            return;
        }
    }
    AUTO_STRLIST recipes = recipes_with(config, RECIPE_PACKAGES);
    for (size_t i = 0; i < recipes.count; i++) {
        AUTO_STRLIST names = {0};
        strlist_add(&names, recipes.items[i]);
        strlist_add_all(&names, recipe_values(config, recipes.items[i], RECIPE_ALSO));
        for (size_t k = 0; k < names.count; k++) {
            AUTO_FREE char *pattern =
                xasprintf("the * ?(lib|open)%s?([!a-z]*)", text_after(names.items[k], "lib") ?: names.items[k]);
            if (fnmatch(pattern, missing, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
                lack_add_packages(lack, config, recipes.items[i], missing);
        }
    }
}

static void show(StrList *shown, const char *line)
{
    AUTO_FREE char *start = xstrndup(line, LINE_LENGTH_SHOWN);
    if (*start && shown->count < LINES_SHOWN)
        strlist_add_unique(shown, start);
}

BuildFailure build_failure_read(const char *output)
{
    AUTO_STRLIST lines = {0};
    strlist_add_split(&lines, output, "\r\n");
    size_t first = lines.count > LINES_READ ? lines.count - LINES_READ : 0;
    BuildFailure failure = {0};
    for (size_t i = first; i < lines.count; i++) {
        const char *line = text_trim(lines.items[i]);
        failure.disk_is_full |= strstr(line, "No space left on device") != NULL;
        if (GLOBS_MATCH(TELLING, line) && !GLOBS_MATCH(ROUTINE, line))
            show(&failure.lines, line);
    }
    if (!failure.lines.count)
        for (size_t i = lines.count > LINES_SHOWN ? lines.count - LINES_SHOWN : 0; i < lines.count; i++)
            show(&failure.lines, text_trim(lines.items[i]));
    for (size_t sign = 0; !failure.missing && sign < COUNT_OF(SIGNS); sign++)
        failure.missing = missing_by_sign(sign, &lines, first);
    return failure;
}

void build_failure_free(BuildFailure *failure)
{
    strlist_free(&failure->lines);
    free(failure->missing);
}
