/*
 * jit CODE [MAP]: spins under x86-64 code made at run time. MAP is how a perf map names it: `named`, `python`, or
 * `stale` and `foreign`, which must not be believed.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "timer.h"

#define CODE(name, bytes)                                                                                              \
    {                                                                                                                  \
        name, bytes, sizeof bytes - 1                                                                                  \
    }
static const struct {
    const char *name, *bytes;
    size_t size;
} CODES[] = {
    /* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
    CODE("framed", "\x55\x48\x89\xe5\xff\xd7\x5d\xc3"),
    /* the same, ending with leave; ret */
    CODE("leaving", "\x55\x48\x89\xe5\xff\xd7\xc9\xc3"),
    /* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
    CODE("frameless", "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3"),
    /* push %rbp; call *%rdi; pop %rbp; ret */
    CODE("saving", "\x55\xff\xd7\x5d\xc3"),
    /* push %rbp; xor %ebp,%ebp; call *%rdi; pop %rbp; ret */
    CODE("clobbering", "\x55\x31\xed\xff\xd7\x5d\xc3"),
    /* The first and the third, ending with pop %rax; jmp *%rax, so that their bytes show no return. */
    CODE("framed_opaque", "\x55\x48\x89\xe5\xff\xd7\x5d\x58\xff\xe0"),
    CODE("frameless_opaque", "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\x58\xff\xe0"),
};

static void spin(void)
{
    __asm__ volatile("" : : "r"(__builtin_frame_address(0)));
    while (!done)
        ;
}

static void write_map(const void *code, size_t size, const char *kind)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    const char *name = strcmp(kind, "python") == 0 ? "py::f:a.py" : "made; <at> \"run\" & \033[time";
    fprintf(map, "nonsense\n%lx %zx %s\n", (unsigned long)code, size, name);
    fclose(map);
    if (strcmp(kind, "stale") == 0)
        utimes(path, (struct timeval[]){{1000, 0}, {1000, 0}});
    if (strcmp(kind, "foreign") == 0 && chown(path, 65534, 65534) != 0)
        _exit(1);
    puts(path);
}

/* Code without a frame hides this one. */
__attribute__((noinline)) void enter(void (*code)(void (*)(void)))
{
    code(spin);
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    size_t i = 0;
    while (strcmp(argv[1], CODES[i].name) != 0)
        i++;
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, CODES[i].bytes, CODES[i].size);
    if (argc > 2)
        write_map(code, CODES[i].size, argv[2]);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    start_timer(300);
    enter(code);
    return 0;
}
