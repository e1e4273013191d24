#include <sys/wait.h>

#include "profile/counter.h"
#include "report/json.h"
#include "report/sample.h"

static json_t *count(uint64_t number)
{
    return json_integer((json_int_t)number);
}

static json_t *percent(double value)
{
    return json_real(shown_percent(value));
}

static json_t *classes_json(const Profile *profile)
{
    json_t *classes = json_object();
    for (StackClass kind = 0; kind < STACK_CLASS_COUNT; kind++)
        json_object_set_new(classes, stack_class_name(kind), count(profile->classes[kind]));
    return classes;
}

static json_t *blame_json(const SampleSummary *summary, const BlameList *list)
{
    json_t *array = json_array();
    VECTOR_EACH (blame, list) {
        const SampledSymbol *symbol = blame->symbol;
        json_t *entry = json_object();
        json_object_set_new(entry, "module", json_text(symbol->module));
        json_object_set_new(entry, "function", json_text(symbol->name));
        json_object_set_new(entry, "verdict", json_text(verdict_name(blame->verdict)));
        json_object_set_new(entry, "samples", count(blame->samples));
        json_object_set_new(entry, "label", json_text(symbol->label));
        json_object_set_new(entry, "address", symbol->address ? json_address(symbol->address) : json_null());
        json_object_set_new(entry, "reason", json_text(blame->reason));
        json_object_set_new(entry, "package", json_text(sample_package_of(summary, symbol)->name));
        if (list == &summary->blamed) {
            AUTO_REMEDY remedy = sample_remedy_for(summary, symbol);
            AUTO_FREE char *text = remedy_text(&remedy);
            json_object_set_new(entry, "remedy", json_text(text));
        }
        json_array_append_new(array, entry);
    }
    return array;
}

static json_t *comparison_json(const Profile *profile)
{
    const Comparison *dwarf = &profile->comparison;
    json_t *object = json_object();
    json_object_set_new(object, "finished", count(dwarf->finished));
    json_object_set_new(object, "ran_out", count(dwarf->ran_out));
    json_object_set_new(object, "without_cfi", count(dwarf->without_cfi));
    json_object_set_new(object, "percent_finished", percent(percent_of(dwarf->finished, profile->samples)));
    json_object_set_new(object, "agreeing", count(dwarf->agreeing));
    json_object_set_new(object, "percent_agreeing", percent(percent_of(dwarf->agreeing, dwarf->finished)));
    json_object_set_new(object, "complete_compared", count(dwarf->compared));
    json_object_set_new(object, "complete_matching", count(dwarf->confirmed));
    return object;
}

static json_t *forecast_json(const Forecast *forecast)
{
    json_t *array = json_array();
    VECTOR_EACH (step, forecast) {
        json_t *entry = json_object();
        json_object_set_new(entry, "module", json_text(step->module));
        json_object_set_new(entry, "percent_complete", percent(step->percent_complete));
        json_object_set_new(entry, "name", json_text(step->name));
        json_object_set_new(entry, "files", json_text_list(&step->files));
        json_array_append_new(array, entry);
    }
    return array;
}

static json_t *depth_json(const SampleSummary *summary)
{
    const Profile *profile = &summary->session->profile;
    return json_pack("{so so so}", "limit", count(profile->depth_limit), "too_deep", count(profile->profiler.too_deep),
                     "needed", summary->depth_needed ? count(summary->depth_needed) : json_null());
}

static json_t *kernel_json(const SampleSummary *summary)
{
    return json_pack("{sb so}", "left_out", summary->omits_kernel_time, "percent",
                     summary->percent_kernel < 0 ? json_null() : percent(summary->percent_kernel));
}

static json_t *missing_json(const Catalog *catalog)
{
    json_t *array = json_array();
    VECTOR_EACH (file, &catalog->missing)
        json_array_append_new(
            array, json_pack("{so so}", "module", json_text((*file)->module), "reason", json_text((*file)->reason)));
    return array;
}

static json_t *change_json(PercentChange change)
{
    return json_pack("{so so}", "before", percent(change.before), "after", percent(change.after));
}

static json_t *baseline_json(const SampleBaseline *baseline)
{
    json_t *classes = json_object(), *packages = json_array();
    for (StackClass kind = 0; kind < STACK_CLASS_COUNT; kind++)
        json_object_set_new(classes, stack_class_name(kind), change_json(baseline->classes[kind]));
    VECTOR_EACH (change, &baseline->packages) {
        json_t *entry = json_pack("{so}", "name", json_text(change->name));
        json_object_update_new(entry, change_json(change->share));
        json_array_append_new(packages, entry);
    }
    return json_pack("{so so so so so}", "report", json_text(baseline->path), "percent_complete",
                     change_json(baseline->complete), "percent_complete_perf",
                     baseline->has_complete_perf ? change_json(baseline->complete_perf) : json_null(), "stacks",
                     classes, "packages", packages);
}

static json_t *errors_json(const StrList *errors)
{
    json_t *array = json_array();
    for (size_t i = 0; i < errors->count; i++)
        json_array_append_new(array, json_pack("{so}", "message", json_text(errors->items[i])));
    return array;
}

/* As a shell gives it. */
static json_t *status_json(const Session *session)
{
    int status = session->target.status;
    if (!session->options.command || session->backend == BACKEND_AUTO)
        return json_null();
    return json_integer(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

void sample_print_json(FILE *out, const SampleReport *report)
{
    const SampleSummary *summary = report->summary;
    const Session *session = summary->session;
    const Profile *profile = &session->profile;
    json_t *document = json_pack("{si sb}", "schema", REPORT_SCHEMA, "ok", summary->ok);
    json_object_set_new(document, "backend",
                        json_text(session->backend == BACKEND_AUTO ? NULL : BACKEND_NAMES[session->backend]));
    json_object_set_new(document, "samples", count(profile->samples));
    json_object_set_new(document, "lost", count(profile->lost));
    json_object_set_new(document, "percent_complete", percent(summary->percent_complete));
    json_object_set_new(document, "percent_complete_all", percent(summary->percent_complete_all));
    json_object_set_new(document, "percent_complete_perf", percent(summary->percent_complete_perf));
    json_object_set_new(document, "kernel", kernel_json(summary));
    if (profile->keeps_true_stacks || profile->compares)
        json_object_set_new(document, "percent_complete_true", percent(summary->percent_complete_true));
    json_object_set_new(document, "depth", depth_json(summary));
    json_object_set_new(document, "stacks", classes_json(profile));
    json_object_set_new(document, "unverified", count(profile->unverified));
    json_object_set_new(document, "unreadable", count(profile->unreadable));
    json_object_set_new(document, "foreign", count(profile->foreign));
    json_object_set_new(document, "blame", blame_json(summary, &summary->blamed));
    json_object_set_new(document, "excused", blame_json(summary, &summary->excused));
    if (profile->compares) {
        json_object_set_new(document, "dwarf", comparison_json(profile));
        json_object_set_new(document, "forecast", forecast_json(&summary->forecast));
    }
    if (session->options.input)
        json_object_set_new(document, "missing", missing_json(&session->processes.catalog));
    if (report->baseline)
        json_object_set_new(document, "baseline", baseline_json(report->baseline));
    json_object_set_new(document, "command_status", status_json(session));
    json_object_set_new(document, "config", json_text_list(report->config_files));
    json_object_set_new(document, "warnings", errors_json(&summary->warnings));
    json_object_set_new(document, "errors", errors_json(&summary->errors));
    json_print(out, document);
}
