// The order in which loads run, and that none is lost when threads step, wake and cancel them at once.
#include "schedule/scheduler.h"
#include "support/test.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { LOADS = 300 };

typedef struct workload {
    txfi_scheduler *scheduler;
    txf_source source;
    txfi_load loads[LOADS];
    uint32_t steps_left[LOADS];
    atomic_bool stepping[LOADS], waiting[LOADS];
    atomic_uint overlaps, notices;
    atomic_bool stop;
    bool waits;
} workload;

static txf_step step(void *user, txf_load *load)
{
    workload *work = user;
    work->overlaps += atomic_exchange(&work->stepping[load->key], true);
    txf_step next = TXF_STEP_DONE;
    if (!txf_load_cancelled(load) && --work->steps_left[load->key] > 0)
        next = work->waits && work->steps_left[load->key] % 2 ? TXF_STEP_WAIT : TXF_STEP_MORE;
    work->stepping[load->key] = false;
    // From here the wake races with the return.
    work->waiting[load->key] = next == TXF_STEP_WAIT;
    return next;
}

static void notice(void *user)
{
    ((workload *)user)->notices++;
}

static workload *start(uint32_t threads)
{
    workload *work = calloc(1, sizeof *work);
    work->source = (txf_source){.step = step, .user = work};
    txfi_scheduler_desc desc = {.threads = threads, .notify = notice, .notify_user = work};
    assert_int_equal(txfi_scheduler_create(&desc, &work->scheduler), TXF_OK);
    return work;
}

static void submit(workload *work, uint32_t index, txfi_lane lane, uint32_t steps)
{
    txfi_load *load = &work->loads[index];
    load->load.key = index;
    load->source = &work->source;
    load->scheduler = work->scheduler;
    load->lane = lane;
    work->steps_left[index] = steps;
    txfi_scheduler_submit(work->scheduler, load);
}

static void urgent_loads_go_first_and_a_long_one_takes_turns(void **state)
{
    (void)state;
    workload *work = start(0);
    submit(work, 0, TXFI_LANE_WARM_UP, 1);
    submit(work, 1, TXFI_LANE_DETAIL, 1000);
    submit(work, 2, TXFI_LANE_DETAIL, 5);
    submit(work, 3, TXFI_LANE_DETAIL, 2);
    submit(work, 4, TXFI_LANE_BLANK, 3);
    submit(work, 5, TXFI_LANE_WARM_UP, 1);
    submit(work, 6, TXFI_LANE_WARM_UP, 9);
    txfi_scheduler_hurry(&work->loads[5], TXFI_LANE_BLANK);
    txfi_scheduler_hurry(&work->loads[6], TXFI_LANE_CANCELLED);
    while (txfi_scheduler_work(work->scheduler))
        continue;
    const txfi_load *load = txfi_scheduler_collect(work->scheduler);
    static const uint32_t order[] = {6, 4, 5, 2, 3, 1, 0};
    for (size_t i = 0; i < 7; i++, load = load->next)
        assert_int_equal(load->load.key, order[i]);
    assert_int_equal(work->steps_left[6], 9);
    txfi_scheduler_destroy(work->scheduler);
    free(work);
}

static void *wake_and_help(void *argument)
{
    workload *work = argument;
    for (uint32_t i = 0; !work->stop; i = (i + 1) % LOADS) {
        if (atomic_exchange(&work->waiting[i], false))
            txf_load_wake(&work->loads[i].load);
        if (i == 0 && !txfi_scheduler_work(work->scheduler))
            sched_yield();
    }
    return NULL;
}

static void every_load_comes_back_once(void **state)
{
    (void)state;
    uint64_t random = 5;
    workload *work = start(3);
    work->waits = true;
    pthread_t helper;
    assert_int_equal(pthread_create(&helper, NULL, wake_and_help, work), 0);
    for (uint32_t i = 0; i < LOADS; i++) {
        submit(work, i, (txfi_lane)(1 + test_below(&random, 3)), 1 + test_below(&random, 40));
        if (i % 5 == 4)
            txfi_scheduler_hurry(&work->loads[test_below(&random, i)], (txfi_lane)test_below(&random, 2));
    }
    bool back[LOADS] = {0};
    for (uint32_t count = 0; count < LOADS; sched_yield()) {
        for (const txfi_load *load = txfi_scheduler_collect(work->scheduler); load; load = load->next, count++) {
            assert_false(back[load->load.key]);
            back[load->load.key] = true;
            assert_true(work->steps_left[load->load.key] == 0 || txf_load_cancelled(&load->load));
        }
    }
    work->stop = true;
    pthread_join(helper, NULL);
    txfi_scheduler_destroy(work->scheduler);
    assert_true(work->overlaps == 0 && work->notices > 0);
    free(work);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urgent_loads_go_first_and_a_long_one_takes_turns),
        cmocka_unit_test(every_load_comes_back_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
