#include "cli/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

static atomic_int holds;
static atomic_int caught;

// The signal's action is the default again by now, so the process ends as it would have.
static void on_signal(int number)
{
    caught = number;
    if (holds == 0)
        kill(getpid(), number);
}

void interrupt_watch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(numbers[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND | SA_RESTART}, NULL);
    }
}

void interrupt_hold(void)
{
    holds++;
    if (caught)
        interrupt_release();
}

void interrupt_release(void)
{
    if (--holds == 0 && caught)
        kill(getpid(), caught);
    while (caught)
        pause();
}
