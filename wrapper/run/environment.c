#include "run/environment.h"

#include "base/hashmap.h"
#include "base/path.h"
#include "base/text.h"
#include "buildlog/run_context.h"
#include "config/stamp.h"
#include "run/caches.h"
#include "run/compilers.h"
#include "run/target_python.h"

/* Builds change directory. */
static void add_as_absolute(Variables *variables, const char *name, const char *path)
{
    AUTO_FREE char *absolute = path ? path_absolute(path) : NULL;
    if (absolute)
        variables_add(variables, name, absolute);
}

/* Most builds are not for Python, so having none is no error. */
static void ask_python(BuildEnvironment *environment, const StrList *command)
{
    AUTO_FREE char *program = target_python_of(command);
    environment->has_python = program && interpreter_ask(&environment->python, program, NULL);
    const char *file = environment->has_python ? environment->python.sysconfigdata : "";
    if (*file || env_value(RUN_SYSCONFIG_VARIABLE))
        variables_add(&environment->variables, RUN_SYSCONFIG_VARIABLE, file);
}

bool environment_prepare(BuildEnvironment *environment, const Config *config, const StrList *command, Error *error)
{
    *environment = (BuildEnvironment){0};
    environment->names_directory = compilers_directory(error);
    if (!environment->names_directory || !compilers_redirect(&environment->variables, error))
        return false;
    compilers_note_bypasses(command, &environment->notes);
    add_as_absolute(&environment->variables, "FPCC_CONFIG", config->project_file);
    add_as_absolute(&environment->variables, "FPCC_LOG", env_value("FPCC_LOG"));
    ask_python(environment, command);
    const char *sysconfig = environment->has_python ? environment->python.sysconfigdata : "";
    uint64_t stamp = hash_bytes(config_stamp(config), sysconfig, strlen(sysconfig));
    return caches_defeat(command, stamp, &environment->variables, &environment->notes, error);
}

void environment_free(BuildEnvironment *environment)
{
    free(environment->names_directory);
    variables_free(&environment->variables);
    strlist_free(&environment->notes);
    interpreter_free(&environment->python);
    *environment = (BuildEnvironment){0};
}
