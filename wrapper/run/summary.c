#include "run/summary.h"

#include <jansson.h>
#include <stdio.h>

#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "buildlog/record.h"

typedef struct {
    json_t *json;
    Outcome outcome;
    const char *language;
    const char *reason;
} Line;

static void counts_add(Counts *counts, const char *name, size_t count)
{
    VECTOR_EACH (entry, counts) {
        if (text_equal(entry->name, name)) {
            entry->count += count;
            return;
        }
    }
    VECTOR_PUSH(counts, (Count){xstrdup(name), count});
}

static void counts_free(Counts *counts)
{
    VECTOR_EACH (entry, counts)
        free(entry->name);
    vector_free(counts);
}

static bool flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static char *full_path(const Line *line, const char *path)
{
    const char *cwd = json_text_at(line->json, "cwd");
    while (text_starts_with(path, "./"))
        path += 2;
    return path_join(cwd ? cwd : "", path);
}

static void add_output(BuildSummary *summary, const Line *line)
{
    const char *name = json_text_at(line->json, "output");
    LinkedOutput output = {
        .path = full_path(line, name ? name : "a.out"),
        .reason = xstrdup(line->reason),
        .offenders = (size_t)json_integer_value(json_object_get(line->json, "offenders")),
        .shared = flag_at(line->json, "shared"),
        .passed = line->outcome == OUTCOME_VERIFIED,
    };
    void **place = hashmap_slot(&summary->output_places, output.path, strlen(output.path));
    if (*place) {
        LinkedOutput *earlier = &summary->outputs.items[(uintptr_t)*place - 1];
        free(earlier->path);
        free(earlier->reason);
        *earlier = output;
    } else {
        VECTOR_PUSH(&summary->outputs, output);
        *place = (void *)(uintptr_t)summary->outputs.count;
    }
}

static void count_compile(BuildSummary *summary, const Line *line, const char *path)
{
    if (line->outcome == OUTCOME_FAILED) {
        summary->failed++;
        return;
    }
    summary->compiles++;
    counts_add(&summary->languages, line->language, 1);
    if (line->outcome == OUTCOME_ADDED)
        summary->overridden += flag_at(line->json, "overrode");
    else if (line->outcome == OUTCOME_FALLBACK)
        VECTOR_PUSH(&summary->fallbacks, (FallenBack){xstrdup(path), xstrdup(line->reason)});
    else
        counts_add(&summary->unchanged, line->reason, 1);
}

static void add_source(BuildSummary *summary, const Line *line, const char *source)
{
    AUTO_FREE char *path = full_path(line, source);
    bool is_lookup = flag_at(line->json, "lookup");
    if (is_lookup || hashmap_get(&summary->lookups, path, strlen(path))) {
        void **lookup = hashmap_slot(&summary->lookups, path, strlen(path));
        json_decref(*lookup);
        *lookup = is_lookup ? json_incref(line->json) : NULL;
    }
    if (!is_lookup)
        count_compile(summary, line, path);
}

static void add_python_includes(BuildSummary *summary, const Line *line)
{
    const json_t *argv = json_object_get(line->json, "argv");
    for (size_t i = 1; i < json_array_size(argv); i++) {
        const char *word = json_string_value(json_array_get(argv, i));
        const char *directory = word && strstr(word, "/include/python3") ? strchr(word, '/') : NULL;
        summary->uses_pyo3 |= word && (text_starts_with(word, "pyo3=") || text_starts_with(word, "pyo3_ffi="));
        if (directory)
            strlist_add_unique(&summary->python_includes, directory);
    }
}

static void add_sources(BuildSummary *summary, const Line *line)
{
    add_python_includes(summary, line);
    const json_t *sources = json_object_get(line->json, "sources");
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (json_is_string(json_array_get(sources, i)))
            add_source(summary, line, json_string_value(json_array_get(sources, i)));
}

/* The outcome is OUTCOME_COUNT for anything but a record. */
static Line line_of(json_t *json)
{
    const char *outcome = json_text_at(json, "outcome");
    const char *reason = json_text_at(json, "reason");
    Line line = {json, 0, json_text_at(json, "language"), reason ? reason : ""};
    while (line.outcome < OUTCOME_COUNT && !(outcome && text_equal(outcome_name(line.outcome), outcome)))
        line.outcome++;
    return line;
}

static bool add_record(BuildSummary *summary, json_t *json)
{
    Line line = line_of(json);
    if (line.outcome == OUTCOME_COUNT)
        return false;

    bool is_check = line.outcome == OUTCOME_VERIFIED || line.outcome == OUTCOME_OFFENDERS;
    if (json_text_at(json, "note"))
        strlist_add_unique(&summary->notes, json_text_at(json, "note"));
    if (flag_at(json, "probe"))
        summary->probes += !is_check && !flag_at(json, "lookup");
    else if (is_check)
        add_output(summary, &line);
    else if (line.language)
        add_sources(summary, &line);
    return true;
}

void build_summary_add_line(BuildSummary *summary, const char *line, size_t length)
{
    json_t *json = json_loadb(line, length, 0, NULL);
    if (!add_record(summary, json))
        summary->unreadable_lines++;
    json_decref(json);
}

void build_summary_finish(BuildSummary *summary)
{
    for (const HashEntry *entry = NULL; (entry = hashmap_next(&summary->lookups, entry));) {
        if (!entry->value)
            continue;
        Line line = line_of(entry->value);
        count_compile(summary, &line, entry->key);
        summary->from_ccache++;
    }
}

static bool add_new_lines(BuildSummary *summary, const char *path, bool whole_only)
{
    FILE *log = fopen(path, "re");
    if (!log)
        return false;
    fseeko(log, summary->log_offset, SEEK_SET);
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, log)) > 0 && (!whole_only || line[length - 1] == '\n');) {
        build_summary_add_line(summary, line, (size_t)length);
        summary->log_offset += length;
    }
    fclose(log);
    return true;
}

void build_summary_follow(BuildSummary *summary, const char *path)
{
    add_new_lines(summary, path, true);
}

void build_summary_read(BuildSummary *summary, const char *path)
{
    if (!add_new_lines(summary, path, false))
        strlist_add_owned(&summary->notes, xasprintf("the build removed fpcc's log, %s", path));
    build_summary_finish(summary);
}

size_t build_summary_covered(const BuildSummary *summary)
{
    size_t count = summary->compiles - summary->fallbacks.count;
    VECTOR_EACH (reason, &summary->unchanged)
        count -= reason->count;
    return count;
}

size_t build_summary_failed_outputs(const BuildSummary *summary, bool shared_only)
{
    size_t count = 0;
    VECTOR_EACH (output, &summary->outputs)
        count += !output->passed && (output->shared || !shared_only);
    return count;
}

static void release_json(void *json)
{
    json_decref(json);
}

void build_summary_free(BuildSummary *summary)
{
    counts_free(&summary->languages);
    counts_free(&summary->unchanged);
    VECTOR_EACH (fallback, &summary->fallbacks) {
        free(fallback->path);
        free(fallback->reason);
    }
    vector_free(&summary->fallbacks);
    VECTOR_EACH (output, &summary->outputs) {
        free(output->path);
        free(output->reason);
    }
    vector_free(&summary->outputs);
    strlist_free(&summary->python_includes);
    strlist_free(&summary->notes);
    hashmap_free(&summary->output_places, NULL);
    hashmap_free(&summary->lookups, release_json);
    *summary = (BuildSummary){0};
}
