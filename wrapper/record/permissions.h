/* What this machine lets this user sample. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    bool allowed;
    char obstacle[160]; /* if not: "kernel.perf_event_paranoid is 3" */
    char remedy[200];   /* a command or a container option: "sudo sysctl kernel.perf_event_paranoid=2" */
} Permission;

/* These try the real call, on this process or a child of it, and explain a refusal. */
Permission perf_permission(void);
Permission ptrace_permission(void);

/* Whether perf may also sample this user's threads while they are in the kernel. */
bool perf_may_sample_kernel(void);

/* The same explanations for an errno that a source has met; `attached` is the --pid, or 0 for our own child. */
Permission perf_refusal(int number, pid_t attached);
Permission ptrace_refusal(int number, pid_t attached);

/* How many frames the kernel walks: kernel.perf_event_max_stack. */
unsigned perf_depth_limit(void);

/* The most samples a second that the kernel can be relied on to take. */
unsigned perf_rate_limit(void);

/* What to say when fpcc has run out of descriptors. */
Permission descriptor_refusal(void);

#define PERF_DEPTH_REMEDY "sudo sysctl kernel.perf_event_max_stack=1024"
