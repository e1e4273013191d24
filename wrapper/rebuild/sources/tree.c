#include "rebuild/sources/tree.h"

#include <unistd.h>

#include "base/bounds.h"
#include "base/directory.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/digest.h"
#include "rebuild/files.h"
#include "rebuild/sources/installer.h"
#include "rebuild/unpack.h"

/* A project in a larger repository may reach this far up for its sources. */
#define LEVELS_MIRRORED 3

bool source_name_is_compiled(const char *name)
{
    static const char *const COMPILED[] = {"*.[chsSfF]", "*.[ch]pp", "*.[ch]xx", "*.cc", "*.hh",  "*.[fF]9[05]",
                                           "*.pyx",      "*.px[di]", "*.rs",     "*.go", "*.zig", "*.cu"};
    return GLOBS_MATCH(COMPILED, name);
}

bool source_path_is_product(const char *path)
{
    static const char *const NAMES[] = {"*.o",         "*.cpython-*.so", "*.abi3.so", "*.whl", "*.egg-info", ".git",
                                        "__pycache__", "node_modules",   ".tox",      ".nox",  ".*_cache",   ".cache"};
    static const char *const MARKS[] = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "CMakeCache.txt", "meson-private"};
    if (GLOBS_MATCH(NAMES, path_base(path)))
        return true;
    if (!path_is_directory(path))
        return false;
    for (size_t i = 0; i < COUNT_OF(MARKS); i++)
        if (path_exists_in(path, MARKS[i]))
            return true;
    /* Some projects keep scripts in a directory of that name. */
    AUTO_STRLIST objects = text_equal(path_base(path), "build") ? directory_matches(path, "*.linux-*") : (StrList){0};
    return objects.count;
}

/* Links to all that lies beside the directory and beside those above it, and to its own repository. */
static char *mirror_surroundings(const char *directory, const char *folder, unsigned levels, Error *error)
{
    AUTO_FREE char *parent = path_parent(directory);
    bool is_top = !levels || text_equal(parent, "/") || path_exists_in(directory, ".git");
    AUTO_FREE char *outer = is_top ? xstrdup(folder) : mirror_surroundings(parent, folder, levels - 1, error);
    AUTO_STRLIST names = is_top ? (StrList){0} : directory_names(parent);
    for (size_t i = 0; outer && i < names.count; i++) {
        AUTO_FREE char *real = path_join(parent, names.items[i]);
        AUTO_FREE char *link = path_join(outer, names.items[i]);
        bool is_wanted = text_equal(names.items[i], ".git") || !source_path_is_product(real);
        if (is_wanted && !text_equal(real, directory) && symlink(real, link) != 0 &&
            !error_from_errno(error, "cannot write %s", link))
            return NULL;
    }
    AUTO_FREE char *own = outer ? path_join(outer, path_base(directory)) : NULL;
    return own && path_make_directories(own, error) ? STEAL(own) : NULL;
}

static bool copy_directory(const char *directory, const char *folder, SourceTree *tree, Error *error)
{
    tree->root = mirror_surroundings(directory, folder, LEVELS_MIRRORED, error);
    AUTO_STRLIST files = {0};
    AUTO_STRBUF listing = {0};
    if (!tree->root)
        return false;
    tree_add_files(&files, directory, source_path_is_product);
    if (files.count > MEMBER_COUNT_LIMIT)
        return error_set(error, ERROR_LIMIT, "refused: it has more than %d files", MEMBER_COUNT_LIMIT);
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.items[i] + strlen(directory) + 1;
        AUTO_FREE char *copy = path_join(tree->root, name);
        AUTO_FREE char *digest = digest_of_file(files.items[i]);
        strbuf_printf(&listing, "%s %s\n", name, digest ?: "");
        if (!file_copy(files.items[i], copy, error))
            return false;
    }
    tree->identity = digest_of_text(strbuf_text(&listing));
    AUTO_FREE char *repository = path_join(directory, ".git");
    AUTO_FREE char *link = path_join(tree->root, ".git");
    return !path_exists_in(directory, ".git") || symlink(repository, link) == 0 ||
           error_from_errno(error, "cannot write %s", link);
}

bool source_tree_take(RebuildUnit *unit, const char *path, SourceTree *tree)
{
    static unsigned taken;
    source_tree_free(tree);
    AUTO_FREE char *name = xasprintf("source-%u", ++taken);
    AUTO_FREE char *folder = unit_folder(unit, name);
    AUTO_FREE char *real = realpath(path, NULL);
    Error error;
    if (!real) {
        error_from_errno(&error, "%s", path);
        return rebuild_step_fail(&unit->step, OBSTACLE_NO_SOURCE, "no source: %s", error.message);
    }
    if (!folder)
        return false;
    tree->label = xstrdup(path_base(real));
    if (path_is_directory(real) ? copy_directory(real, folder, tree, &error)
                                : (tree->root = unpack_source(real, folder, &error)) != NULL) {
        tree->identity = tree->identity ?: digest_of_file(real);
        return true;
    }
    error_prefix(&error, "%s", text_starts_with(path, unit->work) ? tree->label : path);
    return rebuild_step_fail_by(&unit->step, &error);
}

bool source_tree_fetch(RebuildUnit *unit, const char *where, const char *sha256, SourceTree *tree)
{
    if (!strstr(where, "://"))
        return source_tree_take(unit, where, tree);
    AUTO_FREE char *hash = sha256 ? xasprintf("sha256:%s", sha256) : NULL;
    json_auto_t *answer = installer_locate(unit, json_pack("{ss s[s*]}", "url", where, "hashes", hash));
    const char *path =
        json_string_value(json_object_get(json_array_get(json_object_get(answer, "sources"), 0), "path"));
    return path && source_tree_take(unit, path, tree);
}

void source_tree_free(SourceTree *tree)
{
    free(tree->root);
    free(tree->label);
    free(tree->identity);
    *tree = (SourceTree){0};
}
