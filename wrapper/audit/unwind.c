#include "audit/unwind.h"

static UnwindStep read_place(const Snapshot *snapshot, const Registers *registers, Place place, unsigned home,
                             uint64_t *value)
{
    const Machine *machine = snapshot->machine;
    if (place.base == PLACE_REGISTER)
        return register_get(registers, home, value) ? STEP_TAKEN : STEP_UNKNOWN;
    uint64_t base;
    if (place.base == PLACE_UNKNOWN ||
        !register_get(registers, place.base == PLACE_SP ? machine->sp : machine->fp, &base))
        return STEP_UNKNOWN;
    return snapshot_word(snapshot, base + (uint64_t)place.offset, value) ? STEP_TAKEN : STEP_RAN_OUT;
}

UnwindStep unwind_by_site(const FrameSite *site, const Snapshot *snapshot, const Registers *callee, Registers *caller)
{
    const Machine *machine = snapshot->machine;
    uint64_t value;
    UnwindStep step = read_place(snapshot, callee, site->return_address, machine->link, &value);
    if (step != STEP_TAKEN)
        return step;
    caller->known = 0;
    register_set(caller, machine->pc, value & snapshot->address_mask);
    Place caller_fp = site->state == FRAME_ABSENT ? (Place){.base = PLACE_REGISTER} : site->caller_fp;
    if (read_place(snapshot, callee, caller_fp, machine->fp, &value) == STEP_TAKEN)
        register_set(caller, machine->fp, value);
    if (site->has_cfa && register_get(callee, machine->sp, &value))
        register_set(caller, machine->sp, value + (uint64_t)site->cfa_offset);
    return STEP_TAKEN;
}

UnwindStep unwind_signal(const Snapshot *snapshot, const Registers *trampoline, Registers *interrupted)
{
    const Machine *machine = snapshot->machine;
    uint64_t sp;
    if (!register_get(trampoline, machine->sp, &sp))
        return STEP_UNKNOWN;
    Reader reader = snapshot_reader(snapshot, sp + machine->signal_offset);
    return registers_read(&reader, machine->signal_order, interrupted) ? STEP_TAKEN : STEP_RAN_OUT;
}

size_t unwind_frame_limit(const Snapshot *snapshot)
{
    /* Each entry of the chain may hide a caller. */
    return 2 * snapshot->depth + snapshot->stack.size / WORD_SIZE + 2;
}

static UnwindStep step_without_guessing(const SampledCode *code, const Snapshot *snapshot, const Registers *callee,
                                        Registers *caller)
{
    if (code->site.is_signal_frame)
        return unwind_signal(snapshot, callee, caller);
    if (code->cfi)
        return cfi_row_step(code->cfi, snapshot, callee, caller);
    if (!code->is_trampoline)
        return STEP_UNKNOWN;
    UnwindStep step = unwind_by_site(&code->site, snapshot, callee, caller);
    /* A trampoline touches no other register that calls keep. */
    uint64_t value;
    for (unsigned number = 0; step == STEP_TAKEN && number < MACHINE_REGISTER_COUNT; number++)
        if (number != snapshot->machine->fp && snapshot->machine->preserved >> number & 1 &&
            register_get(callee, number, &value))
            register_set(caller, number, value);
    return step;
}

UnwindStep unwind_stack(const Snapshot *snapshot, CodeLookup lookup, FrameList *frames)
{
    Registers registers = snapshot->registers, caller;
    frames->count = 0;
    for (bool interrupted = true; frames->count < unwind_frame_limit(snapshot); registers = caller) {
        uint64_t pc = registers.value[snapshot->machine->pc];
        const SampledCode *code = lookup.find(lookup.context, snapshot, &registers, interrupted);
        if (!code)
            break;
        VECTOR_PUSH(frames, (Frame){pc, interrupted, code});
        if (code->site.is_root)
            return STEP_TAKEN;
        UnwindStep step = step_without_guessing(code, snapshot, &registers, &caller);
        if (step != STEP_TAKEN)
            return step;
        interrupted = code->site.is_signal_frame;
    }
    return STEP_UNKNOWN;
}
