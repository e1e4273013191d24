#include "base/forward.h"

#include <stdbool.h>
#include <sys/wait.h>

/* The terminal sends its keys' signals to the whole process group, so the child has those already. */
static bool child_got_it_too(const siginfo_t *signal)
{
    return signal->si_code == SI_KERNEL && signal->si_signo != SIGHUP;
}

int wait_forwarding_signals(pid_t child, const sigset_t *blocked)
{
    for (;;) {
        siginfo_t signal;
        int number = sigwaitinfo(blocked, &signal);
        int status;
        if (number == SIGCHLD && waitpid(child, &status, WNOHANG) == child)
            return status;
        if (number > 0 && number != SIGCHLD && !child_got_it_too(&signal))
            kill(child, number);
    }
}
