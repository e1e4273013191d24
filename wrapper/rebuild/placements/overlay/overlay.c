#include "rebuild/placements/overlay/overlay.h"

#include <errno.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/path.h"
#include "base/private.h"
#include "base/text.h"
#include "rebuild/placements/overlay/publish.h"
#include "rebuild/placements/overlay/seal.h"

bool overlay_holds_file(const char *mapped_path)
{
    return overlay_original_of(mapped_path) != NULL;
}

const char *overlay_original_of(const char *mapped_path)
{
    AUTO_FREE char *overlay = overlay_directory();
    const char *inside = overlay ? text_after(mapped_path, overlay) : NULL;
    const char *files =
        inside && text_starts_with(inside, "/" OVERLAY_ENTRIES "/") ? strstr(inside, OVERLAY_FILES "/") : NULL;
    return files ? files + strlen(OVERLAY_FILES) : NULL;
}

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

uint64_t overlay_last_stamp(void)
{
    AUTO_OVERLAY_ENTRIES entries = read_own_entries();
    return entries.count ? entries.items[0].stamp : 0;
}

/* Its code runs in every process of the user's, so nobody else may have a say in it. Returns a descriptor, or -1. */
int overlay_lock(const char *overlay, Error *error)
{
    /* The loader splits its list at colons, expands dollar signs, and silently drops a long name. */
    if (strpbrk(overlay, ":$") || strlen(overlay) + sizeof "/" OVERLAY_HOOK_NAME > NAME_MAX) {
        error_set(error, ERROR_UNSUPPORTED,
                  "the loader cannot use %s, which is too long or has : or $ in it; set "
                  "XDG_DATA_HOME",
                  overlay);
        return -1;
    }
    int fd = private_directory_open(overlay, PRIVATE_IN_SHARED_PLACE);
    if (fd < 0)
        error_set(error, ERROR_UNSUPPORTED, "%s is not a directory that this user alone can write to", overlay);
    while (fd >= 0 && flock(fd, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return fd;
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
    AUTO_CLOSE int lock = overlay_lock(overlay, error);
    if (lock < 0)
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

bool overlay_undo(uint64_t stamp, const char *only_name, RebuildSteps *undone, Error *error)
{
    AUTO_FREE char *overlay = overlay_directory();
    if (!overlay || !path_is_directory(overlay))
        return true;
    AUTO_CLOSE int lock = overlay_lock(overlay, error);
    if (lock < 0)
        return false;
    AUTO_OVERLAY_ENTRIES entries = overlay_entries_read(overlay, NULL);
    VECTOR_EACH (entry, &entries) {
        if (entry->stamp != stamp || (only_name && !text_equal(entry->name, only_name)))
            continue;
        if (!overlay_entry_remove(overlay, entry, error))
            return false;
        RebuildStep step = rebuild_step_new(entry->kind, entry->name, entry->version);
        step.status = REBUILD_UNDONE;
        VECTOR_PUSH(undone, step);
    }
    /* The hook passes over a copy that is gone, so an old table does no harm. */
    publish_anew(overlay, NULL);
    return true;
}
