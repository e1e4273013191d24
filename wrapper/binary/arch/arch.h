/* All that the analysis knows of an architecture. Adding one is a file here and a row in arch.c. */
#pragma once

#include "base/reader.h"
#include "binary/addresses.h"
#include "binary/arch/instruction.h"

/* Where a frame record keeps its two words, from the frame register. */
typedef struct {
    int caller_fp;
    int return_address; /* where the chain runs through the stack pointer, from the caller's */
    bool is_short;      /* no return address, which is enough only until a call */
} RecordLayout;

typedef enum { RELOCATE_SET, RELOCATE_PC_RELATIVE, RELOCATE_ADD, RELOCATE_SUBTRACT } RelocateHow;

/* A relocation type that an assembler puts into CFI. */
typedef struct {
    uint32_t type;
    uint8_t bits;
    RelocateHow how;
} CfiRelocation;

typedef struct {
    ByteSpan bytes; /* from the instruction to the end of its section */
    size_t before;  /* how much of the section comes before it; data outside the section need not be reported */
    uint8_t *carry; /* what one instruction tells the next; 0 at the start of a block */
} Encoded;

/* What is known around a call instruction. */
typedef struct {
    const char *name;    /* of the callee, in a relocatable object; otherwise NULL */
    uint32_t relocation; /* its type there */
    ByteSpan callee;     /* empty if it is not in this file */
    ByteSpan before;     /* the function up to the end of the call */
    ByteSpan after;      /* the rest of its section */
    const Addresses *tls_descriptors;
} CallSite;

/* Quick looks at code, which let CFI stand in for a trace. */
typedef struct {
    /* The size of the whole instructions at the start of `code` that surely leave the frame register alone. */
    size_t (*skim)(ByteSpan code, bool stop_at_calls);
    /* The n of an operand n(base, index, 4 or 8) in the first instruction, which may locate a table; else 0. */
    int64_t (*table_displacement)(ByteSpan code);
    /* Whether a function that uses the stack starts here. */
    bool (*may_open_function)(ByteSpan code);
    /* Whether a function starts as no compiler's does. */
    bool (*opens_by_hand)(ByteSpan code);
    /* Optional. False if it has no system call. */
    bool (*may_call_kernel)(ByteSpan code);
} ByteHints;

typedef struct Arch {
    uint8_t word_size;
    uint8_t alignment;

    uint8_t sp;
    uint8_t fp;           /* the same as sp where the chain runs through the stack pointer */
    uint8_t other_fp;     /* a second convention to try, or 0 */
    uint8_t link;         /* NO_REGISTER where a call pushes its return address */
    int entry_cfa_offset; /* CFA minus sp at a function's first instruction */
    const RecordLayout *records;
    size_t record_count;

    /* Fills in an instruction whose head is zero but for its address. */
    void (*decode)(const Encoded *encoded, Instruction *instruction);

    /* The size of the filler, if any, that these bytes between functions or blocks start with. */
    size_t (*padding)(ByteSpan bytes);

    /* Optional. Turns a call that compilers emit outside the frame into what it does. */
    void (*explain_call)(const CallSite *call, Instruction *instruction);

    /* Optional. Whether a whole function is an epilogue that the runtime holds for all others. */
    bool (*is_millicode)(ByteSpan code);

    /* Optional. The instruction set of a function that has no symbol, on a machine with two. */
    const struct Arch *(*guess_set)(ByteSpan bytes, uint64_t address);
    const struct Arch *odd_address_set; /* the one that a symbol's low bit selects */

    const ByteHints *hints; /* only where CFI shows whether the frame is in place */
    bool cfi_is_default;    /* so code without it was written by hand */
    bool relative_to_next;  /* branch distances count from the end of the instruction */
    uint8_t second_entry;   /* how far into a function its local callers may enter */
    uint8_t system_call_register;
    int thread_exit_call;  /* the number of that system call */
    uint8_t init_argument; /* in which old glibc's _start passes __libc_csu_init, or 0 */

    const CfiRelocation *cfi_relocations;
    size_t cfi_relocation_count;
    uint32_t relative_relocation;
    uint32_t tls_descriptor_relocation;
} Arch;

extern const Arch ARCH_X86_64, ARCH_I386, ARCH_AARCH64, ARCH_RISCV64, ARCH_S390X, ARCH_PPC64LE, ARCH_ARM, ARCH_THUMB;

/* NULL if there is no decoder for such a file. */
const Arch *arch_find(unsigned machine, bool is_64_bit, bool big_endian);

/* A name for reports, also of the machines that arch_find does not know. */
const char *arch_name(unsigned machine, bool is_64_bit, bool big_endian);

static inline bool arch_chains_through_sp(const Arch *arch)
{
    return arch->fp == arch->sp;
}

/* The first `size` bytes as one number; marks the instruction invalid if they are not all there. */
static inline uint64_t fetch(const Encoded *encoded, Instruction *instruction, size_t size, bool big_endian)
{
    Reader reader = reader_at(encoded->bytes, 0, big_endian);
    uint64_t word = reader_uint(&reader, size);
    instruction->is.length = (uint8_t)size;
    if (reader.failed)
        instruction->is.flow = FLOW_INVALID;
    return word;
}

/* The little-endian number at `offset`, or `otherwise` past the end. */
static inline uint32_t peek(ByteSpan bytes, size_t offset, size_t size, uint32_t otherwise)
{
    Reader reader = reader_at(bytes, offset, false);
    uint32_t word = (uint32_t)reader_uint(&reader, size);
    return reader.failed ? otherwise : word;
}
