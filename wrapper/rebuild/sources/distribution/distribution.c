/* An installed distribution, built again from its project's source into a wheel, of which only machine code is taken.
 */
#include "base/directory.h"
#include "base/path.h"
#include "base/text.h"
#include "package/recipes.h"
#include "rebuild/build.h"
#include "rebuild/cost.h"
#include "rebuild/digest.h"
#include "rebuild/placements/placements.h"
#include "rebuild/sources/distribution/project.h"
#include "rebuild/sources/distribution/wheel.h"
#include "rebuild/sources/distribution/wheelhouse.h"
#include "rebuild/sources/in_wheel.h"
#include "rebuild/sources/sources.h"
#include "rebuild/store.h"

typedef struct {
    SourceProject project;
    bool is_fetched;
    char *wheel; /* the opened one */
    char *code;  /* the digest of the machine code that it replaces */
} DistributionSource;

static void add_replaced(RebuildUnit *unit, const InstalledFiles *files)
{
    const DistributionSource *source = unit->source;
    AUTO_WHEEL stock = {0};
    AUTO_STRLIST replaced = {0};
    VECTOR_EACH (file, files) {
        if (!file->is_native || file->is_bundled || file_has_digest(file->path, file->row.hash))
            continue;
        AUTO_FREE char *folder = source->project.stock && !stock.path ? unit_folder(unit, "stock") : NULL;
        if (folder)
            wheel_unpack(&stock, source->project.stock, folder, NULL);
        const WheelMember *member = wheel_member(&stock, WHEEL_LIBRARY, file->name);
        if (in_wheel_was_replaced(file, member ? member->path : NULL))
            strlist_add(&replaced, file->name);
    }
    AUTO_STRLIST phrase = {0};
    differences_add(&phrase, "would overwrite what you or another distribution", "have put in the place of", &replaced);
    if (phrase.count)
        strlist_add_unique(&unit->step.differences, phrase.items[0]);
}

static StrList own_native_files(const RebuildUnit *unit, const InstalledFiles *files)
{
    StrList paths = {0};
    VECTOR_EACH (file, files)
        if (file->is_native && !file->is_bundled)
            strlist_add(&paths, file->path);
    if (!paths.count)
        strlist_add_all(&paths, &unit->step.files);
    return paths;
}

static void note_lack(RebuildUnit *unit, const StrList *natives)
{
    const RebuildContext *context = unit->context;
    DistributionSource *source = unit->source;
    AUTO_STRLIST supplied = library_set_names(&source->project.libraries);
    lack_add_for_files(&unit->step.lack, natives, &supplied, context->config, context->python);
    lack_add_uninstalled(&unit->step.lack, context->config, unit->step.name, context->dpkg);
    release_check_rust(unit, source->project.tree.root, &source->project.inputs);
}

static bool prepare(RebuildUnit *unit)
{
    DistributionSource *source = unit->source;
    SourceProject *project = &source->project;
    RebuildStep *step = &unit->step;
    AUTO_INSTALLED_FILES files = {0};
    if (source->is_fetched)
        return true;
    FileSource known = source_of(project->package, NULL);
    if (!known.route && !rebuild_given_source(unit->context, step->name))
        return rebuild_step_hold(step, known.obstacle, "%s", known.detail);
    if (!in_wheel_list(unit, &files) || !project_fetch(unit, project, &files))
        return false;
    add_replaced(unit, &files);
    if (step->differences.count && !unit->is_accepted)
        return rebuild_step_hold(step, OBSTACLE_OTHER_SOURCE,
                                 "its source is not that of what is installed; --accept %s builds it all the same",
                                 step->name);
    AUTO_STRLIST natives = own_native_files(unit, &files);
    if (!library_set_for_modules(unit, &project->libraries, &files, &natives, project->tree.root))
        return false;
    project->release = release_settings(unit, project->tree.root);
    AUTO_ENVIRONMENT environment = build_environment(NULL);
    release_describe_switches(project->tree.root, &environment, &project->inputs);
    note_lack(unit, &natives);
    unit->cpu_seconds =
        cost_of_files(unit->context->config, step->name, &natives) + library_set_cost(unit, &project->libraries);
    return source->is_fetched = true;
}

static bool describe(RebuildUnit *unit, StrBuf *inputs)
{
    const DistributionSource *source = unit->source;
    const SourceProject *project = &source->project;
    const Interpreter *python = unit->context->python;
    if (!source->is_fetched)
        return false;
    const StrList *lists[] = {&project->release.settings, &project->release.variables,
                              recipe_values(unit->context->config, unit->step.name, RECIPE_REQUIRES)};
    strbuf_printf(inputs, "wheel %s %s %s\npython %s %s %s\n%s", unit->step.name, unit->step.version,
                  project->tree.identity, python->version, python->sysconfigdata, python->cflags,
                  strbuf_text(&project->inputs));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        store_describe_list(inputs, "release", lists[i]);
    library_set_describe(unit, &project->libraries, inputs);
    AUTO_ENVIRONMENT environment = build_environment(NULL);
    store_describe_compilers(unit->context, &environment, inputs);
    store_describe_machine(&environment, inputs);
    return true;
}

static bool build(RebuildUnit *unit, const char *products)
{
    return project_build(unit, &((DistributionSource *)unit->source)->project, products);
}

static StrList offers(RebuildUnit *unit)
{
    return wheelhouse_find(unit->context->wheelhouse, unit->installed, unit->context->python);
}

/* A module's suffix may differ, and a program or a library of .data lies wherever the installer has put it. */
static const WheelMember *counterpart(const Wheel *wheel, const InstalledFile *file, const Interpreter *python)
{
    const WheelMember *same = wheel_member(wheel, WHEEL_LIBRARY, file->name);
    VECTOR_EACH (member, &wheel->members) {
        if (same || !member->is_elf)
            continue;
        AUTO_FREE char *module = file->module && member->place == WHEEL_LIBRARY
                                     ? native_module_of(member->name, member->path, python)
                                     : NULL;
        AUTO_FREE char *ending = xasprintf("/%s", member->name);
        if (module ? text_equal(module, file->module)
                   : member->place == WHEEL_OUTSIDE && text_ends_with(file->path, ending))
            return member;
    }
    return same && same->is_elf ? same : NULL;
}

/* An editable install records none of its modules, so only Python knows where they are. */
static bool list_editable(RebuildUnit *unit, const Wheel *wheel, InstalledFiles *files)
{
    AUTO(probe_questions_free) ProbeQuestions questions = {0};
    AUTO_PROBE_REPLIES answers = {0};
    VECTOR_EACH (member, &wheel->members) {
        AUTO_FREE char *module =
            member->is_elf ? native_module_of(member->name, member->path, unit->context->python) : NULL;
        if (module)
            probe_questions_add(&questions, PROBE_MODULE, module, "");
    }
    Error error;
    if (!probe_ask(unit->context->probe, &questions, &answers, &error))
        return rebuild_step_fail_by(&unit->step, &error);
    installed_files_free(files);
    for (size_t i = 0; i < questions.count; i++) {
        const char *module = questions.items[i].subject, *path = answers.items[i].file;
        if (path)
            VECTOR_PUSH(files, (InstalledFile){{xstrdup(path), xstrdup(""), xstrdup("")},
                                               xstrdup(path),
                                               xstrdup(path),
                                               xstrdup(module),
                                               .is_native = true});
    }
    return files->count || rebuild_step_fail(&unit->step, OBSTACLE_ERROR,
                                             "none of the wheel's native modules imports from the editable install");
}

static bool pair_files(RebuildUnit *unit, const Wheel *wheel, const InstalledFiles *files)
{
    const StrList *optional = recipe_values(unit->context->config, unit->step.name, RECIPE_OPTIONAL);
    AUTO_STRLIST modules = {0};
    AUTO_STRLIST others = {0};
    VECTOR_EACH (file, files) {
        if (!file->is_native || file->is_bundled || strlist_glob_matches(optional, file->module ?: file->name))
            continue;
        const WheelMember *member = counterpart(wheel, file, unit->context->python);
        if (!member)
            strlist_add(file->module ? &modules : &others, file->module ?: file->name);
        else if (!in_wheel_pair(unit, files, file, member->path))
            return false;
    }
    differences_add(&unit->step.differences, "", "lacks the module", &modules);
    differences_add(&unit->step.differences, "", "lacks", &others);
    in_wheel_ask(unit, files);
    return true;
}

/* A wheel that an installer built is never the same twice, so there the source has to show it. */
static bool offer_fits(RebuildUnit *unit, const InstalledFiles *files)
{
    DistributionSource *source = unit->source;
    if (wheelhouse_fits_installed(unit->offer, unit->installed, files))
        return true;
    return prepare(unit) && (wheelhouse_fits_source(unit->offer, source->project.tree.identity) ||
                             rebuild_step_hold(&unit->step, OBSTACLE_OTHER_SOURCE, "it was built from another source"));
}

static bool open_wheel(RebuildUnit *unit, const char *build)
{
    DistributionSource *source = unit->source;
    AUTO_STRLIST built = unit->offer ? (StrList){0} : directory_matches(build, "*.whl");
    free(source->wheel);
    source->wheel = xstrdup(built.count ? built.items[0] : build);
    AUTO_FREE char *folder = unit_folder(unit, "staged");
    AUTO_INSTALLED_FILES files = {0};
    AUTO_WHEEL wheel = {0};
    Error error;
    if (!folder || !in_wheel_list(unit, &files))
        return false;
    if (!wheel_unpack(&wheel, source->wheel, folder, &error))
        return error.kind == ERROR_SYSTEM ? rebuild_step_fail_by(&unit->step, &error)
                                          : rebuild_step_fail(&unit->step, OBSTACLE_BROKE, "%s", error.message);
    if (!wheel_is_of(&wheel, unit->step.name, unit->is_accepted && !unit->offer ? NULL : unit->step.version, &error))
        return rebuild_step_hold(&unit->step, OBSTACLE_OTHER_SOURCE, "%s: %s", path_base(source->wheel), error.message);
    if ((unit->installed->origin.editable && !list_editable(unit, &wheel, &files)) ||
        (unit->offer && !offer_fits(unit, &files)))
        return false;
    free(source->code);
    source->code = wheelhouse_code_digest(&files);
    add_replaced(unit, &files);
    return pair_files(unit, &wheel, &files);
}

static bool hand_over(RebuildUnit *unit, Error *error)
{
    const DistributionSource *source = unit->source;
    const char *wheelhouse = unit->context->wheelhouse;
    if (unit->offer || !wheelhouse)
        unit->step.wheel = text_starts_with(source->wheel, unit->work) ? NULL : xstrdup(source->wheel);
    else
        unit->step.wheel =
            wheelhouse_keep(wheelhouse, source->wheel, source->project.tree.identity, source->code, error);
    return unit->step.wheel || !wheelhouse;
}

static void source_free(void *pointer)
{
    DistributionSource *source = pointer;
    project_free(&source->project);
    free(source->wheel);
    free(source->code);
    free(source);
}

RebuildUnit *distribution_unit(const RebuildContext *context, const Distribution *installed, const Package *package)
{
    static const SourceKind KIND = {&SWAP_PLACEMENT, prepare,   describe,    build,          open_wheel,
                                    offers,          hand_over, source_free, in_wheel_record};
    DistributionSource *source = xcalloc(1, sizeof *source);
    source->project.package = package;
    RebuildUnit *unit =
        unit_new(context, &KIND, source, rebuild_step_new(REBUILD_DISTRIBUTION, installed->name, installed->version));
    unit->installed = installed;
    unit->site = xstrdup(installed->directory);
    return unit;
}
