#include "viewer/launch.h"

#include "cli/message.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *reap(void *child)
{
    int status = 0;
    while (waitpid((pid_t)(intptr_t)child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        complain("xdg-open could not open the picture (status %d)", WEXITSTATUS(status));
    return NULL;
}

int launch_file(const char *path)
{
    // The program outlives the window, and must neither write to a pipeline nor hold it open.
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    int fault = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    for (int stream = STDIN_FILENO; !fault && stream <= STDERR_FILENO; stream++)
        fault = posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    pid_t child = 0;
    char program[] = "xdg-open", file[TEXT_BYTES];
    (void)snprintf(file, sizeof file, "%s", path);
    if (!fault)
        fault = posix_spawnp(&child, program, &files, &attributes, (char *const[]){program, file, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    pthread_t reaper;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it only carries the number to the thread.
    if (!fault && pthread_create(&reaper, NULL, reap, (void *)(intptr_t)child) == 0)
        pthread_detach(reaper);
    return fault;
}
