// Handing a file to the desktop's program for it.
#ifndef LAUNCH_H
#define LAUNCH_H

// Starts xdg-open, and does not wait for it. `path` is absolute, so that it is neither an option nor an address.
// Returns 0, or an error number.
int launch_file(const char *path);

#endif
