#include "rebuild/system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/path.h"
#include "base/private.h"
#include "base/text.h"
#include "rebuild/files.h"
#include "rebuild/placements/overlay/overlay.h"
#include "rebuild/placements/overlay/tree.h"
#include "rebuild/system/pairs.h"
#include "rebuild/system/providers.h"

/* Under fpcc's cache. The number goes up when what is kept there changes its form. */
#define STATE_DIRECTORY "system-1"

/* A finished build that has the files of the step, with frame pointers. */
typedef struct {
    OverlayEntry entry;
    StrList packages;
} SystemBuild;

static void build_free(SystemBuild *build)
{
    overlay_entry_free(&build->entry);
    strlist_free(&build->packages);
}

static bool fail(const SystemJob *job, const Error *error)
{
    return rebuild_step_stop(job->step, REBUILD_FAILED, "%s", error->message);
}

static bool is_accepted(const SystemJob *job)
{
    const StrList *accepted = job->context->accepted;
    for (size_t i = 0; accepted && i < accepted->count; i++)
        if (text_equal(accepted->items[i], job->step->name) ||
            strlist_contains(&job->installed->packages, accepted->items[i]))
            return true;
    return false;
}

static char *kept_directory(const SystemJob *job)
{
    return xasprintf("%s/builds/%s_%s_%s", job->state, job->installed->name, job->version, job->installed->variant);
}

/* Takes the packages in one directory or else, if there is one, the bare files in the other. */
static bool open_build(const SystemJob *job, const SourceProvider *provider, const char *packages, const char *files,
                       SystemBuild *build)
{
    build_free(build);
    if (provider->packages_in)
        build->packages = provider->packages_in(job, packages);
    if (!build->packages.count)
        return files ? pairs_find(job, files, &build->entry) : false;
    AUTO_FREE char *tree = path_join(job->work, "unpacked.d");
    Error error = {0};
    if (!tree_make_empty(tree, &error))
        return fail(job, &error);
    for (size_t i = 0; i < build->packages.count; i++)
        if (!provider->unpack(job, build->packages.items[i], tree))
            return false;
    return pairs_find(job, tree, &build->entry);
}

static bool open_kept(const SystemJob *job, const SourceProvider *provider, SystemBuild *build)
{
    AUTO_FREE char *kept = kept_directory(job);
    AUTO_FREE char *packages = path_join(kept, PRODUCT_PACKAGES);
    AUTO_FREE char *files = path_join(kept, PRODUCT_FILES);
    return open_build(job, provider, packages, files, build);
}

/* What does not do is no failure: it is built again. */
static bool reuse(const SystemJob *job, const SourceProvider *provider, SystemBuild *build)
{
    const char *wheelhouse = job->context->wheelhouse;
    if (wheelhouse && open_build(job, provider, wheelhouse, NULL, build))
        return true;
    if (!system_job_try_again(job))
        return false;
    if (open_kept(job, provider, build) && (build->packages.count || !wheelhouse || !provider->packages_in))
        return true;
    system_job_try_again(job);
    return false;
}

static bool build_and_keep(const SystemJob *job, const SourceProvider *provider)
{
    AUTO(tree_remove_pointee) char *draft = path_join(job->state, "draft");
    AUTO_FREE char *kept = kept_directory(job);
    AUTO_FREE char *builds = path_parent(kept);
    Error error = {0};
    if (!tree_make_empty(draft, &error) || !directories_make_alike(builds, &error))
        return fail(job, &error);
    job->step->compiled = true;
    if (!provider->build(job, draft))
        return false;
    tree_remove(kept);
    if (rename(draft, kept) == 0)
        return true;
    error_from_errno(&error, "cannot write %s", kept);
    return fail(job, &error);
}

static bool may_use_other_version(const SystemJob *job, const SourceProvider *provider)
{
    RebuildStep *step = job->step;
    const char *installed = job->installed->version;
    bool is_older = provider->is_older(job->version, installed), is_libc = source_is_libc(job->installed);
    strlist_add_owned(&step->differences, xasprintf("is version %s, %s than the installed %s", job->version,
                                                    is_older ? "older" : "newer", installed));
    if (!is_libc && is_accepted(job)) {
        rebuild_say(job->context, "%s: using the source of %s, since that of %s is gone%s", step->name, job->version,
                    installed, is_older ? ". It is older, and may lack security fixes" : "");
        return true;
    }
    if (!is_older)
        step->fix = provider->upgrade_command(job);
    return rebuild_step_stop(step, is_libc ? REBUILD_FAILED : REBUILD_HELD,
                             "no archive serves the source of the installed %s; the newest that can be had is %s%s%s",
                             installed, job->version, is_older ? ", which is older and may lack security fixes" : "",
                             is_libc ? ". A libc runs only with the loader and modules of its own version" : "");
}

static bool obtain(SystemJob *job, const SourceProvider *provider, SystemBuild *build)
{
    job->version = xstrdup(job->installed->version);
    if (reuse(job, provider, build))
        return true;
    free(STEAL(job->version));
    if (!provider->fetch(job))
        return false;
    if (!text_equal(job->version, job->installed->version)) {
        if (!may_use_other_version(job, provider))
            return false;
        if (reuse(job, provider, build))
            return true;
    }
    return build_and_keep(job, provider) && open_kept(job, provider, build);
}

static bool agrees_with_system(const SystemJob *job, const SystemBuild *build)
{
    size_t known = job->step->differences.count;
    pairs_compare(&build->entry, &job->step->differences);
    if (job->step->differences.count == known)
        return true;
    if (source_is_libc(job->installed))
        return rebuild_step_stop(job->step, REBUILD_FAILED,
                                 "it differs from the system's libc, whose loader it must fit");
    return is_accepted(job) || rebuild_step_stop(job->step, REBUILD_HELD, "it differs from the system's copy");
}

/* The step names one of them: a library's, if there is one. */
static bool hand_over_packages(const SystemJob *job, const SystemBuild *build)
{
    const char *wheelhouse = job->context->wheelhouse;
    for (size_t i = 0; i < build->packages.count; i++) {
        const char *package = build->packages.items[i], *name = path_base(package);
        AUTO_FREE char *kept = wheelhouse ? path_join(wheelhouse, name) : xstrdup(package);
        Error error = {0};
        if (!text_equal(kept, package) && !file_place(package, kept, &error))
            return fail(job, &error);
        if (!job->step->wheel || (text_starts_with(name, "lib") && !strstr(name, "-dev_") && !strstr(name, "-bin_"))) {
            free(job->step->wheel);
            job->step->wheel = STEAL(kept);
        }
    }
    return true;
}

static bool is_in_overlay(const StrList *files)
{
    for (size_t i = 0; i < files->count; i++)
        if (!overlay_replaces(files->items[i]))
            return false;
    return true;
}

static bool add_to_overlay(const SystemJob *job, OverlayEntry *entry)
{
    entry->name = xstrdup(job->step->name);
    entry->version = xstrdup(job->installed->version);
    entry->built_version = xstrdup(job->version);
    entry->kind = job->step->kind;
    entry->stamp = job->context->stamp;
    Error error = {0};
    return overlay_add(entry, &error) || fail(job, &error);
}

/* Rebuilds for different environments share the cache. Returns a descriptor that holds the lock, or -1. */
static int lock_state(SystemJob *job)
{
    AUTO_FREE char *cache = path_user_directory("XDG_CACHE_HOME", ".cache");
    Error error = {.message = "set HOME or XDG_CACHE_HOME"};
    job->state = cache ? path_join(cache, STATE_DIRECTORY) : NULL;
    if (!job->state || !path_make_directories(job->state, &error)) {
        rebuild_step_stop(job->step, REBUILD_FAILED, "there is no place to build: %s", error.message);
        return -1;
    }
    int fd = private_directory_open(job->state, PRIVATE_IN_HOME);
    if (fd < 0) {
        rebuild_step_stop(job->step, REBUILD_FAILED, "others can write to %s", job->state);
    } else if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        rebuild_say(job->context, "waiting for another fpcc rebuild --system");
        while (flock(fd, LOCK_EX) != 0 && errno == EINTR)
            continue;
    }
    return fd;
}

static void job_free(SystemJob *job)
{
    free(job->version);
    free(job->state);
}

static bool carry_out(const RebuildContext *context, RebuildStep *step)
{
    AUTO(installed_source_free) InstalledSource installed = {0};
    const SourceProvider *provider = step->files.count ? provider_of_file(step->files.items[0], &installed) : NULL;
    if (!provider)
        return rebuild_step_stop(step, REBUILD_FAILED, "it is no longer installed");
    AUTO(job_free) SystemJob job = {.context = context, .step = step, .installed = &installed};
    AUTO_CLOSE int lock = lock_state(&job);
    if (lock < 0)
        return false;
    bool is_there = is_in_overlay(&step->files);
    if (is_there && !context->wheelhouse)
        return true;

    AUTO(tree_remove_pointee) char *work = job.work = path_join(job.state, "work");
    AUTO(build_free) SystemBuild build = {0};
    Error error = {0};
    if (!tree_make_empty(work, &error))
        return fail(&job, &error);
    /* A package that is held stays out of the wheelhouse, from which someone will install all that is there. */
    return obtain(&job, provider, &build) && agrees_with_system(&job, &build) && hand_over_packages(&job, &build) &&
           (is_there || add_to_overlay(&job, &build.entry));
}

void system_carry_out(const RebuildContext *context, RebuildStep *step)
{
    if (carry_out(context, step))
        step->status = REBUILD_INSTALLED;
}
