// Spins in a destructor that an exception runs and then in its handler; or, with an argument, throws all the time.
#include <stdexcept>

#include "scenarios.h"
#include "timer.h"

KEPT void spin()
{
    start_timer(300);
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
        for (start_timer(300); !done;)
            attempt(thrower, false);
}
