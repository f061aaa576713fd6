// The system's monotonic clock.
#ifndef TXFI_CLOCK_H
#define TXFI_CLOCK_H

#include <pthread.h>
#include <stdint.h>
#include <time.h>

uint64_t txfi_monotonic_ns(void);
// Never 0, so that 0 can stand for "not yet".
uint64_t txfi_clock_ms(void);

// A condition variable for timed waits, and such a wait's form of a time from txfi_monotonic_ns.
void txfi_clock_init_condition(pthread_cond_t *condition);
struct timespec txfi_clock_deadline(uint64_t monotonic_ns);

#endif
