// The system's monotonic clock.
#ifndef TXFI_CLOCK_H
#define TXFI_CLOCK_H

#include <stdint.h>

uint64_t txfi_monotonic_ns(void);
// Never 0, so that 0 can stand for "not yet".
uint64_t txfi_clock_ms(void);

#endif
