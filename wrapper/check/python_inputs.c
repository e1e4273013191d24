#include "check/python_inputs.h"

#include "archive/format.h"
#include "base/path.h"
#include "base/text.h"

static bool is_importable(const void *context, const char *name, bool is_directory)
{
    const Interpreter *python = context;
    /* A site directory counts only where it is on the import path: a venv does not see its base's. */
    if (is_directory)
        return !strchr(name, '.') && !text_equal(name, "site-packages") && !text_equal(name, "dist-packages") &&
               !text_equal(name, "__pycache__");
    const char *suffix = strchr(name, '.');
    return suffix && strlist_contains(&python->extension_suffixes, suffix);
}

/* What auditwheel bundles has no module's name, and neither have the libraries that ctypes loads. */
static bool is_shipped_library(const char *path)
{
    const char *name = path_base(path);
    bool is_for_some_python = strstr(name, ".cpython-") || strstr(name, ".pypy");
    return name_is_shared_library(name) && !is_for_some_python;
}

/* A wheel's programs go into bin, or stay in its package. */
static bool is_shipped_program(const char *path)
{
    return !strchr(path_base(path), '.') && path_is_executable(path);
}

void inputs_add_python(ScanInputs *inputs, const Interpreter *python, const Distributions *installed)
{
    inputs_add_path(inputs, python->binary);
    if (*python->libpython)
        inputs_add_path(inputs, python->libpython);
    for (size_t i = 0; i < python->import_path.count; i++)
        if (path_is_directory(python->import_path.items[i]))
            inputs_add_tree(inputs, python->import_path.items[i], is_importable, python);

    VECTOR_EACH (distribution, installed) {
        /* An editable install may be found by an import hook, with nothing on the path. */
        const Origin *origin = &distribution->origin;
        if (origin->editable && path_is_directory(origin->location))
            inputs_add_tree(inputs, origin->location, is_importable, python);
        for (size_t i = 0; i < distribution->files.count; i++)
            if (is_shipped_library(distribution->files.items[i]) || is_shipped_program(distribution->files.items[i]))
                inputs_add_optional(inputs, distribution->files.items[i]);
    }
}
