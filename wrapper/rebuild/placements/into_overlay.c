#include "base/path.h"
#include "base/text.h"
#include "package/paths.h"
#include "rebuild/compare/linking.h"
#include "rebuild/placements/overlay/linked.h"
#include "rebuild/placements/overlay/overlay.h"
#include "rebuild/placements/placements.h"

static OverlayRole role_of(const char *path, bool is_of_libc)
{
    if (linked_kind_of(path) == LINKED_PROGRAM)
        return ROLE_PROGRAM;
    return path_is_loader(path) ? ROLE_LOADER : is_of_libc ? ROLE_LIBC_PART : ROLE_LIBRARY;
}

static bool place(RebuildUnit *unit, Error *error)
{
    const RebuildStep *step = &unit->step;
    if (overlay_replaces_all(&step->files))
        return true;
    bool is_libc = false;
    VECTOR_EACH (pair, &unit->pairs)
        is_libc |= path_is_loader(pair->original);
    AUTO(overlay_entry_free)
    OverlayEntry entry = {.name = xstrdup(step->name),
                          .version = xstrdup(step->version),
                          .built_version = xstrdup(unit->built_version ?: step->version),
                          .kind = step->kind,
                          .stamp = unit->context->stamp,
                          .is_provisional = true};
    VECTOR_EACH (pair, &unit->pairs)
        VECTOR_PUSH(&entry.files, (OverlayFile){.original = xstrdup(pair->original),
                                                .build_id = linked_build_id(pair->original),
                                                .copy = xstrdup(pair->rebuilt),
                                                .role = role_of(pair->original, is_libc)});
    return overlay_add(&entry, error);
}

static bool is_placed_by(const OverlayEntry *entry, const void *unit)
{
    return entry->is_provisional && text_equal(entry->name, ((const RebuildUnit *)unit)->step.name);
}

static bool withdraw(RebuildUnit *unit, Error *error)
{
    AUTO(rebuild_steps_free) RebuildSteps removed = {0};
    return overlay_remove(is_placed_by, unit, &removed, error);
}

static bool commit(RebuildUnit *unit, Error *error)
{
    AUTO_FREE char *overlay = overlay_directory();
    AUTO_OVERLAY_ENTRIES entries = overlay_entries_read(overlay, NULL);
    VECTOR_EACH (entry, &entries)
        if (is_placed_by(entry, unit) && !overlay_entry_commit(entry, error))
            return false;
    return true;
}

const Placement OVERLAY_PLACEMENT = {place, withdraw, commit};
