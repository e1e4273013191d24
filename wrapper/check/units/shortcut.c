#include "check/units/shortcut.h"

/* How far compilers schedule other instructions between saving the frame register and setting it. */
#define PROLOGUE_REACH 96

static uint64_t row_end(const Code *code, const Rows *rows, const Row *row)
{
    return row + 1 < rows->items + rows->count && row[1].address < code->end ? row[1].address : code->end;
}

static bool may_set_frame_after(const Code *code, uint64_t address)
{
    uint64_t end = code->end - address > PROLOGUE_REACH ? address + PROLOGUE_REACH : code->end;
    return code->arch->hints->may_set_frame(code_bytes(code, address, end));
}

typedef enum { NO_CALL, CALL_FOUND, UNREADABLE } Search;

static Search find_call(const Code *code, uint64_t start, uint64_t end, uint64_t *at)
{
    end = start + code->arch->hints->last_call_end(code_bytes(code, start, end));
    uint8_t carry = 0;
    for (*at = start; *at < end;) {
        Instruction instruction;
        code_decode(code, *at, true, &carry, &instruction);
        if (instruction.is.flow == FLOW_CALL)
            return CALL_FOUND;
        if (instruction.is.flow == FLOW_INVALID)
            return UNREADABLE;
        *at = instruction_end(&instruction);
    }
    return NO_CALL;
}

/* In a function with a frame, the frame register is saved without one only for the moment before it is set. */
static bool only_prologues_save(const Rows *rows, const Arch *arch)
{
    const Row *last = &rows->items[rows->count - 1];
    VECTOR_EACH (row, rows)
        if (!row_shows_frame(row, arch) && row_saves_fp(row, arch) && (row == last || !row_shows_frame(row + 1, arch)))
            return false;
    return true;
}

static bool judge_calls(const Code *code, const Rows *rows, bool has_frame, Verdict *verdict, uint64_t *at)
{
    VECTOR_EACH (row, rows) {
        if (row->address >= code->end || row_shows_frame(row, code->arch))
            continue;
        Search search = find_call(code, row->address, row_end(code, rows, row), at);
        if (search != NO_CALL) {
            *verdict = VERDICT_FRAMELESS;
            return search == CALL_FOUND;
        }
    }
    *verdict = has_frame ? VERDICT_FRAMED : VERDICT_LEAF;
    return true;
}

bool verdict_from_cfi(const Code *code, const Rows *rows, Verdict *verdict, uint64_t *at)
{
    const Arch *arch = code->arch;
    bool has_frame = false;
    const Row *saving = NULL;
    VECTOR_EACH (row, rows) {
        has_frame = has_frame || row_shows_frame(row, arch);
        if (!saving && row_saves_fp(row, arch))
            saving = row;
    }
    if (has_frame)
        return only_prologues_save(rows, arch) && judge_calls(code, rows, true, verdict, at);

    if (saving) {
        /* Assembly may set up a true frame while its CFI stays on sp. */
        bool beside_return_address = saving->fp.kind == RULE_AT_CFA && saving->fp.offset == -2 * arch->word_size;
        *verdict = VERDICT_CLOBBERS;
        *at = saving->address;
        return saving->address < code->end && !(beside_return_address && may_set_frame_after(code, saving->address));
    }

    /* The CFI never mentions the frame register, which hand-written CFI may simply have left out. */
    if (!judge_calls(code, rows, false, verdict, at))
        return false;
    if (*verdict == VERDICT_FRAMELESS)
        return rows_speak(rows, arch) && !may_set_frame_after(code, code->start);
    return !arch->hints->may_save_frame_register(code_bytes(code, code->start, code->end));
}
