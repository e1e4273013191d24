/* The working state of a trace, shared by walk.c, which follows paths, and trace.c, which finds what they missed. */
#pragma once

#include "binary/flow/request.h"
#include "binary/flow/worklist.h"

/* MARK_TABLE is data by a guess, which a jump into it overrules. */
typedef enum { MARK_NONE, MARK_CODE, MARK_DATA, MARK_TABLE } Mark;

/* A state that code reached by no visible jump may start in. */
typedef struct {
    bool known;
    State state;
} Candidate;

typedef struct {
    const TraceRequest *request;
    const Rows *rows; /* NULL unless they tell something */
    FunctionCode code;
    Trace result;
    VECTOR(uint8_t) marks; /* one for each byte, as far as any is set */

    Worklist jumps;
    Worklist returns; /* from calls; followed last, since a call may never return */

    Candidate at_dispatch; /* at an indirect jump with a frame: for the cases of a switch */
    Candidate at_call;     /* for exception handlers */
    bool dispatches_at_entry;

    Ranges framed_jumps; /* what each jump with a frame spans, which is all one function */
    uint64_t tail_call;  /* the lowest target of what can only be a tail call, or 0 */
    bool ran_into_data;  /* decoded something that later turned out to be data */
    bool unbalanced;
} Walk;

static inline Mark walk_mark_at(const Walk *walk, uint64_t address)
{
    uint64_t offset = address - walk->code.start;
    return offset < walk->marks.count ? walk->marks.items[offset] : MARK_NONE;
}

/* Makes the marks reach past this offset. */
void walk_extend_marks(Walk *walk, size_t past);

void walk_mark(Walk *walk, uint64_t address, uint64_t size, Mark mark);

/* Follows all paths from `address` to code that has not been seen yet. */
void walk_from(Walk *walk, uint64_t address, const State *state);
