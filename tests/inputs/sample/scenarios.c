/*
 * Programs whose true stacks are known by construction: scenarios NAME [MILLISECONDS [ARGUMENTS...]].
 * Each spins until a timer of processor time ends it, so a busy machine changes nothing.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenarios.h"
#include "timer.h"

static long milliseconds = 300;
static char **own_arguments, **arguments;

KEPT void leaf_spin(void)
{
    while (!done)
        ;
}

KEPT void framed_spin(void)
{
    __asm__ volatile("" : : "r"(__builtin_frame_address(0)));
    while (!done)
        ;
    NO_TAIL_CALL();
}

#define CALLER(name, call)                                                                                             \
    KEPT void name(void)                                                                                               \
    {                                                                                                                  \
        call;                                                                                                          \
        NO_TAIL_CALL();                                                                                                \
    }

CALLER(leaf, leaf_spin())

/* Nearly every instruction of these is prologue or epilogue. */
CALLER(tiniest, (void)0)
CALLER(tinier, tiniest())
CALLER(tiny, tinier())
CALLER(prologue, while (!done) tiny())

KEPT void hop(void)
{
    framed_spin();
}
CALLER(tail, hop())

KEPT void handler(int number)
{
    framed_spin();
    _exit(number == 0);
}

KEPT void trap(void)
{
    static int *volatile nowhere;
    *nowhere = 0;
}

static void handle_faults(int flags)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}
CALLER(signalled, handle_faults(0); trap())
CALLER(signalled_on_own_stack, handle_faults(SA_ONSTACK); trap())
CALLER(signalled_in_library, handle_faults(0); call_clobbering(trap))

KEPT int compare(const void *a, const void *b)
{
    framed_spin();
    return *(const int *)a - *(const int *)b;
}
CALLER(sorting, qsort((int[]){3, 1, 2}, 3, sizeof(int), compare))

CALLER(exit_handler, framed_spin())
CALLER(exiting, atexit(exit_handler))

KEPT void *worker(void *result)
{
    leaf_spin();
    NO_TAIL_CALL();
    return result;
}

KEPT void *sleeper(void *result)
{
    while (!done)
        usleep(20000);
    return result;
}

KEPT void threads(void)
{
    pthread_t started[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&started[i], NULL, i ? worker : sleeper, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(started[i], NULL);
}

KEPT void *last_worker(void *result)
{
    worker(result);
    exit(0);
}
CALLER(main_thread_gone, pthread_create(&(pthread_t){0}, NULL, last_worker, NULL); pthread_exit(NULL))

enum { ROOM = 1 << 16, SHARED_STACK = 8 * ROOM };
CALLER(roomy, char room[ROOM]; __asm__ volatile("" : : "r"(room)); leaf(); __asm__ volatile("" : : "r"(room)))

KEPT void *roomy_worker(void *result)
{
    char room[ROOM];
    roomy();
    __asm__ volatile("" : : "r"(room));
    return result;
}

/* Keeps the top of a busy thread's stack out of the page tables, as migration or swapping does for a moment. */
static void page_out(size_t size)
{
    char *stack = mmap(NULL, SHARED_STACK, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, SHARED_STACK);
    pthread_create(&(pthread_t){0}, &attributes, roomy_worker, NULL);
    for (; !done; usleep(5000))
        madvise(stack + SHARED_STACK - size, size, MADV_DONTNEED);
}
CALLER(paged_out, page_out(SHARED_STACK))
CALLER(callers_paged_out, page_out((size_t)2 * ROOM))

KEPT void child(void)
{
    if (fork() == 0) {
        start_timer(milliseconds);
        leaf_spin();
        _exit(0);
    }
    wait(NULL);
}

KEPT void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        framed_spin();
    NO_TAIL_CALL();
}
CALLER(deep, descend(5000))
CALLER(fairly_deep, descend(299))

CALLER(gap, call_frameless(framed_spin))
CALLER(cut, call_clobbering(framed_spin))
CALLER(cut_above_leaf, call_clobbering(leaf_spin))
CALLER(gap_then_cut, call_clobbering(gap))
CALLER(assembly, call_from_assembly(framed_spin))
CALLER(assembly_above_cut, call_clobbering(assembly))
/* Much of this is spent in the PLT. */
CALLER(stubs, while (!done) return_at_once())
CALLER(clock_reader, while (!done) clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0}))

/* The kernel takes long over each call. */
KEPT void in_kernel(void)
{
    static char buffer[1 << 16];
    while (!done)
        syscall(SYS_getrandom, buffer, sizeof buffer, 0);
}
CALLER(kernel_beneath_cut, framed_spin(); start_timer(milliseconds); call_clobbering(in_kernel))
CALLER(kernel_beneath_frames, framed_spin(); start_timer(milliseconds); in_kernel())

/* Its user frames fit the kernel's limit, but not together with the kernel's own. */
KEPT void descend_to_kernel(int depth)
{
    if (depth)
        descend_to_kernel(depth - 1);
    else
        in_kernel();
    NO_TAIL_CALL();
}
CALLER(kernel_beneath_depth, framed_spin(); start_timer(milliseconds); descend_to_kernel(121))

/* Each library in turn, which the loader puts where the last one was. */
KEPT void plugins(void)
{
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        void (*call)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(library, "call_frameless");
        start_timer(milliseconds);
        call(framed_spin);
        dlclose(library);
    }
}

KEPT void *exec_worker(void *result)
{
    execv(arguments[0], arguments);
    return result;
}
CALLER(replaced, leaf_spin(); exec_worker(NULL))
CALLER(replaced_by_thread, leaf_spin(); pthread_create(&(pthread_t){0}, NULL, exec_worker, NULL); pause())

/* Does nothing but start itself again. The time of a process goes on through an exec. */
KEPT void restarting(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (usage.ru_utime.tv_sec * 1000 + usage.ru_utime.tv_usec / 1000 < milliseconds)
        execv(own_arguments[0], own_arguments);
}

/* For attaching: says when it runs, and starts a new thread for each byte of input until that ends. */
KEPT void *reader(void *result)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        pthread_create(&(pthread_t){0}, NULL, worker, NULL);
    done = 1;
    return result;
}
CALLER(server, pthread_create(&(pthread_t){0}, NULL, reader, NULL); call_frameless(framed_spin))

KEPT void *framed_worker(void *result)
{
    framed_spin();
    NO_TAIL_CALL();
    return result;
}

/* Its first thread ends at the first byte of input, and another works on. */
KEPT void deserted(void)
{
    pthread_create(&(pthread_t){0}, NULL, framed_worker, NULL);
    puts("ready");
    fflush(stdout);
    getchar();
    pthread_exit(NULL);
}

/* Two workers that are there before anyone attaches; they end with their parent, which only waits. */
KEPT void prefork(void)
{
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            start_timer(milliseconds);
            worker(NULL);
            _exit(0);
        }
    }
    reader(NULL);
}

KEPT void *short_worker(void *result)
{
    struct timespec used;
    do {
        for (volatile int i = 0; i < 20000; i++)
            ;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_nsec < 300000);
    return result;
}

/* After the usual spin, five times as long in threads that end within a millisecond. */
KEPT void short_threads(void)
{
    leaf();
    for (long i = 0; i < milliseconds * 17; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, short_worker, NULL);
        pthread_join(thread, NULL);
    }
}

#define SCENARIO(name)                                                                                                 \
    {                                                                                                                  \
#name, name                                                                                                    \
    }
static const struct {
    const char *name;
    void (*run)(void);
} SCENARIOS[] = {
    SCENARIO(leaf),
    SCENARIO(prologue),
    SCENARIO(tail),
    SCENARIO(stubs),
    SCENARIO(signalled),
    SCENARIO(signalled_on_own_stack),
    SCENARIO(signalled_in_library),
    SCENARIO(sorting),
    SCENARIO(exiting),
    SCENARIO(threads),
    SCENARIO(main_thread_gone),
    SCENARIO(paged_out),
    SCENARIO(callers_paged_out),
    SCENARIO(child),
    SCENARIO(deep),
    SCENARIO(fairly_deep),
    SCENARIO(short_threads),
    SCENARIO(prefork),
    SCENARIO(gap),
    SCENARIO(cut),
    SCENARIO(cut_above_leaf),
    SCENARIO(gap_then_cut),
    SCENARIO(assembly),
    SCENARIO(assembly_above_cut),
    SCENARIO(clock_reader),
    SCENARIO(plugins),
    SCENARIO(replaced),
    SCENARIO(replaced_by_thread),
    SCENARIO(restarting),
    SCENARIO(kernel_beneath_cut),
    SCENARIO(kernel_beneath_frames),
    SCENARIO(kernel_beneath_depth),
    SCENARIO(deserted),
    SCENARIO(server),
};

int main(int argc, char **argv)
{
    if (argc > 2)
        milliseconds = strtol(argv[2], NULL, 10);
    own_arguments = argv;
    arguments = argv + (argc > 2 ? 3 : argc);
    for (size_t i = 0; argc > 1 && i < sizeof SCENARIOS / sizeof SCENARIOS[0]; i++) {
        if (strcmp(argv[1], SCENARIOS[i].name) == 0) {
            start_timer(milliseconds);
            SCENARIOS[i].run();
            return 0;
        }
    }
    return 2;
}
