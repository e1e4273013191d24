#include "rebuild/distribution/wheelhouse.h"

#include <dirent.h>
#include <jansson.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/digest.h"
#include "rebuild/distribution/wheel.h"
#include "rebuild/files.h"

/*
 * A name and a version tell an index's source, but not a directory's or a commit's. Such a wheel has a label beside it,
 * with a digest of its source, so that it never brings back code that has since been edited.
 */
#define LABEL_SUFFIX ".source.json"
#define LABEL_VERSION 1
#define SOURCE_DEPTH_LIMIT 32

static const char *const SOURCES[] = {"*.[chsSfF]", "*.[ch]pp", "*.[ch]xx", "*.cc",       "*.hh",   "*.[fF]9[05]",
                                      "*.pyx",      "*.px[di]", "*.rs",     "*.go",       "*.zig",  "*.cu",
                                      "*.in",       "*.toml",   "*.cmake",  "Cargo.lock", "meson*", "CMakeLists.txt",
                                      "Makefile",   "setup.py", "setup.cfg"};
static const char *const NOT_SOURCES[] = {".*", "build", "dist", "target", "__pycache__", "node_modules", "*.egg-info"};

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static void add_sources(StrBuf *listing, const char *directory, unsigned depth)
{
    AUTO_STRLIST names = directory_names(directory);
    if (depth > SOURCE_DEPTH_LIMIT || strlist_contains(&names, "pyvenv.cfg") || strlist_contains(&names, "conda-meta"))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(directory, names.items[i]);
        AUTO_FREE char *digest = GLOBS_MATCH(SOURCES, names.items[i]) ? digest_of_file(path) : NULL;
        if (digest)
            strbuf_printf(listing, "%s %s\n", names.items[i], digest);
        else if (!GLOBS_MATCH(NOT_SOURCES, names.items[i]) && path_is_directory(path) && !is_link(path))
            add_sources(listing, path, depth + 1);
    }
}

/* The same on any machine that has the same source. NULL for an index's. */
static char *source_digest(const Origin *origin)
{
    if (origin->kind == ORIGIN_INDEX)
        return NULL;
    AUTO_STRBUF listing = {0};
    if (origin->kind == ORIGIN_DIRECTORY)
        add_sources(&listing, origin->location, 0);
    char *of_archive = origin->location[0] == '/' ? digest_of_file(origin->location) : NULL;
    return of_archive ? of_archive : digest_of_text(listing.length ? listing.data : origin->location);
}

static bool is_made_from(const char *wheel, const Origin *origin)
{
    AUTO_FREE char *path = xasprintf("%s" LABEL_SUFFIX, wheel);
    AUTO_FREE char *wanted = source_digest(origin);
    if (!wanted)
        return access(path, F_OK) != 0;
    json_auto_t *label = json_load_file(path, 0, NULL);
    return json_integer_value(json_object_get(label, "schema")) == LABEL_VERSION &&
           digests_equal(wanted, json_string_value(json_object_get(label, "source")));
}

StrList wheelhouse_find(const char *directory, const Distribution *distribution, const Interpreter *python)
{
    AUTO_STRLIST names = directory_names(directory);
    StrList wheels = {0};
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(directory, names.items[i]);
        if (wheel_name_fits(names.items[i], distribution->name, distribution->version, python) &&
            is_made_from(path, &distribution->origin))
            strlist_add(&wheels, path);
    }
    return wheels;
}

char *wheelhouse_search(const char *directory, const Distribution *distribution)
{
    AUTO_STRLIST names = directory_names(directory);
    char *found = NULL;
    for (size_t i = 0; !found && i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *path = path_join(directory, name);
        AUTO_FREE char *project = xstrndup(name, strcspn(name, "-"));
        if (text_ends_with(name, ".whl") && distribution_names_equal(project, distribution->name) && !is_link(path))
            found = STEAL(path);
    }
    /* A wheel comes before the source tree beside it, which may hold older ones. */
    for (size_t i = 0; !found && i < names.count; i++) {
        AUTO_FREE char *path = path_join(directory, names.items[i]);
        if (names.items[i][0] != '.' && !text_equal(names.items[i], "src") && path_is_directory(path) && !is_link(path))
            found = wheelhouse_search(path, distribution);
    }
    return found;
}

static bool write_label(const char *path, const char *source, Error *error)
{
    AUTO_FREE char *text = xasprintf("{\"schema\": %d, \"source\": \"%s\"}\n", LABEL_VERSION, source);
    return file_replace(path, text, strlen(text), error) || error_prefix(error, "%s", path);
}

char *wheelhouse_keep(const char *directory, const char *wheel, const Distribution *distribution, Error *error)
{
    AUTO_FREE char *kept = path_join(directory, path_base(wheel));
    AUTO_FREE char *label = xasprintf("%s" LABEL_SUFFIX, kept);
    AUTO_FREE char *source = source_digest(&distribution->origin);
    /* In this order, a kill never leaves a wheel under another's label. */
    if (!wheelhouse_remove(directory, kept, error) || (source && !write_label(label, source, error)))
        return NULL;
    return file_place(wheel, kept, error) ? STEAL(kept) : NULL;
}

bool wheelhouse_remove(const char *directory, const char *wheel, Error *error)
{
    AUTO_FREE char *label = xasprintf("%s" LABEL_SUFFIX, wheel);
    return file_discard(wheel, directory, error) && file_discard(label, directory, error);
}
