/* Goes in and out of epoll_wait, which a stop breaks off, and counts the signals that it sends itself. */
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

static volatile sig_atomic_t received;

static void count(int number)
{
    received += number == SIGUSR1;
}

int main(void)
{
    int poller = epoll_create1(0), failures = 0, rounds = 500;
    signal(SIGUSR1, count);
    for (int round = 0; round < rounds; round++) {
        for (volatile int i = 0; i < 20000 + round * 997 % 200000; i++)
            ;
        failures += epoll_wait(poller, &(struct epoll_event){0}, 1, 1) != 0;
        kill(getpid(), SIGUSR1);
    }
    printf("%d failed, %d missed\n", failures, rounds - received);
    return 0;
}
