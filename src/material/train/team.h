// Threads that stay for a whole fit, and share one short list of tasks after another.
#ifndef TXFI_TEAM_H
#define TXFI_TEAM_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define TXFI_TEAM_MOST 64U

// `member` is below the team's size, and no two tasks that run at once have the same.
typedef void txfi_team_task(void *user, uint32_t task, uint32_t member);

typedef struct txfi_team {
    pthread_mutex_t lock;
    pthread_cond_t begun, ended;
    pthread_t helpers[TXFI_TEAM_MOST];
    uint32_t helper_count, joined, busy;
    bool stopping;
    txfi_team_task *run;
    void *user;
    uint32_t count;
    atomic_uint next;
} txfi_team;

// `size` counts the caller. The team makes do with the threads that can be started.
void txfi_team_start(txfi_team *team, uint32_t size);
// Returns when every task is done.
void txfi_team_run(txfi_team *team, txfi_team_task *run, void *user, uint32_t count);
void txfi_team_stop(txfi_team *team);

#endif
