#include "rebuild/interruption.h"

#include "base/child.h"

static volatile sig_atomic_t caught;

void interruption_note(int number)
{
    if (number)
        caught = number;
}

void interruptions_catch(void)
{
    static const int NUMBERS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    /* Without SA_RESTART, so that a question or a wait for a lock ends too. */
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        if (!signal_is_ignored(NUMBERS[i]))
            sigaction(NUMBERS[i], &(struct sigaction){.sa_handler = interruption_note}, NULL);
}

int interruption(void)
{
    return caught;
}
