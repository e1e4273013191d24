#include "rebuild/plan/prerequisites.h"

#include "base/process.h"
#include "base/text.h"

/* What apt would install for these, as its simulation prints it. False if it has no way. */
static bool simulate(const StrList *packages, const StrList *kept, StrBuf *output)
{
    AUTO_STRLIST argv = {0};
    STRLIST_ADD(&argv, "apt-get", "--simulate", "satisfy", "--no-install-recommends", "--");
    strlist_add_all(&argv, packages);
    strlist_add_all(&argv, kept);
    int status;
    return process_capture(argv.items, NULL, output, &status, NULL) && status == 0;
}

static void add_endangered(const RebuildUnit *unit, const char *simulation, StrList *kept)
{
    VECTOR_EACH (entry, &unit->context->dpkg->entries) {
        AUTO_FREE char *upgrade = xasprintf("\nInst %s [", entry->facts.name);
        if (text_equal(entry->facts.source, unit->step.name) && strstr(simulation, upgrade))
            strlist_add_owned(kept, xasprintf("%s (= %s)", entry->facts.name, entry->facts.version));
    }
}

static StrList packages_to_keep(const RebuildUnits *units, const StrList *wanted)
{
    StrList kept = {0};
    AUTO_STRBUF simulation = {0};
    VECTOR_EACH (each, units) {
        RebuildUnit *unit = *each;
        if (unit->site || unit->built_version || unit->stage == UNIT_STOPPED ||
            (!simulation.length && !simulate(wanted, &(StrList){0}, &simulation)))
            continue;
        AUTO_STRLIST with = {0};
        AUTO_STRBUF ignored = {0};
        strlist_add_all(&with, &kept);
        add_endangered(unit, simulation.data, &with);
        if (with.count > kept.count && simulate(wanted, &with, &ignored))
            add_endangered(unit, simulation.data, &kept);
        else if (with.count > kept.count)
            strlist_add_unique(&unit->step.notes, "the prerequisites cannot be installed without upgrading it, and the "
                                                  "next version's source may not be served: rebuild it by name first");
    }
    return kept;
}

char *prerequisites_fix(const RebuildUnits *units)
{
    AUTO_LACK all = {0};
    VECTOR_EACH (unit, units)
        lack_add_all(&all, &(*unit)->step.lack);
    AUTO_STRLIST kept = all.packages.count ? packages_to_keep(units, &all.packages) : (StrList){0};
    VECTOR_EACH (unit, units) {
        RebuildStep *step = &(*unit)->step;
        free(step->fix);
        step->fix = lack_command(&step->lack, &kept);
    }
    return lack_command(&all, &kept);
}
