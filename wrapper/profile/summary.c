#include "profile/summary.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "profile/counter.h"

/* Less than this much processor time is too little to measure: it is counted in ticks, and start-up is part of it. */
#define MEASURABLE_NANOSECONDS (NANOSECONDS_PER_SECOND / 10)

/* A perf record holds at most 64 KiB. */
#define DEPTH_LIMIT 8000
#define DEPTH_GUESS 1024

static int most_samples_first(const void *a, const void *b)
{
    const Blame *first = a, *second = b;
    int order = COMPARE(second->samples, first->samples);
    if (!order)
        order = strcmp(first->symbol->module, second->symbol->module);
    return order ? order : strcmp(first->symbol->label, second->symbol->label);
}

static BlameList blame_list(const HashMap *counts)
{
    BlameList list = {0};
    COUNTER_EACH (entry, counts) {
        const SampledSymbol *symbol = *(const SampledSymbol *const *)entry->key;
        Blame blame = {symbol, symbol->verdict, symbol->reason, counter_value(entry)};
        if (symbol->verdict == VERDICT_FRAMED || symbol->verdict == VERDICT_LEAF) {
            blame.verdict = VERDICT_UNKNOWN;
            blame.reason = "the chain leads nowhere from here";
        }
        VECTOR_PUSH(&list, blame);
    }
    VECTOR_SORT(&list, most_samples_first);
    return list;
}

static void explain_refusal(const Session *session, StrList *errors)
{
    const Permission *perf = &session->perf, *ptrace = &session->ptrace;
    if (perf->obstacle[0])
        strlist_add_owned(errors, xasprintf("cannot sample with perf: %s; %s", perf->obstacle, perf->remedy));
    if (ptrace->obstacle[0])
        strlist_add_owned(errors, xasprintf("cannot sample with ptrace: %s; %s", ptrace->obstacle, ptrace->remedy));
    else
        strlist_add(errors, "--backend ptrace needs no perf, but stops a thread briefly for each sample");
}

static void explain_command(const SampleTarget *target, StrList *errors)
{
    if (target->attached || target->timed_out || !target->status)
        return;
    if (WIFSIGNALED(target->status))
        strlist_add_owned(errors, xasprintf("the command was ended by signal %d (%s)", WTERMSIG(target->status),
                                            strsignal(WTERMSIG(target->status))));
    else
        strlist_add_owned(errors, xasprintf("the command failed with status %d", WEXITSTATUS(target->status)));
}

static const char *advice_for_recording(const Session *session)
{
    const Profile *profile = &session->profile;
    if (profile->samples < JUDGED_SAMPLES_NEEDED)
        return "record for longer, or with a higher -F";
    if (profile->classes[STACK_TRUNCATED] > profile->classes[STACK_EXCUSED])
        return "many stacks are too deep: raise the limit that cut them, and record again";
    if (session->processes.lacked_maps && 2 * profile->may_be_cut > profile->classes[STACK_EXCUSED])
        return "perf recorded no mappings, as when a main thread had ended before it began: sample with --pid";
    if (session->processes.catalog.missing.count && 2 * profile->may_be_cut > profile->classes[STACK_EXCUSED])
        return "binaries are missing: bring them over with perf archive";
    return 2 * profile->unverified > profile->classes[STACK_EXCUSED]
               ? "many stacks are unverified: record with --call-graph dwarf, or sample the program itself"
               : "many stacks are excused: allow less, or lower --min-judged";
}

static const char *advice_for_unjudged(const Session *session)
{
    const Profile *profile = &session->profile;
    if (profile->foreign > profile->samples)
        return "32-bit programs cannot be sampled";
    if (session->backend == BACKEND_RECORDING)
        return advice_for_recording(session);
    if (2 * profile->may_be_cut > profile->samples && profile->samples >= JUDGED_SAMPLES_NEEDED)
        return "many stacks have generated code that could not be judged: run as root, so that its bytes can be read";
    if (profile->samples < JUDGED_SAMPLES_NEEDED ||
        !(profile->classes[STACK_TRUNCATED] + profile->classes[STACK_EXCUSED]))
        return "keep the program busy for longer, or raise --rate";
    if (2 * profile->unreadable > profile->classes[STACK_TRUNCATED] + profile->classes[STACK_EXCUSED])
        return "many stacks are on pages that the kernel could not read: add --backend ptrace";
    return profile->classes[STACK_TRUNCATED] > profile->classes[STACK_EXCUSED]
               ? "many stacks are too deep: add --stack-bytes 61440 or --backend ptrace"
               : "many stacks are excused: allow less, or lower --min-judged";
}

static void explain_too_few(SampleSummary *summary)
{
    const Profile *profile = &summary->session->profile;
    uint64_t all = profile->samples + profile->foreign;
    if (summary->judged < JUDGED_SAMPLES_NEEDED)
        strlist_add_owned(&summary->errors,
                          xasprintf("too few samples to judge: %" PRIu64 ", where %d are needed; %s", summary->judged,
                                    JUDGED_SAMPLES_NEEDED, advice_for_unjudged(summary->session)));
    else if (percent_of(summary->judged, all) < summary->thresholds.min_judged)
        strlist_add_owned(&summary->errors,
                          xasprintf("too few samples to judge: %" PRIu64 " of %" PRIu64 ", where %g%% are needed; %s",
                                    summary->judged, all, summary->thresholds.min_judged,
                                    advice_for_unjudged(summary->session)));
}

/* Each of these says why the stacks that were judged may not be typical, or gives NULL. */
static char *doubt_of_loss(const SampleSummary *summary)
{
    const Profile *profile = &summary->session->profile;
    if (profile->lost <= profile->profiler.samples)
        return NULL;
    return xasprintf("most samples were lost: %" PRIu64 " of %" PRIu64 "; %s", profile->lost,
                     profile->lost + profile->profiler.samples,
                     summary->session->options.input ? "record with a lower -F or a larger -m" : "lower --rate");
}

static char *doubt_of_time(const SampleSummary *summary)
{
    const Session *session = summary->session;
    double used = (double)session->target.user_time, seen = (double)session->covered;
    if (session->target.user_time < MEASURABLE_NANOSECONDS || 2 * seen >= used)
        return NULL;
    return xasprintf("the samples stand for only %.0f%% of the %.2f s of CPU time that the program used; "
                     "raise --rate to see threads and processes that end within one period",
                     100 * seen / used, used / NANOSECONDS_PER_SECOND);
}

static char *doubt_of_code(const SampleSummary *summary)
{
    const Profile *profile = &summary->session->profile;
    double at_worst = percent_of(profile->classes[STACK_COMPLETE], summary->judged + profile->may_be_cut);
    if (summary->percent_complete < summary->thresholds.min || at_worst >= summary->thresholds.min)
        return NULL;
    return xasprintf("cannot tell: %" PRIu64 " stacks have code that could not be judged, and if it breaks them, only "
                     "%.1f%% are complete; --allow leaves that code out",
                     profile->may_be_cut, at_worst);
}

/* Broken stacks are evidence however few were seen, so a doubt only takes a pass away. */
static void weigh_evidence(SampleSummary *summary)
{
    char *const doubts[] = {doubt_of_loss(summary), doubt_of_time(summary), doubt_of_code(summary)};
    bool would_pass = summary->percent_complete >= summary->thresholds.min;
    for (size_t i = 0; i < COUNT_OF(doubts); i++)
        if (doubts[i])
            strlist_add_owned(would_pass ? &summary->errors : &summary->warnings, doubts[i]);
    const Processes *processes = &summary->session->processes;
    VECTOR_EACH (file, &processes->catalog.missing)
        strlist_add_owned(&summary->warnings, xasprintf("%s %s", (*file)->module, (*file)->reason));
    strlist_add_all(&summary->warnings, &processes->map_rules.distrusted);
}

/* A power of two, with room to spare where the deepest stack was not seen to its end. */
static unsigned depth_needed(const Profile *profile)
{
    const ProfilerView *view = &profile->profiler;
    if (!view->too_deep)
        return 0;
    unsigned depth = view->deepest_is_bound ? DEPTH_GUESS : 1;
    while (depth < DEPTH_LIMIT && (depth <= profile->depth_limit || depth < view->deepest << view->deepest_is_bound))
        depth *= 2;
    return depth < DEPTH_LIMIT ? depth : DEPTH_LIMIT;
}

static double percent_in_kernel(const Session *session)
{
    const ProfilerView *view = &session->profile.profiler;
    if (session->has_kernel)
        return percent_of(view->in_kernel, view->samples);
    uint64_t all = session->target.user_time + session->target.kernel_time;
    return all < MEASURABLE_NANOSECONDS ? -1 : percent_of(session->target.kernel_time, all);
}

SampleSummary sample_summary_make(const Session *session, Thresholds thresholds, const char *failure)
{
    const Profile *profile = &session->profile;
    const uint64_t *classes = profile->classes;
    SampleSummary summary = {.session = session,
                             .thresholds = thresholds,
                             .judged = classes[STACK_COMPLETE] + classes[STACK_GAPPED] + classes[STACK_BROKEN],
                             .percent_complete_all = percent_of(classes[STACK_COMPLETE], profile->samples),
                             .percent_complete_perf =
                                 percent_of(profile->profiler.whole, profile->profiler.samples + profile->lost),
                             .omits_kernel_time = !session->has_kernel,
                             .percent_kernel = percent_in_kernel(session),
                             .percent_complete_true = percent_of(profile->truly_whole, profile->samples),
                             .depth_needed = depth_needed(profile),
                             .owners = xcalloc(1, sizeof(Owners)),
                             .blamed = blame_list(&profile->blamed),
                             .excused = blame_list(&profile->excused),
                             .forecast = forecast_make(&profile->comparison.needs)};
    summary.percent_complete = percent_of(classes[STACK_COMPLETE], summary.judged);
    if (failure) {
        strlist_add(&summary.errors, failure);
    } else if (session->backend == BACKEND_AUTO) {
        explain_refusal(session, &summary.errors);
    } else {
        explain_command(&session->target, &summary.errors);
        explain_too_few(&summary);
        weigh_evidence(&summary);
    }
    summary.ok = !summary.errors.count && summary.percent_complete >= thresholds.min;
    return summary;
}

const Package *sample_package_of(const SampleSummary *summary, const SampledSymbol *symbol)
{
    static const Package nobody = {.kind = PACKAGE_NONE};
    return symbol->module[0] == '/' ? owners_identify(summary->owners, symbol->module, symbol->inode) : &nobody;
}

Remedy sample_remedy_for(const SampleSummary *summary, const SampledSymbol *symbol)
{
    Cause cause = symbol_needs_flags(symbol) ? CAUSE_FLAGS : symbol->cause;
    if (!symbol_needs_flags(symbol) && (cause == CAUSE_PREBUILT || cause == CAUSE_FLAGS))
        return remedy_for_prebuilt(symbol->library ?: PREBUILT_OTHER);
    return remedy_for_blame(sample_package_of(summary, symbol), symbol->module, symbol->kind != SYMBOL_NATIVE, cause);
}

void sample_summary_free(SampleSummary *summary)
{
    vector_free(&summary->blamed);
    vector_free(&summary->excused);
    forecast_free(&summary->forecast);
    strlist_free(&summary->errors);
    strlist_free(&summary->warnings);
    if (summary->owners)
        owners_free(summary->owners);
    free(STEAL(summary->owners));
}
