/* x86-64 asm that declares rbp clobbered. Exits 0 when compiled correctly. */
__attribute__((noinline)) long kern(long x)
{
    volatile long keep = x;
    __asm__ volatile("xorl %%ebp, %%ebp" ::: "rbp", "memory");
    return keep;
}
int main(void)
{
    return kern(7) != 7;
}
