// Spins in a destructor that an exception runs and then in its handler; or, with an argument, throws all the time.
#include <csignal>
#include <stdexcept>
#include <sys/time.h>

#include "scenarios.h"

static volatile std::sig_atomic_t done;

static void start_timer()
{
    done = 0;
    std::signal(SIGPROF, [](int) { done = 1; });
    itimerval timer = {{0, 0}, {0, 300000}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

KEPT void spin()
{
    start_timer();
    while (!done)
        ;
}

struct Guard {
    KEPT ~Guard()
    {
        spin();
        NO_TAIL_CALL();
    }
};

KEPT void thrower()
{
    throw std::runtime_error("thrown");
}

KEPT void guarded()
{
    Guard guard;
    thrower();
}

KEPT void attempt(void (*action)(), bool spins)
{
    try {
        action();
    } catch (const std::exception &) {
        if (spins)
            spin();
    }
}

int main(int argc, char **)
{
    if (argc == 1)
        attempt(guarded, true);
    else
        for (start_timer(); !done;)
            attempt(thrower, false);
}
