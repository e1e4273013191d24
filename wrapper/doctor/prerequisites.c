/* What the rebuilds need and this machine lacks, and the command that installs it. */
#include "check/coverage.h"
#include "doctor/topics.h"
#include "package/needs.h"
#include "package/recipes.h"
#include "package/source.h"

static Lack lack_of(const Group *group, const Config *config, const Interpreter *python)
{
    AUTO_STRLIST files = {0};
    VECTOR_EACH (file, &group->files)
        if (!(*file)->bundled)
            strlist_add(&files, (*file)->path);
    Lack lack = {0};
    lack_add_for_files(&lack, &files, recipe_values(config, group->package->name, RECIPE_WITH), config, python);
    return lack;
}

void examine_prerequisites(Diagnosis *diagnosis, const Config *config, const Interpreter *python,
                           const ScanResults *results)
{
    AUTO_LACK all = {0};
    AUTO_STRLIST users = {0};
    VECTOR_EACH (group, &results->groups) {
        if (source_of(group->package, NULL).route != ROUTE_DISTRIBUTION || !group_needs_rebuild(group))
            continue;
        AUTO_LACK lack = lack_of(group, config, python);
        lack_add_all(&all, &lack);
        if (lack.things.count)
            strlist_add(&users, group->package->name);
    }
    AUTO_FREE char *things = name_some(&all.things);
    AUTO_FREE char *names = name_some(&users);
    if (users.count)
        advise(observe(diagnosis, HEALTH_WARN, "prerequisite", "to rebuild", "missing, for %s: %s", names, things),
               "Install that first.");
    AUTO_FREE char *command = lack_command(&all, NULL);
    DoctorStep *step = command ? prescribe(diagnosis, command, "Install what the rebuilds need") : NULL;
    if (step && strlist_contains(&all.things, "cargo"))
        strlist_add(&step->warnings, "a system's cargo is often too old for current packages; rustup has the newest.");
}
