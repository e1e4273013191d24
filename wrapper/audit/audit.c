#include "audit/audit.h"

#include "audit/unwind.h"
#include "base/text.h"

#define NO_FRAME SIZE_MAX

/* Where the walk is, and what it has met. */
typedef struct {
    const Snapshot *snapshot;
    FrameList *frames;
    Registers registers;
    size_t next;    /* the entry of the chain that the frame register leads to */
    bool off_chain; /* past a cut: only the stack copy leads on */
    bool hidden;    /* a gap hides this frame from the chain */

    size_t records;

    size_t first_blamed, first_excused, first_doubted;
    const SampledSymbol *misleading;
    bool may_be_cut;
    bool unverified;   /* it passed a bad link without CFI */
    bool missed_frame; /* it could not recover the caller of a leaf */
    bool unreadable;   /* it ended at a part of the stack that the source could not read */
} AuditWalk;

const char *stack_class_name(StackClass class)
{
    static const char *const names[] = {"complete", "gapped", "broken", "truncated", "excused"};
    return names[class];
}

ChainLink frame_link(const Frame *frame)
{
    const FrameSite *site = &frame->code->site;
    Verdict verdict = frame->code->symbol->verdict;
    if (site->is_signal_frame)
        return LINK_GAP;
    if (frame->code->symbol->doubt)
        return LINK_DOUBTED;
    if (site->is_root || site->state == FRAME_IN_PLACE)
        return LINK_SOUND;
    if (site->state != FRAME_ABSENT)
        return LINK_CUT;
    /* The calls that a passing function makes outside its frame are those to thunks and TLS descriptors. */
    bool passes = verdict == VERDICT_FRAMED || verdict == VERDICT_LEAF;
    return passes || (frame->interrupted && verdict != VERDICT_FRAMELESS) ? LINK_LEAF : LINK_GAP;
}

/* The checker says where the caller is, and the CFI, where it agrees, adds the other registers. */
static UnwindStep recover_caller(const AuditWalk *walk, const SampledCode *code, Registers *caller)
{
    const Machine *machine = walk->snapshot->machine;
    if (code->site.is_signal_frame)
        return unwind_signal(walk->snapshot, &walk->registers, caller);
    UnwindStep step = unwind_by_site(&code->site, walk->snapshot, &walk->registers, caller);
    Registers full;
    if (!code->cfi || cfi_row_step(code->cfi, walk->snapshot, &walk->registers, &full) != STEP_TAKEN)
        return step;
    bool differs = step == STEP_TAKEN && full.value[machine->pc] != caller->value[machine->pc];
    if (differs && code->symbol->verdict != VERDICT_TOOLCHAIN) /* only CFI follows a PLT through lazy binding */
        return step;
    uint64_t fp;
    if (step == STEP_TAKEN && register_get(caller, machine->fp, &fp))
        register_set(&full, machine->fp, fp);
    *caller = full;
    return STEP_TAKEN;
}

/* Neither the chain nor the copy holds the record that the frame register points at. */
static UnwindStep end_without_record(AuditWalk *walk)
{
    if (walk->off_chain || walk->snapshot->at_limit)
        return STEP_RAN_OUT;
    uint64_t record;
    walk->unreadable = !walk->snapshot->lacks_copy &&
                       register_get(&walk->registers, walk->snapshot->machine->fp, &record) &&
                       snapshot_missed_page(walk->snapshot, record);
    return walk->unreadable ? STEP_RAN_OUT : STEP_UNKNOWN;
}

/* Takes the record that the frame register points at. `owner` made it, or is NULL if that is not known. */
static UnwindStep follow_record(AuditWalk *walk, const SampledCode *owner)
{
    const Snapshot *snapshot = walk->snapshot;
    const Machine *machine = snapshot->machine;
    uint64_t record = 0, pc, fp;
    bool located = register_get(&walk->registers, machine->fp, &record);
    if (!walk->off_chain && walk->next < snapshot->depth)
        pc = snapshot->chain[walk->next++];
    else if (!walk->off_chain && snapshot->at_limit && !snapshot->carries_on)
        return STEP_RAN_OUT;
    else if (!located || !snapshot_word(snapshot, record + WORD_SIZE, &pc))
        return end_without_record(walk);
    pc &= snapshot->address_mask;
    walk->records++;

    Registers caller;
    if (!owner || snapshot->lacks_copy || recover_caller(walk, owner, &caller) != STEP_TAKEN ||
        caller.value[machine->pc] != pc)
        caller.known = 0;
    uint64_t sp;
    if (located && machine->link == MACHINE_NO_REGISTER && !register_get(&caller, machine->sp, &sp))
        register_set(&caller, machine->sp, record + RECORD_SIZE);
    register_set(&caller, machine->pc, pc);
    register_forget(&caller, machine->fp);
    if (located && snapshot_word(snapshot, record, &fp))
        register_set(&caller, machine->fp, fp);
    walk->registers = caller;
    walk->hidden = false;
    return STEP_TAKEN;
}

static void note_misleading(AuditWalk *walk, size_t frame)
{
    if (!walk->misleading)
        walk->misleading = walk->frames->items[frame].code->symbol;
}

static void note_bad_link(AuditWalk *walk, ChainLink link)
{
    size_t last = walk->frames->count - 1;
    bool excused = symbol_excuses(walk->frames->items[last].code->symbol);
    size_t *first = excused ? &walk->first_excused : &walk->first_blamed;
    if (*first == NO_FRAME)
        *first = last;
    if (last || link == LINK_CUT)
        note_misleading(walk, last);
}

/* The chain is all that can lead past such a frame. */
static UnwindStep follow_in_doubt(AuditWalk *walk)
{
    size_t last = walk->frames->count - 1;
    const SampledSymbol *symbol = walk->frames->items[last].code->symbol;
    if (walk->first_doubted == NO_FRAME)
        walk->first_doubted = last;
    walk->may_be_cut |= symbol->doubt != DOUBT_UNRECORDED && !symbol->allowed;
    return follow_record(walk, NULL);
}

static UnwindStep pass_unrecorded_caller(AuditWalk *walk)
{
    static const SampledSymbol unrecorded = {.module = "[unrecorded]",
                                             .label = "[caller of a leaf]",
                                             .verdict = VERDICT_UNKNOWN,
                                             .doubt = DOUBT_UNRECORDED,
                                             .reason = "is not in a recording that has no copies of the stack"};
    static const SampledCode caller = {.symbol = &unrecorded, .site.state = FRAME_UNKNOWN};
    VECTOR_PUSH(walk->frames, (Frame){0, false, &caller});
    return follow_in_doubt(walk);
}

/* Steps out of a function whose frame record is not in place. `interrupted` is set for the frame that it comes to. */
static UnwindStep step_around(AuditWalk *walk, const SampledCode *code, ChainLink link, bool *interrupted)
{
    bool signal = code->site.is_signal_frame;
    if (signal && walk->snapshot->machine->signal_adds_record && walk->next < walk->snapshot->depth)
        walk->next++;
    Registers caller;
    UnwindStep step = recover_caller(walk, code, &caller);
    if (link != LINK_LEAF && (step != STEP_TAKEN || !(code->cfi || signal)))
        walk->unverified = true;
    if (step == STEP_TAKEN) {
        walk->registers = caller;
        walk->hidden |= link == LINK_GAP;
        *interrupted = signal;
        return STEP_TAKEN;
    }
    if (link == LINK_CUT)
        return step;
    bool misses_caller = link == LINK_LEAF && !code->is_trampoline;
    if (misses_caller && walk->snapshot->lacks_copy)
        return pass_unrecorded_caller(walk);
    walk->missed_frame |= misses_caller;
    return follow_record(walk, NULL);
}

/* STEP_TAKEN if it comes to the root. */
static UnwindStep walk_frames(AuditWalk *walk, CodeLookup lookup)
{
    for (bool interrupted = true; walk->frames->count < unwind_frame_limit(walk->snapshot);) {
        uint64_t pc = walk->registers.value[walk->snapshot->machine->pc];
        Frame frame = {pc, interrupted, lookup.find(lookup.context, walk->snapshot, &walk->registers, interrupted)};
        if (!frame.code)
            break;
        VECTOR_PUSH(walk->frames, frame);
        if (frame.code->site.is_root) {
            /* The chain skips a hidden root, and gets no further unless the root has a record. */
            walk->off_chain |= walk->hidden && frame.code->site.state != FRAME_IN_PLACE;
            if (walk->off_chain)
                note_misleading(walk, 0);
            return STEP_TAKEN;
        }
        ChainLink link = frame_link(&frame);
        if (link >= LINK_GAP)
            note_bad_link(walk, link);
        walk->off_chain |= link == LINK_CUT;
        if (walk->off_chain && walk->first_blamed != NO_FRAME)
            break;
        interrupted = false;
        UnwindStep step = link == LINK_SOUND     ? follow_record(walk, frame.code)
                          : link == LINK_DOUBTED ? follow_in_doubt(walk)
                                                 : step_around(walk, frame.code, link, &interrupted);
        if (step != STEP_TAKEN)
            return step;
    }
    return STEP_UNKNOWN;
}

/* On its way to a handler, the exception unwinder overwrites its own frame record, so what seems to follow is false. */
static void stop_at_unwinder(FrameList *frames)
{
    VECTOR_EACH (frame, frames)
        if (frame->code->symbol->label && text_starts_with(frame->code->symbol->label, "_Unwind_"))
            frames->count = (size_t)(frame - frames->items) + 1;
}

/* The walk ended before the root. Unless something explains that, the last function seen must answer for it. */
static void note_dead_end(AuditWalk *walk)
{
    static const SampledSymbol unmapped = {.module = "[unmapped]",
                                           .label = "[unmapped]",
                                           .verdict = VERDICT_UNKNOWN,
                                           .cause = CAUSE_UNREADABLE,
                                           .reason = "runs where fpcc knows of no code"};
    static const SampledCode nowhere = {.symbol = &unmapped, .site.state = FRAME_UNKNOWN};
    if (!walk->frames->count)
        VECTOR_PUSH(walk->frames, (Frame){walk->registers.value[walk->snapshot->machine->pc], true, &nowhere});
    if (walk->first_blamed == NO_FRAME && walk->first_excused == NO_FRAME)
        stop_at_unwinder(walk->frames);
    /* The root may be in a file that is missing. */
    if (!walk->unverified && walk->frames->items[walk->frames->count - 1].code->symbol->doubt != DOUBT_MISSING_FILE)
        note_bad_link(walk, LINK_CUT);
    walk->off_chain = walk->unverified = true;
}

static StackClass classify(const AuditWalk *walk, UnwindStep end)
{
    if (walk->first_blamed != NO_FRAME)
        return walk->off_chain ? STACK_BROKEN : STACK_GAPPED;
    if (walk->first_excused != NO_FRAME || (walk->first_doubted != NO_FRAME && end != STEP_RAN_OUT))
        return STACK_EXCUSED;
    return end == STEP_TAKEN && !walk->missed_frame ? STACK_COMPLETE : STACK_TRUNCATED;
}

void audit_stack(const Snapshot *snapshot, CodeLookup lookup, Audit *audit)
{
    AuditWalk walk = {.snapshot = snapshot,
                      .frames = &audit->frames,
                      .registers = snapshot->registers,
                      .first_blamed = NO_FRAME,
                      .first_excused = NO_FRAME,
                      .first_doubted = NO_FRAME};
    audit->frames.count = 0;
    UnwindStep end = walk_frames(&walk, lookup);
    if (end == STEP_UNKNOWN)
        note_dead_end(&walk);

    size_t first_bad = walk.first_blamed < walk.first_excused ? walk.first_blamed : walk.first_excused;
    audit->class = classify(&walk, end);
    audit->culprit = walk.first_blamed != NO_FRAME ? walk.first_blamed : first_bad;
    if (audit->class == STACK_EXCUSED && first_bad == NO_FRAME)
        audit->culprit = walk.first_doubted;
    audit->sound = first_bad == NO_FRAME ? audit->frames.count : first_bad + 1;
    audit->records = walk.records;
    audit->misleading = walk.misleading;
    audit->reached_root = end == STEP_TAKEN;
    audit->unverified = audit->class == STACK_EXCUSED && (walk.unverified || walk.first_doubted != NO_FRAME);
    audit->may_be_cut = audit->class == STACK_EXCUSED && walk.may_be_cut;
    audit->unreadable = walk.unreadable;
}

const SampledSymbol *audit_culprit(const Audit *audit)
{
    return audit->culprit == NO_FRAME ? NULL : audit->frames.items[audit->culprit].code->symbol;
}
