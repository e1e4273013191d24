/* Control flow that is hard to follow without CFI or symbols. Every function named calls_* makes a call. */
#include <stdarg.h>
#define KEEP __attribute__((noinline, used))

extern int ext(int);
extern void use(void *);
extern _Noreturn void die(int);
extern void rare(int) __attribute__((cold));

static KEEP int calls_switch(int x, int y)
{
    switch (ext(x)) {
    case 0:
        return ext(y) + 3;
    case 1:
        return ext(y + 5) * 7;
    case 2:
        die(y);
    case 3:
        return ext(ext(y)) - x;
    case 4:
        return ext(x ^ y) + y;
    case 5:
        return ext(x * y) >> 2;
    case 6:
        return ext(x - y) | 9;
    default:
        return 0;
    }
}

static KEEP void calls_and_never_returns(int x)
{
    die(ext(x));
}

static KEEP double leaf_with_constants(double x, unsigned long long y)
{
    return x * 1.2345678e-7 + (double)(unsigned)((y ^ 0xe9e3779be7f4a7c1) >> 7) * -9.87654321e200;
}

static KEEP int calls_late(const int *p)
{
    return __builtin_expect(*p > 0, 1) ? *p : ext(0) + 1;
}

static KEEP int calls_cold(int x)
{
    int a = ext(x);
    if (a < 0) {
        rare(a);
        rare(x);
        a = ext(a * x);
    }
    return ext(a) + x;
}

static KEEP int calls_with_large_frame(int x)
{
    char buffer[70000];
    use(buffer);
    return buffer[x];
}

static KEEP int calls_variadic(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    int sum = 0;
    while (count--)
        sum += ext(va_arg(arguments, int));
    va_end(arguments);
    return sum;
}

static KEEP long calls_under_pressure(long *p)
{
    long a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], h = p[7], i = p[8], j = p[9];
    use(p);
    return a * p[0] + b * p[1] + c * p[2] + d * p[3] + e * p[4] + f * p[5] + g * p[6] + h * p[7] + i * p[8] + j * p[9];
}

void *const table[] = {calls_switch, calls_and_never_returns, leaf_with_constants, calls_late,
                       calls_cold,   calls_with_large_frame,  calls_variadic,      calls_under_pressure};
