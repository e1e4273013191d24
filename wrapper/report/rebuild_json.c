#include <math.h>

#include "report/json.h"
#include "report/rebuild.h"

static json_t *figure(double value)
{
    return isnan(value) ? json_null() : json_real(round(value * 100) / 100);
}

static json_t *json_step(const RebuildStep *step)
{
    return json_pack("{s:o,s:o,s:s,s:s,s:s?,s:o,s:o,s:o,s:o,s:o,s:o,s:b,s:o,s:o,s:o,s:o}", "name",
                     json_text(step->name), "version", json_text(step->version), "kind", rebuild_kind_name(step->kind),
                     "status", rebuild_status_name(step->status), "cause", obstacle_name(step->cause), "reason",
                     json_text(step->reason), "gain", figure(step->gain), "estimate_seconds", figure(step->estimate),
                     "differences", json_text_list(&step->differences), "notes", json_text_list(&step->notes), "wheel",
                     json_text(step->wheel), "compiled", step->compiled, "seconds", figure(step->seconds), "log",
                     json_text(step->log), "excerpt", json_text_list(&step->excerpt), "fix", json_text(step->fix));
}

void rebuild_print_json(FILE *out, const RebuildOutcome *outcome)
{
    json_t *steps = json_array(), *left = json_array(), *restarts = json_array();
    VECTOR_EACH (step, &outcome->steps)
        json_array_append_new(steps, json_step(step));
    VECTOR_EACH (entry, &outcome->left)
        json_array_append_new(left, json_pack("{s:o,s:o,s:o,s:s?,s:o}", "module", json_text(entry->module), "package",
                                              json_text(entry->package), "percent", figure(entry->percent), "cause",
                                              obstacle_name(entry->cause), "remedy", json_text(entry->remedy)));
    VECTOR_EACH (restart, &outcome->restarts)
        json_array_append_new(restarts, json_pack("{s:i,s:o}", "pid", restart->pid, "name", json_text(restart->name)));
    json_print(out,
               json_pack("{s:i,s:b,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o}", "schema", REPORT_SCHEMA,
                         "ok", outcome->ok, "python", json_text(outcome->python), "before", figure(outcome->before),
                         "after", figure(outcome->after), "after_perf", figure(outcome->after_perf), "forecast",
                         figure(outcome->forecast), "reachable", figure(outcome->reachable), "unwound",
                         figure(outcome->unwound), "slowdown", figure(outcome->slowdown), "workload_seconds",
                         figure(outcome->workload_seconds), "steps", steps, "fix", json_text(outcome->fix), "left",
                         left, "restart", restarts, "errors", json_text_list(&outcome->errors)));
}
