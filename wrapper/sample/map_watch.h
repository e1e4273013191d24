/* ptrace tells of no new mappings, so they are found by reading a process's maps again and again. */
#pragma once

#include "sample/event.h"

/* Set `pid` and zero the rest. */
typedef struct {
    pid_t pid;
    MappingList known; /* the executable ones */
    uint64_t next_read;
} MapWatch;

/* Queues the mappings that are new, if it is time to look or `pc` is in none that is known. */
void map_watch_update(MapWatch *watch, uint64_t pc, EventQueue *queue);
