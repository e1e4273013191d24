/* Whether one sampled stack is whole, and if not, whose fault that is. docs/sampling.md gives the rules. */
#pragma once

#include "audit/code.h"

/* In the order of the JSON report's `stacks`. */
typedef enum {
    STACK_COMPLETE,
    STACK_GAPPED,
    STACK_BROKEN,
    STACK_TRUNCATED,
    STACK_EXCUSED,
    STACK_CLASS_COUNT,
} StackClass;

const char *stack_class_name(StackClass class);

/* What a frame does to a walk along frame pointers. */
typedef enum {
    LINK_SOUND,
    LINK_LEAF,    /* no fault, but the chain omits its caller: a leaf, prologue or epilogue */
    LINK_DOUBTED, /* nothing is known of it */
    LINK_GAP,     /* it hides its caller */
    LINK_CUT,     /* the walk cannot be trusted past it */
} ChainLink;

ChainLink frame_link(const Frame *frame);

typedef struct {
    StackClass class;
    FrameList frames; /* with the callers that the chain omits, where they could be recovered */
    size_t culprit;   /* the frame to blame for a gapped or broken stack, or the first that an excused one excuses */
    size_t sound;     /* how many of the frames a profiler gets before the first bad link misleads it */
    size_t records;   /* how many frame records the walk followed */
    bool reached_root;
    /* The first function that costs a profiler more than the caller of the innermost one, which any leaf hides; or
     * NULL. */
    const SampledSymbol *misleading;
    bool unverified; /* excused, though nothing showed what the excused code does or what lies beneath it */
    bool may_be_cut; /* unverified for code that nobody allowed, and that may as well break the stack */
    bool unreadable; /* the walk ended at a part of the stack that the source could not read */
} Audit;

/* `audit` may be zeroed, or one used before; free its frames in the end. */
void audit_stack(const Snapshot *snapshot, CodeLookup lookup, Audit *audit);

/* The function of the frame `culprit`; NULL for a complete or truncated stack. */
const SampledSymbol *audit_culprit(const Audit *audit);
