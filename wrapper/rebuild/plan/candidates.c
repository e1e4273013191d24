#include "rebuild/plan/candidates.h"

#include <errno.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "check/coverage.h"
#include "check/scan.h"
#include "package/libraries.h"
#include "package/paths.h"
#include "rebuild/installed.h"
#include "rebuild/pipeline.h"
#include "rebuild/placements/overlay/overlay.h"
#include "rebuild/sources/sources.h"
#include "rebuild/sources/system_names.h"

RebuildCandidate *candidates_find(const RebuildCandidates *candidates, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    for (size_t i = candidates->list.count; i--;)
        if (strlist_contains(&candidates->list.items[i].unit->step.files, real ?: path))
            return &candidates->list.items[i];
    return NULL;
}

static void add_file(RebuildUnit *unit, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    strlist_add_unique(&unit->step.files, real ?: path);
}

static bool lacks_frame_pointers(const FileResult *file)
{
    return coverage_of(&file->tally) == COVERAGE_LACKING;
}

FileSource candidates_source_of(const RebuildCandidates *candidates, const char *path)
{
    Installation *installation = candidates->installation;
    const FileResult *file = installation_file(installation, path);
    const Package *package = owners_identify(&installation->owners, file ? file->path : path, 0);
    FileSource source = source_of(package, file ? file->path : path);
    /* Only dpkg can tell of a module, or of a file in a place that is not usually the system's. */
    bool may_be_dpkgs = source.obstacle == OBSTACLE_MANAGED || source.obstacle == OBSTACLE_UNOWNED;
    if (may_be_dpkgs && dpkg_owner(candidates->context->dpkg, path))
        source = (FileSource){.route = ROUTE_DEBIAN};
    if (source.route && installation_has_rebuilt(installation, path))
        return (FileSource){.obstacle = OBSTACLE_REBUILT};
    if (source.route == ROUTE_CONDA) {
        AUTO_FREE char *ours = conda_prefix_to_change(installation->python);
        AUTO_FREE char *its = realpath(package->conda_prefix, NULL);
        return ours && its && text_equal(ours, its) ? source : (FileSource){.obstacle = OBSTACLE_CONDA};
    }
    if (source.route && !route_needs_system(source.route) && !file)
        return (FileSource){.obstacle = OBSTACLE_NOT_INSTALLED};
    return source;
}

/* What is not fpcc's to change is a step all the same, which says so. */
static void add_swapped(RebuildCandidates *candidates, RebuildUnit *unit, FileSource source, bool is_required)
{
    const char *directory = unit->site;
    VECTOR_PUSH(&candidates->list, (RebuildCandidate){unit, .is_required = is_required});
    /* --source or a wheelhouse may stand in for a source that is not known. */
    if (source.obstacle && source.obstacle != OBSTACLE_NO_SOURCE)
        rebuild_step_hold(&unit->step, source.obstacle, "%s, so it is left alone", source.detail);
    else if (access(directory, W_OK) != 0)
        rebuild_step_hold(&unit->step, OBSTACLE_READ_ONLY, "%s is read-only: %s", directory, strerror(errno));
    if (unit->step.cause)
        pipeline_stop(unit);
}

/* False if none of its own files lacks frame pointers. */
static bool add_distribution(RebuildCandidates *candidates, const Distribution *installed, bool is_required,
                             bool is_named)
{
    VECTOR_EACH (known, &candidates->list)
        if (known->unit->installed == installed && known->unit->step.kind == REBUILD_DISTRIBUTION)
            return true;
    Installation *installation = candidates->installation;
    const Package *package = owners_of_distribution(&installation->owners, installed);
    RebuildUnit *unit = distribution_unit(candidates->context, installed, package);
    VECTOR_EACH (file, &installation->scan.files) {
        bool is_own =
            !(*file)->bundled && lacks_frame_pointers(*file) &&
            (strlist_contains(&installed->files, (*file)->path) ||
             ((*file)->package->kind == PACKAGE_DISTRIBUTION && text_equal((*file)->package->name, installed->name)));
        if (is_own && (is_named || !installation_has_rebuilt(installation, (*file)->path)))
            add_file(unit, (*file)->path);
    }
    if (!unit->step.files.count) {
        unit_free(unit);
        return false;
    }
    FileSource source = source_of(package, NULL);
    if (source.route == ROUTE_CONDA)
        source = (FileSource){.obstacle = OBSTACLE_CONDA,
                              .detail = "no package of this Python's own conda environment has it"};
    add_swapped(candidates, unit, source, is_required);
    return true;
}

static void add_library(RebuildCandidates *candidates, const FileResult *file, bool is_required)
{
    const Distribution *installed = installation_owner(candidates->installation, file);
    if (!installed || candidates_find(candidates, file->path))
        return;
    RebuildUnit *unit = library_unit(candidates->context, installed, file->path);
    add_file(unit, file->path);
    add_swapped(candidates, unit, source_of(owners_of_distribution(&candidates->installation->owners, installed), NULL),
                is_required);
}

static bool any_lacks_frame_pointers(const RebuildContext *context, const StrList *paths)
{
    AllowList *allow = allow_list_new(&context->config->allow);
    AUTO(results_free) ScanResults results = scan(&(ScanTargets){.paths = paths}, &(ScanOptions){.allow = allow});
    allow_list_free(allow);
    VECTOR_EACH (file, &results.files)
        if (lacks_frame_pointers(*file))
            return true;
    return false;
}

/* By its name or by a file of it. False if the environment has no such package. */
static bool add_conda(RebuildCandidates *candidates, const char *name, bool is_required, bool is_named)
{
    AUTO_FREE char *real = strchr(name, '/') ? realpath(name, NULL) : NULL;
    RebuildUnit *unit = conda_unit(candidates->context, real ?: name);
    if (!unit)
        return false;
    const StrList *files = &unit->step.files;
    bool is_needless = !files->count || (is_named && !any_lacks_frame_pointers(candidates->context, files));
    if (is_needless && is_named)
        rebuild_say(candidates->context, "%s %s needs no rebuild", unit->step.name, unit->step.version);
    if (is_needless || candidates_find(candidates, files->items[0]))
        unit_free(unit);
    else
        add_swapped(candidates, unit, (FileSource){.route = ROUTE_CONDA}, is_required);
    return true;
}

/* A file that is blamed after its package has begun gets a unit of its own, which finds that build in the store. */
static bool add_system(RebuildCandidates *candidates, const char *path, bool is_required, Error *error)
{
    FileSource source = candidates_source_of(candidates, path);
    if (!route_needs_system(source.route))
        return error_set(
            error, ERROR_UNSUPPORTED, "%s: %s", path,
            source.detail ?: "it came with a wheel or a conda package, and the system's library is no stand-in for it");
    AUTO_FREE char *real = realpath(path, NULL);
    RebuildUnit *unit =
        (source.route == ROUTE_PYENV ? pyenv_unit : debian_unit)(candidates->context, real ?: path, error);
    if (!unit)
        return false;
    VECTOR_EACH (known, &candidates->list) {
        if (!known->unit->site && known->unit->stage != UNIT_DONE &&
            text_equal(known->unit->step.name, unit->step.name)) {
            add_file(known->unit, path);
            unit_free(unit);
            return true;
        }
    }
    add_file(unit, path);
    VECTOR_PUSH(&candidates->list, (RebuildCandidate){unit, .is_required = is_required});
    return true;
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
                     nearest ? "; the nearest name is " : "", nearest ?: "");
}

static bool add_bundled_named(RebuildCandidates *candidates, const char *name)
{
    bool is_known = false;
    VECTOR_EACH (file, &candidates->installation->scan.files) {
        AUTO_FREE char *library = (*file)->bundled ? library_name((*file)->path) : NULL;
        if (!library || !text_equal(library, name))
            continue;
        is_known = true;
        if (lacks_frame_pointers(*file))
            add_library(candidates, *file, true);
        else
            rebuild_say(candidates->context, "%s needs no rebuild", (*file)->path);
    }
    return is_known;
}

static bool add_system_named(RebuildCandidates *candidates, const char *name, Error *error)
{
    AUTO_STRLIST files = {0};
    if (!system_files_named(candidates->context, name, &files, error) ||
        !add_system(candidates, files.items[0], true, error))
        return false;
    RebuildUnit *unit = candidates_find(candidates, files.items[0])->unit;
    for (size_t i = 1; i < files.count; i++)
        add_file(unit, files.items[i]);
    return true;
}

bool candidates_add_named(RebuildCandidates *candidates, const char *name, Error *error)
{
    const RebuildContext *context = candidates->context;
    const Distribution *installed = installation_find(candidates->installation, name);
    bool is_condas = installed && text_equal(installed->installer, "conda");
    AUTO_FREE char *metadata = is_condas ? path_join(installed->info, "METADATA") : NULL;
    if ((is_condas || !installed) && add_conda(candidates, metadata ?: name, true, true))
        return true;
    if (installed && !add_distribution(candidates, installed, true, true))
        rebuild_say(context, "%s %s needs no rebuild: it has no module that was compiled without frame pointers",
                    installed->name, installed->version);
    /* With --system, a name that both have is the system's package. */
    if (installed || (context->with_system && add_system_named(candidates, name, error)) ||
        add_bundled_named(candidates, name))
        return true;
    return context->with_system ? error_prefix(error, "%s", name) : refuse_name(candidates->installation, name, error);
}

static void add_for_file(RebuildCandidates *candidates, const char *path, bool is_required)
{
    const FileResult *file = installation_file(candidates->installation, path);
    FileSource source = candidates_source_of(candidates, path);
    if (route_needs_system(source.route)) {
        if (candidates->context->with_system && !overlay_replaces(path) && !candidates_find(candidates, path))
            add_system(candidates, path, is_required, NULL);
        return;
    }
    const Distribution *installed = file ? installation_owner(candidates->installation, file) : NULL;
    /* Unasked, nothing as long as the interpreter's build is begun. */
    if (source.route == ROUTE_CONDA && (installed || !is_required) && add_conda(candidates, path, is_required, false))
        return;
    if (!installed || source.obstacle == OBSTACLE_REBUILT || source.obstacle == OBSTACLE_MANAGED ||
        !lacks_frame_pointers(file))
        return;
    if (file->bundled)
        add_library(candidates, file, is_required);
    else
        add_distribution(candidates, installed, is_required, false);
}

void candidates_add_for_file(RebuildCandidates *candidates, const char *path)
{
    if (!candidates_find(candidates, path))
        add_for_file(candidates, path, false);
}

/* A wheel bundles many libraries that a program never enters, so those wait for a sample or a name. */
void candidates_add_failing(RebuildCandidates *candidates)
{
    VECTOR_EACH (group, &candidates->installation->scan.groups)
        VECTOR_EACH (file, &group->files)
            if (lacks_frame_pointers(*file) && !(*file)->bundled && !candidates_find(candidates, (*file)->path))
                add_for_file(candidates, (*file)->path, true);
}

void candidates_free(RebuildCandidates *candidates)
{
    VECTOR_EACH (candidate, &candidates->list)
        unit_free(candidate->unit);
    vector_free(&candidates->list);
}
