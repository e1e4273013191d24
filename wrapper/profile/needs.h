/* Which files each sampled stack needs rebuilt to be complete, and what follows from rebuilding some of them. */
#pragma once

#include "audit/audit.h"
#include "base/hashmap.h"

/* A file with bad links that compiling it again would mend. */
typedef struct {
    const char *path;
    uint64_t inode;
    uint64_t samples; /* whose stacks need it */
} NeededFile;

/* A zeroed one is empty. */
typedef struct {
    VECTOR(NeededFile *) files;
    HashMap file_of; /* by the pointer to a module's path */
    HashMap stacks;  /* how many samples have each combination of needs */
    HashMap beneath; /* the same for the part beneath each function, from the stacks that were seen to the root */
} Needs;

/* `truth` is the stack by CFI, which is `finished` if it reaches the root. */
void needs_add(Needs *needs, const FrameList *truth, bool finished, const Audit *audit);
void needs_free(Needs *needs);

typedef bool (*RebuiltTest)(void *context, const NeededFile *file);

/*
 * The percent_complete of the same run with exactly those files rebuilt. The unseen part of a stack that is deeper than
 * its copy is taken to be like what other samples show beneath the same function; if none shows that, to be sound.
 */
double needs_percent_if(const Needs *needs, RebuiltTest is_rebuilt, void *context);

/* A part of the stacks that would still be cut: by a file that is not rebuilt, or by a function that no rebuild mends.
 */
typedef struct {
    const NeededFile *file;
    const SampledSymbol *function; /* exactly where there is no file */
    double weight;                 /* in samples; a stack that waits for several files is shared among them */
} NeedShare;

typedef VECTOR(NeedShare) NeedShares;

NeedShares needs_shares_if(const Needs *needs, RebuiltTest is_rebuilt, void *context);
