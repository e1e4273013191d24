#include "binary/units/verdicts.h"

#include "binary/runtime_names.h"
#include "binary/units/shortcut.h"

static const char CLOBBERS[] = "uses the frame register for data";
static const char FRAMELESS[] = "calls without a frame";

static bool is_toolchain(const Unit *unit, const Rows *rows)
{
    if (unit->is_toolchain || unit->region->kind == REGION_STARTUP || (unit->fde && unit->fde->cie->signal_frame))
        return true;
    return rows && rows->count && rows->items->return_address.kind == RULE_UNDEFINED;
}

static bool is_from_assembly(const Unit *unit)
{
    return unit->from_assembly || unit_opens_by_hand(unit) ||
           (unit->symbol && unit->symbol->source && is_assembly_source(unit->symbol->source));
}

void refine_cause(Unit *unit)
{
    Function *function = &unit->function;
    if (function->cause != CAUSE_FLAGS)
        return;
    if (is_from_assembly(unit)) {
        function->cause = CAUSE_ASSEMBLY;
    } else if (unit->library) {
        function->cause = CAUSE_PREBUILT;
        function->library = unit->library;
    }
}

typedef struct {
    Verdict verdict;
    Cause cause;
    const char *reason;
    uint64_t at;
} VerdictGround;

INLINE void conclude(Unit *unit, const Rows *rows, VerdictGround finding)
{
    if (unit->region->kind == REGION_STUBS || (!verdict_passes(finding.verdict) && is_toolchain(unit, rows)))
        finding.verdict = VERDICT_TOOLCHAIN;
    Function *function = &unit->function;
    bool offends = !verdict_passes(finding.verdict);
    function->verdict = finding.verdict;
    function->cause = offends ? finding.cause : CAUSE_NONE;
    function->reason = offends ? finding.reason : NULL;
    function->at = offends ? (uint32_t)(finding.at - unit->address) : 0;
    function->library = PREBUILT_NONE;
    refine_cause(unit);
    unit->judged = true;
}

static Cause cause_of(const BinaryProgram *program, const Unit *unit, const Trace *trace, const Rows *rows)
{
    bool has_cfi = rows && rows->count;
    if (has_cfi && trace->clobber.found && row_shows_frame(row_at(rows, trace->clobber.address), unit->arch))
        return CAUSE_INLINE_ASSEMBLY;
    if (trace->clobbers_own_frame || program->image.is_go)
        return CAUSE_ASSEMBLY;
    /* A compiler's CFI describes every change of sp. */
    if (has_cfi)
        return trace->moves_sp && !rows_speak(rows, unit->arch) ? CAUSE_ASSEMBLY : CAUSE_FLAGS;
    /* In a linked file, settle_undescribed decides later. */
    return program->image.relocatable && !program->image.has_compiler ? CAUSE_ASSEMBLY : CAUSE_FLAGS;
}

void judge_by_trace(const BinaryProgram *program, Unit *unit, const Trace *trace, const Rows *rows)
{
    Cause cause = cause_of(program, unit, trace, rows);
    const struct {
        const TraceEvent *event;
        VerdictGround finding;
    } by_precedence[] = {
        {&trace->clobber, {VERDICT_CLOBBERS, cause, CLOBBERS, 0}},
        {&trace->frameless_call, {VERDICT_FRAMELESS, cause, FRAMELESS, 0}},
        {&trace->unlinked, {VERDICT_CLOBBERS, cause, "moves the stack pointer without a back chain", 0}},
        {&trace->invalid, {VERDICT_UNKNOWN, CAUSE_UNREADABLE, "has an instruction that cannot be decoded", 0}},
        {&trace->too_complex, {VERDICT_UNKNOWN, CAUSE_UNREADABLE, "has too many paths to follow", 0}},
    };
    VerdictGround finding = {.verdict = trace->has_record ? VERDICT_FRAMED : VERDICT_LEAF};
    for (size_t i = 0; i < COUNT_OF(by_precedence) && verdict_passes(finding.verdict); i++) {
        if (by_precedence[i].event->found) {
            finding = by_precedence[i].finding;
            finding.at = by_precedence[i].event->address;
        }
    }
    conclude(unit, rows, finding);
    unit->decoded = true;
    unit->dispatches = trace->dispatches;
}

/* Where CFI cannot show a frame, a .cold part has one if its function does, which is the FDE before its own. */
static bool inherits_frame(const BinaryProgram *program, const Unit *unit, const Rows *rows)
{
    FunctionCode code = unit_code(program, unit);
    if (unit->arch->hints || !rows || !rows->count || row_is_entry(row_at(rows, trace_start(&code, rows)), unit->arch))
        return false;
    const Unit *parent = unit_at(program, unit->fde->previous);
    return parent && parent != unit && trace(&(TraceRequest){.code = unit_code(program, parent)}).has_record;
}

Trace trace_unit(const BinaryProgram *program, const Unit *unit, const Rows *rows, TraceRequest request)
{
    request.code = unit_code(program, unit);
    request.rows = rows;
    request.given = unit->given;
    request.assume_frame = inherits_frame(program, unit, rows);
    Trace result = trace(&request);
    if (!unit->arch->other_fp || result.has_record)
        return result;
    Arch other = *unit->arch;
    other.fp = other.other_fp;
    Trace second = trace(&(TraceRequest){.code = {&program->image, &other, unit->region, unit->address, result.end}});
    return second.has_record ? second : result;
}

/* `end` is where the rows stop. Only a clobber is sure whatever follows. */
static bool judge_by_cfi(const BinaryProgram *program, Unit *unit, const Rows *rows, uint64_t end)
{
    FunctionCode code = unit_code(program, unit);
    bool is_whole = end == code.end;
    code.end = end;
    VerdictGround finding = {.cause = CAUSE_FLAGS};
    if (!rows->count || !verdict_from_cfi(&code, rows, &finding.verdict, &finding.at) ||
        (!is_whole && finding.verdict != VERDICT_CLOBBERS))
        return false;
    finding.reason = finding.verdict == VERDICT_CLOBBERS ? CLOBBERS : FRAMELESS;
    conclude(unit, rows, finding);
    return true;
}

void judge_unit(const BinaryProgram *program, Unit *unit)
{
    if (unit->region->kind == REGION_STUBS) {
        conclude(unit, NULL, (VerdictGround){.verdict = VERDICT_TOOLCHAIN});
        return;
    }
    AUTO_ROWS(rows);
    /* Go's CFI never mentions the frame register. */
    if (unit->fde && unit->arch->hints && !program->deep && !program->image.is_go) {
        uint64_t end = cfi_read_first_rows(unit->fde, unit->arch, &rows), whole = unit->address + unit->function.size;
        if (judge_by_cfi(program, unit, &rows, end))
            return;
        if (end != whole) {
            cfi_read_rows(unit->fde, unit->arch, &rows);
            if (judge_by_cfi(program, unit, &rows, whole))
                return;
        }
    } else if (unit->fde) {
        cfi_read_rows(unit->fde, unit->arch, &rows);
    }
    Trace result = trace_unit(program, unit, &rows, (TraceRequest){0});
    judge_by_trace(program, unit, &result, &rows);
}
