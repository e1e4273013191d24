/*
 * Linked into a static AArch64 program, with --wrap=sigaction. qemu-user has neither perf nor ptrace, so a timer's
 * signal takes the samples, and writes them to standard output for replay_aarch64.c.
 */
#ifdef __aarch64__
#include <asm/perf_regs.h>
#include <asm/ptrace.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "captured.h"

#define RESTORER_FLAG 0x04000000

_Static_assert(PERF_REG_ARM64_LR == 30 && PERF_REG_ARM64_SP == 31 && PERF_REG_ARM64_PC == 32, "perf's order");
_Static_assert(offsetof(struct user_pt_regs, sp) == 31 * 8 && offsetof(struct user_pt_regs, pc) == 32 * 8, "ptrace's");

/* The kernel has this in the vDSO; qemu keeps its own in a page that no file holds. */
void signal_return(void);
__asm__(".text\n .globl signal_return\n nop\n signal_return:\n mov x8, #139\n svc #0");

int __real_sigaction(int number, const struct sigaction *action, struct sigaction *old);
int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction changed = *action;
    changed.sa_flags |= RESTORER_FLAG;
    changed.sa_restorer = signal_return;
    return __real_sigaction(number, &changed, old);
}

static void capture(int number, siginfo_t *frame, void *context)
{
    Captured captured = {.address_mask = machine_native_address_mask()};
    const Machine *machine = machine_native();
    Reader reader = reader_at((ByteSpan){(const uint8_t *)frame, 4096}, machine->signal_offset, false);
    registers_read(&reader, machine->signal_order, &captured.registers);
    if (number != SIGVTALRM || captured.registers.value[machine->pc] != ((ucontext_t *)context)->uc_mcontext.pc)
        _exit(3);
    int memory = open("/proc/self/mem", O_RDONLY);
    captured.size =
        (uint64_t)pread(memory, captured.stack, sizeof captured.stack, (off_t)captured.registers.value[machine->sp]);
    close(memory);
    write(STDOUT_FILENO, &captured, sizeof captured);
}

__attribute__((constructor)) static void start_capturing(void)
{
    struct sigaction action = {.sa_sigaction = capture, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SIGVTALRM, &action, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 1000}, {0, 10000}}, NULL);
}
#endif
