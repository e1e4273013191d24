/*
 * What a source tells the audit. Each runs on a thread of its own, so that reading a large library neither overflows
 * the kernel's buffers nor holds up a traced process.
 */
#pragma once

#include <pthread.h>

#include "audit/snapshot.h"
#include "base/vector.h"
#include "proc/maps.h"

typedef enum {
    EVENT_SAMPLE,
    EVENT_FOREIGN_SAMPLE,   /* of a 32-bit process */
    EVENT_STACKLESS_SAMPLE, /* in the kernel, of a thread that has no user space, or no longer */
    EVENT_MAP,
    EVENT_START, /* of a thread, or a process */
    EVENT_EXEC,
    EVENT_EXIT,
    EVENT_LOST,
} EventKind;

typedef struct {
    EventKind kind;
    pid_t pid, tid;
    bool in_kernel; /* a sample then has the stack with which the thread entered it */
    uint64_t time;
    uint64_t serial;  /* orders those of one time */
    uint64_t covered; /* the nanoseconds of processor time that a live sample, or a loss, stands for */
    size_t size;      /* of the allocation */
    union {
        Snapshot snapshot;
        Mapping mapping;
        pid_t parent; /* the process that a new one is a copy of; 0 if it was there before sampling began */
        uint64_t lost;
    };
    uint64_t payload[];
} RecordEvent;

typedef VECTOR(RecordEvent *) EventList;

void event_list_free(EventList *events);

/* Sorts `pending` by time, and moves those up to and at `until` to the end of `ready`. */
void events_take_until(EventList *pending, uint64_t until, EventList *ready);

/* CLOCK_MONOTONIC in nanoseconds. */
uint64_t time_now(void);
#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

RecordEvent *event_new(EventKind kind, pid_t pid, pid_t tid);

/* These copy what the snapshot or mapping points to. */
RecordEvent *event_new_sample(pid_t pid, pid_t tid, const Snapshot *snapshot);
RecordEvent *event_new_map(pid_t pid, const Mapping *mapping);

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    EventList events;
    size_t bytes;
    uint64_t dropped; /* samples that came while it was full, or were given to queue_drop */
    uint64_t covered; /* the sum of all events', dropped or not */
    bool closed;
} EventQueue;

#define EVENT_QUEUE_INITIALIZER                                                                                        \
    {                                                                                                                  \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER                                         \
    }

/* Takes the event. The reader is not woken until a flush. */
void queue_add(EventQueue *queue, RecordEvent *event);
/* Takes a sample that cannot be judged, and counts it as lost. */
void queue_drop(EventQueue *queue, RecordEvent *sample);
void queue_flush(EventQueue *queue);
void queue_close(EventQueue *queue);

/* Waits for events and moves them all into the empty `events`; the caller frees each. False after the last. */
bool queue_take(EventQueue *queue, EventList *events);
