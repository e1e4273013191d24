#include "profile/profile.h"

#include "audit/unwind.h"
#include "profile/counter.h"

static void keep_stack(Profile *profile, StackClass class, const SampledSymbol *culprit, const Frame *frames,
                       size_t count)
{
    profile->key.count = 0;
    VECTOR_PUSH(&profile->key, class);
    VECTOR_PUSH(&profile->key, (uintptr_t)culprit);
    while (count--)
        VECTOR_PUSH(&profile->key, (uintptr_t)frames[count].code->symbol);
    counter_add(&profile->stacks, profile->key.items, profile->key.count * sizeof *profile->key.items);
}

/* Where the CFI gets no further than the chain did, the chain is still the best that is known. */
static void keep_best_stack(Profile *profile, UnwindStep end)
{
    const Audit *audit = &profile->audit;
    const FrameList *truth = &profile->truth;
    size_t count = audit->class == STACK_BROKEN ? audit->culprit + 1 : audit->frames.count;
    if (profile->keeps_true_stacks && (end == STEP_TAKEN || (!audit->reached_root && truth->count > count)))
        keep_stack(profile, end == STEP_TAKEN ? STACK_COMPLETE : STACK_TRUNCATED, NULL, truth->items, truth->count);
    else
        keep_stack(profile, audit->class, audit_culprit(audit), audit->frames.items, count);
}

static void add_profilers_view(Profile *profile, const Snapshot *snapshot, CodeLookup lookup)
{
    const Audit *audit = &profile->audit;
    ProfilerView *view = &profile->profiler;
    view->samples++;
    bool fits = snapshot->kernel_depth + audit->records < profile->depth_limit;
    bool was_cut_off = snapshot->at_limit && snapshot->depth && audit->records == snapshot->depth;
    if (audit->misleading)
        return;
    if (fits && audit->reached_root) {
        view->whole++;
        return;
    }
    if (fits && !was_cut_off)
        return;
    if (!audit->reached_root && !snapshot->carries_on) { /* only to measure it */
        Snapshot further = *snapshot;
        further.carries_on = true;
        audit_stack(&further, lookup, &profile->deeper);
        audit = &profile->deeper;
    }
    if (audit->misleading)
        return;
    view->too_deep++;
    view->deepest_is_bound |= !audit->reached_root;
    if (snapshot->kernel_depth + audit->records >= view->deepest)
        view->deepest = snapshot->kernel_depth + audit->records + 1;
}

static void compare(Comparison *comparison, const Audit *audit, const FrameList *truth, UnwindStep end)
{
    size_t shared = 0;
    while (shared < audit->sound && shared < truth->count && audit->frames.items[shared].pc == truth->items[shared].pc)
        shared++;
    bool finished = end == STEP_TAKEN, differs = shared < truth->count;
    bool same = finished && !differs && shared == audit->frames.count;
    comparison->finished += finished;
    comparison->ran_out += end == STEP_RAN_OUT;
    comparison->without_cfi += end == STEP_UNKNOWN;
    comparison->agreeing += same;
    if (audit->class == STACK_COMPLETE) {
        comparison->compared += finished || differs;
        comparison->confirmed += same;
    }
    needs_add(&comparison->needs, truth, finished, audit);
}

void profile_add(Profile *profile, const Snapshot *snapshot, CodeLookup lookup)
{
    Audit *audit = &profile->audit;
    audit_stack(snapshot, lookup, audit);
    profile->samples++;
    profile->classes[audit->class]++;
    profile->unverified += audit->unverified;
    profile->unreadable += audit->unreadable;
    profile->may_be_cut += audit->may_be_cut;
    add_profilers_view(profile, snapshot, lookup);
    const SampledSymbol *culprit = audit_culprit(audit);
    if (culprit)
        counter_add(audit->class == STACK_EXCUSED ? &profile->excused : &profile->blamed, &culprit, sizeof(void *));
    bool unwinds = profile->compares || profile->keeps_true_stacks;
    UnwindStep end = unwinds ? unwind_stack(snapshot, lookup, &profile->truth) : STEP_UNKNOWN;
    profile->truly_whole += unwinds && (end == STEP_TAKEN || audit->class == STACK_COMPLETE);
    if (profile->keeps_stacks)
        keep_best_stack(profile, end);
    if (profile->compares)
        compare(&profile->comparison, audit, &profile->truth, end);
}

void profile_add_in_kernel(Profile *profile, const Snapshot *snapshot, CodeLookup lookup, bool is_judged)
{
    ProfilerView *view = &profile->profiler;
    view->in_kernel++;
    if (!snapshot) {
        view->samples++;
        return;
    }
    uint64_t whole_before = view->whole;
    if (is_judged) {
        profile_add(profile, snapshot, lookup);
    } else {
        audit_stack(snapshot, lookup, &profile->audit);
        add_profilers_view(profile, snapshot, lookup);
    }
    view->whole_in_kernel += view->whole - whole_before;
    if (profile->audit.misleading)
        counter_add(&view->cutting_kernel, &profile->audit.misleading->module, sizeof(char *));
}

void profile_free(Profile *profile)
{
    hashmap_free(&profile->profiler.cutting_kernel, NULL);
    hashmap_free(&profile->blamed, NULL);
    hashmap_free(&profile->excused, NULL);
    hashmap_free(&profile->stacks, NULL);
    needs_free(&profile->comparison.needs);
    vector_free(&profile->audit.frames);
    vector_free(&profile->deeper.frames);
    vector_free(&profile->truth);
    vector_free(&profile->key);
}
