#include <inttypes.h>

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "profile/counter.h"
#include "report/sample.h"
#include "report/terminal.h"

enum { MODULES_SHOWN = 6, FUNCTIONS_SHOWN = 3, STEPS_SHOWN = 5, PACKAGES_SHOWN = 8, LABEL_WIDTH = 70 };

/* A few deep stacks, such as those of Python's imports, are not worth a change of the kernel's settings. */
#define DEEP_PERCENT_SHOWN 1

/* Every program starts and ends in the kernel, without a whole stack. */
#define CUT_PERCENT_SHOWN 2

typedef struct {
    const char *path;
    const SampledSymbol *first;
    uint64_t samples;
} ModuleTotal;

typedef VECTOR(ModuleTotal) ModuleTotals;

static int most_samples_first(const void *a, const void *b)
{
    const ModuleTotal *first = a, *second = b;
    return first->samples != second->samples ? COMPARE(second->samples, first->samples)
                                             : strcmp(first->path, second->path);
}

static ModuleTotals totals_by_module(const BlameList *list)
{
    ModuleTotals totals = {0};
    VECTOR_EACH (blame, list) {
        size_t i = 0;
        while (i < totals.count && !text_equal(totals.items[i].path, blame->symbol->module))
            i++;
        if (i == totals.count)
            VECTOR_PUSH(&totals, (ModuleTotal){blame->symbol->module, blame->symbol, 0});
        totals.items[i].samples += blame->samples;
    }
    VECTOR_SORT(&totals, most_samples_first);
    return totals;
}

char *sample_headline(const SampleSummary *summary)
{
    return xasprintf("%.1f%% of %" PRIu64 " stack%s complete", shown_percent(summary->percent_complete),
                     summary->judged, summary->judged == 1 ? " is" : "s are");
}

static void print_excused(FILE *out, const SampleSummary *summary)
{
    AUTO(vector_free) ModuleTotals totals = totals_by_module(&summary->excused);
    print_styled(out, STYLE_DIM, "  left out:");
    for (size_t i = 0; i < totals.count && i < FUNCTIONS_SHOWN; i++)
        print_styled(out, STYLE_DIM, "%s %s %" PRIu64, i ? "," : "", path_base(totals.items[i].path),
                     totals.items[i].samples);
    if (totals.count > FUNCTIONS_SHOWN)
        print_styled(out, STYLE_DIM, ", %zu more", totals.count - FUNCTIONS_SHOWN);
}

static void print_counts(FILE *out, const SampleSummary *summary)
{
    const Session *session = summary->session;
    const Profile *profile = &session->profile;
    print_styled(out, STYLE_BOLD, "%" PRIu64 " sample%s", profile->samples, plural(profile->samples));
    if (session->options.input)
        print_plain(out, " in %s", text_equal(session->options.input, "-") ? "standard input" : session->options.input);
    else
        print_plain(out, " by %s at %g Hz", BACKEND_NAMES[session->backend], session->options.rate);
    if (profile->lost)
        print_styled(out, STYLE_WARNING, ", and %" PRIu64 " lost", profile->lost);
    if (session->perf.obstacle[0])
        print_styled(out, STYLE_DIM, " (%s)", session->perf.obstacle);
    fputc('\n', out);
    for (StackClass kind = 0; kind < STACK_CLASS_COUNT; kind++) {
        uint64_t count = profile->classes[kind];
        if (!count && kind != STACK_COMPLETE)
            continue;
        print_plain(out, "  %-9s %7" PRIu64 " %5.1f%%", stack_class_name(kind), count,
                    shown_percent(percent_of(count, profile->samples)));
        if (kind == STACK_TRUNCATED)
            print_styled(out, STYLE_DIM, "  left out: sound as far as they could be followed");
        if (kind == STACK_EXCUSED)
            print_excused(out, summary);
        fputc('\n', out);
    }
    if (profile->unverified)
        print_styled(out, STYLE_WARNING, "  %" PRIu64 " excused stack%s went unverified: %s.\n", profile->unverified,
                     plural(profile->unverified),
                     session->options.input ? "the recording does not show what that code did"
                                            : "nothing showed what that code did");
    if (profile->unreadable)
        print_styled(out, STYLE_WARNING, "  %" PRIu64 " stack%s ended at a page that the kernel could not read.\n",
                     profile->unreadable, plural(profile->unreadable));
    if (profile->foreign)
        print_styled(out, STYLE_WARNING, "  %" PRIu64 " more came from 32-bit code, which cannot be sampled.\n",
                     profile->foreign);
}

static void print_omitted_kernel(FILE *out, const SampleSummary *summary)
{
    Backend backend = summary->session->backend;
    print_plain(out, "  That leaves out time in the kernel");
    if (summary->percent_kernel >= 0)
        print_plain(out, ", %.0f%% of the CPU time", summary->percent_kernel);
    print_plain(out, ": %s.\n",
                backend == BACKEND_RECORDING ? "the recording has none"
                : backend == BACKEND_PTRACE  ? "ptrace cannot sample it"
                                             : "this user may not sample it");
}

static void print_cuts_in_kernel(FILE *out, const SampleSummary *summary)
{
    const ProfilerView *view = &summary->session->profile.profiler;
    if (percent_of(view->in_kernel - view->whole_in_kernel, view->samples) < CUT_PERCENT_SHOWN)
        return;
    print_plain(out, "  %.1f%% of its samples are in the kernel, and %.1f%% of those are whole",
                shown_percent(summary->percent_kernel),
                shown_percent(percent_of(view->whole_in_kernel, view->in_kernel)));
    const HashEntry *worst = NULL;
    COUNTER_EACH (entry, &view->cutting_kernel)
        if (!worst || counter_value(entry) > counter_value(worst))
            worst = entry;
    if (worst)
        print_plain(out, "; %s cuts %.1f%%", path_base(*(const char *const *)worst->key),
                    shown_percent(percent_of(counter_value(worst), view->in_kernel)));
    print_plain(out, ".\n");
}

static void print_profilers_view(FILE *out, const SampleSummary *summary)
{
    const Profile *profile = &summary->session->profile;
    const ProfilerView *view = &profile->profiler;
    double too_deep = percent_of(view->too_deep, view->samples + profile->lost);
    print_plain(out, "perf record -g gets %.1f%% of all samples whole.\n",
                shown_percent(summary->percent_complete_perf));
    (summary->omits_kernel_time ? print_omitted_kernel : print_cuts_in_kernel)(out, summary);
    if (too_deep < DEEP_PERCENT_SHOWN)
        return;
    print_styled(out, STYLE_WARNING,
                 "  %.1f%% are deeper than the limit of %zu frames; the deepest has %s%zu. Raise the limit:\n",
                 shown_percent(too_deep), profile->depth_limit, view->deepest_is_bound ? "at least " : "",
                 view->deepest);
    print_styled(out, STYLE_BOLD, "    sudo sysctl kernel.perf_event_max_stack=%u\n", summary->depth_needed);
}

/* `given` holds the remedies printed so far, which are not repeated. */
static void print_remedy(FILE *out, const SampleSummary *summary, const SampledSymbol *symbol, StrList *given)
{
    AUTO_REMEDY remedy = sample_remedy_for(summary, symbol);
    const char *command = remedy.command;
    if (!strlist_add_unique(given, command ? command : remedy.advice))
        return;
    for (const char *sentence = remedy.advice; *sentence;) {
        const char *stop = strstr(sentence, ". ");
        int length = stop ? (int)(stop - sentence) + 1 : (int)strlen(sentence);
        print_styled(out, STYLE_WARNING, "%8s%.*s\n", "", length, sentence);
        sentence += length + (stop != NULL);
    }
    if (command)
        print_styled(out, STYLE_BOLD, "%10s%s\n", "", command);
}

static void print_function(FILE *out, const Blame *blame)
{
    const char *label = blame->symbol->label;
    print_plain(out, "  %11" PRIu64 "  %-9s  %.*s%s", blame->samples, verdict_name(blame->verdict), LABEL_WIDTH, label,
                strlen(label) > LABEL_WIDTH ? "..." : "");
    if (blame->verdict == VERDICT_UNKNOWN && blame->reason)
        print_styled(out, STYLE_DIM, ": %s", blame->reason);
    fputc('\n', out);
}

static void print_module(FILE *out, const SampleSummary *summary, const ModuleTotal *module, const Package *package,
                         StrList *given)
{
    print_styled(out, STYLE_BAD, "%5.1f%%", shown_percent(percent_of(module->samples, summary->judged)));
    print_styled(out, STYLE_BOLD, "  %s", module->path);
    if (package->name)
        print_plain(out, "  (%s)", package->name);
    fputc('\n', out);
    const SampledSymbol *shown[FUNCTIONS_SHOWN];
    size_t count = 0;
    VECTOR_EACH (blame, &summary->blamed) {
        if (text_equal(blame->symbol->module, module->path) && count++ < FUNCTIONS_SHOWN) {
            shown[count - 1] = blame->symbol;
            print_function(out, blame);
        }
    }
    if (count > FUNCTIONS_SHOWN)
        print_styled(out, STYLE_DIM, "%15sand %zu more\n", "", count - FUNCTIONS_SHOWN);
    for (size_t i = 0; i < count && i < FUNCTIONS_SHOWN && !summary->ok; i++)
        print_remedy(out, summary, shown[i], given);
}

static void print_blame(FILE *out, const SampleSummary *summary)
{
    AUTO(vector_free) ModuleTotals totals = totals_by_module(&summary->blamed);
    AUTO_STRLIST given = {0};
    AUTO_FREE char *python = NULL;
    if (totals.count)
        print_plain(out, "\nTo blame:\n");
    for (size_t i = 0; i < totals.count && i < MODULES_SHOWN; i++) {
        const Package *package = sample_package_of(summary, totals.items[i].first);
        print_module(out, summary, &totals.items[i], package, &given);
        if (!python && package->python)
            python = shell_quoted(package->python);
    }
    if (totals.count > MODULES_SHOWN)
        print_styled(out, STYLE_DIM, "%8sand %zu more; --json lists them all\n", "", totals.count - MODULES_SHOWN);
    if (python && !summary->ok)
        print_plain(out, "\nTo check the whole environment: fpcc doctor --python %s\n", python);
}

static void print_comparison(FILE *out, const SampleSummary *summary)
{
    const Profile *profile = &summary->session->profile;
    const Comparison *dwarf = &profile->comparison;
    print_plain(out, "\nDWARF finished %.1f%% of the stacks; %" PRIu64 " ran out of stack copy, %" PRIu64 " of CFI.\n",
                shown_percent(percent_of(dwarf->finished, profile->samples)), dwarf->ran_out, dwarf->without_cfi);
    print_plain(out,
                "Frame pointers agree with it on %.1f%% of those, and on %" PRIu64 " of %" PRIu64 " called complete.\n",
                shown_percent(percent_of(dwarf->agreeing, dwarf->finished)), dwarf->confirmed, dwarf->compared);
    for (size_t i = 0; i < summary->forecast.count && i < STEPS_SHOWN; i++) {
        const ForecastStep *step = &summary->forecast.items[i];
        if (i)
            print_plain(out, "; then %s: → %.1f%%", step->name, shown_percent(step->percent_complete));
        else
            print_styled(out, STYLE_BOLD, "Forecast: rebuild %s: %.1f%% → %.1f%%", step->name,
                         shown_percent(summary->percent_complete), shown_percent(step->percent_complete));
    }
    if (summary->forecast.count)
        fputc('\n', out);
}

static void print_change(FILE *out, const char *name, PercentChange change)
{
    double before = shown_percent(change.before), after = shown_percent(change.after);
    print_plain(out, "  %5.1f%% → %5.1f%%  %+6.1f  %s\n", before, after, after - before, name);
}

static void print_baseline(FILE *out, const SampleBaseline *baseline)
{
    print_styled(out, STYLE_BOLD, "\nSince %s: %.1f%% → %.1f%% of the judged stacks are complete.\n", baseline->path,
                 shown_percent(baseline->complete.before), shown_percent(baseline->complete.after));
    for (StackClass kind = 0; kind < STACK_CLASS_COUNT; kind++)
        if (baseline->classes[kind].before > 0 || baseline->classes[kind].after > 0)
            print_change(out, stack_class_name(kind), baseline->classes[kind]);
    if (baseline->has_complete_perf)
        print_change(out, "whole for perf record -g", baseline->complete_perf);
    if (baseline->packages.count)
        print_plain(out, "Blame, by package:\n");
    for (size_t i = 0; i < baseline->packages.count && i < PACKAGES_SHOWN; i++)
        print_change(out, baseline->packages.items[i].name, baseline->packages.items[i].share);
}

static void print_verdict(FILE *out, const SampleSummary *summary)
{
    AUTO_FREE char *headline = sample_headline(summary);
    print_styled(out, summary->ok ? STYLE_GOOD : STYLE_BAD, "%s: %s (%g%% needed).\n",
                 summary->ok ? "Passed" : "Failed", headline, summary->thresholds.min);
}

static void print_true_share(FILE *out, const SampleSummary *summary)
{
    double share = summary->percent_complete_true;
    print_styled(out, share >= summary->thresholds.min ? STYLE_GOOD : STYLE_WARNING,
                 "True stacks: %.1f%% of all samples are written whole.%s\n", shown_percent(share),
                 summary->ok ? "" : " The exit status does not count them.");
}

void sample_print_text(FILE *out, const SampleReport *report)
{
    const SampleSummary *summary = report->summary;
    const Profile *profile = &summary->session->profile;
    if (profile->samples) {
        print_counts(out, summary);
        print_profilers_view(out, summary);
        print_blame(out, summary);
        if (profile->compares)
            print_comparison(out, summary);
        if (report->baseline)
            print_baseline(out, report->baseline);
        fputc('\n', out);
    }
    for (size_t i = 0; i < summary->warnings.count; i++)
        print_styled(out, STYLE_WARNING, "Warning: %s\n", summary->warnings.items[i]);
    for (size_t i = 0; i < report->config_files->count; i++)
        print_styled(out, STYLE_DIM, "Settings from %s\n", report->config_files->items[i]);
    for (size_t i = 0; i < summary->errors.count; i++)
        print_styled(out, STYLE_BAD, "fpcc: %s\n", summary->errors.items[i]);
    if (!summary->errors.count)
        print_verdict(out, summary);
    if (profile->keeps_true_stacks && profile->samples)
        print_true_share(out, summary);
}
