/* Which code each sampled process has where, kept up to date from events. */
#pragma once

#include "proc/task.h"
#include "profile/code/catalog.h"
#include "profile/code/perf_map.h"
#include "record/event.h"

typedef struct Process Process;

typedef struct {
    Catalog catalog;
    GeneratedCode generated;
    PerfMapRules map_rules;
    VECTOR(Process *) living;
    bool lacked_maps;           /* a recording had samples of a process, but not its mappings */
    const StrList *spared_maps; /* unless NULL, Python's other perf maps are removed as their processes end */
} Processes;

/* Never move it. */
void processes_init(Processes *processes, const Machine *machine, const AllowList *allow, const StrList *spared_maps);

/* For the processes of a recording, of which /proc knows nothing. It must outlive the last look-up. */
void processes_init_recorded(Processes *processes, const PerfRecording *recording, const AllowList *allow);

/* Forgets those still running, but keeps every Symbol. */
void processes_finish(Processes *processes);
void processes_free(Processes *processes);

/* For any event but a sample. */
void processes_update(Processes *processes, const RecordEvent *event);

/* Whether it has, or once had, code mapped. The kernel's own threads do not. */
bool processes_is_program(const Processes *processes, pid_t pid);

/* The code of the process that a sample came from. Valid until the next call of either function. */
CodeLookup processes_lookup(Processes *processes, const RecordEvent *sample);
