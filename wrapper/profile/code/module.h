/* One mapped file, and what is known of the code at each place in it. */
#pragma once

#include "audit/code.h"
#include "base/hashmap.h"
#include "binary/binary.h"
#include "binary/source.h"
#include "check/allow.h"
#include "proc/maps.h"
#include "profile/code/cfi_table.h"
#include "profile/code/jitted.h"

typedef struct {
    const Machine *machine;
    char *path;
    FileAllowance allowance;
    ByteSpan image;
    bool is_vdso; /* its image is our own, which is the same, and is not ours to unmap */
    bool is_python;

    Mapping recorded; /* where its path is set, the file is looked for on first use */
    bool shares_path; /* with another file of the recording, so the build ID listed for that path proves nothing */
    bool is_jitted;   /* it stands for generated code, which `jitted` names from its first use; ask it nothing else */

    bool tried;
    Binary *binary; /* NULL, with the cause in `error`, if it cannot be read */
    CfiTable *cfi;
    Error error;

    bool has_offender; /* the next two are set from then on */
    Sources *sources;
    bool built_with_frames;

    JittedCode jitted;
    SampledSymbol outside; /* for code in no function */
    SampledSymbol signal;
    HashMap symbols; /* by address */
    HashMap codes;   /* by offset, and whether interrupted */
} Module;

/* The caller then sets `image`, or `tried` and `error`. */
Module *module_new(const Machine *machine, const AllowList *allow, const char *path, uint64_t inode);
void module_free(void *pointer);

/* As CodeLookup.find, with `offset` the place in the file of its `pc`. Never NULL. */
const SampledCode *module_code(Module *module, uint64_t offset, bool interrupted);

/* The site at a return address, with the size of the frame wherever its instructions show that. */
FrameSite module_sized_site(Module *module, uint64_t offset);

/* Whether a return address is in the stub that makes the frame in which Python's JIT code runs. */
bool module_lends_frame(Module *module, uint64_t offset);
