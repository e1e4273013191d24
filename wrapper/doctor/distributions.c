/* Which installed packages cut stacks, and the command that rebuilds them. */
#include <errno.h>
#include <unistd.h>

#include "base/path.h"
#include "check/coverage.h"
#include "doctor/topics.h"
#include "package/commands.h"
#include "package/remedy.h"

#define TOPIC "distribution"

typedef VECTOR(const Group *) GroupList;

static void warn_if_read_only(DoctorStep *step, const Group *group)
{
    AUTO_FREE char *directory = path_parent(group->files.items[0]->path);
    if (access(directory, W_OK) != 0 && errno != ENOENT)
        strlist_add_unique(&step->warnings, "you cannot write where these are installed. Run this as the owner, or in "
                                            "a venv of your own.");
}

static void prescribe_rebuilds(Diagnosis *diagnosis, const GroupList *groups)
{
    AUTO(vector_free) VECTOR(const Package *) packages = {0};
    const char *python_path = NULL;
    VECTOR_EACH (group, groups) {
        VECTOR_PUSH(&packages, (*group)->package);
        if ((*group)->package->python_path)
            python_path = (*group)->package->python_path;
    }
    if (!packages.count)
        return;
    if (packages.count > 1)
        prescribe_words(diagnosis,
                        command_for_workload(packages.items[0]->python, python_path, PLACEHOLDER_SCRIPT, false),
                        "Quickest: rebuild only what cuts the stacks of a program of yours")
            ->runnable = false;
    AUTO_FREE char *purpose = packages.count > 1 ? xstrdup("Or rebuild every one that fails")
                                                 : xasprintf("Rebuild %s", packages.items[0]->label);
    DoctorStep *step = prescribe_words(diagnosis, command_for_distributions(packages.items, packages.count), purpose);
    VECTOR_EACH (group, groups)
        warn_if_read_only(step, *group);
}

static Prebuilt first_prebuilt(const FileResult *file)
{
    VECTOR_EACH (finding, &file->findings)
        if (finding_fails(finding) && finding->function.cause == CAUSE_PREBUILT)
            return finding->function.library;
    return PREBUILT_OTHER;
}

/* For a package that a rebuild would leave as it is: the remedy for most of the offenders in its worst file. */
static Remedy remedy_without_rebuild(const Group *group)
{
    const FileResult *worst = group->files.items[0];
    Cause commonest = CAUSE_FLAGS;
    for (Cause cause = CAUSE_FLAGS; cause < CAUSE_COUNT; cause++)
        if (worst->tally.failing_causes[cause] > worst->tally.failing_causes[commonest])
            commonest = cause;
    if (commonest == CAUSE_PREBUILT)
        return remedy_for_prebuilt(first_prebuilt(worst));
    if (commonest == CAUSE_FLAGS && !worst->bundled && coverage_of(&worst->tally) == COVERAGE_REMNANTS)
        return remedy_for_remnants();
    return remedy_for(group->package, worst->path, commonest);
}

/* Says whether `fpcc rebuild` should take it. */
static bool examine_failing(Diagnosis *diagnosis, const Group *group, bool will_be_left)
{
    const Package *package = group->package;
    bool fixable = group_needs_rebuild(group);
    bool stray = package->kind != PACKAGE_DISTRIBUTION;
    Observation *observation =
        observe(diagnosis, fixable ? HEALTH_FAIL : HEALTH_WARN, stray ? "file" : TOPIC, package->label,
                "%zu of %zu functions cut stacks", group->tally.failing, group->tally.functions);
    AUTO_REMEDY remedy = fixable ? remedy_for(package, NULL, CAUSE_FLAGS) : remedy_without_rebuild(group);
    FileSource source = source_of(package, NULL);
    AUTO_FREE char *text = fixable && source.obstacle == OBSTACLE_NO_SOURCE
                               ? xasprintf("It has %s. %s", source.detail, remedy.advice)
                               : remedy_text(&remedy);
    advise(observation, "%s",
           fixable && will_be_left     ? "Change Python first: its wheel for the next one may need nothing."
           : fixable && remedy.command ? "Rebuild it from source, with the command below."
                                       : text);
    return fixable && remedy.command && !will_be_left;
}

void examine_distributions(Diagnosis *diagnosis, const ScanResults *results, bool will_be_left)
{
    size_t passing = 0;
    size_t failing = 0;
    AUTO(vector_free) GroupList to_rebuild = {0};
    VECTOR_EACH (group, &results->groups) {
        if (group_is_system_library(group) || group->package->kind == PACKAGE_INTERPRETER)
            continue;
        if (group->tally.failing && examine_failing(diagnosis, group, will_be_left))
            VECTOR_PUSH(&to_rebuild, group);
        if (group->package->kind == PACKAGE_DISTRIBUTION)
            ++*(group->tally.failing ? &failing : &passing);
    }
    prescribe_rebuilds(diagnosis, &to_rebuild);
    if (passing)
        observe(diagnosis, HEALTH_OK, "distributions", "distributions", "%zu of %zu with native code pass the check",
                passing, passing + failing);
    else if (!failing)
        observe(diagnosis, HEALTH_OK, "distributions", "distributions", "none has native code");
}
