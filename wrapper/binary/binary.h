/*
 * One ELF executable, shared object or relocatable object in memory: its functions and their verdicts. Archives and
 * files that are not ELF are the caller's business.
 *
 * Different binaries may be used from different threads, and so may binary_function with different indexes.
 */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "binary/elf/debug_search.h"
#include "binary/site.h"
#include "binary/workers.h"

typedef struct Binary Binary;

typedef struct {
    bool deep;         /* trace every function, even where its CFI settles the verdict */
    DebugSearch debug; /* optional */
    Workers workers;   /* optional; used only during binary_open */
} BinaryOptions;

/* Whether these first bytes of a file start something that binary_open reads: ELF, or LLVM bitcode. */
bool binary_recognises(ByteSpan start);

/* `bytes` must outlive the binary. NULL, with the cause alone in `error`, if they are truncated or corrupt. */
Binary *binary_open(ByteSpan bytes, const BinaryOptions *options, Error *error);

/*
 * Code that is in no file, as a JIT compiler leaves it: one function, entered by a call at `address`, which lies in a
 * 64-bit little-endian process of an ELF `machine`. `code` and `name` must outlive the binary. NULL if `code` is empty
 * or past 2 GiB.
 */
Binary *binary_open_code(ByteSpan code, uint64_t address, unsigned machine, const char *name);

void binary_close(Binary *binary);

/* "x86_64", "i386", "aarch64", "riscv64", "s390x", "ppc64le", "arm", ... */
const char *binary_arch(const Binary *binary);

/* Every byte of code but padding and data is in some function. None at all in a data-only or debug-only file. */
size_t binary_function_count(const Binary *binary);

/* In address order; judged on first use. Valid until the binary is closed. */
const Function *binary_function(Binary *binary, size_t index);

/*
 * Judges every function, and then finds the offenders that came from a prebuilt library or from assembly, which until
 * then may have CAUSE_FLAGS. Call it before showing a cause. Only the first call costs anything. Not thread-safe.
 */
void binary_find_origins(Binary *binary);

/* The size of a file's only symbol of code, whatever its bytes are; 0, and no name, unless it has exactly one. */
uint64_t binary_sole_symbol(const Binary *binary, const char **name);

/* The address at which a linked file loads the byte at `offset`. */
bool binary_address_of_offset(const Binary *binary, uint64_t offset, uint64_t *address);

/* The ELF image to read DWARF from: the separate debug file if one was found, else the file itself. */
ByteSpan binary_debug_image(const Binary *binary);

/*
 * For the sampler. Pass a sampled program counter as it is, and a return address minus one, which gives the state at
 * the call. Unless CFI shows the function to be framed, it decodes all of it on first use, as --deep does, and may
 * correct its verdict. Not thread-safe.
 */
FrameSite binary_site(Binary *binary, uint64_t address);

/* The same, always by decoding, which also gives the CFA of a frame whose record is in place. */
FrameSite binary_decoded_site(Binary *binary, uint64_t address);

/*
 * Whether the function at `address` is libc's start code for a process or thread, at which every whole stack ends:
 * __libc_start_main, code that makes both an indirect call and the thread-exit system call, or the second stage of
 * musl's __libc_start_main. Not thread-safe.
 */
bool binary_starts_thread(Binary *binary, uint64_t address);
