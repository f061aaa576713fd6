#include "base/clock.h"

#ifdef _WIN32
#define WAIT_CLOCK CLOCK_REALTIME // MinGW's threads wait by no other.
#else
#define WAIT_CLOCK CLOCK_MONOTONIC
#endif

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t txfi_monotonic_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

uint64_t txfi_clock_ms(void)
{
    return txfi_monotonic_ns() / 1000000 + 1;
}

void txfi_clock_init_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, WAIT_CLOCK);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

struct timespec txfi_clock_deadline(uint64_t monotonic_ns)
{
    uint64_t ns = monotonic_ns + (read_ns(WAIT_CLOCK) - txfi_monotonic_ns());
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}
