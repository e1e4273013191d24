/* The lists are written an element at a time: a tree of a million functions would not fit the memory of a scan. */
#include "check/demangle.h"
#include "report/check.h"
#include "report/findings.h"
#include "report/json.h"

static const char *const CAUSE_NAMES[CAUSE_COUNT] = {
    [CAUSE_NONE] = "none",
    [CAUSE_FLAGS] = "flags",
    [CAUSE_ASSEMBLY] = "assembly",
    [CAUSE_INLINE_ASSEMBLY] = "inline-assembly",
    [CAUSE_BITCODE] = "lto",
    [CAUSE_UNSUPPORTED_ARCH] = "unsupported-arch",
    [CAUSE_UNREADABLE] = "unreadable",
};

/* Starts a line with the list's element number `index`. With JSON_EMBED, the braces are the caller's. */
static void print_element(FILE *out, size_t index, const char *start, json_t *object, size_t flags)
{
    AUTO_FREE char *text = json_dumps(object, flags);
    if (!text)
        out_of_memory();
    fprintf(out, "%s\n%s%s", index ? "," : "", start, text);
    json_decref(object);
}

static json_t *counts_json(const Tally *tally)
{
    json_t *counts = json_object();
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_object_set_new(counts, verdict_name(verdict), json_integer((json_int_t)tally->verdicts[verdict]));
    return counts;
}

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_text(text));
}

static json_t *function_json(const Finding *finding)
{
    const Function *function = &finding->function;
    json_t *object =
        json_pack("{so so sI ss}", "name", json_text(function->name), "address", json_address(function->address),
                  "size", (json_int_t)(function->size & INT64_MAX), "verdict", verdict_name(function->verdict));
    AUTO_FREE char *readable = function->name ? demangle(function->name) : NULL;
    set_text(object, "demangled", readable);
    if (verdict_passes(function->verdict))
        return object;
    if (finding->allowed)
        json_object_set_new(object, "allowed", json_true());
    set_text(object, "cause", CAUSE_NAMES[function->cause]);
    set_text(object, "reason", function->reason);
    json_object_set_new(object, "offset", json_integer(function->at));
    set_text(object, "source", finding->source);
    if (finding->line)
        json_object_set_new(object, "line", json_integer(finding->line));
    return object;
}

static void print_file(FILE *out, size_t index, const FileResult *file)
{
    json_t *head = json_pack("{so so sb so so}", "path", json_text(file->path), "arch", json_text(file->arch), "ok",
                             !file->tally.failing, "counts", counts_json(&file->tally), "package",
                             json_text(file->package->label));
    if (file->bundled)
        json_object_set_new(head, "bundled", json_true());
    print_element(out, index, "  {", head, JSON_EMBED);
    fputs(", \"functions\": [", out);
    for (size_t i = 0; i < file->findings.count; i++)
        print_element(out, i, "    ", function_json(&file->findings.items[i]), 0);
    fputs("]}", out);
}

static json_t *package_json(const Group *group)
{
    json_t *remedies = json_array();
    AUTO(cures_free) Cures cures = cures_of(group->files.items, group->files.count);
    VECTOR_EACH (cure, &cures)
        json_array_append_new(remedies, json_pack("{ss sI ss so}", "cause", CAUSE_NAMES[cure->cause], "functions",
                                                  (json_int_t)cure->count, "advice", cure->remedy.advice, "command",
                                                  json_text(cure->remedy.command)));
    const Package *package = group->package;
    return json_pack("{so ss so so sb sI so so}", "label", json_text(package->label), "kind",
                     package_kind_name(package->kind), "name", json_text(package->name), "version",
                     json_text(package->version), "ok", !group->tally.failing, "files", (json_int_t)group->files.count,
                     "counts", counts_json(&group->tally), "remedies", remedies);
}

void check_print_json(FILE *out, const CheckReport *report)
{
    const ScanResults *results = report->results;
    fprintf(out, "{\"schema\": %d, \"ok\": %s,\n \"config\": [", REPORT_SCHEMA,
            results_pass(results) ? "true" : "false");
    for (size_t i = 0; i < report->config_files->count; i++)
        print_element(out, i, "  ", json_text(report->config_files->items[i]), JSON_ENCODE_ANY);
    fputs("],\n \"packages\": [", out);
    for (size_t i = 0; i < results->groups.count; i++)
        print_element(out, i, "  ", package_json(&results->groups.items[i]), 0);
    fputs("],\n \"files\": [", out);
    for (size_t i = 0; i < results->files.count; i++)
        print_file(out, i, results->files.items[i]);
    fputs("],\n \"errors\": [", out);
    for (size_t i = 0; i < results->errors.count; i++) {
        const ScanError *error = &results->errors.items[i];
        print_element(out, i, "  ",
                      json_pack("{so so}", "path", json_text(error->path), "message", json_text(error->message)), 0);
    }
    fputs("]}\n", out);
}
