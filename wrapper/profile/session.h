/* One run of the sampler, from starting or finding the target to the finished profile. */
#pragma once

#include "profile/code/processes.h"
#include "profile/profile.h"
#include "record/perf_data.h"
#include "record/permissions.h"
#include "record/target.h"

typedef enum { BACKEND_AUTO, BACKEND_PERF, BACKEND_PTRACE, BACKEND_RECORDING, BACKEND_COUNT } Backend;
extern const char *const BACKEND_NAMES[BACKEND_COUNT];

/* The most that fits into a perf record beside the chain and the registers. */
#define STACK_BYTES_LIMIT 61440

typedef struct {
    /* Give one of these three. */
    char *const *command;
    PidList pids;
    const char *input; /* a recording; "-" for standard input */

    Backend backend;
    double rate;        /* samples a second */
    double duration;    /* in seconds; 0 for no limit */
    size_t stack_bytes; /* 0 for as many as the other options need */
    bool python_names, dwarf, keeps_stacks, true_stacks;
    bool forecasts;                    /* fill the needs of the comparison, from stack copies if there are any */
    char *const *environment;          /* the command's; NULL for ours */
    int command_input, command_output; /* its standard streams, as in a ChildSpec */
    const StrList *allow;
} SessionOptions;

typedef struct {
    SessionOptions options;
    Backend backend;         /* the one that took the samples; BACKEND_AUTO if none was allowed */
    Permission perf, ptrace; /* the obstacle of one that was not tried is empty */
    SampleTarget target;
    Profile profile;
    bool has_kernel;  /* time in the kernel was sampled too */
    uint64_t covered; /* the nanoseconds of the target's `user_time` that samples stand for, lost ones too */

    /* What the profile's symbols belong to. */
    AllowList *allow;
    StrList old_maps;
    Processes processes;
} Session;

/* False if there was no target to sample. Free the session either way, and never move it. */
bool session_run(Session *session, const SessionOptions *options, Error *error);
void session_free(Session *session);
