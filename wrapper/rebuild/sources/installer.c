#include "rebuild/sources/installer.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/build.h"

extern const char EMBEDDED_INSTALLER[];

/* Alone in its folder, which Python puts on the import path. */
static bool add_script(RebuildUnit *unit, StrList *argv)
{
    AUTO_FREE char *folder = unit_folder(unit, "script");
    AUTO_FREE char *script = folder ? path_join(folder, "installer.py") : NULL;
    Error error;
    if (!script)
        return false;
    STRLIST_ADD(argv, unit->context->python->executable, "-B", script);
    return file_replace_unsynced(script, EMBEDDED_INSTALLER, strlen(EMBEDDED_INSTALLER), &error) ||
           error_prefix(&error, "cannot write %s", script) || rebuild_step_fail_by(&unit->step, &error);
}

bool installer_add_pip(RebuildUnit *unit, StrList *argv)
{
    if (!add_script(unit, argv))
        return false;
    strlist_add(argv, "pip");
    return true;
}

static void take_obstacle(RebuildStep *step, const char *word, const char *reason)
{
    Obstacle cause = OBSTACLE_ERROR;
    for (Obstacle known = OBSTACLE_NONE + 1; known < OBSTACLE_COUNT; known++)
        if (text_equal(word, obstacle_name(known)))
            cause = known;
    bool is_for_user = cause == OBSTACLE_UNPROVEN_SOURCE || cause == OBSTACLE_OTHER_SOURCE;
    (is_for_user ? rebuild_step_hold : rebuild_step_fail)(step, cause, "%s", reason);
}

json_t *installer_locate(RebuildUnit *unit, json_t *request)
{
    static unsigned asked;
    AUTO_FREE char *text = json_dumps(request, 0);
    json_decref(request);
    AUTO_FREE char *name = xasprintf("download-%u", ++asked);
    AUTO_FREE char *folder = unit_folder(unit, name);
    AUTO_STRLIST argv = {0};
    if (!folder || !add_script(unit, &argv))
        return NULL;
    AUTO_FREE char *question = path_join(folder, "request.json");
    Error error = {.message = "a name or a path of it is not UTF-8"};
    if (!text || !file_replace_unsynced(question, text, strlen(text), &error)) {
        rebuild_step_fail_by(&unit->step, &error);
        return NULL;
    }
    STRLIST_ADD(&argv, "locate", folder);
    AUTO_ENVIRONMENT environment = build_environment(NULL);
    if (!build_run(unit->context, &(BuildCommand){argv.items, &environment, .activity = "fetching the source"},
                   &unit->step))
        return NULL;
    AUTO_FREE char *path = path_join(folder, "answer.json");
    json_auto_t *answer = json_load_file(path, 0, NULL);
    const char *cause = "error", *reason = "the installer gave no answer";
    if (json_is_array(json_object_get(answer, "sources")))
        return STEAL(answer);
    json_unpack(answer, "{ss ss}", "cause", &cause, "reason", &reason);
    take_obstacle(&unit->step, cause, reason);
    return NULL;
}
