/* From what the CFI or a trace shows to a verdict, its reason and its cause. */
#pragma once

#include "binary/units/program.h"

void judge_unit(const BinaryProgram *program, Unit *unit);

/* Sets the verdict from a trace of the whole unit. */
void judge_by_trace(const BinaryProgram *program, Unit *unit, const Trace *trace, const Rows *rows);

/* Traces a unit whose bounds are known. `request` gives the optional parts. */
Trace trace_unit(const BinaryProgram *program, const Unit *unit, const Rows *rows, TraceRequest request);

/* Puts what is known of where an offender came from in place of CAUSE_FLAGS. */
void refine_cause(Unit *unit);
