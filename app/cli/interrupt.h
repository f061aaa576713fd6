// Ctrl-C, or a request to terminate, waits for the temporary files that are being written. A second one does not.
#ifndef INTERRUPT_H
#define INTERRUPT_H

void interrupt_watch(void);

// Around the life of a temporary file, on any thread. Once the process is interrupted, neither returns.
void interrupt_hold(void);
void interrupt_release(void);

#endif
