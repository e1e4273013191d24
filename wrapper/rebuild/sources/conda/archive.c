#include "rebuild/sources/conda/archive.h"

#include "base/bounds.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/sources/conda/record.h"
#include "rebuild/unpack.h"

char *conda_unpack(RebuildUnit *unit, const char *archive, const char *name)
{
    AUTO_FREE char *folder = unit_folder(unit, name);
    if (!folder)
        return NULL;
    Error error;
    AUTO_FREE char *top = unpack_source(archive, folder, &error);
    /* A .conda is a zip of two tarballs. */
    AUTO_STRLIST parts = text_ends_with(archive, ".conda") ? directory_matches(folder, "*.tar.zst") : (StrList){0};
    for (size_t i = 0; top && i < parts.count; i++) {
        free(top);
        top = unpack_source(parts.items[i], folder, &error);
    }
    if (top)
        return STEAL(folder);
    error_prefix(&error, "%s", path_base(archive));
    if (error.kind == ERROR_SYSTEM)
        rebuild_step_fail_by(&unit->step, &error);
    else
        rebuild_step_fail(&unit->step, OBSTACLE_BROKE, "%s", error.message);
    return NULL;
}

/* Each string keeps its place, and is padded at its end. */
static void replace_in_strings(StrBuf *bytes, const char *placeholder, const char *prefix)
{
    size_t length = strlen(placeholder), shorter = strlen(prefix);
    char *end = bytes->data + bytes->length;
    for (char *at = bytes->data; (at = memmem(at, (size_t)(end - at), placeholder, length)); at += shorter) {
        size_t rest = strlen(at + length);
        memmove(mempcpy(at, prefix, shorter), at + length, rest);
        memset(at + shorter + rest, 0, length - shorter);
    }
}

bool conda_relocate(RebuildUnit *unit, const char *unpacked, const json_t *paths, const char *name, const char *prefix)
{
    const char *placeholder = json_string_value(json_object_get(conda_path_row(paths, name), "prefix_placeholder"));
    if (!placeholder)
        return true;
    if (strlen(placeholder) < strlen(prefix))
        return rebuild_step_fail(&unit->step, OBSTACLE_BROKE, "the rebuilt %s has no room for the path %s", name,
                                 prefix);
    AUTO_FREE char *path = path_join(unpacked, name);
    AUTO_STRBUF bytes = {0};
    Error error;
    if (file_read(path, HELD_MEMBER_LIMIT, &bytes, &error)) {
        replace_in_strings(&bytes, placeholder, prefix);
        if (file_replace_unsynced(path, bytes.data, bytes.length, &error))
            return true;
    }
    error_prefix(&error, "%s", path);
    return rebuild_step_fail_by(&unit->step, &error);
}
