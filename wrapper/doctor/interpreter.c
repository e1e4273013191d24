/* What the interpreter's sysconfig claims against what its machine code has. */
#include <stdlib.h>

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "check/coverage.h"
#include "doctor/topics.h"
#include "package/commands.h"
#include "package/remedy.h"
#include "sysconfig/sysconfig.h"

#define TOPIC "interpreter"

static const Group *interpreter_group(const ScanResults *results)
{
    VECTOR_EACH (group, &results->groups)
        if (group->package->kind == PACKAGE_INTERPRETER)
            return group;
    return NULL;
}

/* Every Python stack passes through these, which is not true of the standard library's modules. */
static bool is_core(const FileResult *file, const Interpreter *python)
{
    AUTO_FREE char *real = realpath(file->path, NULL);
    const char *path = real ? real : file->path;
    return text_equal(path, python->binary) || text_equal(path, python->libpython);
}

static bool claims_frame_pointers(const Interpreter *python)
{
    AUTO_STRLIST cflags = {0};
    shell_split(python->cflags, &cflags);
    return cflags_keep_frame_pointers(&cflags);
}

static Tally core_tally(const Group *group, const Interpreter *python)
{
    Tally core = {0};
    VECTOR_EACH (file, &group->files)
        if (is_core(*file, python))
            tally_add(&core, &(*file)->tally);
    return core;
}

bool python_must_be_left(const Interpreter *python, const ScanResults *results)
{
    const Group *group = interpreter_group(results);
    if (!group)
        return false;
    Tally core = core_tally(group, python);
    AUTO_STRLIST recipe = command_for_package(group->package, NULL);
    return coverage_of(&core) == COVERAGE_LACKING && !recipe.count;
}

static void prescribe_another(Diagnosis *diagnosis, const Interpreter *python)
{
    AUTO_FREE char *pyenv = path_find_program("pyenv");
    DoctorStep *step = prescribe_words(diagnosis, command_for_another_python(python),
                                       "Build a Python with frame pointers, unless you can move to 3.15");
    step->runnable = pyenv != NULL;
    strlist_add(&step->warnings, "that is a second Python. Install your packages for it, and run fpcc doctor there.");
    if (!pyenv)
        strlist_add(&step->warnings, "pyenv is not on PATH. In a CPython source tree, give ./configure the same "
                                     "options, and run it and make under `fpcc run`.");
}

static void prescribe_build(Diagnosis *diagnosis, const Interpreter *python, const Package *package)
{
    StrList recipe = command_for_package(package, NULL);
    if (!recipe.count) {
        prescribe_another(diagnosis, python);
        return;
    }
    if (!route_needs_system(source_of(package, NULL).route)) {
        DoctorStep *step =
            prescribe_words(diagnosis, recipe, "Rebuild this Python from its recipe, unless you can move to 3.15");
        strlist_add(&step->warnings, "that is a long build. `conda create python=3.15` is quicker.");
        return;
    }
    DoctorStep *step = prescribe_words(
        diagnosis, recipe, "Build a private copy of this Python with frame pointers, unless you can move to 3.15");
    diagnosis->needs_exec = true;
    strlist_add(&step->warnings, "that is a long build, and only programs run under `fpcc exec` use it.");
}

static void examine_core(Diagnosis *diagnosis, const Interpreter *python, const Package *package, const Tally *core)
{
    bool claims = claims_frame_pointers(python);
    const char *claim = claims ? "sysconfig claims frame pointers" : "sysconfig claims no frame pointers";
    AUTO_FREE char *subject = xasprintf("Python %s", python->version);
    Coverage coverage = coverage_of(core);
    if (coverage == COVERAGE_LACKING) {
        AUTO_REMEDY remedy = remedy_for(package, NULL, CAUSE_FLAGS);
        advise(observe(diagnosis, HEALTH_FAIL, TOPIC, subject, "%s, %s its binary lacks them in %zu of %zu functions",
                       claim, claims ? "but" : "and", core->failing, core->functions),
               "%s",
               remedy.command ? "Use Python 3.15 or later, or rebuild this one with the command below."
                              : remedy.advice);
    } else if (coverage == COVERAGE_REMNANTS) {
        advise(observe(diagnosis, HEALTH_WARN, TOPIC, subject,
                       "%s; its binary has them in all but %zu of %zu functions", claim, core->failing,
                       core->functions),
               "%s", remedy_for_remnants().advice);
    } else if (claims) {
        observe(diagnosis, HEALTH_OK, TOPIC, subject, "%s, and its binary has them", claim);
    } else {
        advise(observe(diagnosis, HEALTH_NOTE, TOPIC, subject, "%s, but its binary passes the check", claim),
               "Extensions inherit no flags from it: build them under `fpcc run`, without `when = python`.");
    }
}

void examine_interpreter(Diagnosis *diagnosis, const Interpreter *python, const ScanResults *results)
{
    const Group *group = interpreter_group(results);
    Tally core = group ? core_tally(group, python) : (Tally){0};
    AUTO_STRLIST failing_modules = {0};
    for (size_t i = 0; group && i < group->files.count; i++) {
        const FileResult *file = group->files.items[i];
        const char *name = path_base(file->path);
        if (file->tally.failing && !is_core(file, python))
            strlist_add_owned(&failing_modules, xstrndup(name, strcspn(name, ".")));
    }
    if (!group || !core.functions) {
        observe(diagnosis, HEALTH_ERROR, TOPIC, "Python", "%s holds no machine code to judge", python->binary);
        return;
    }
    examine_core(diagnosis, python, group->package, &core);
    if (coverage_of(&core) == COVERAGE_LACKING) {
        prescribe_build(diagnosis, python, group->package);
    } else if (failing_modules.count) {
        AUTO_FREE char *names = name_some(&failing_modules);
        advise(
            observe(diagnosis, HEALTH_WARN, "standard-library", "standard library", "stacks can be cut in %s", names),
            "%s", remedy_for_remnants().advice);
    }
}

void examine_trampoline(Diagnosis *diagnosis, const Interpreter *python)
{
    const char *topic = "trampoline";
    const char *subject = "perf trampoline";
    if (python->perf_trampoline)
        observe(diagnosis, HEALTH_OK, topic, subject, "built in: --python-names shows Python functions in stacks");
    else
        advise(observe(diagnosis, HEALTH_NOTE, topic, subject, "absent, so stacks show no Python function names"),
               "It comes with CPython 3.12 and later, on x86-64 and AArch64.");
}
