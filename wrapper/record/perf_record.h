/* The records that the kernel's perf events write, into a ring buffer or through perf into a file. */
#pragma once

#include <linux/perf_event.h>

#include "record/event.h"

/* Which fields an event's records have, and how to take them. */
typedef struct {
    uint64_t sample_type, read_format, register_mask;
    bool has_chain, has_trailer, has_branch_index, has_branch_counters;
    bool omits_kernel; /* no samples are taken there */
    unsigned depth_limit;
    bool carries_on; /* see Snapshot */
    const Machine *machine;
    uint64_t address_mask;
} RecordFormat;

/* Sets the fields that decide which records come, and what is in them. */
void perf_record_request(const Machine *machine, struct perf_event_attr *attributes);

/* The caller sets the last two fields. */
RecordFormat perf_record_format(const struct perf_event_attr *attributes);

/* Whether its samples have a chain from user space, or a copy of the stack to follow one in. */
bool perf_record_has_stacks(const RecordFormat *format);

/* The number that tells which event wrote a record, or 0. */
uint64_t perf_record_event_number(const RecordFormat *format, ByteSpan record);

/* `record` starts with its header, and is aligned for it. False if it is malformed; `event` is NULL if it is of no use.
 */
bool perf_record_parse(const RecordFormat *format, ByteSpan record, RecordEvent **event);
