#include "rebuild/placements/overlay/overlay.h"

#include <limits.h>
#include <unistd.h>

#include "base/path.h"
#include "base/private.h"
#include "base/text.h"
#include "rebuild/placements/overlay/publish.h"
#include "rebuild/placements/overlay/seal.h"

static OverlayEntries read_own_entries(void)
{
    AUTO_FREE char *overlay = overlay_directory();
    return overlay_entries_read(overlay, NULL);
}

const OverlayFile *overlay_current_copy(const OverlayEntries *entries, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    VECTOR_EACH (entry, entries)
        VECTOR_EACH (file, &entry->files)
            if (real && text_equal(file->original, real) && overlay_file_is_current(file) &&
                seal_is_intact(entry, file))
                return file;
    return NULL;
}

bool overlay_replaces(const char *system_path)
{
    AUTO_OVERLAY_ENTRIES entries = read_own_entries();
    return overlay_current_copy(&entries, system_path) != NULL;
}

bool overlay_replaces_all(const StrList *system_paths)
{
    AUTO_OVERLAY_ENTRIES entries = read_own_entries();
    for (size_t i = 0; i < system_paths->count; i++)
        if (!overlay_current_copy(&entries, system_paths->items[i]))
            return false;
    return true;
}

bool overlay_lock(Lock *lock, const char *overlay, Error *error)
{
    /* The loader splits its list at colons, expands dollar signs, and silently drops a long name. */
    if (strpbrk(overlay, ":$") || strlen(overlay) + sizeof "/" OVERLAY_HOOK_NAME > NAME_MAX)
        return error_set(error, ERROR_UNSUPPORTED,
                         "the loader cannot use %s, which is too long or has : or $ in it; set XDG_DATA_HOME", overlay);
    /* Its code runs in every process of the user's, so nobody else may have a say in it. */
    if (!directory_is_private(overlay, PRIVATE_IN_SHARED_PLACE))
        return error_set(error, ERROR_UNSUPPORTED, "%s is not a directory that this user alone can write to", overlay);
    return lock_take(lock, overlay, LOCK_WAITING, error);
}

static bool publish_anew(const char *overlay, Error *error)
{
    AUTO_OVERLAY_ENTRIES entries = overlay_entries_read(overlay, NULL);
    return overlay_publish(overlay, &entries, error);
}

static size_t count_current(const OverlayEntry *entry)
{
    size_t count = 0;
    VECTOR_EACH (file, &entry->files)
        count += overlay_file_is_current(file);
    return count;
}

static bool has_directory(const OverlayEntries *entries, const char *directory)
{
    VECTOR_EACH (entry, entries)
        if (text_equal(entry->directory, directory))
            return true;
    return false;
}

bool overlay_add(const OverlayEntry *entry, Error *error)
{
    AUTO_FREE char *planned = overlay_directory();
    if (!planned)
        return error_set(error, ERROR_UNSUPPORTED, "there is no place for the overlay; set HOME or XDG_DATA_HOME");
    if (!path_make_directories(planned, error))
        return error_prefix(error, "cannot make %s", planned);
    AUTO_FREE char *overlay = overlay_directory();
    AUTO_LOCK lock = {0};
    if (!overlay_lock(&lock, overlay, error))
        return false;
    AUTO_OVERLAY_ENTRIES before = overlay_entries_read(overlay, NULL);
    /* What was made for an earlier version will not be used again. */
    VECTOR_EACH (old, &before)
        if (text_equal(old->name, entry->name) && !count_current(old))
            overlay_entry_remove(overlay, old, NULL);
    if (overlay_entry_store(overlay, entry, error) && publish_anew(overlay, error))
        return true;
    AUTO_OVERLAY_ENTRIES after = overlay_entries_read(overlay, NULL);
    VECTOR_EACH (added, &after)
        if (!has_directory(&before, added->directory))
            overlay_entry_remove(overlay, added, NULL);
    return false;
}

bool overlay_remove(OverlayChoice *is_chosen, const void *context, RebuildSteps *removed, Error *error)
{
    AUTO_OVERLAY_ENTRIES known = read_own_entries();
    bool has_any = false;
    VECTOR_EACH (entry, &known)
        has_any |= is_chosen(entry, context);
    if (!has_any)
        return true;
    AUTO_FREE char *overlay = overlay_directory();
    AUTO_LOCK lock = {0};
    if (!overlay_lock(&lock, overlay, error))
        return false;
    AUTO_OVERLAY_ENTRIES entries = overlay_entries_read(overlay, NULL);
    VECTOR_EACH (entry, &entries) {
        if (!is_chosen(entry, context))
            continue;
        if (!overlay_entry_remove(overlay, entry, error))
            return false;
        RebuildStep step = rebuild_step_new(entry->kind, entry->name, entry->version);
        step.status = REBUILD_UNDONE;
        VECTOR_PUSH(removed, step);
    }
    /* The hook passes over a copy that is gone, so an old table does no harm. */
    publish_anew(overlay, NULL);
    return true;
}
