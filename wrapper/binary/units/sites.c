#include "binary/units/sites.h"

#include "binary/units/undescribed.h"
#include "binary/units/verdicts.h"

typedef struct {
    const Arch *arch;
    const Rows *rows; /* NULL unless they tell something */
    SiteTable *table;
} Recording;

static Place place_of_slot(const State *state, const Arch *arch, const Slot *slot)
{
    Value sp = state->registers[arch->sp], fp = state->registers[arch->fp];
    if (slot && state_has_record(state) && slot->address.base == fp.base)
        return (Place){PLACE_FP, (int32_t)((int64_t)slot->address.offset - fp.offset)};
    if (slot && slot->address.base == sp.base)
        return (Place){PLACE_SP, (int32_t)((int64_t)slot->address.offset - sp.offset)};
    return (Place){PLACE_UNKNOWN, 0};
}

static FrameSite site_of_state(const State *state, const Arch *arch)
{
    static const FrameState states[] = {[LINK_ABSENT] = FRAME_ABSENT,
                                        [LINK_WHOLE] = FRAME_IN_PLACE,
                                        [LINK_SHORT] = FRAME_UNKNOWN,
                                        [LINK_BROKEN] = FRAME_CLOBBERED};
    FrameSite site = {.state = states[state->link]};
    bool in_link = arch->link != NO_REGISTER && state->registers[arch->link].kind == VALUE_RETURN_ADDRESS;
    site.return_address = in_link && state->link != LINK_WHOLE
                              ? (Place){PLACE_REGISTER, 0}
                              : place_of_slot(state, arch, state_slot_holding(state, VALUE_RETURN_ADDRESS));
    site.caller_fp = state->link == LINK_ABSENT
                         ? (Place){PLACE_REGISTER, 0}
                         : place_of_slot(state, arch, state_slot_holding(state, VALUE_CALLER_FP));
    int32_t sp;
    site.has_cfa = state_sp_offset(state, arch, &sp);
    site.cfa_offset = site.has_cfa ? (int32_t)((int64_t)arch->entry_cfa_offset - sp) : 0;
    return site;
}

/* A trace follows a loop that moves sp only once, so where CFI is exact at each instruction it knows better. */
static void correct_by_row(FrameSite *site, const Arch *arch, const Row *row)
{
    if (!arch->hints || row->cfa_register != arch->sp || site->state == FRAME_IN_PLACE)
        return;
    site->has_cfa = true;
    site->cfa_offset = row->cfa_offset;
    if (row->return_address.kind == RULE_AT_CFA)
        site->return_address = (Place){PLACE_SP, (int32_t)((int64_t)row->cfa_offset + row->return_address.offset)};
    if (site->state == FRAME_CLOBBERED && row->fp.kind == RULE_AT_CFA)
        site->caller_fp = (Place){PLACE_SP, (int32_t)((int64_t)row->cfa_offset + row->fp.offset)};
}

static bool same_place(Place a, Place b)
{
    return a.base == b.base && a.offset == b.offset;
}

static bool same_site(const FrameSite *a, const FrameSite *b)
{
    return a->state == b->state && same_place(a->return_address, b->return_address) &&
           same_place(a->caller_fp, b->caller_fp) && a->has_cfa == b->has_cfa && a->cfa_offset == b->cfa_offset &&
           a->is_root == b->is_root;
}

static void record(void *context, const Instruction *instruction, const State *before)
{
    const Recording *recording = context;
    const Arch *arch = recording->arch;
    FrameSite site = site_of_state(before, arch);
    const Slot *saved = state_slot_holding(before, VALUE_CALLER_FP);
    /* For a function that turns out to reuse the register, on some other path than the one followed to here. */
    if (site.state == FRAME_ABSENT && saved)
        site.caller_fp = place_of_slot(before, arch, saved);
    if (recording->rows) {
        const Row *row = row_at(recording->rows, instruction->is.address);
        correct_by_row(&site, arch, row);
        site.is_root = row->return_address.kind == RULE_UNDEFINED;
    }
    VECTOR_PUSH(&recording->table->changes, (SiteChange){instruction->is.address, site});
}

/* Between its save and its restore, the frame register of a function that reuses it cannot be relied on. */
static void settle_saved_register(FrameSite *site, bool clobbers)
{
    if (site->state != FRAME_ABSENT || site->caller_fp.base == PLACE_REGISTER)
        return;
    if (clobbers && site->caller_fp.base == PLACE_SP && site->caller_fp.offset >= 0)
        site->state = FRAME_CLOBBERED;
    else
        site->caller_fp = (Place){PLACE_REGISTER, 0};
}

static void keep_changes(SiteTable *table, bool clobbers)
{
    SORT_BY_ADDRESS(&table->changes);
    size_t kept = 0;
    VECTOR_EACH (change, &table->changes) {
        settle_saved_register(&change->site, clobbers);
        if (!kept || !same_site(&table->changes.items[kept - 1].site, &change->site))
            table->changes.items[kept++] = *change;
    }
    table->changes.count = table->changes.capacity = kept;
    table->changes.items = xreallocarray(table->changes.items, kept, sizeof(SiteChange));
}

/* For a function that passes. False unless the row is one of a plain prologue, body or epilogue. */
static bool site_of_row(const Row *row, const Arch *arch, FrameSite *site)
{
    if (row->return_address.kind != RULE_AT_CFA || row->fp.kind == RULE_AT_FP)
        return false;
    int32_t return_offset = (int32_t)((int64_t)row->cfa_offset + row->return_address.offset);
    if (row_shows_frame(row, arch)) {
        *site = (FrameSite){
            .state = FRAME_IN_PLACE, .return_address = {PLACE_FP, return_offset}, .caller_fp = {PLACE_FP, 0}};
        return true;
    }
    *site = (FrameSite){.state = FRAME_ABSENT,
                        .return_address = {PLACE_SP, return_offset},
                        .caller_fp = {PLACE_REGISTER, 0},
                        .has_cfa = true,
                        .cfa_offset = row->cfa_offset};
    return row->cfa_register == arch->sp;
}

/*
 * A function that is called framed without being decoded changes the frame register only where its CFI says so. Its
 * rows then tell as much as a trace, which in an interpreter's loop takes longer than reading a whole recording.
 */
static bool take_sites_from_cfi(const BinaryProgram *program, Unit *unit, const Rows *rows)
{
    if (!unit->arch->hints || !rows_speak(rows, unit->arch))
        return false;
    if (!unit->judged)
        judge_unit(program, unit);
    if (unit->decoded || unit->function.verdict != VERDICT_FRAMED)
        return false;
    VECTOR_EACH (row, rows) {
        SiteChange change = {.address = row->address};
        if (!site_of_row(row, unit->arch, &change.site))
            return false;
        VECTOR_PUSH(&unit->sites->changes, change);
    }
    return true;
}

static const SiteTable *site_table(BinaryProgram *program, Unit *unit, bool must_decode)
{
    if (unit->sites && !(must_decode && unit->sites->is_from_cfi))
        return unit->sites;
    if (!unit->sites)
        unit->sites = xcalloc(1, sizeof *unit->sites);
    if (!unit->arch)
        return unit->sites;
    if (unit->region->kind == REGION_STUBS) { /* each is entered afresh, and jumps on at once unless it binds lazily */
        State entry = state_at_entry(unit->arch);
        VECTOR_PUSH(&unit->sites->changes, (SiteChange){unit->address, site_of_state(&entry, unit->arch)});
        judge_unit(program, unit);
        return unit->sites;
    }
    AUTO_ROWS(rows);
    if (unit->fde)
        cfi_read_rows(unit->fde, unit->arch, &rows);
    unit->sites->is_from_cfi = !must_decode && take_sites_from_cfi(program, unit, &rows);
    if (unit->sites->is_from_cfi)
        return unit->sites;
    unit->sites->changes.count = 0;
    bool is_root = rows.count && rows.items->return_address.kind == RULE_UNDEFINED;
    Recording recording = {unit->arch, is_root || rows_speak(&rows, unit->arch) ? &rows : NULL, unit->sites};
    Trace result = trace_unit(program, unit, &rows, (TraceRequest){.observe = record, .context = &recording});
    if (!unit->judged || !unit->decoded)
        judge_by_trace(program, unit, &result, &rows);
    settle_undescribed(program, unit);
    keep_changes(unit->sites, result.clobber.found && !result.has_record);
    return unit->sites;
}

FrameSite program_site(BinaryProgram *program, uint64_t address, bool must_decode)
{
    Unit *unit = unit_at(program, address);
    const SiteChange *change = unit ? LAST_UP_TO(&site_table(program, unit, must_decode)->changes, address) : NULL;
    FrameSite site = change ? change->site : (FrameSite){.state = FRAME_UNKNOWN};
    if (unit) {
        uint64_t entry = image_code_address(&program->image, program->image.entry);
        site.function = &unit->function;
        site.has_cfi = unit->fde != NULL;
        site.is_root = site.is_root || (entry && unit == unit_at(program, entry));
        site.is_signal_frame = unit->fde && unit->fde->cie->signal_frame;
    }
    return site;
}
