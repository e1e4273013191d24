#include "doctor/copies.h"

#include "base/path.h"
#include "base/text.h"
#include "rebuild/placements/overlay/entry.h"

static const char *current_copy(const OverlayEntries *entries, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    VECTOR_EACH (entry, entries)
        VECTOR_EACH (file, &entry->files)
            if (real && text_equal(file->original, real) && overlay_file_is_current(file))
                return file->copy;
    return NULL;
}

static bool take_copy(FileResult *file, const char *copy, const ScanOptions *options)
{
    AUTO_STRLIST paths = {0};
    strlist_add(&paths, copy);
    AUTO_RESULTS judged = scan(&(ScanTargets){.paths = &paths}, options);
    if (judged.errors.count)
        return false;
    file->tally = judged.tally;
    /* Another rebuild would give the same again. */
    ((Package *)file->package)->fits_overlay = false;
    return true;
}

static void group_again(ScanResults *results)
{
    VECTOR_EACH (group, &results->groups)
        vector_free(&group->files);
    results->groups.count = 0;
    results->tally = (Tally){0};
    results_group(results);
}

void take_overlay_copies(Diagnosis *diagnosis, ScanResults *results, const ScanOptions *options)
{
    AUTO_FREE char *overlay = overlay_directory();
    AUTO_OVERLAY_ENTRIES entries = overlay_entries_read(overlay, NULL);
    AUTO_STRLIST taken = {0};
    VECTOR_EACH (file, &results->files) {
        const char *copy = entries.count ? current_copy(&entries, (*file)->path) : NULL;
        if (copy && take_copy(*file, copy, options))
            strlist_add(&taken, path_base((*file)->path));
    }
    if (!taken.count)
        return;
    group_again(results);
    AUTO_FREE char *names = name_some(&taken);
    advise(observe(diagnosis, HEALTH_NOTE, "overlay", "overlay", "%s: judged by the rebuilt copy", names),
           "Only programs run under `fpcc exec` use the copies.");
    diagnosis->needs_exec = true;
}
