#include "rebuild/distribution/distribution.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "package/wheel_recipe.h"
#include "rebuild/build.h"
#include "rebuild/digest.h"
#include "rebuild/distribution/changes.h"
#include "rebuild/distribution/comparison.h"
#include "rebuild/distribution/imports.h"
#include "rebuild/distribution/wheelhouse.h"
#include "rebuild/files.h"
#include "rebuild/placements/swap/swap.h"
#include "run/store.h"

typedef struct {
    const RebuildContext *context;
    const DistributionTarget *target;
    RebuildStep *step;
    bool is_accepted;
    char *held_folder; /* of wheels that were built for this very installation and held back; may be NULL */
    char *work;        /* the build's temporary directory */
    Wheel wheel;
    WheelComparison comparison;
} DistributionRebuild;

static void drop_wheel(DistributionRebuild *rebuild)
{
    wheel_comparison_free(&rebuild->comparison);
    wheel_close(&rebuild->wheel);
}

static void rebuild_free(DistributionRebuild *rebuild)
{
    drop_wheel(rebuild);
    tree_remove_pointee(&rebuild->work);
    free(rebuild->held_folder);
}

static char *held_folder_of(const Distribution *installed)
{
    AUTO_FREE char *cache = path_user_directory("XDG_CACHE_HOME", ".cache");
    AUTO_FREE char *record = path_join(installed->info, "RECORD");
    AUTO_FREE char *files = digest_of_file(record);
    AUTO_FREE char *identity = xasprintf("%s %s", installed->info, files ? files : "");
    AUTO_FREE char *digest = digest_of_text(identity);
    return cache ? xasprintf("%s/held-1/%.16s", cache, strchr(digest, '=') + 1) : NULL;
}

static bool examine(DistributionRebuild *rebuild, const char *path, Error *error)
{
    const Distribution *installed = rebuild->target->installed;
    AUTO_FREE char *staging = journal_staging_folder(installed->directory);
    drop_wheel(rebuild);
    return wheel_unpack(&rebuild->wheel, path, staging, installed->name, installed->version, error) &&
           wheel_compare(&rebuild->comparison, installed, &rebuild->wheel, rebuild->context->python, error);
}

/* Anyone may have put a wheel there, a stock one too. */
static bool is_usable(DistributionRebuild *rebuild, const char *path, Error *error)
{
    const WheelComparison *comparison = &rebuild->comparison;
    if (!examine(rebuild, path, error))
        return false;
    if (comparison->breakage)
        return error_set(error, ERROR_UNSUPPORTED, "%s", comparison->breakage);
    return wheel_comparison_is_better(comparison) || error_set(error, ERROR_UNSUPPORTED, "it lacks frame pointers too");
}

static bool take_from_wheelhouse(DistributionRebuild *rebuild)
{
    const RebuildContext *context = rebuild->context;
    if (!context->wheelhouse)
        return false;
    AUTO_STRLIST wheels = wheelhouse_find(context->wheelhouse, rebuild->target->installed, context->python);
    for (size_t i = 0; i < wheels.count; i++) {
        Error error;
        if (is_usable(rebuild, wheels.items[i], &error))
            return true;
        rebuild_say(context, "Not using %s: %s", wheels.items[i], error.message);
    }
    return false;
}

/* So that a rebuild that did not help is not tried again, and --accept compiles nothing. */
static bool take_held(DistributionRebuild *rebuild)
{
    if (!rebuild->held_folder || (rebuild->target->is_named && !rebuild->is_accepted))
        return false;
    AUTO_STRLIST wheels = wheelhouse_find(rebuild->held_folder, rebuild->target->installed, rebuild->context->python);
    return wheels.count && examine(rebuild, wheels.items[0], NULL) &&
           (!rebuild->target->is_named || wheel_comparison_is_better(&rebuild->comparison));
}

static void explain_missing_source(const Package *package, RebuildStep *step)
{
    AUTO_STRBUF log = {0};
    if (step->log && file_read(step->log, METADATA_LIMIT, &log, NULL) &&
        wheel_recipe_found_no_source(package, strbuf_text(&log)))
        rebuild_step_stop(step, REBUILD_FAILED, "no source: your indexes offer none for %s %s", step->name,
                          step->version);
}

static bool compile(DistributionRebuild *rebuild)
{
    const Package *package = rebuild->target->package;
    RebuildStep *step = rebuild->step;
    Error error;
    drop_wheel(rebuild);
    AUTO_ENVIRONMENT ours = environment_make(environ, NULL);
    rebuild->work = store_make_temporary(&ours, "wheel-", &error);
    AUTO(wheel_recipe_free) WheelRecipe recipe = {0};
    if (!rebuild->work || !wheel_recipe_make(&recipe, package, rebuild->context->python, rebuild->work, &error))
        return rebuild_step_stop(step, REBUILD_FAILED, "%s", error.message);
    rebuild_say(rebuild->context, "Building %s %s", step->name, step->version);
    step->compiled = true;
    BuildCommand build = {
        .command = &recipe.argv, .variables = &recipe.variables, .activity = "the build", .compiles = true};
    if (!build_run(rebuild->context, &build, step)) {
        explain_missing_source(package, step);
        return false;
    }
    AUTO_FREE char *wheel = wheelhouse_search(rebuild->work, rebuild->target->installed);
    if (!wheel)
        return rebuild_step_stop(step, REBUILD_FAILED, "the build made no wheel of %s", step->name);
    return examine(rebuild, wheel, &error) ||
           rebuild_step_stop(step, REBUILD_FAILED, "%s: %s", path_base(wheel), error.message);
}

static bool is_welcome(DistributionRebuild *rebuild)
{
    const WheelComparison *comparison = &rebuild->comparison;
    RebuildStep *step = rebuild->step;
    strlist_add_all(&step->differences, &comparison->differences);
    bool is_from_before =
        !step->compiled && rebuild->held_folder && text_starts_with(rebuild->wheel.path, rebuild->held_folder);
    AUTO_FREE char *again = is_from_before ? xasprintf("; `fpcc rebuild %s` builds it again", step->name) : xstrdup("");
    if (comparison->breakage)
        return rebuild_step_stop(step, REBUILD_FAILED, "the rebuilt %s", comparison->breakage);
    if (step->differences.count && !rebuild->is_accepted)
        return rebuild_step_stop(step, REBUILD_HELD,
                                 "it differs from the original; --accept %s installs it all the same%s", step->name,
                                 again);
    if (!wheel_comparison_is_better(comparison))
        return rebuild_step_stop(step, REBUILD_HELD,
                                 "it did not help: %zu functions still lack frame pointers, so its build takes them "
                                 "ready-made or gets past fpcc%s",
                                 comparison->offenders_after, again);
    return true;
}

/* The wheel is kept where the next rebuild looks. Failing that costs a compile, and so stops nothing. */
static void keep_wheel(DistributionRebuild *rebuild, const char *folder)
{
    const char *path = rebuild->wheel.path;
    AUTO_FREE char *home = path_parent(path);
    Error error;
    if (text_equal(home, folder))
        rebuild->step->wheel = xstrdup(path);
    else if (!path_make_directories(folder, &error) ||
             !(rebuild->step->wheel = wheelhouse_keep(folder, path, rebuild->target->installed, &error)))
        rebuild_say(rebuild->context, "Could not keep the wheel of %s: %s", rebuild->step->name, error.message);
}

/* An editable install's modules now lie among other files than the wheel's. */
static bool imports_in_place(const DistributionRebuild *rebuild)
{
    Error error;
    AUTO_IMPORTED_MODULES imported = {0};
    if (!imports_compare(rebuild->context->python, NULL, &rebuild->comparison.importable, &imported, &error))
        return rebuild_step_stop(rebuild->step, REBUILD_FAILED, "%s", error.message);
    VECTOR_EACH (module, &imported)
        if (module->problem)
            return rebuild_step_stop(rebuild->step, REBUILD_FAILED, "in place, the rebuilt %s does not import: %s",
                                     module->module, module->problem);
    return true;
}

static bool swap_and_test(const DistributionRebuild *rebuild, Journal *journal)
{
    Error error;
    if (!swap_apply(journal, &error))
        return rebuild_step_stop(rebuild->step, REBUILD_FAILED, "%s", error.message);
    if ((rebuild->target->installed->origin.editable && !imports_in_place(rebuild)) ||
        !build_run_test(rebuild->context, rebuild->step))
        return false;
    return journal_set_pending(journal, false, &error) ||
           rebuild_step_stop(rebuild->step, REBUILD_FAILED, "%s", error.message);
}

static bool install(DistributionRebuild *rebuild)
{
    const Distribution *installed = rebuild->target->installed;
    RebuildStep *step = rebuild->step;
    AUTO(journal_free)
    Journal journal = journal_new(installed->directory, rebuild->context->stamp, step->name, step->version);
    journal.changes = rebuild->comparison.changes;
    rebuild->comparison.changes = (FileChanges){0};
    if (swap_and_test(rebuild, &journal)) {
        step->status = REBUILD_INSTALLED;
        return true;
    }
    Error error;
    if (!swap_revert(&journal, &error))
        return rebuild_step_stop(step, REBUILD_FAILED, "%s; then %s. The next `fpcc rebuild` restores the original",
                                 step->reason, error.message);
    return rebuild_step_stop(step, REBUILD_FAILED, "%s; the original is in place", step->reason);
}

void distribution_carry_out(const RebuildContext *context, const DistributionTarget *target, RebuildStep *step)
{
    AUTO(rebuild_free)
    DistributionRebuild rebuild = {.context = context,
                                   .target = target,
                                   .step = step,
                                   .is_accepted = rebuild_accepts(context, step->name),
                                   .held_folder = held_folder_of(target->installed)};
    bool is_from_wheelhouse = take_from_wheelhouse(&rebuild);
    if (!is_from_wheelhouse && !take_held(&rebuild) && !compile(&rebuild))
        return;
    bool is_installed = is_welcome(&rebuild) && install(&rebuild);
    if (is_from_wheelhouse || (is_installed && context->wheelhouse))
        keep_wheel(&rebuild, context->wheelhouse);
    else if (step->status == REBUILD_HELD && rebuild.held_folder)
        keep_wheel(&rebuild, rebuild.held_folder);
    if (is_installed && rebuild.held_folder)
        tree_remove(rebuild.held_folder);
}

void distribution_withdraw_wheel(const RebuildContext *context, RebuildStep *step)
{
    if (!step->compiled || !step->wheel)
        return;
    wheelhouse_remove(context->wheelhouse, step->wheel, NULL);
    free(STEAL(step->wheel));
}

static bool has_source(const RebuildContext *context, const DistributionTarget *target, Error *error)
{
    if (target->installed->origin_is_damaged)
        return error_set(error, ERROR_MALFORMED, "no source: %s/direct_url.json is damaged", target->installed->info);
    AUTO_STRLIST wheels = {0};
    if (context->wheelhouse)
        wheels = wheelhouse_find(context->wheelhouse, target->installed, context->python);
    AUTO(wheel_recipe_free) WheelRecipe recipe = {0};
    return wheels.count || wheel_recipe_make(&recipe, target->package, context->python, "", error);
}

bool distribution_can_be_rebuilt(const RebuildContext *context, const DistributionTarget *target, RebuildStep *step)
{
    const Distribution *installed = target->installed;
    if (target->package->manager == MANAGER_CONDA)
        return rebuild_step_stop(step, REBUILD_HELD, "it is conda's package, so it is left alone");
    if (target->package->manager == MANAGER_SYSTEM)
        return rebuild_step_stop(step, REBUILD_HELD, "it is externally managed, so it is left alone");
    if (access(installed->directory, W_OK) != 0)
        return rebuild_step_stop(step, REBUILD_HELD, "%s is read-only: %s", installed->directory, strerror(errno));
    Error error;
    AUTO_RECORD_ROWS record = {0};
    return (has_source(context, target, &error) && installed_record(installed, &record, &error)) ||
           rebuild_step_stop(step, REBUILD_HELD, "%s", error.message);
}
