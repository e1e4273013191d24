#include "rebuild/unit.h"

#include "base/path.h"
#include "rebuild/files.h"

RebuildUnit *unit_new(const RebuildContext *context, const SourceKind *kind, void *source, RebuildStep step)
{
    static unsigned made;
    RebuildUnit *unit = xmalloc(sizeof *unit);
    *unit = (RebuildUnit){context,
                          kind,
                          source,
                          step,
                          .is_accepted = rebuild_accepts(context, step.name),
                          .work = xasprintf("%s/%u", context->work, ++made)};
    return unit;
}

char *unit_folder(RebuildUnit *unit, const char *name)
{
    AUTO_FREE char *folder = path_join(unit->work, name);
    Error error;
    return tree_make_empty(folder, &error) || rebuild_step_fail_by(&unit->step, &error) ? STEAL(folder) : NULL;
}

void unit_close(RebuildUnit *unit)
{
    file_pairs_free(&unit->pairs);
    probe_questions_free(&unit->questions);
}

void unit_free(RebuildUnit *unit)
{
    unit_close(unit);
    unit->kind->free(unit->source);
    rebuild_step_free(&unit->step);
    free(unit->site);
    free(unit->work);
    free(unit->built_version);
    strlist_free(&unit->offers);
    free(unit->offer);
    free(unit->placed);
    free(unit);
}

StrList offer_of_folder(const char *folder)
{
    StrList found = {0};
    if (path_is_directory(folder))
        strlist_add(&found, folder);
    return found;
}
