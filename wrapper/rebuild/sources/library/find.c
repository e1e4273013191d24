/* Which libraries a unit has to build, and where their sources are. */
#include <ctype.h>

#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "package/libraries.h"
#include "package/recipes.h"
#include "rebuild/cost.h"
#include "rebuild/files.h"
#include "rebuild/sources/debian/fetch.h"
#include "rebuild/sources/library/set.h"

/* Recipes that name each other go no deeper. */
#define DEPTH_LIMIT 8

#define SOURCE_FILE_LIMIT ((size_t)16 << 20)

char *library_version(const RebuildContext *context, const char *recipe, const char *path)
{
    const StrList *ways = recipe_values(context->config, recipe, RECIPE_VERSION);
    AUTO(probe_questions_free) ProbeQuestions questions = {0};
    AUTO_PROBE_REPLIES answers = {0};
    for (size_t i = 0; i < ways->count; i++)
        probe_questions_add(&questions, PROBE_VALUES, path, ways->items[i]);
    if (probe_ask(context->probe, &questions, &answers, NULL))
        VECTOR_EACH (answer, &answers)
            if (answer->names.count == 1 && isdigit((unsigned char)answer->names.items[0][0]))
                return xstrdup(answer->names.items[0]);
    return NULL;
}

static const char *given_source(const RebuildContext *context, const char *recipe)
{
    const StrList *others = recipe_values(context->config, recipe, RECIPE_ALSO);
    const char *where = rebuild_given_source(context, recipe);
    for (size_t i = 0; !where && i < others->count; i++)
        where = rebuild_given_source(context, others->items[i]);
    return where;
}

/* "1.6.0" from "libwebp-1.6.0.tar.gz" or "v1.6.0"; NULL if the name has none. */
static char *version_in(const char *name)
{
    for (const char *at = name; *at; at++) {
        size_t length =
            isdigit((unsigned char)*at) && (at == name || strchr("-_v", at[-1])) ? strspn(at, "0123456789.") : 0;
        length -= length && at[length - 1] == '.';
        if (memchr(at, '.', length))
            return xstrndup(at, length);
    }
    return NULL;
}

static bool is_accepted(const RebuildUnit *unit, const LibraryBuild *library)
{
    return unit->is_accepted || rebuild_accepts(unit->context, library->recipe);
}

static bool may_use_version(RebuildUnit *unit, const LibraryBuild *library, const char *version)
{
    if (library->version && distribution_versions_equal(version, library->version))
        return true;
    strlist_add_owned(&unit->step.differences, xasprintf("%s would be version %s, where the wheel's is %s",
                                                         library->recipe, version, library->version ?: "not known"));
    unit->is_accepted = is_accepted(unit, library);
    return unit->is_accepted ||
           rebuild_step_hold(&unit->step, OBSTACLE_VERSION_GONE,
                             "the source of its own %s is not at hand; give it to --source %s=WHERE, or --accept %s",
                             library->recipe, library->recipe, unit->step.name);
}

/* From --source, else from the recipe's address, else from Debian. With `is_exact`, only the wheel's own version. */
static bool fetch(RebuildUnit *unit, LibraryBuild *library, bool is_exact)
{
    const Config *config = unit->context->config;
    const char *given = given_source(unit->context, library->recipe);
    if (given) {
        if (!source_tree_fetch(unit, given, NULL, &library->tree))
            return false;
        AUTO_FREE char *version = version_in(path_base(library->tree.root)) ?: version_in(library->tree.label);
        return !version || !library->version || may_use_version(unit, library, version);
    }
    const StrList *addresses = recipe_values(config, library->recipe, RECIPE_SOURCE);
    for (size_t i = 0; library->version && i < addresses->count; i++) {
        AUTO_STRLIST words = {0};
        if (!shell_split(addresses->items[i], &words) || !distribution_versions_equal(words.items[0], library->version))
            continue;
        if (source_tree_fetch(unit, words.items[1], words.items[2], &library->tree))
            return true;
        if (unit->step.cause == OBSTACLE_OTHER_SOURCE || !rebuild_step_resume(&unit->step))
            return false;
    }
    const char *package = recipe_value(config, library->recipe, RECIPE_DEBIAN);
    AUTO_FREE char *version = NULL;
    AUTO_FREE char *tarball =
        package && dpkg_is_in_use() ? debian_fetch_upstream(unit, package, library->version, &version) : NULL;
    if (tarball && (!is_exact || (library->version && distribution_versions_equal(version, library->version))))
        return may_use_version(unit, library, version) && source_tree_take(unit, tarball, &library->tree);
    return rebuild_step_hold(&unit->step, OBSTACLE_NO_SOURCE,
                             "no source of its %s %s is known; --source %s=WHERE gives one", library->recipe,
                             library->version ?: "library", library->recipe);
}

static void library_free(LibraryBuild *library)
{
    free(library->recipe);
    free(library->version);
    source_tree_free(&library->tree);
}

/* The file that has this library: a bundled one, else one that it is linked into. */
static const char *file_with(const Config *config, const InstalledFiles *files, const char *recipe, bool *is_static)
{
    for (int pass = 0; pass < 2; pass++) {
        VECTOR_EACH (file, files) {
            AUTO_FREE char *name = library_name(file->path);
            AUTO_FREE char *builder = file->is_bundled && !pass ? recipe_of_library(config, name) : NULL;
            AUTO_STRLIST inside =
                file->is_native && !file->is_bundled && pass ? libraries_linked_into(config, file->path) : (StrList){0};
            *is_static = pass;
            if (builder ? text_equal(builder, recipe) : strlist_contains(&inside, recipe))
                return file->path;
        }
    }
    return NULL;
}

typedef struct {
    RebuildUnit *unit;
    LibrarySet *set;
    const InstalledFiles *files;
} LibrarySearch;

static bool add_used(const LibrarySearch *search, const char *user, unsigned depth);

/* One that is only built against may do without a source: the machine's development files then serve. */
static bool add(const LibrarySearch *search, const char *recipe, const char *path, bool is_static, bool is_needed,
                unsigned depth)
{
    RebuildUnit *unit = search->unit;
    AUTO_STRLIST known = library_set_names(search->set);
    if (strlist_contains(&known, recipe))
        return true;
    AUTO(library_free)
    LibraryBuild library = {xstrdup(recipe), library_version(unit->context, recipe, path), .is_static = is_static};
    /* What is linked into a module counts with the module's code. */
    AUTO_STRLIST own = {0};
    if (!is_static)
        strlist_add(&own, path);
    library.cpu_seconds = cost_of_files(unit->context->config, recipe, &own);
    bool is_given = given_source(unit->context, recipe) != NULL;
    if (!fetch(unit, &library, !is_needed))
        return !is_given && (!is_needed || (is_static && unit->is_accepted)) && rebuild_step_resume(&unit->step);
    if (!library_can_be_made(unit, &library) || !add_used(search, recipe, depth + 1))
        return false;
    VECTOR_PUSH(search->set, library);
    library = (LibraryBuild){0};
    return true;
}

static bool add_used(const LibrarySearch *search, const char *user, unsigned depth)
{
    const Config *config = search->unit->context->config;
    const StrList *used = recipe_values(config, user, RECIPE_WITH);
    for (size_t i = 0; depth < DEPTH_LIMIT && i < used->count; i++) {
        bool is_static = false;
        const char *path = file_with(config, search->files, used->items[i], &is_static);
        if (path && !add(search, used->items[i], path, is_static, is_static, depth))
            return false;
    }
    return true;
}

bool library_set_add(RebuildUnit *unit, LibrarySet *set, const InstalledFiles *files, const char *path)
{
    AUTO_FREE char *name = library_name(path);
    AUTO_FREE char *recipe = recipe_of_library(unit->context->config, name);
    return add(&(LibrarySearch){unit, set, files}, recipe, path, false, true, 0);
}

/* A project that has its own copy of a library may well compile that. */
static bool source_defines(const char *root, const char *function)
{
    AUTO_STRLIST paths = {0};
    tree_add_files(&paths, root, NULL);
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_STRBUF text = {0};
        if (text_ends_with(paths.items[i], ".c"))
            file_read(paths.items[i], SOURCE_FILE_LIMIT, &text, NULL);
        for (const char *at = strbuf_text(&text); (at = strstr(at, function)); at++) {
            const char *opening = at + strlen(function),
                       *closing = *opening == '(' ? strpbrk(opening + 1, "();") : NULL;
            if (closing && *closing == ')' && closing[1 + strspn(closing + 1, " \t\r\n")] == '{')
                return true;
        }
    }
    return false;
}

bool library_set_for_modules(RebuildUnit *unit, LibrarySet *set, const InstalledFiles *files, const StrList *natives,
                             const char *source_root)
{
    const Config *config = unit->context->config;
    LibrarySearch search = {unit, set, files};
    /* An installer that built the wheel here took such a library from the source, or from this machine. */
    for (size_t i = 0; i < natives->count; i++) {
        AUTO_STRLIST inside = libraries_linked_into(config, natives->items[i]);
        for (size_t k = 0; k < inside.count; k++) {
            const char *mark = recipe_value(config, inside.items[k], RECIPE_MARK);
            bool is_needed = !installed_was_built_locally(unit->installed) && !source_defines(source_root, mark);
            if (!add(&search, inside.items[k], natives->items[i], true, is_needed, 0))
                return false;
        }
    }
    VECTOR_EACH (file, files) {
        AUTO_FREE char *name = library_name(file->path);
        AUTO_FREE char *recipe = file->is_bundled ? recipe_of_library(config, name) : NULL;
        if (recipe && given_source(unit->context, recipe) && !add(&search, recipe, file->path, false, false, 0))
            return false;
    }
    return add_used(&search, unit->step.name, 0);
}

StrList library_set_names(const LibrarySet *set)
{
    StrList names = {0};
    VECTOR_EACH (library, set)
        strlist_add(&names, library->recipe);
    return names;
}

void library_set_free(LibrarySet *set)
{
    VECTOR_EACH (library, set)
        library_free(library);
    vector_free(set);
}
