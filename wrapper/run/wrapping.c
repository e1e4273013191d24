#include "run/wrapping.h"

#include "base/hashmap.h"
#include "base/text.h"
#include "buildlog/run_context.h"
#include "config/stamp.h"
#include "run/caches.h"
#include "run/compilers.h"
#include "run/conda.h"
#include "run/stand_ins.h"
#include "run/target_python.h"

/* Builds change directory. */
static void add_as_absolute(const Environment *environment, Variables *variables, const char *name, const char *path)
{
    AUTO_FREE char *absolute = path ? environment_absolute(environment, path) : NULL;
    if (absolute)
        variables_add(variables, name, absolute);
}

/* Most builds are not for Python, so having none is no error. */
static void ask_python(Wrapping *wrapping, const Environment *environment, const StrList *command)
{
    AUTO_FREE char *program = target_python_of(environment, command, &wrapping->command_uses_python);
    wrapping->has_python = program && interpreter_ask_in(&wrapping->python, environment, program, NULL);
    const char *file = wrapping->has_python ? wrapping->python.sysconfigdata : "";
    if (*file || environment_value(environment, RUN_SYSCONFIG_VARIABLE))
        variables_add(&wrapping->variables, RUN_SYSCONFIG_VARIABLE, file);
}

bool wrapping_prepare(Wrapping *wrapping, const Environment *environment, const Config *config, const StrList *command,
                      Error *error)
{
    *wrapping = (Wrapping){0};
    if (!stand_ins_for_path(environment, &wrapping->directories, error) ||
        !conda_entrance(environment, &wrapping->directories, error) ||
        !compilers_redirect(environment, &wrapping->variables, error))
        return false;
    compilers_note_bypasses(environment, command, &wrapping->notes);
    add_as_absolute(environment, &wrapping->variables, "FPCC_CONFIG", config->project_file);
    add_as_absolute(environment, &wrapping->variables, "FPCC_LOG", environment_value(environment, "FPCC_LOG"));
    caches_note_go(environment, command, &wrapping->notes);
    ask_python(wrapping, environment, command);
    const char *sysconfig = wrapping->has_python ? wrapping->python.sysconfigdata : "";
    uint64_t stamp = hash_bytes(config_stamp(config), sysconfig, strlen(sysconfig));
    return caches_defeat(environment, command, stamp, &wrapping->variables, &wrapping->python_notes, error);
}

void wrapping_free(Wrapping *wrapping)
{
    strlist_free(&wrapping->directories);
    variables_free(&wrapping->variables);
    strlist_free(&wrapping->notes);
    strlist_free(&wrapping->python_notes);
    interpreter_free(&wrapping->python);
    *wrapping = (Wrapping){0};
}
