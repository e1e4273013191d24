/* main -> outer -> middle -> the hot function picked by argv[1], for half a second of processor time. */
#include <string.h>
#include <time.h>
#define NI __attribute__((noinline))
extern void asm_spin(long);
NI unsigned long leaf_spin(long n)
{
    unsigned long a = 1;
    while (n--) {
        a = a * 3 + 1;
        __asm__ volatile("" : "+r"(a));
    }
    return a;
}
NI void framed_spin(long n)
{
    volatile long v = 0;
    __asm__ volatile("" ::"r"(__builtin_frame_address(0)));
    while (n--)
        v++;
}
NI void deep(int d, long n)
{
    if (d)
        deep(d - 1, n);
    else
        framed_spin(n);
    __asm__ volatile("");
}
static char buf[1 << 16];
NI void middle(char m)
{
    long n = 15000000;
    if (m == 'l')
        leaf_spin(n);
    else if (m == 'a')
        asm_spin(n);
    else if (m == 'd')
        deep(200, n);
    else if (m == 'm')
        for (int i = 0; i < 10000; i++) {
            memset(buf, i, sizeof buf);
            __asm__ volatile("" ::"r"(buf) : "memory");
        }
    else
        framed_spin(n);
    __asm__ volatile("");
}
NI void outer(char m)
{
    middle(m);
    __asm__ volatile("");
}
int main(int c, char **v)
{
    while (clock() < CLOCKS_PER_SEC / 2)
        outer(c > 1 ? v[1][0] : 'f');
    return 0;
}
