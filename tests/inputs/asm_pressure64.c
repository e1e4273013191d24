/* Needs all 15 x86-64 registers, never names rbp. */
void wide(long *p)
{
    __asm__ volatile("incq (%0)" ::"r"(p)
                     : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
                       "memory");
}
