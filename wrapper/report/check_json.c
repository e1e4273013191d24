/* The lists are written an element at a time: a tree of a million functions would not fit the memory of a scan. */
#include <sys/param.h>

#include "base/escape.h"
#include "binary/demangle.h"
#include "check/pool.h"
#include "report/check.h"
#include "report/findings.h"
#include "report/json.h"

#define FUNCTIONS_A_SHARE 128
#define SHARES_AT_ONCE 128

static const char *const CAUSE_NAMES[CAUSE_COUNT] = {
    [CAUSE_NONE] = "none",
    [CAUSE_FLAGS] = "flags",
    [CAUSE_ASSEMBLY] = "assembly",
    [CAUSE_INLINE_ASSEMBLY] = "inline-assembly",
    [CAUSE_BITCODE] = "lto",
    [CAUSE_UNSUPPORTED_ARCH] = "unsupported-arch",
    [CAUSE_UNREADABLE] = "unreadable",
    [CAUSE_PREBUILT] = "prebuilt",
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

static void add_key(StrBuf *out, const char *key)
{
    strbuf_add(out, ", \"");
    strbuf_add(out, key);
    strbuf_add(out, "\": ");
}

static void add_text(StrBuf *out, const char *key, const char *text)
{
    if (!text)
        return;
    add_key(out, key);
    escape_json(out, text);
}

static void add_digits(StrBuf *out, uint64_t number, unsigned base)
{
    if (number >= base)
        add_digits(out, number / base, base);
    strbuf_add_char(out, "0123456789abcdef"[number % base]);
}

static void add_number(StrBuf *out, const char *key, uint64_t number)
{
    add_key(out, key);
    add_digits(out, number, 10);
}

static void add_offence(StrBuf *out, const Finding *finding)
{
    if (finding->allowed)
        strbuf_add(out, ", \"allowed\": true");
    add_text(out, "cause", CAUSE_NAMES[finding->function.cause]);
    add_text(out, "library", prebuilt_name(finding->function.library));
    add_text(out, "reason", finding->function.reason);
    add_number(out, "offset", finding->function.at);
    add_text(out, "source", finding->source);
    if (finding->line)
        add_number(out, "line", finding->line);
}

/* Without Jansson or printf, which took longer over these than the scan did. */
static void add_function(StrBuf *out, size_t index, const Finding *finding)
{
    const Function *function = &finding->function;
    strbuf_add(out, index ? ",\n    {\"name\": " : "\n    {\"name\": ");
    if (function->name)
        escape_json(out, function->name);
    else
        strbuf_add(out, "null");
    strbuf_add(out, ", \"address\": \"0x");
    add_digits(out, function->address, 16);
    strbuf_add_char(out, '"');
    add_number(out, "size", function->size);
    add_text(out, "verdict", verdict_name(function->verdict));
    AUTO_FREE char *readable = function->name ? demangle(function->name) : NULL;
    add_text(out, "demangled", readable);
    if (!verdict_passes(function->verdict))
        add_offence(out, finding);
    strbuf_add_char(out, '}');
}

/* Some of a file's functions, which one thread puts into words. */
typedef struct {
    const FileResult *file;
    size_t first;
    StrBuf text;
} FunctionShare;

static void word_share(Pool *pool __attribute__((unused)), void *shares, size_t index)
{
    FunctionShare *share = (FunctionShare *)shares + index;
    for (size_t i = share->first; i < MIN(share->first + FUNCTIONS_A_SHARE, share->file->findings.count); i++)
        add_function(&share->text, i, &share->file->findings.items[i]);
}

static json_t *missing_names_json(const FileResult *file)
{
    const NamesRemedy *remedy = &file->names_remedy;
    return json_pack("{so so so so}", "build_id", json_text(file->build_id), "debug_package",
                     json_text(remedy->debug_package), "advice", json_text(remedy->advice), "command",
                     json_text(remedy->command));
}

static void print_head_of_file(FILE *out, size_t index, const FileResult *file)
{
    json_t *head = json_pack("{so so sb so so}", "path", json_text(file->path), "arch", json_text(file->arch), "ok",
                             !file->tally.failing, "counts", counts_json(&file->tally), "package",
                             json_text(file->package->label));
    if (file->bundled)
        json_object_set_new(head, "bundled", json_true());
    if (file->lacks_names)
        json_object_set_new(head, "missing_names", missing_names_json(file));
    if (file->unnamed_limit)
        json_object_set_new(head, "unnamed",
                            json_pack("{sI sI}", "offenders", (json_int_t)file->unnamed, "limit",
                                      (json_int_t)MIN(file->unnamed_limit, INT64_MAX)));
    print_element(out, index, "  {", head, JSON_EMBED);
    fputs(", \"functions\": [", out);
}

static void print_files(FILE *out, const ScanResults *results)
{
    FunctionShare shares[SHARES_AT_ONCE] = {0};
    for (size_t file = 0, first = 0, printed = 0; file < results->files.count;) {
        size_t count = 0;
        for (; count < SHARES_AT_ONCE && file < results->files.count; count++) {
            shares[count].file = results->files.items[file];
            shares[count].first = first;
            first = first + FUNCTIONS_A_SHARE < shares[count].file->findings.count ? first + FUNCTIONS_A_SHARE : 0;
            file += !first;
        }
        pool_run(0, 0, count, word_share, shares);
        for (FunctionShare *share = shares; share < shares + count; share++) {
            if (!share->first)
                print_head_of_file(out, printed++, share->file);
            fwrite(strbuf_text(&share->text), 1, share->text.length, out);
            strbuf_clear(&share->text);
            if (share->first + FUNCTIONS_A_SHARE >= share->file->findings.count)
                fputs("]}", out);
        }
    }
    for (size_t i = 0; i < SHARES_AT_ONCE; i++)
        strbuf_free(&shares[i].text);
}

static json_t *cure_json(const Cure *cure)
{
    return json_pack("{ss ss* sI ss so}", "cause", CAUSE_NAMES[cure->cause], "library", prebuilt_name(cure->library),
                     "functions", (json_int_t)cure->count, "advice", cure->remedy.advice, "command",
                     json_text(cure->remedy.command));
}

static json_t *package_json(const Group *group)
{
    json_t *remedies = json_array();
    AUTO(cures_free) Cures cures = cures_of(group->files.items, group->files.count);
    VECTOR_EACH (cure, &cures)
        json_array_append_new(remedies, cure_json(cure));
    const Package *package = group->package;
    return json_pack("{so ss so so sb sI so so}", "label", json_text(package->label), "kind",
                     package_kind_name(package->kind), "name", json_text(package->name), "version",
                     json_text(package->version), "ok", !group->tally.failing, "files", (json_int_t)group->files.count,
                     "counts", counts_json(&group->tally), "remedies", remedies);
}

static json_t *stale_json(const StaleLine *line)
{
    static const char *const reasons[STALE_REASON_COUNT] = {
        [STALE_NO_OFFENDER] = "no-offender", [STALE_TOO_HIGH] = "too-high", [STALE_NO_FILE] = "no-file"};
    return json_pack("{so ss so*}", "pattern", json_text(line->pattern), "reason", reasons[line->reason], "needed",
                     line->reason == STALE_TOO_HIGH ? json_integer((json_int_t)line->needed) : NULL);
}

void check_print_json(FILE *out, const CheckReport *report)
{
    const ScanResults *results = report->results;
    json_t *head = json_pack("{si sb so so}", "schema", REPORT_SCHEMA, "ok", results_pass(results), "config",
                             json_text_list(report->config_files), "skipped", json_text_list(&results->without_code));
    fputc('{', out);
    print_element(out, 0, " ", head, JSON_EMBED);
    fputs(",\n \"packages\": [", out);
    for (size_t i = 0; i < results->groups.count; i++)
        print_element(out, i, "  ", package_json(&results->groups.items[i]), 0);
    fputs("],\n \"files\": [", out);
    print_files(out, results);
    fputs("],\n \"stale\": [", out);
    for (size_t i = 0; i < report->stale.count; i++)
        print_element(out, i, "  ", stale_json(&report->stale.items[i]), 0);
    fputs("],\n \"errors\": [", out);
    for (size_t i = 0; i < results->errors.count; i++) {
        const ScanError *error = &results->errors.items[i];
        print_element(out, i, "  ",
                      json_pack("{so so}", "path", json_text(error->path), "message", json_text(error->message)), 0);
    }
    fputs("]}\n", out);
}
