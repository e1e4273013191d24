/* Ends a busy loop once it has given enough samples, however fast or busy the machine is. */
#pragma once

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>

/* ptrace samples only when its tracer gets to run, so under it the stops are counted too. */
#define MILLISECONDS_FOR_EACH_STOP 2

/* In some tests the tracer never samples. */
#define EXTENSION_LIMIT 16

static volatile sig_atomic_t done;
static struct itimerval period;
static long stops_due, extensions;

static long count_stops(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

static int is_traced(void)
{
    char line[256];
    int traced = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (!traced && fgets(line, sizeof line, status))
        traced = strncmp(line, "TracerPid:", 10) == 0 && strcmp(line + 10, "\t0\n") != 0;
    fclose(status);
    return traced;
}

static void finish(int number)
{
    if (stops_due && count_stops() < stops_due && extensions++ < EXTENSION_LIMIT)
        setitimer(ITIMER_PROF, &period, NULL);
    else
        done = number;
}

/* Sets `done` after this much processor time. */
static void start_timer(long milliseconds)
{
    done = 0;
    extensions = 0;
    stops_due = is_traced() ? count_stops() + milliseconds / MILLISECONDS_FOR_EACH_STOP : 0;
    period.it_value.tv_sec = milliseconds / 1000;
    period.it_value.tv_usec = milliseconds % 1000 * 1000;
    signal(SIGPROF, finish);
    setitimer(ITIMER_PROF, &period, NULL);
}
