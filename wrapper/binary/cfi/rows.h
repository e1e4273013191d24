/* One FDE's table. */
#pragma once

#include "binary/arch/arch.h"
#include "binary/cfi/entries.h"

/* Not to be copied, since `items` may point into it. */
typedef struct {
    Row *items;
    size_t count, capacity;
    Row usual[32]; /* which spares most functions an allocation */
} Rows;

void rows_free(Rows *rows);

/* Declares empty rows without clearing their room. */
#define AUTO_ROWS(name)                                                                                                \
    AUTO(rows_free) Rows name;                                                                                         \
    name.items = name.usual, name.count = 0, name.capacity = COUNT_OF(name.usual)

/* Runs each CIE's program once, which spares that to every FDE that is read with the same `arch`. */
void cfi_prepare_cies(CfiEntries *entries, const Arch *arch);

/* Replaces `rows`. If the program cannot be followed it leaves none, and the function has to be decoded. */
void cfi_read_rows(const Fde *fde, const Arch *arch, Rows *rows);

/*
 * The same, but stops soon after the stack has grown past a saved frame register without a frame, which is how most
 * offenders begin. Returns the address up to which the rows hold.
 */
uint64_t cfi_read_first_rows(const Fde *fde, const Arch *arch, Rows *rows);

/* The row in force at an address of the function. */
const Row *row_at(const Rows *rows, uint64_t address);

/* Whether the frame register points at a whole frame record. Only some compilers let CFI show this. */
static inline bool row_shows_frame(const Row *row, const Arch *arch)
{
    /* GCC leaves this rule standing after the epilogue, so it counts only until the CFA is back on sp. */
    if (row->fp.kind == RULE_AT_FP)
        return row->cfa_register != arch->sp;
    if (row->cfa_register != arch->fp || row->fp.kind != RULE_AT_CFA || row->return_address.kind != RULE_AT_CFA)
        return false;
    for (const RecordLayout *record = arch->records; record < arch->records + arch->record_count; record++)
        if (!record->is_short && (int64_t)row->cfa_offset + row->fp.offset == record->caller_fp &&
            (int64_t)row->cfa_offset + row->return_address.offset == record->return_address)
            return true;
    return false;
}

/* Whether the caller's frame register is in a stack slot that is still in use. */
static inline bool row_saves_fp(const Row *row, const Arch *arch)
{
    if (row->fp.kind == RULE_AT_FP)
        return row->cfa_register != arch->sp;
    /* GCC's x86 epilogues pop the register without saying so. */
    bool popped =
        row->fp.kind == RULE_AT_CFA && row->cfa_register == arch->sp && row->cfa_offset == arch->entry_cfa_offset;
    return row->fp.kind != RULE_SAME && !popped;
}

/* Whether nothing has happened to the stack yet. */
static inline bool row_is_entry(const Row *row, const Arch *arch)
{
    return row->cfa_register == arch->sp && row->cfa_offset == arch->entry_cfa_offset && !row_saves_fp(row, arch);
}

/* Whether the rows tell anything. Hand-written code often has an FDE with nothing in it. */
static inline bool rows_speak(const Rows *rows, const Arch *arch)
{
    return rows->count > 1 || (rows->count == 1 && !row_is_entry(rows->items, arch));
}
