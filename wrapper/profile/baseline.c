#include "profile/baseline.h"

#include <jansson.h>

#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "profile/counter.h"

#define REPORT_LIMIT ((size_t)256 << 20)
#define KNOWN_SCHEMA 1
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static PercentChange *share_of(SampleBaseline *baseline, const char *package, const char *module)
{
    const char *name = package ? package : path_base(module);
    VECTOR_EACH (change, &baseline->packages)
        if (text_equal(change->name, name))
            return &change->share;
    VECTOR_PUSH(&baseline->packages, (PackageChange){.name = xstrdup(name)});
    return &baseline->packages.items[baseline->packages.count - 1].share;
}

static bool read_count(const json_t *object, const char *key, uint64_t *count)
{
    const json_t *value = json_object_get(object, key);
    *count = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool read_blame(SampleBaseline *baseline, const json_t *list, uint64_t judged)
{
    AUTO(owners_free) Owners owners = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i), *package = json_object_get(entry, "package");
        const char *module = json_text_at(entry, "module"), *name = json_string_value(package);
        uint64_t samples;
        if (!module || !read_count(entry, "samples", &samples) || samples > judged)
            return false;
        if (!package && module[0] == '/') /* an older report names only the file */
            name = owners_identify(&owners, module, 0)->name;
        share_of(baseline, name, module)->before += percent_of(samples, judged);
    }
    return json_is_array(list);
}

static bool read_report(SampleBaseline *baseline, const json_t *report, Error *error)
{
    uint64_t schema, samples, classes[STACK_CLASS_COUNT];
    bool valid = read_count(report, "schema", &schema);
    if (valid && schema > KNOWN_SCHEMA)
        return error_set(error, ERROR_UNSUPPORTED, "is from a newer fpcc");
    valid = read_count(report, "samples", &samples) && valid;
    for (StackClass class = 0; class < STACK_CLASS_COUNT; class ++) {
        valid = read_count(json_object_get(report, "stacks"), stack_class_name(class), &classes[class]) && valid;
        baseline->classes[class].before = percent_of(classes[class], samples);
        valid = valid && classes[class] <= samples;
    }
    uint64_t judged = classes[STACK_COMPLETE] + classes[STACK_GAPPED] + classes[STACK_BROKEN];
    if (!valid || !read_blame(baseline, json_object_get(report, "blame"), judged))
        return error_set(error, ERROR_MALFORMED, "is not a report of fpcc sample --json");
    const json_t *for_perf = json_object_get(report, "percent_complete_perf");
    baseline->complete.before = percent_of(classes[STACK_COMPLETE], judged);
    baseline->complete_perf.before = json_number_value(for_perf);
    baseline->has_complete_perf =
        json_is_number(for_perf) && json_number_value(for_perf) >= 0 && json_number_value(for_perf) <= 100;
    return judged || error_set(error, ERROR_UNSUPPORTED, "has no judged stacks to compare with");
}

bool baseline_read(SampleBaseline *baseline, const char *path, Error *error)
{
    *baseline = (SampleBaseline){.path = path};
    AUTO_STRBUF contents = {0};
    if (!file_read(path, REPORT_LIMIT, &contents, error))
        return false;
    const char *text = text_after(strbuf_text(&contents), BYTE_ORDER_MARK) ?: strbuf_text(&contents);
    json_error_t cause;
    json_auto_t *report = json_loads(text, 0, &cause);
    return report ? read_report(baseline, report, error)
                  : error_set(error, ERROR_MALFORMED, "is not a report of fpcc sample --json: line %d: %s", cause.line,
                              cause.text);
}

static double size_of(PercentChange change)
{
    return change.after > change.before ? change.after - change.before : change.before - change.after;
}

static int largest_first(const void *a, const void *b)
{
    const PackageChange *first = a, *second = b;
    return COMPARE(size_of(second->share), size_of(first->share)) ?: strcmp(first->name, second->name);
}

void baseline_compare(SampleBaseline *baseline, const SampleSummary *summary)
{
    const Profile *profile = &summary->session->profile;
    baseline->complete.after = summary->percent_complete;
    baseline->complete_perf.after = summary->percent_complete_perf;
    for (StackClass class = 0; class < STACK_CLASS_COUNT; class ++)
        baseline->classes[class].after = percent_of(profile->classes[class], profile->samples);
    VECTOR_EACH (blame, &summary->blamed)
        share_of(baseline, sample_package_of(summary, blame->symbol)->name, blame->symbol->module)->after +=
            percent_of(blame->samples, summary->judged);
    VECTOR_SORT(&baseline->packages, largest_first);
}

void baseline_free(SampleBaseline *baseline)
{
    VECTOR_EACH (change, &baseline->packages)
        free(change->name);
    vector_free(&baseline->packages);
}
