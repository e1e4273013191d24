/* The sum of a run's samples. It grows with the number of distinct stacks, never with the number of samples. */
#pragma once

#include "audit/audit.h"
#include "profile/needs.h"

/* The stacks by frame pointers against those by CFI. */
typedef struct {
    uint64_t finished; /* the CFI led to the root */
    uint64_t ran_out;  /* of the stack copy */
    uint64_t without_cfi;
    uint64_t agreeing;  /* finished, and the same frame by frame */
    uint64_t compared;  /* called complete, and either finished or different in the part seen */
    uint64_t confirmed; /* those of them that are the same */
    Needs needs;
} Comparison;

/* A key of Profile.stacks; the number of frames follows from its size. */
typedef struct {
    uintptr_t class;
    const SampledSymbol *culprit;  /* NULL for a complete or truncated stack */
    const SampledSymbol *frames[]; /* outermost first; a broken stack starts at its culprit */
} StackKey;

/* What a profiler gets that has only the kernel's chain, as from perf record -g. */
typedef struct {
    uint64_t samples, whole;
    uint64_t in_kernel, whole_in_kernel; /* among those */
    HashMap cutting_kernel; /* counts of the others in the kernel, by the pointer to the culprit's module */
    uint64_t too_deep;      /* would be whole, as far as they were seen, but for the depth limit */
    size_t deepest;         /* the frames in the deepest of those */
    bool deepest_is_bound;  /* some went on past where they could be followed */
} ProfilerView;

/* Set the first four fields and zero the rest. */
typedef struct {
    bool keeps_stacks;
    bool keeps_true_stacks; /* those by CFI, in their place */
    bool compares;
    size_t depth_limit; /* the kernel's, in frames */

    uint64_t samples, lost;
    uint64_t foreign; /* of 32-bit processes; not among `samples` */
    uint64_t classes[STACK_CLASS_COUNT];
    uint64_t unverified, unreadable;
    uint64_t may_be_cut;  /* see Audit */
    uint64_t truly_whole; /* by CFI or else by the chain; only where `keeps_true_stacks` or `compares` is set */
    ProfilerView profiler;
    HashMap blamed, excused; /* counts by Symbol pointer */
    HashMap stacks;          /* counts by StackKey */
    Comparison comparison;

    Audit audit, deeper; /* room to work in */
    FrameList truth;
    VECTOR(uintptr_t) key;
} Profile;

void profile_add(Profile *profile, const Snapshot *snapshot, CodeLookup lookup);

/* A sample in the kernel. `snapshot` is NULL if it has no stack. Unless it `is_judged`, it is only for the profiler's
 * view. */
void profile_add_in_kernel(Profile *profile, const Snapshot *snapshot, CodeLookup lookup, bool is_judged);

void profile_free(Profile *profile);
