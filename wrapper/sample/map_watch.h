/* ptrace tells of no new mappings, so they are found by reading a process's maps again and again. */
#pragma once

#include "sample/event.h"

/* Set `pid` and zero the rest. */
typedef struct {
    pid_t pid;
    MappingList known; /* the executable ones */
    uint64_t next_read;
    bool chain_misled; /* a chain has caused a needless read since the last one that was due */
} MapWatch;

/* Queues the mappings that are new, if it is time to look or the sample has an address in none that is known. */
void map_watch_update(MapWatch *watch, const Snapshot *sample, EventQueue *queue);
