#include "material/train/team.h"

static void take_tasks(txfi_team *team, uint32_t member)
{
    for (uint32_t task; (task = atomic_fetch_add(&team->next, 1)) < team->count;)
        team->run(team->user, task, member);
}

static void *help(void *user)
{
    txfi_team *team = user;
    pthread_mutex_lock(&team->lock);
    uint32_t member = ++team->joined;
    while (!team->stopping) {
        if (atomic_load(&team->next) >= team->count) {
            pthread_cond_wait(&team->begun, &team->lock);
            continue;
        }
        team->busy++;
        pthread_mutex_unlock(&team->lock);
        take_tasks(team, member);
        pthread_mutex_lock(&team->lock);
        if (--team->busy == 0)
            pthread_cond_signal(&team->ended);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

void txfi_team_start(txfi_team *team, uint32_t size)
{
    *team = (txfi_team){0};
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->begun, NULL);
    pthread_cond_init(&team->ended, NULL);
    while (team->helper_count + 1 < size && pthread_create(&team->helpers[team->helper_count], NULL, help, team) == 0)
        team->helper_count++;
}

void txfi_team_run(txfi_team *team, txfi_team_task *run, void *user, uint32_t count)
{
    pthread_mutex_lock(&team->lock);
    team->run = run;
    team->user = user;
    team->count = count;
    atomic_store(&team->next, 0);
    pthread_cond_broadcast(&team->begun);
    pthread_mutex_unlock(&team->lock);
    take_tasks(team, 0);
    pthread_mutex_lock(&team->lock);
    while (team->busy > 0)
        pthread_cond_wait(&team->ended, &team->lock);
    pthread_mutex_unlock(&team->lock);
}

void txfi_team_stop(txfi_team *team)
{
    pthread_mutex_lock(&team->lock);
    team->stopping = true;
    pthread_cond_broadcast(&team->begun);
    pthread_mutex_unlock(&team->lock);
    while (team->helper_count > 0)
        pthread_join(team->helpers[--team->helper_count], NULL);
    pthread_cond_destroy(&team->ended);
    pthread_cond_destroy(&team->begun);
    pthread_mutex_destroy(&team->lock);
}
