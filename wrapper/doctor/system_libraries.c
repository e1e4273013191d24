/* Libraries that belong to the system or to conda. They never fail the doctor: most programs spend little time in most.
 */
#include "base/path.h"
#include "check/coverage.h"
#include "doctor/topics.h"
#include "package/commands.h"
#include "package/paths.h"
#include "package/remedy.h"

static void examine_libc(Diagnosis *diagnosis, const FileResult *file)
{
    const Tally *tally = &file->tally;
    if (coverage_of(tally) == COVERAGE_LACKING)
        advise(observe(diagnosis, HEALTH_WARN, "libc", "libc", "%s lacks frame pointers in %zu of %zu functions",
                       file->path, tally->failing, tally->functions),
               "%s", remedy_for_libc(file->package).advice);
    else if (tally->failing)
        observe(diagnosis, HEALTH_NOTE, "libc", "libc", "%s has frame pointers in all but %zu of %zu functions",
                file->path, tally->failing, tally->functions);
    else
        observe(diagnosis, HEALTH_OK, "libc", "libc", "%s %s", file->path,
                tally->allowed ? "is allowed by fpcc.ini" : "has frame pointers");
}

/* conda's are apart, since the system's builds cannot stand in for them. */
static void examine_others(Diagnosis *diagnosis, const ScanResults *results, bool of_conda)
{
    size_t total = 0;
    bool any_fits_overlay = false;
    AUTO_STRLIST failing = {0};
    VECTOR_EACH (group, &results->groups) {
        const FileResult *file = group->files.items[0];
        if (!group_is_system_library(group) || path_is_libc(file->path) ||
            (group->package->kind == PACKAGE_CONDA_FILE) != of_conda)
            continue;
        total++;
        if (file->tally.failing) {
            strlist_add(&failing, path_base(file->path));
            any_fits_overlay |= route_needs_system(source_of(group->package, NULL).route);
        }
    }
    const char *topic = "system-libraries";
    const char *subject = of_conda ? "conda's libraries" : "other libraries";
    AUTO_FREE char *names = name_some(&failing);
    if (failing.count)
        advise(observe(diagnosis, HEALTH_WARN, topic, subject, "%zu of %zu can cut stacks: %s", failing.count, total,
                       names),
               "%s", remedy_for_libraries(any_fits_overlay).advice);
    else if (total)
        observe(diagnosis, HEALTH_OK, topic, subject, "%zu of %zu pass the check", total, total);
}

void examine_system_libraries(Diagnosis *diagnosis, const ScanResults *results)
{
    VECTOR_EACH (group, &results->groups)
        if (group_is_system_library(group) && path_is_libc(group->files.items[0]->path))
            examine_libc(diagnosis, group->files.items[0]);
    examine_others(diagnosis, results, false);
    examine_others(diagnosis, results, true);
}

void prescribe_overlay(Diagnosis *diagnosis, const Interpreter *python, const ScanResults *results)
{
    bool would_help = false;
    VECTOR_EACH (group, &results->groups)
        would_help |= group_is_system_library(group) && route_needs_system(source_of(group->package, NULL).route) &&
                      coverage_of(&group->tally) == COVERAGE_LACKING;
    if (would_help)
        prescribe_words(diagnosis, command_for_workload(python->executable, NULL, PLACEHOLDER_SCRIPT, true),
                        "If the system's libraries cut your stacks: build private copies, for `fpcc exec` to run on")
            ->runnable = false;
}
