/* jit named|nameless|trampoline: spins under x86-64 code made at run time, with or without a perf map for it. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t done;

static void finish(int number)
{
    done = number;
}

static void spin(void)
{
    while (!done)
        ;
}

static void write_map(const void *code, size_t size, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "nonsense\n%lx %zx %s\n", (unsigned long)code, size, name);
    fclose(map);
    puts(path);
}

int main(int argc, char **argv)
{
    /* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
    static const unsigned char framed[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
    /* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
    static const unsigned char frameless[] = {0x48, 0x83, 0xec, 0x08, 0xff, 0xd7, 0x48, 0x83, 0xc4, 0x08, 0xc3};
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, framed, sizeof framed);
    if (strcmp(argv[argc - 1], "named") == 0)
        write_map(code, sizeof framed, "made; <at> \"run\" & \033[time");
    if (strcmp(argv[argc - 1], "trampoline") == 0)
        write_map(memcpy(code, frameless, sizeof frameless), sizeof frameless, "py::f:a.py");
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    signal(SIGPROF, finish);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 500000}, NULL);
    ((void (*)(void (*)(void)))code)(spin);
    return 0;
}
