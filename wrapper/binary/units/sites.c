#include "binary/units/sites.h"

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

static const SiteTable *site_table(const BinaryProgram *program, Unit *unit)
{
    if (unit->sites)
        return unit->sites;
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
    bool is_root = rows.count && rows.items->return_address.kind == RULE_UNDEFINED;
    Recording recording = {unit->arch, is_root || rows_speak(&rows, unit->arch) ? &rows : NULL, unit->sites};
    Trace result = trace_unit(program, unit, &rows, (TraceRequest){.observe = record, .context = &recording});
    if (!unit->judged || !unit->decoded)
        judge_by_trace(program, unit, &result, &rows);
    keep_changes(unit->sites, result.clobber.found && !result.has_record);
    return unit->sites;
}

FrameSite program_site(BinaryProgram *program, uint64_t address)
{
    Unit *unit = unit_at(program, address);
    const SiteChange *change = unit ? LAST_UP_TO(&site_table(program, unit)->changes, address) : NULL;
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
