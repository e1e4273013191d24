#include "rebuild/sources/distribution/wheelhouse.h"

#include <jansson.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/digest.h"
#include "rebuild/files.h"
#include "rebuild/sources/distribution/wheel.h"
#include "rebuild/sources/tree.h"

#define LABEL_SUFFIX ".source.json"
#define LABEL_VERSION 2

StrList wheelhouse_find(const char *directory, const Distribution *distribution, const Interpreter *python)
{
    AUTO_STRLIST names = directory_names(directory);
    StrList wheels = {0};
    for (size_t i = 0; i < names.count; i++)
        if (wheel_name_fits(names.items[i], distribution->name, distribution->version, python))
            strlist_add_owned(&wheels, path_join(directory, names.items[i]));
    return wheels;
}

char *wheelhouse_code_digest(const InstalledFiles *files)
{
    AUTO_STRLIST digests = {0};
    VECTOR_EACH (file, files)
        if (file->is_native && !file->is_bundled)
            strlist_add_owned(&digests, digest_of_code(file->path));
    strlist_sort(&digests);
    AUTO_FREE char *listing = strlist_join(&digests, " ");
    return digest_of_text(listing);
}

static bool is_outside_first_label(const char *path)
{
    static const char *const NAMES[] = {".*", "build", "dist", "target", "__pycache__", "node_modules", "*.egg-info"};
    AUTO_STRLIST names = directory_names(path);
    return path_is_directory(path) && (GLOBS_MATCH(NAMES, path_base(path)) || strlist_contains(&names, "pyvenv.cfg") ||
                                       strlist_contains(&names, "conda-meta"));
}

/* What a label of version 1 holds: the digest of an archive, of a commit's address, or of a directory's sources. */
static char *first_label_of(const Origin *origin)
{
    static const char *const SCRIPTS[] = {"*.in",           "*.toml",   "*.cmake",  "Cargo.lock", "meson*",
                                          "CMakeLists.txt", "Makefile", "setup.py", "setup.cfg"};
    AUTO_STRLIST paths = {0};
    AUTO_STRBUF listing = {0};
    if (origin->kind == ORIGIN_DIRECTORY)
        tree_add_files(&paths, origin->location, is_outside_first_label);
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = path_base(paths.items[i]);
        AUTO_FREE char *digest =
            source_name_is_compiled(name) || GLOBS_MATCH(SCRIPTS, name) ? digest_of_file(paths.items[i]) : NULL;
        if (digest)
            strbuf_printf(&listing, "%s %s\n", name, digest);
    }
    char *of_archive = origin->location[0] == '/' ? digest_of_file(origin->location) : NULL;
    return of_archive ?: digest_of_text(listing.length ? listing.data : origin->location);
}

static bool label_has(const char *wheel, int version, const char *key, const char *value)
{
    AUTO_FREE char *path = xasprintf("%s" LABEL_SUFFIX, wheel);
    json_auto_t *label = json_load_file(path, 0, NULL);
    return json_integer_value(json_object_get(label, "schema")) == version &&
           (!key || digests_equal(value, json_text_at(label, key)));
}

bool wheelhouse_fits_installed(const char *wheel, const Distribution *distribution, const InstalledFiles *files)
{
    const Origin *origin = &distribution->origin;
    AUTO_FREE char *path = xasprintf("%s" LABEL_SUFFIX, wheel);
    if (access(path, F_OK) != 0)
        return origin->kind == ORIGIN_INDEX;
    bool is_first = origin->location && label_has(wheel, 1, NULL, NULL);
    AUTO_FREE char *wanted = is_first ? first_label_of(origin) : wheelhouse_code_digest(files);
    return is_first ? label_has(wheel, 1, "source", wanted) : label_has(wheel, LABEL_VERSION, "replaces", wanted);
}

bool wheelhouse_fits_source(const char *wheel, const char *identity)
{
    return label_has(wheel, LABEL_VERSION, "source", identity);
}

char *wheelhouse_keep(const char *directory, const char *wheel, const char *identity, const char *code, Error *error)
{
    AUTO_FREE char *kept = path_join(directory, path_base(wheel));
    AUTO_FREE char *label = xasprintf("%s" LABEL_SUFFIX, kept);
    AUTO_FREE char *text =
        xasprintf("{\"schema\": %d, \"source\": \"%s\", \"replaces\": \"%s\"}\n", LABEL_VERSION, identity, code);
    /* In this order, a kill never leaves a wheel under another's label. */
    if (!file_discard(kept, directory, error) ||
        (!file_replace(label, text, strlen(text), error) && !error_prefix(error, "%s", label)))
        return NULL;
    return file_place_copy(wheel, kept, error) ? STEAL(kept) : NULL;
}
