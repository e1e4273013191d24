/*
 * Follows the frame chain as a profiler would, through plain, alloca and over-aligned frames. Exits 0 if it meets
 * exactly the return addresses that the functions saw for themselves. Freestanding, so it needs no C library.
 */
typedef unsigned long word;

/* FRAME names the register that starts the chain. The others are indexes of words, counted from a frame. */
#if defined __x86_64__
#define FRAME "mov %%rbp, %0"
#define EXIT "mov %0, %%rdi; mov $60, %%eax; syscall"
#elif defined __i386__
#define FRAME "mov %%ebp, %0"
#define EXIT "mov %0, %%ebx; mov $1, %%eax; int $0x80"
#elif defined __aarch64__
#define FRAME "mov %0, x29"
#define EXIT "mov x0, %0; mov x8, 93; svc 0"
#elif defined __arm__
#define FRAME "mov %0, r11"
#define EXIT "mov r0, %0; mov r7, #1; svc 0"
#ifndef __clang__
#define NEXT (-1)
#define RETURN 0
#endif
#elif defined __riscv
#define FRAME "mv %0, s0"
#define EXIT "mv a0, %0; li a7, 93; ecall"
#define NEXT (-2)
#define RETURN (-1)
#elif defined __loongarch__
#define FRAME "move %0, $fp"
#define EXIT "move $a0, %0; li.w $a7, 93; syscall 0"
#define NEXT (-2)
#define RETURN (-1)
#elif defined __s390x__
#define FRAME "lgr %0, %%r15"
#define EXIT "lgr %%r2, %0; svc 1"
#define RETURN_IN_CALLER 14
#elif defined __powerpc64__
#define FRAME "mr %0, 1"
#define EXIT "mr 3, %0; li 0, 1; sc"
#define RETURN_IN_CALLER 2
#endif

#ifndef NEXT
#define NEXT 0
#define RETURN 1
#endif

#define DEPTH 5
#define OPAQUE __attribute__((noinline))
#define NOTE_RETURN(level) (expected[level] = (word)__builtin_return_address(0))
/* Keeps a value alive, and the call before it from becoming a jump. */
#define USE(value) __asm__ volatile("" ::"r"(value) : "memory")

static volatile word expected[DEPTH];

OPAQUE word mismatches(const word *frame)
{
    for (int level = 0; level < DEPTH; level++) {
        const word *next = (const word *)frame[NEXT];
#ifdef RETURN_IN_CALLER
        word found = next[RETURN_IN_CALLER];
#else
        word found = frame[RETURN];
#endif
        if (found != expected[level])
            return 1 + level;
        frame = next;
    }
    return 0;
}

OPAQUE word innermost(void)
{
    NOTE_RETURN(0);
    const word *frame = 0;
    __asm__ volatile(FRAME : "=r"(frame) : "r"(expected[0]) : "memory");
    word result = mismatches(frame);
    USE(result);
    return result;
}

OPAQUE word aligned(void)
{
    __attribute__((aligned(64))) char buffer[64];
    NOTE_RETURN(1);
    word result = innermost();
    USE(buffer);
    return result;
}

OPAQUE word plain(void)
{
    NOTE_RETURN(2);
    word result = aligned();
    USE(result);
    return result;
}

OPAQUE word allocating(word size)
{
    char *buffer = __builtin_alloca(size);
    NOTE_RETURN(3);
    word result = plain();
    USE(buffer);
    return result;
}

OPAQUE word outermost(void)
{
    NOTE_RETURN(4);
    word result = allocating(expected[0] + 40);
    USE(result);
    return result;
}

void start(void)
{
    __asm__ volatile(EXIT ::"r"(outermost()));
}
