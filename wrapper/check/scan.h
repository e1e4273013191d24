/* Files, directories, archives, a Python environment or a process in; verdicts grouped by file and package out. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "check/allow.h"
#include "check/results.h"

/* Any mix of these. Each file is judged once, however many of them lead to it. */
typedef struct {
    const StrList *paths;      /* may be NULL */
    const Interpreter *python; /* it, libpython, and its extensions with the libraries they bundle; may be NULL */
    pid_t pid;                 /* all that it has mapped as code; 0 for none */
    bool dependencies;         /* also the shared libraries that these need */
} ScanTargets;

/* How many failing functions KEEP_WORST keeps for each file and cause. */
#define WORST_PER_CAUSE 10

/* Which functions are kept as findings. The tallies always count all of them. */
typedef enum { KEEP_WORST, KEEP_OFFENDERS, KEEP_ALL } Keep;

/* In bytes of input. Another thread may read it during the scan. */
typedef struct {
    _Atomic uint64_t done;
    _Atomic uint64_t total;
} ScanProgress;

/* All may be zero. */
typedef struct {
    Keep keep;
    bool deep;
    const char *debug_root;
    const AllowList *allow;
    unsigned threads; /* 0 for every core that this process may use */
    ScanProgress *progress;
} ScanOptions;

/* What cannot be read is in the results' errors, as is a scan that finds no machine code at all. */
ScanResults scan(const ScanTargets *targets, const ScanOptions *options);
