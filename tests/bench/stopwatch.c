/* Runs COMPILER. If that made timed.o, and so was no probe or look of the shim's, writes its seconds to TIMES. */
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#ifndef COMPILER
#define COMPILER "cc"
#define TIMES "times"
#endif

extern char **environ; // NOLINT(readability-redundant-declaration): only _GNU_SOURCE declares it

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    argv[0] = COMPILER;
    double start = now();
    pid_t child;
    int status;
    if (posix_spawnp(&child, COMPILER, NULL, NULL, argv, environ) != 0 || waitpid(child, &status, 0) < 0)
        return 127;
    double seconds = now() - start;
    for (int i = 1; i < argc; i++) {
        FILE *times = strstr(argv[i], "/timed.o") ? fopen(TIMES, "w") : NULL;
        if (times) {
            fprintf(times, "%f\n", seconds);
            fclose(times);
        }
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
