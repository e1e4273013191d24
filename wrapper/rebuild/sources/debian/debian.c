/* A file of Debian's, built again from its source package. */
#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/shell.h"
#include "base/text.h"
#include "package/paths.h"
#include "rebuild/build.h"
#include "rebuild/cost.h"
#include "rebuild/digest.h"
#include "rebuild/files.h"
#include "rebuild/placements/placements.h"
#include "rebuild/sources/debian/fetch.h"
#include "rebuild/sources/debian/rules.h"
#include "rebuild/sources/debian/shortcuts.h"
#include "rebuild/sources/sources.h"
#include "rebuild/sources/system.h"
#include "rebuild/store.h"

#define DESCRIPTION_LIMIT ((size_t)1 << 20)

typedef struct {
    DebianJob job;
    StrList packages; /* the opened ones */
} DebianSource;

static const char *version_to_build(const RebuildUnit *unit)
{
    return unit->built_version ?: unit->step.version;
}

/* The archive may have built that source again, and then the package's version ends in +bN. */
static char *binary_version(const char *package, const char *source_version)
{
    AUTO_STRBUF table = {0};
    int status;
    process_capture((char *[]){"apt-cache", "madison", (char *)package, NULL}, NULL, &table, &status, NULL);
    AUTO_FREE char *rebuilt = xasprintf(" %s+b", source_version);
    const char *found = strstr(strbuf_text(&table), rebuilt);
    return found ? xstrndup(found + 1, strcspn(found + 1, " ")) : xstrdup(source_version);
}

static char *upgrade_command(const DebianJob *job, const char *version)
{
    AUTO_STRLIST wanted = {0};
    VECTOR_EACH (package, &job->installed.packages) {
        AUTO_FREE char *its_version = binary_version((*package)->facts.name, version);
        strlist_add_owned(&wanted, xasprintf("%s=%s", (*package)->facts.name, its_version));
    }
    AUTO_FREE char *words = shell_join(&wanted);
    return xasprintf("%sapt-get update && %sapt-get install --only-upgrade %s", sudo_prefix(), sudo_prefix(), words);
}

static bool may_use_other_version(RebuildUnit *unit, const DebianJob *job)
{
    RebuildStep *step = &unit->step;
    const char *other = unit->built_version;
    bool is_older = debian_version_is_older(other, step->version);
    strlist_add_owned(&step->differences, xasprintf("is version %s, %s than the installed %s", other,
                                                    is_older ? "older" : "newer", step->version));
    if (unit->is_accepted) {
        rebuild_say(unit->context, "%s: using the source of %s, for want of that of %s%s", step->name, other,
                    step->version, is_older ? ". It is older, and may lack security fixes" : "");
        return true;
    }
    if (rebuild_given_source(unit->context, step->name))
        return rebuild_step_hold(step, OBSTACLE_OTHER_SOURCE, "%s is of version %s, not of the installed %s",
                                 job->description, other, step->version);
    if (!is_older)
        strlist_add_owned(&step->lack.commands, upgrade_command(job, other));
    return (unit->must_be_same ? rebuild_step_fail : rebuild_step_hold)(
        step, OBSTACLE_VERSION_GONE,
        "no archive serves the source of the installed %s; the newest that can be had is %s%s%s", step->version, other,
        is_older ? ", which is older and may lack security fixes" : "",
        unit->must_be_same ? ". A libc runs only with the loader and modules of its own version" : "");
}

/* The first: a signature after the fields may name its own version. */
static char *field_of(const StrList *lines, const char *name)
{
    for (size_t i = 0; i < lines->count; i++)
        if (text_starts_with(lines->items[i], name))
            return xstrdup(text_after(lines->items[i], name));
    return NULL;
}

/* These two set the job's description, and return its version; or NULL, with the step ended. */
static char *take_given(RebuildUnit *unit, DebianJob *job, const char *given)
{
    AUTO_STRBUF text = {0};
    AUTO_STRLIST lines = {0};
    job->description = realpath(given, NULL);
    if (job->description && text_ends_with(given, ".dsc") && file_read(given, DESCRIPTION_LIMIT, &text, NULL))
        strlist_add_split(&lines, strbuf_text(&text), "\r\n");
    AUTO_FREE char *name = field_of(&lines, "Source: ");
    AUTO_FREE char *version = field_of(&lines, "Version: ");
    if (name && version && text_equal(name, unit->step.name))
        return STEAL(version);
    rebuild_step_hold(&unit->step, OBSTACLE_OTHER_SOURCE, "%s is not a .dsc file of the source package %s", given,
                      unit->step.name);
    return NULL;
}

static char *fetch(RebuildUnit *unit, DebianJob *job)
{
    AUTO_FREE char *version = debian_fetch(unit, unit->step.name, unit->step.version, job->folder);
    if (!version)
        return NULL;
    AUTO_STRLIST descriptions = directory_matches(job->folder, "*.dsc");
    if (descriptions.count != 1) {
        rebuild_step_fail(&unit->step, OBSTACLE_NO_SOURCE, "apt gave no source package");
        return NULL;
    }
    job->description = xstrdup(descriptions.items[0]);
    return STEAL(version);
}

static bool prepare(RebuildUnit *unit)
{
    DebianJob *job = &((DebianSource *)unit->source)->job;
    if (!shortcut_demand(unit, NULL) || !(job->folder = unit_folder(unit, "source")))
        return false;
    const char *given = rebuild_given_source(unit->context, unit->step.name);
    AUTO_FREE char *version = given ? take_given(unit, job, given) : fetch(unit, job);
    if (!version)
        return false;
    unit->cpu_seconds = cost_of_files(unit->context->config, unit->step.name, &job->installed.files);
    if (!text_equal(version, unit->step.version))
        unit->built_version = STEAL(version);
    return (!unit->built_version || may_use_other_version(unit, job)) && debian_unpack(job);
}

static bool describe(RebuildUnit *unit, StrBuf *inputs)
{
    const DebianJob *job = &((DebianSource *)unit->source)->job;
    AUTO_ENVIRONMENT environment = system_environment(NULL);
    strbuf_printf(inputs, "debian %s %s %s\n", unit->step.name, version_to_build(unit),
                  job->installed.facts->architecture);
    /* It has the digests of the other files. */
    const char *given = rebuild_given_source(unit->context, unit->step.name);
    AUTO_FREE char *digest = given ? digest_of_file(given) : NULL;
    if (given)
        strbuf_printf(inputs, "given %s\n", digest ?: given);
    debian_describe_build(job, inputs);
    store_describe_compilers(unit->context, &environment, inputs);
    return true;
}

static bool build(RebuildUnit *unit, const char *products)
{
    return debian_build(&((DebianSource *)unit->source)->job, products);
}

/* The package files there that were built from the same source, and would replace installed ones. */
static StrList packages_in(const RebuildUnit *unit, const char *directory)
{
    const DebianInstalled *installed = &((DebianSource *)unit->source)->job.installed;
    AUTO_FREE char *wanted =
        xasprintf("%s %s %s", unit->step.name, version_to_build(unit), installed->facts->architecture);
    StrList found = {0};
    VECTOR_EACH (package, &installed->packages) {
        AUTO_FREE char *pattern = xasprintf("%s_*.deb", (*package)->facts.name);
        AUTO_STRLIST named = directory_matches(directory, pattern);
        for (size_t i = 0; i < named.count; i++) {
            char *show[] = {"dpkg-deb", "--show", "--showformat=${source:Package} ${source:Version} ${Architecture}",
                            named.items[i], NULL};
            AUTO_STRBUF facts = {0};
            int status;
            if (process_capture(show, NULL, &facts, &status, NULL) && text_equal(strbuf_text(&facts), wanted))
                strlist_add(&found, named.items[i]);
        }
    }
    return found;
}

static StrList offers(RebuildUnit *unit)
{
    AUTO_STRLIST packages = packages_in(unit, unit->context->wheelhouse);
    StrList found = {0};
    if (packages.count)
        strlist_add(&found, unit->context->wheelhouse);
    return found;
}

static bool open_build(RebuildUnit *unit, const char *build)
{
    DebianSource *source = unit->source;
    strlist_free(&source->packages);
    source->packages = packages_in(unit, build);
    AUTO_FREE char *tree = source->packages.count ? unit_folder(unit, "staged") : path_join(build, PRODUCT_FILES);
    AUTO_ENVIRONMENT environment = system_environment(NULL);
    for (size_t i = 0; tree && i < source->packages.count; i++) {
        BuildCommand extract = {(char *[]){"dpkg-deb", "--extract", source->packages.items[i], tree, NULL},
                                &environment, .activity = "unpacking the build"};
        if (build_run(unit->context, &extract, &unit->step))
            continue;
        if (unit->step.cause == OBSTACLE_BUILD_FAILED)
            unit->step.cause = OBSTACLE_BROKE;
        return false;
    }
    return tree && system_pair(unit, &source->job.installed.files, tree);
}

/* The step names one of the packages: a library's, if there is one. */
static bool hand_over(RebuildUnit *unit, Error *error)
{
    const StrList *packages = &((DebianSource *)unit->source)->packages;
    const char *wheelhouse = unit->context->wheelhouse;
    for (size_t i = 0; i < packages->count; i++) {
        const char *name = path_base(packages->items[i]);
        AUTO_FREE char *kept = wheelhouse ? path_join(wheelhouse, name) : xstrdup(packages->items[i]);
        if (!text_equal(kept, packages->items[i]) && !file_place_copy(packages->items[i], kept, error))
            return false;
        if (!unit->step.wheel || (text_starts_with(name, "lib") && !strstr(name, "-dev_") && !strstr(name, "-bin_"))) {
            free(unit->step.wheel);
            unit->step.wheel = STEAL(kept);
        }
    }
    return true;
}

static void source_free(void *pointer)
{
    DebianSource *source = pointer;
    debian_installed_free(&source->job.installed);
    free(source->job.folder);
    free(source->job.description);
    strlist_free(&source->packages);
    free(source);
}

RebuildUnit *debian_unit(const RebuildContext *context, const char *path, Error *error)
{
    static const SourceKind KIND = {&OVERLAY_PLACEMENT, prepare, describe,  build,
                                    open_build,         offers,  hand_over, .free = source_free};
    const DpkgEntry *owner = dpkg_owner(context->dpkg, path);
    if (!owner) {
        error_set(error, ERROR_UNSUPPORTED, "%s belongs to no installed package", path);
        return NULL;
    }
    DebianSource *source = xcalloc(1, sizeof *source);
    const DebianInstalled *installed = &source->job.installed;
    source->job.installed = debian_installed(context->dpkg, owner);
    RebuildUnit *unit =
        system_unit(context, &KIND, source, owner->facts.source, owner->facts.source_version, path, error);
    if (!unit)
        return NULL;
    source->job.unit = unit;
    for (size_t i = 0; i < installed->files.count; i++)
        unit->must_be_same |= path_is_loader(installed->files.items[i]);
    VECTOR_EACH (package, &installed->packages)
        unit->is_accepted |= rebuild_accepts(context, (*package)->facts.name);
    unit->is_accepted &= !unit->must_be_same;
    return unit;
}
