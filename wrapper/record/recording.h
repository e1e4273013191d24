/* What a perf.data file says of itself, apart from its samples: its events, its machine and its binaries' build IDs. */
#pragma once

#include <time.h>

#include "base/hashmap.h"
#include "record/perf_record.h"

typedef struct {
    BuildId id;
    bool is_ambiguous; /* several files of the recording had this path */
} RecordedBuild;

/* A zeroed one knows nothing. */
typedef struct {
    const Machine *machine;         /* NULL if it does not say */
    char *host, *release;           /* likewise */
    HashMap builds;                 /* RecordedBuild by path */
    VECTOR(RecordFormat *) formats; /* one for each event */
    HashMap format_of;              /* by the number that the event's records carry */

    bool is_file; /* the next two are those of that file */
    uid_t owner;
    struct timespec finished;
} PerfRecording;

void recording_free(PerfRecording *recording);

/* `attributes` is a perf_event_attr of any version, and `numbers` the 64-bit numbers of its records. */
bool recording_add_event(PerfRecording *recording, ByteSpan attributes, ByteSpan numbers, Error *error);

/* The sections that perf calls features. The others that it writes are of no use here. */
enum { FEATURE_BUILD_IDS = 2, FEATURE_HOST, FEATURE_RELEASE, FEATURE_ARCH = 6 };
bool recording_add_feature(PerfRecording *recording, uint64_t feature, ByteSpan contents, Error *error);

/* Call it after the last of the above. False unless some event has stacks that can be audited. */
bool recording_settle(PerfRecording *recording, Error *error);

/* The format of a record that the kernel wrote. */
const RecordFormat *recording_format_of(const PerfRecording *recording, ByteSpan record);

/* Whether no event that has stacks was sampled in the kernel. */
bool recording_omits_kernel(const PerfRecording *recording);

/* Whether any event has copies of the stack, as from `perf record --call-graph dwarf`. */
bool recording_has_stack_copies(const PerfRecording *recording);
