/* One sample of one thread, as any source takes it. */
#pragma once

#include "audit/machine.h"

/* A frame record is the caller's frame pointer, then the return address. */
enum { WORD_SIZE = 8, RECORD_SIZE = 2 * WORD_SIZE };

typedef struct {
    const Machine *machine;
    uint64_t address_mask; /* takes the pointer-authentication code off a return address */
    Registers registers;
    ByteSpan stack;  /* a copy, from the stack pointer up */
    bool lacks_copy; /* none was asked for, as in a recording from perf record -g; registers may be missing too */

    /* The return addresses that following the frame register gave, innermost first: what a profiler sees. */
    const uint64_t *chain;
    size_t depth;
    size_t kernel_depth; /* the kernel's own frames came first, and count against its limit too */
    bool at_limit;       /* the walk ended because it was long enough */
    bool carries_on;     /* the audit then follows the stack copy */
} Snapshot;

/* Reads the stack copy at an address of the target. */
static inline Reader snapshot_reader(const Snapshot *snapshot, uint64_t address)
{
    return reader_at(snapshot->stack, address - snapshot->registers.value[snapshot->machine->sp], false);
}

static inline bool snapshot_word(const Snapshot *snapshot, uint64_t address, uint64_t *word)
{
    Reader reader = snapshot_reader(snapshot, address);
    *word = reader_u64(&reader);
    return !reader.failed;
}

/*
 * Whether a chain ended at `record` for want of a page of the stack, not for a bad pointer. In an interrupt the kernel
 * cannot fault in a page that is being migrated or is swapped out, and the thread runs on until it touches that page.
 */
bool snapshot_missed_page(const Snapshot *snapshot, uint64_t record);
