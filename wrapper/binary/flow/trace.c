#include "binary/flow/trace.h"

#include "binary/flow/probe.h"
#include "binary/flow/walk.h"

/* A function is traced again when its end moves, or when some of it turns out to be data. */
#define ATTEMPT_LIMIT 4
#define CONSTANTS_REACH 256
#define PREFETCH_LIMIT 2048

/* The first address from `address` on that is not accounted for, or the end of the code. */
static uint64_t next_hole(const Walk *walk, uint64_t address)
{
    for (;;) {
        uint64_t offset = address - walk->code.start;
        if (offset < walk->marks.count) {
            const uint8_t *hole = memchr(walk->marks.items + offset, MARK_NONE, walk->marks.count - (size_t)offset);
            address = walk->code.start + (hole ? (size_t)(hole - walk->marks.items) : walk->marks.count);
        }
        uint64_t next = code_skip_filler(&walk->code, address);
        if (next == address)
            return address;
        address = next;
    }
}

static uint64_t end_of_marks(const Walk *walk, uint64_t limit)
{
    uint64_t end = walk->code.start + walk->marks.count;
    for (end = end < limit ? end : limit; end > walk->code.start && walk_mark_at(walk, end - 1) == MARK_NONE;)
        end--;
    return end;
}

static const State *framed_candidate(const Walk *walk)
{
    if (walk->at_dispatch.known)
        return &walk->at_dispatch.state;
    return walk->at_call.known ? &walk->at_call.state : walk->request->given;
}

static State state_by_cfi(const Walk *walk, uint64_t hole)
{
    const Arch *arch = walk->code.arch;
    const Row *row = row_at(walk->rows, hole);
    const Candidate *candidates[] = {&walk->at_dispatch, &walk->at_call};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i]->known && state_agrees_with_row(&candidates[i]->state, arch, row))
            return candidates[i]->state;
    return state_from_row(arch, row, walk->result.has_record || walk->request->assume_frame);
}

/* A block that no visible jump reaches is a case of a switch, an exception handler or another entry point. */
static State state_of_hole(const Walk *walk, uint64_t hole, StackProbe look)
{
    if (walk->rows)
        return state_by_cfi(walk, hole);
    const State *framed = framed_candidate(walk);
    return framed && look != PROBE_FUNCTION ? *framed : state_at_entry(walk->code.arch);
}

static bool is_jumped_over(Walk *walk, uint64_t address)
{
    walk->result.effort += walk->framed_jumps.count / 64;
    VECTOR_EACH (span, &walk->framed_jumps)
        if (span->address < address && address <= span->end)
            return true;
    return false;
}

/* Whether a hole looks like more of a function whose end is not known. */
static bool continues(const Walk *walk, uint64_t hole, StackProbe look)
{
    if (code_changes_set(&walk->code, hole))
        return false;
    if (walk->at_dispatch.known)
        return look == PROBE_FRAGMENT || look == PROBE_UNCLEAR;
    return walk->dispatches_at_entry && look == PROBE_FRAGMENT;
}

/* Data is passed over as a whole, unless the cases of a switch may lie in it. */
static uint64_t skip_data(const Walk *walk, uint64_t hole)
{
    hole += walk->code.arch->alignment;
    if (!walk->at_dispatch.known && !walk->dispatches_at_entry)
        while (hole < walk->code.end && walk_mark_at(walk, hole) == MARK_NONE)
            hole++;
    return hole;
}

/* ARM keeps constants between the cases of a switch, which may be read only by the cases that follow them. */
static uint64_t skip_constants(const Walk *walk, uint64_t hole)
{
    const FunctionCode *code = &walk->code;
    uint64_t next = hole;
    while (walk->at_dispatch.known && next - hole < CONSTANTS_REACH && next < code->end && code_changes_set(code, next))
        next += code->arch->alignment;
    return next != hole && next < code->end && !code_changes_set(code, next) && probe(code, next) == PROBE_FRAGMENT
               ? next
               : hole;
}

/* Returns where the function ends, if it is open-ended. */
static uint64_t fill_holes(Walk *walk)
{
    for (uint64_t hole = walk->code.start; (hole = next_hole(walk, hole)) < walk->code.end;) {
        uint64_t after_constants = walk->request->open_ended ? skip_constants(walk, hole) : hole;
        if (after_constants != hole) {
            hole = after_constants;
            continue;
        }
        StackProbe look = walk->rows && !walk->code.arch->hints ? PROBE_UNCLEAR : probe(&walk->code, hole);
        walk->result.effort++;
        if (walk->request->open_ended && !continues(walk, hole, look) && !is_jumped_over(walk, hole))
            return hole;
        if (look == PROBE_DATA) {
            hole = skip_data(walk, hole);
        } else {
            State state = state_of_hole(walk, hole, look);
            walk_from(walk, hole, &state);
        }
    }
    return walk->code.end;
}

uint64_t trace_start(const FunctionCode *code, const Rows *rows)
{
    uint64_t after_nops = code_skip_filler(code, code->start);
    return after_nops < code->end && row_at(rows, after_nops) != rows->items ? after_nops : code->start;
}

static void walk_from_start(Walk *walk)
{
    const FunctionCode *code = &walk->code;
    uint64_t start = walk->rows ? trace_start(code, walk->rows) : code->start;
    State state = walk->request->given ? *walk->request->given : state_at_entry(code->arch);
    if (walk->rows)
        state = state_from_row(code->arch, row_at(walk->rows, start), walk->request->assume_frame);
    walk_from(walk, start, &state);
}

static void mark_known_data(Walk *walk)
{
    const Ranges *data = &walk->code.image->data;
    for (size_t i = COUNT_UP_TO(data, walk->code.start); i < data->count && data->items[i].address < walk->code.end;
         i++)
        walk_mark(walk, data->items[i].address, data->items[i].end - data->items[i].address, MARK_DATA);
}

/* Forgets all but where the data is. */
static void start_over(Walk *walk)
{
    if (walk->marks.count > walk->code.end - walk->code.start)
        walk->marks.count = (size_t)(walk->code.end - walk->code.start);
    VECTOR_EACH (mark, &walk->marks)
        *mark = *mark == MARK_DATA ? MARK_DATA : MARK_NONE;
    vector_free(&walk->framed_jumps);
    size_t effort = walk->result.effort + walk->result.instructions;
    *walk = (Walk){.request = walk->request,
                   .rows = walk->rows,
                   .code = walk->code,
                   .result.effort = effort,
                   .marks = walk->marks,
                   .jumps = walk->jumps,
                   .returns = walk->returns};
}

/* False if the function has to be traced again. */
static bool attempt(Walk *walk)
{
    walk_from_start(walk);
    uint64_t end = fill_holes(walk);
    if (walk->tail_call && walk->tail_call < end && !is_jumped_over(walk, walk->tail_call))
        end = walk->tail_call;
    size_t inside = (size_t)(end - walk->code.start);
    bool strayed =
        inside < walk->marks.count && memchr(walk->marks.items + inside, MARK_CODE, walk->marks.count - inside);
    walk->code.end = end;
    return !strayed && !walk->ran_into_data;
}

Trace trace(const TraceRequest *request)
{
    const FunctionCode *code = &request->code;
    Walk walk = {.request = request, .code = *code};
    walk.rows = request->rows && rows_speak(request->rows, code->arch) ? request->rows : NULL;
    SPAN_PREFETCH(code_bytes(code, code->start, code->end), 0, request->open_ended ? 0 : PREFETCH_LIMIT);
    size_t exit_count = request->exits ? request->exits->count : 0;
    if (!request->open_ended) {
        walk_extend_marks(&walk, (size_t)(code->end - code->start));
        mark_known_data(&walk);
    }
    for (int attempts = 1; !attempt(&walk) && attempts < ATTEMPT_LIMIT; attempts++) {
        start_over(&walk);
        if (request->exits)
            request->exits->count = exit_count;
    }

    Trace result = walk.result;
    result.end = request->open_ended ? end_of_marks(&walk, walk.code.end) : code->end;
    result.effort += result.instructions;
    result.dispatches = walk.at_dispatch.known;
    result.returns_cleanly = result.returns_cleanly && !walk.unbalanced;
    result.unlinked.found = result.unlinked.found && !result.has_record;
    vector_free(&walk.marks);
    vector_free(&walk.framed_jumps);
    worklist_free(&walk.jumps);
    worklist_free(&walk.returns);
    return result;
}
