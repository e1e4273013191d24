/* One row of an unwind table, cut down to the three things that decide a frame: CFA, frame register and return address.
 */
#pragma once

#include <stdint.h>

typedef enum {
    RULE_SAME,
    RULE_AT_CFA, /* saved at CFA + offset */
    RULE_AT_FP,  /* saved where the frame register points, as in a realigned frame */
    RULE_UNDEFINED,
    RULE_OTHER,
} RuleKind;

typedef struct {
    RuleKind kind;
    int32_t offset;
} Rule;

typedef struct {
    uint64_t address;      /* holds from here to the next row */
    uint32_t cfa_register; /* NO_REGISTER for an expression */
    int32_t cfa_offset;
    Rule fp;
    Rule return_address;
} Row;
