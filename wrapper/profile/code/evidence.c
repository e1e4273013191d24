#include "profile/code/evidence.h"

#include <dwarf.h>

/* Enough for a share, and quick in a library of any size. */
#define FUNCTIONS_TRIED 2000

#define FRAMED_NEEDED 20
#define FRAMED_FOR_EACH_OFFENDER 20

/* Rust's standard library comes with frame pointers whatever the build's flags, and brings up to this many functions.
 */
#define RUST_MARK "/rustc/"
#define RUST_LIBRARY_FUNCTIONS 1000

bool evidence_of_frame_pointer_build(Binary *binary, ByteSpan image)
{
    size_t count = binary_function_count(binary), stride = count / FUNCTIONS_TRIED + 1, framed = 0, offenders = 0;
    for (size_t i = 0; i < count; i += stride) {
        Verdict verdict = binary_function(binary, i)->verdict;
        framed += verdict == VERDICT_FRAMED ? stride : 0;
        offenders += verdict_passes(verdict) ? 0 : stride;
        if (FRAMED_FOR_EACH_OFFENDER * offenders > framed + count - i + stride) /* whatever the rest are */
            return false;
    }
    size_t needed = FRAMED_FOR_EACH_OFFENDER * offenders;
    if (framed < needed || framed < FRAMED_NEEDED)
        return false;
    return framed >= needed + RUST_LIBRARY_FUNCTIONS || !memmem(image.data, image.size, RUST_MARK, strlen(RUST_MARK));
}

bool evidence_of_assembly(const Machine *machine, const CfiRow *row)
{
    VECTOR_EACH (op, &row->cfa.ops)
        if (op->atom == DW_OP_deref)
            return true;
    const CfiOp *base = row->cfa.ops.items;
    return (base->atom == DW_OP_bregx ? base->number : (uint64_t)base->atom - DW_OP_breg0) != machine->sp;
}
