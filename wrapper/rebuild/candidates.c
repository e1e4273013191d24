#include "rebuild/candidates.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "check/bundled.h"
#include "check/coverage.h"
#include "rebuild/build.h"
#include "rebuild/distribution/natives.h"
#include "rebuild/placements/overlay/overlay.h"
#include "rebuild/system/system.h"
#include "rebuild/undo.h"

static RebuildCandidate *find_step(const RebuildCandidates *candidates, bool is_distribution, const char *name)
{
    VECTOR_EACH (candidate, &candidates->list)
        if ((candidate->step.kind == REBUILD_DISTRIBUTION) == is_distribution && text_equal(candidate->step.name, name))
            return candidate;
    return NULL;
}

static void add_real_path(StrList *files, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    strlist_add_unique(files, real ? real : path);
}

RebuildCandidate *candidates_find(const RebuildCandidates *candidates, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    VECTOR_EACH (candidate, &candidates->list)
        if (strlist_contains(&candidate->step.files, real ? real : path))
            return candidate;
    return NULL;
}

static bool lacks_frame_pointers(const FileResult *file)
{
    return !file->bundled && coverage_of(&file->tally) == COVERAGE_LACKING;
}

/* Indexes refuse wheels with this tag, so such a one was built here, perhaps from a project that no index has. */
static bool was_built_locally(const Distribution *installed)
{
    AUTO_FREE char *path = path_join(installed->info, "WHEEL");
    AUTO_STRBUF text = {0};
    return installed->origin.kind == ORIGIN_INDEX && file_read(path, METADATA_LIMIT, &text, NULL) &&
           strstr(strbuf_text(&text), "-linux_");
}

static void add_warning(const RebuildContext *context, RebuildCandidate *candidate, const Group *group)
{
    RebuildStep *step = &candidate->step;
    AUTO_STRLIST bundled = group_bundled_libraries(group);
    AUTO_FREE char *names = list_some(&bundled);
    if (bundled.count && !rebuild_accepts(context, step->name)) {
        if (candidate->state == PLAN_OPEN)
            candidate->state = PLAN_DOUBTFUL;
        rebuild_step_stop(step, REBUILD_PLANNED, "likely to be held back: its wheel carries its own %s", names);
    } else if (was_built_locally(candidate->target.installed) && !context->wheelhouse) {
        rebuild_step_stop(step, REBUILD_PLANNED,
                          "its wheel was built locally; make sure that your index's %s is the same project",
                          step->name);
    }
}

static RebuildCandidate *add_distribution(RebuildCandidates *candidates, const Group *group, PlanState state,
                                          bool is_named)
{
    const Distribution *installed = installation_owner(candidates->installation, group);
    if (!installed)
        return NULL;
    RebuildCandidate *known = find_step(candidates, true, installed->name);
    if (known)
        return known;
    RebuildCandidate candidate = {.step = rebuild_step_new(REBUILD_DISTRIBUTION, installed->name, installed->version),
                                  .target = {installed, group->package, is_named},
                                  .state = state};
    VECTOR_EACH (file, &group->files)
        if (lacks_frame_pointers(*file))
            add_real_path(&candidate.step.files, (*file)->path);
    if (!is_named && installation_has_rebuilt(candidates->installation, installed))
        rebuild_step_stop(&candidate.step, REBUILD_HELD, "fpcc has rebuilt it already, and that build left these");
    else if (distribution_can_be_rebuilt(candidates->context, &candidate.target, &candidate.step))
        add_warning(candidates->context, &candidate, group);
    if (candidate.step.status != REBUILD_PLANNED)
        candidate.state = PLAN_UNAVAILABLE;
    VECTOR_PUSH(&candidates->list, candidate);
    return &candidates->list.items[candidates->list.count - 1];
}

static bool add_system(RebuildCandidates *candidates, const char *what, PlanState state, Error *error)
{
    AUTO(rebuild_step_free) RebuildStep step = {0};
    if (!system_step_for(candidates->context, what, &step, error))
        return false;
    RebuildCandidate *candidate = find_step(candidates, false, step.name);
    if (!candidate) {
        VECTOR_PUSH(&candidates->list,
                    (RebuildCandidate){.step = rebuild_step_new(step.kind, step.name, step.version), .state = state});
        candidate = &candidates->list.items[candidates->list.count - 1];
        candidate->step.reason = STEAL(step.reason);
    }
    for (size_t i = 0; i < step.files.count; i++)
        add_real_path(&candidate->step.files, step.files.items[i]);
    return true;
}

static bool group_lacks_frame_pointers(const Group *group)
{
    VECTOR_EACH (file, &group->files)
        if (lacks_frame_pointers(*file))
            return true;
    return false;
}

static bool refuse_name(const Installation *installation, const char *name, Error *error)
{
    AUTO(vector_free) VECTOR(const char *) names = {0};
    VECTOR_EACH (distribution, &installation->distributions)
        VECTOR_PUSH(&names, distribution->name);
    const char *nearest = text_nearest(name, names.items, names.count);
    const char *python = installation->python->executable;
    if (strstr(name, ".so"))
        return error_set(error, ERROR_UNSUPPORTED, "%s is no distribution of %s; for a library, add --system", name,
                         python);
    if (text_ends_with(name, ".py") || text_starts_with(path_base(name), "python"))
        return error_set(error, ERROR_UNSUPPORTED, "%s is no distribution of %s; put -- before a workload", name,
                         python);
    return error_set(error, ERROR_UNSUPPORTED, "%s is not installed for %s%s%s", name, python,
                     nearest ? "; the nearest name is " : "", nearest ? nearest : "");
}

bool candidates_add_named(RebuildCandidates *candidates, const char *name, Error *error)
{
    const Installation *installation = candidates->installation;
    const Distribution *installed = installation_find(installation, name);
    if (!installed)
        return candidates->with_system
                   ? add_system(candidates, name, PLAN_REQUIRED, error) || error_prefix(error, "%s", name)
                   : refuse_name(installation, name, error);
    VECTOR_EACH (group, &installation->scan.groups)
        if (group->package->kind == PACKAGE_DISTRIBUTION && distribution_names_equal(group->package->name, name) &&
            group_lacks_frame_pointers(group) && add_distribution(candidates, group, PLAN_REQUIRED, true))
            return true;
    rebuild_say(candidates->context,
                "%s %s needs no rebuild: it has no module that was compiled without frame pointers", installed->name,
                installed->version);
    return true;
}

static bool system_may_mend(const RebuildCandidates *candidates, const char *path)
{
    return candidates->with_system && !overlay_holds_file(path) && !overlay_replaces(path);
}

void candidates_add_failing(RebuildCandidates *candidates)
{
    const Installation *installation = candidates->installation;
    VECTOR_EACH (group, &installation->scan.groups) {
        const Distribution *installed = installation_owner(installation, group);
        if (installed && group_needs_rebuild(group) && !installation_has_rebuilt(installation, installed))
            add_distribution(candidates, group, PLAN_REQUIRED, false);
        if (!installed || group->package->manager == MANAGER_SYSTEM)
            VECTOR_EACH (file, &group->files)
                if (lacks_frame_pointers(*file) && system_may_mend(candidates, (*file)->path))
                    add_system(candidates, (*file)->path, PLAN_REQUIRED, NULL);
    }
}

/* Which of its stacks are in the library cannot be told, and a rebuild only trades that for the system's copy. */
static void leave_out_static_copy(RebuildCandidate *candidate, const FileResult *file)
{
    AUTO_STRLIST libraries = file_static_libraries(file);
    AUTO_FREE char *names = list_some(&libraries);
    if (!libraries.count || candidate->state != PLAN_DOUBTFUL)
        return;
    candidate->state = PLAN_UNAVAILABLE;
    rebuild_step_stop(&candidate->step, REBUILD_HELD,
                      "it has its own %s linked in, which a rebuild would trade for the system's; `fpcc rebuild %s` "
                      "shows what that loses",
                      names, candidate->step.name);
}

void candidates_add_for_file(RebuildCandidates *candidates, const char *path)
{
    const FileResult *file = installation_file(candidates->installation, path);
    if (file && file->package->kind == PACKAGE_DISTRIBUTION && file->package->manager != MANAGER_SYSTEM) {
        VECTOR_EACH (group, &candidates->installation->scan.groups) {
            RebuildCandidate *candidate = group->package == file->package && lacks_frame_pointers(file)
                                              ? add_distribution(candidates, group, PLAN_OPEN, false)
                                              : NULL;
            if (candidate)
                leave_out_static_copy(candidate, file);
        }
    } else if (system_may_mend(candidates, path) && !candidates_find(candidates, path)) {
        add_system(candidates, path, PLAN_OPEN, NULL);
    }
}

static void carry_out_system(const RebuildContext *context, RebuildStep *step)
{
    system_carry_out(context, step);
    Error error;
    if (step->status == REBUILD_INSTALLED && !build_run_test(context, step) && !undo_step(context, step, &error))
        rebuild_step_stop(step, REBUILD_FAILED, "%s; then %s", step->reason, error.message);
}

void candidate_carry_out(const RebuildContext *context, RebuildCandidate *candidate)
{
    RebuildStep *step = &candidate->step;
    free(STEAL(step->reason));
    if (step->kind == REBUILD_DISTRIBUTION)
        distribution_carry_out(context, &candidate->target, step);
    else
        carry_out_system(context, step);
    candidate->state = step->status == REBUILD_INSTALLED ? PLAN_DONE : PLAN_UNAVAILABLE;
}

void candidates_free(RebuildCandidates *candidates)
{
    VECTOR_EACH (candidate, &candidates->list)
        rebuild_step_free(&candidate->step);
    vector_free(&candidates->list);
}
