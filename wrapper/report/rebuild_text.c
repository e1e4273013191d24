#include <math.h>

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "report/rebuild.h"
#include "report/terminal.h"

#define GROUPS_SHOWN 6
#define INDENT "             "

static void print_estimate(FILE *out, double seconds)
{
    if (seconds == 0)
        print_plain(out, ", from a kept build");
    else if (seconds < 90)
        print_plain(out, ", about %.0f s", fmax(5, 5 * round(seconds / 5)));
    else if (!isnan(seconds))
        print_plain(out, ", about %.0f min", seconds / 60);
}

static void print_step(FILE *out, const RebuildStep *step)
{
    static const Style STYLES[] = {[REBUILD_PLANNED] = STYLE_PLAIN,
                                   [REBUILD_INSTALLED] = STYLE_GOOD,
                                   [REBUILD_HELD] = STYLE_WARNING,
                                   [REBUILD_FAILED] = STYLE_BAD,
                                   [REBUILD_UNDONE] = STYLE_GOOD};
    print_styled(out, STYLES[step->status], "  %-9s  ", rebuild_status_name(step->status));
    print_styled(out, STYLE_BOLD, "%s%s%s", step->name, *step->version ? " " : "", step->version);
    if (rebuild_kind_is_overlaid(step->kind))
        print_plain(out, " (overlay)");
    if (!isnan(step->gain))
        print_plain(out, ", forecast %+.1f points", step->gain);
    if (step->status == REBUILD_INSTALLED && step->compiled)
        print_plain(out, ", built in %.0f s", step->seconds);
    else if (step->status == REBUILD_INSTALLED || step->status == REBUILD_PLANNED)
        print_estimate(out, step->status == REBUILD_PLANNED ? step->estimate : 0);
    fputc('\n', out);
    AUTO_FREE char *lacking = strlist_some(&step->lack.things);
    if (step->reason)
        print_plain(out, INDENT "%s\n", step->reason);
    else if (*lacking)
        print_plain(out, INDENT "its build needs %s\n", lacking);
    for (size_t i = 0; i < step->differences.count; i++)
        print_plain(out, INDENT "- %s\n", step->differences.items[i]);
    for (size_t i = 0; step->status != REBUILD_FAILED && step->status != REBUILD_HELD && i < step->notes.count; i++)
        print_styled(out, STYLE_DIM, INDENT "%s\n", step->notes.items[i]);
    for (size_t i = 0; i < step->excerpt.count; i++)
        print_styled(out, STYLE_DIM, INDENT "| %s\n", step->excerpt.items[i]);
    if (step->log && step->excerpt.count)
        print_plain(out, INDENT "Log: %s\n", step->log);
}

static size_t count_steps(const RebuildOutcome *outcome, RebuildStatus status, bool only_overlay)
{
    size_t count = 0;
    VECTOR_EACH (step, &outcome->steps)
        count += step->status == status && (!only_overlay || rebuild_kind_is_overlaid(step->kind));
    return count;
}

static void print_figures(FILE *out, const RebuildOutcome *outcome)
{
    Style style = outcome->ok ? STYLE_GOOD : STYLE_BAD;
    bool is_measured = !isnan(outcome->after) && count_steps(outcome, REBUILD_INSTALLED, false);
    if (is_measured)
        print_styled(out, style, "Complete stacks went from %.1f%% to %.1f%%", outcome->before, outcome->after);
    else
        print_styled(out, style, "%.1f%% of stacks are complete", outcome->before);
    if (!isnan(outcome->forecast))
        print_plain(out, " (forecast %s%.1f%%)", is_measured ? "" : "after this: ", outcome->forecast);
    print_plain(out, "; %.1f%% are reachable, and the target is %g%%.\n", outcome->reachable, outcome->min);
    if (is_measured && !isnan(outcome->slowdown))
        print_plain(out, "`perf record -g` gets %.1f%% whole%s. The workload took %.2f times its earlier CPU time.\n",
                    outcome->after_perf, outcome->perf_omits_kernel ? ", time in the kernel left out" : "",
                    outcome->slowdown);
    if (outcome->depth_needed && outcome->after_perf < outcome->after - 1)
        print_styled(
            out, STYLE_WARNING,
            "perf gets %.1f%% whole, as some are too deep for it: sudo sysctl kernel.perf_event_max_stack=%u\n",
            outcome->after_perf, outcome->depth_needed);
}

static void print_headline(FILE *out, const RebuildOutcome *outcome)
{
    size_t count = outcome->steps.count;
    if (outcome->mode == REBUILD_TAKEN_BACK)
        print_plain(out, count ? "The last rebuild:\n" : "There is no rebuild to undo for %s.\n", outcome->python);
    else if (!isnan(outcome->before))
        print_figures(out, outcome);
    else if (!count)
        print_plain(out, "Nothing to rebuild for %s.\n", outcome->python);
    else if (count_steps(outcome, REBUILD_PLANNED, false))
        print_plain(out, "The plan for %s:\n", outcome->python);
    else
        print_styled(out, outcome->ok ? STYLE_GOOD : STYLE_BAD, "Rebuilt %zu of %zu for %s:\n",
                     count_steps(outcome, REBUILD_INSTALLED, false), count, outcome->python);
}

/* The leftovers that have one remedy. */
typedef struct {
    const RebuildLeftover *first;
    double percent;
    StrList owners;
} LeftoverGroup;

static int largest_first(const void *a, const void *b)
{
    const LeftoverGroup *first = a, *second = b;
    return COMPARE(second->percent, first->percent) ?: COMPARE(first->first, second->first);
}

/* A step above has given its reason already. */
static const char *remedy_to_show(const RebuildOutcome *outcome, const char *remedy)
{
    VECTOR_EACH (step, &outcome->steps) {
        const char *reason = step->reason ? strstr(remedy, step->reason) : NULL;
        if (reason && text_starts_with(remedy, step->name))
            return reason + strlen(step->reason) + strspn(reason + strlen(step->reason), ". ");
    }
    return remedy;
}

static void print_leftovers(FILE *out, const RebuildOutcome *outcome)
{
    AUTO(vector_free) VECTOR(LeftoverGroup) groups = {0};
    VECTOR_EACH (entry, &outcome->left) {
        size_t index = 0;
        while (index < groups.count && !text_equal(groups.items[index].first->remedy, entry->remedy))
            index++;
        if (index == groups.count)
            VECTOR_PUSH(&groups, (LeftoverGroup){.first = entry});
        groups.items[index].percent += entry->percent;
        strlist_add_unique(&groups.items[index].owners, entry->package ?: path_base(entry->module));
    }
    VECTOR_SORT(&groups, largest_first);
    if (groups.count)
        print_styled(out, STYLE_BOLD, "What is left:\n");
    double rest = 0;
    for (size_t i = 0; i < groups.count; i++) {
        LeftoverGroup *group = &groups.items[i];
        AUTO_FREE char *owners = strlist_some(&group->owners);
        strlist_free(&group->owners);
        if (i >= GROUPS_SHOWN) {
            rest += group->percent;
            continue;
        }
        AUTO_FREE char *share = isnan(group->percent) ? xstrdup("") : xasprintf("%.1f%%", group->percent);
        const char *remedy = remedy_to_show(outcome, group->first->remedy);
        print_plain(out, "  %9s  %s (%s)\n", share, owners, obstacle_name(group->first->cause));
        if (*remedy)
            print_plain(out, INDENT "%s\n", remedy);
    }
    AUTO_FREE char *share = isnan(rest) ? xstrdup("") : xasprintf("%.1f%%", rest);
    if (groups.count > GROUPS_SHOWN)
        print_plain(out, "  %9s  %zu more, which --json lists\n", share, groups.count - GROUPS_SHOWN);
}

static void print_ways_on(FILE *out, const RebuildOutcome *outcome)
{
    if (outcome->reachable < outcome->min && outcome->unwound > outcome->reachable)
        print_plain(out,
                    "No rebuild reaches the target. `fpcc sample --true-stacks` and `perf record --call-graph "
                    "dwarf,65528` need "
                    "no frame pointers, and would get %.1f%%.\n",
                    outcome->unwound);
    if (outcome->fix)
        print_plain(out, "Run first: %s\n", outcome->fix);
    bool has_overlay = count_steps(outcome, REBUILD_INSTALLED, true);
    AUTO_STRLIST processes = {0};
    VECTOR_EACH (restart, &outcome->restarts)
        strlist_add_owned(&processes, xasprintf("%d (%s)", restart->pid, restart->name));
    AUTO_FREE char *names = strlist_some(&processes);
    if (processes.count)
        print_plain(out, "Restart these processes, which still run the old code: %s\n", names);
    if (has_overlay)
        print_plain(out, "Start your program with `fpcc exec` to run it on the overlay.\n");
    AUTO_FREE char *python = shell_quoted(outcome->python);
    if (count_steps(outcome, REBUILD_INSTALLED, false))
        print_plain(out, "To take this back: fpcc rebuild --undo%s --python %s\n", has_overlay ? " --system" : "",
                    python);
}

void rebuild_print_text(FILE *out, const RebuildOutcome *outcome)
{
    if (outcome->errors.count && !outcome->steps.count)
        return;
    print_headline(out, outcome);
    VECTOR_EACH (step, &outcome->steps)
        print_step(out, step);
    print_leftovers(out, outcome);
    print_ways_on(out, outcome);
}
