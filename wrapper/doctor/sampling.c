/* Whether this user may sample. Either source is enough. */
#include <linux/perf_event.h>
#include <unistd.h>

#include "base/text.h"
#include "doctor/topics.h"

static void examine_source(Diagnosis *diagnosis, const char *name, const Permission *permission, Health if_refused,
                           const char *consequence)
{
    if (permission->allowed)
        observe(diagnosis, HEALTH_OK, name, name, "allowed");
    else
        advise(observe(diagnosis, if_refused, name, name, "%s; %s", permission->obstacle, consequence),
               "To allow it: %s", permission->remedy);
}

static void examine_depth(Diagnosis *diagnosis, unsigned limit)
{
    if (limit > PERF_MAX_STACK_DEPTH)
        observe(diagnosis, HEALTH_OK, "depth", "depth limit", "perf walks %u frames", limit);
    else
        advise(observe(diagnosis, HEALTH_NOTE, "depth", "depth limit",
                       "perf walks %u frames, about %u Python calls; deeper stacks lose their root", limit, limit / 4),
               "To raise it: " PERF_DEPTH_REMEDY);
}

void examine_sampling(Diagnosis *diagnosis, const Permission *perf, const Permission *ptrace, unsigned depth_limit)
{
    if (perf->allowed || ptrace->allowed) {
        examine_source(diagnosis, "perf", perf, HEALTH_WARN, "`fpcc sample` will use ptrace, but perf cannot work");
        examine_source(diagnosis, "ptrace", ptrace, HEALTH_NOTE, "it is not needed while perf works");
    } else {
        examine_source(diagnosis, "perf", perf, HEALTH_FAIL, "nothing can be sampled");
        examine_source(diagnosis, "ptrace", ptrace, HEALTH_WARN, "it cannot stand in for perf");
        if (text_starts_with(perf->remedy, "sudo "))
            prescribe(diagnosis, perf->remedy + (geteuid() == 0 ? strlen("sudo ") : 0),
                      "Allow sampling, until the next boot");
    }
    examine_depth(diagnosis, depth_limit);
}
