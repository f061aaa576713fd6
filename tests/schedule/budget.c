// The budget and the time-sliced driver, on a clock that moves only when work is done.
#include "base/numbers.h"
#include "schedule/scheduler.h"
#include "support/test.h"

#include <stdlib.h>

enum { US = 1000, FRAME_NS = 2000 * US, LOADS = 4 };

static const txf_work_kind rows = {4, 1 << 20};

typedef struct fake_load {
    txfi_load run;
    uint64_t unit_ns, units_left, steps;
    bool polls;
} fake_load;

typedef struct machine {
    uint64_t now_ns;
    txf_budget *budget;
    txfi_scheduler *scheduler;
    txf_source aware, unaware;
    fake_load loads[LOADS];
} machine;

static uint64_t read_clock(void *user)
{
    return ((machine *)user)->now_ns;
}

static txf_step step_aware(void *user, txf_load *load)
{
    fake_load *self = (fake_load *)load;
    self->steps++;
    if (self->polls)
        return TXF_STEP_POLL;
    txf_permit permit = txf_budget_ask(load->budget, &rows);
    uint64_t units = TXFI_MIN(permit.units, self->units_left);
    ((machine *)user)->now_ns += units * self->unit_ns;
    self->units_left -= units;
    txf_budget_report(&permit, units);
    return self->units_left > 0 ? TXF_STEP_MORE : TXF_STEP_DONE;
}

static txf_step step_unaware(void *user, txf_load *load)
{
    fake_load *self = (fake_load *)load;
    ((machine *)user)->now_ns += self->steps++ % 3 ? self->unit_ns / 10 : self->unit_ns;
    return --self->units_left > 0 ? TXF_STEP_MORE : TXF_STEP_DONE;
}

static int set_up(void **state)
{
    machine *m = *state = calloc(1, sizeof *m);
    m->aware = (txf_source){.step = step_aware, .user = m};
    m->unaware = (txf_source){.step = step_unaware, .user = m};
    txf_budget_desc desc = {.struct_size = sizeof desc, .clock = {read_clock, m}};
    return txf_budget_create(&desc, &m->budget) != TXF_OK ||
           txfi_scheduler_create(&(txfi_scheduler_desc){0}, &m->scheduler) != TXF_OK;
}

static int tear_down(void **state)
{
    machine *m = *state;
    for (int i = 0; i < LOADS; i++) {
        m->loads[i].units_left = 1;
        m->loads[i].polls = false;
    }
    txfi_scheduler_destroy(m->scheduler);
    txf_budget_destroy(m->budget);
    free(m);
    return 0;
}

// Returns the units that were granted.
static uint32_t do_chunk(machine *m, uint64_t unit_ns)
{
    txf_permit permit = txf_budget_ask(m->budget, &rows);
    m->now_ns += permit.units * unit_ns;
    txf_budget_report(&permit, permit.units);
    return permit.units;
}

// Returns the time that was used.
static uint64_t fill_frame(machine *m, int64_t time_left_ns, uint64_t unit_ns)
{
    uint64_t start = m->now_ns;
    txf_budget_begin(m->budget, time_left_ns);
    while (do_chunk(m, unit_ns) > 0)
        continue;
    return m->now_ns - start;
}

static void any_deadline_is_met_and_filled_on_any_machine(void **state)
{
    machine *m = *state;
    uint64_t random = 1;
    for (uint64_t unit_ns = 1; unit_ns <= 4096; unit_ns *= 4) {
        for (int frame = 0; frame < 20; frame++) {
            uint32_t left = 500 * US + test_below(&random, 8000 * US);
            assert_in_range(fill_frame(m, left, unit_ns), left * 95 / 100, left);
        }
    }
}

static void data_that_costs_ten_times_more_does_not_break_the_deadline(void **state)
{
    machine *m = *state;
    uint64_t random = 2, unit_ns = 30;
    for (int frame = 0; frame < 500; frame++) {
        uint64_t start = m->now_ns;
        txf_budget_begin(m->budget, FRAME_NS);
        while (do_chunk(m, unit_ns) > 0)
            unit_ns = test_below(&random, 40) == 0 ? 330 - unit_ns : unit_ns;
        assert_in_range(m->now_ns - start, FRAME_NS * 95 / 100, FRAME_NS * 107 / 100);
    }
}

static void preempted_and_short_chunks_teach_nothing(void **state)
{
    machine *m = *state;
    fill_frame(m, FRAME_NS, 100);
    txf_budget_begin(m->budget, FRAME_NS);
    txf_permit usual = txf_budget_ask(m->budget, &rows);
    assert_in_range(usual.units, FRAME_NS / 100 / 11, FRAME_NS / 100 / 9);
    txf_budget_report_duration(&usual, usual.units, UINT64_C(50) * FRAME_NS);
    assert_int_equal(txf_budget_ask(m->budget, &rows).units, usual.units);
    for (int i = 0; i < 10; i++)
        txf_budget_report_duration(&usual, 1, UINT64_C(20) * US);
    assert_int_equal(txf_budget_ask(m->budget, &rows).units, usual.units);
    assert_int_equal(txf_budget_ask_whole(m->budget, &rows, FRAME_NS / 110).units, FRAME_NS / 110);
    assert_int_equal(txf_budget_ask_whole(m->budget, &rows, FRAME_NS / 90).units, 0);
}

static void a_late_frame_does_the_least(void **state)
{
    machine *m = *state;
    fill_frame(m, FRAME_NS, 100);
    assert_int_equal(fill_frame(m, 0, 100), rows.least * 100);
    assert_int_equal(fill_frame(m, -FRAME_NS, 100), rows.least * 100);
    assert_int_equal(txf_budget_left_ns(m->budget), 0);
    assert_int_equal(txf_budget_ask(NULL, &rows).units, rows.most);
}

static fake_load *submit(machine *m, int index, const txf_source *source, uint64_t unit_ns, uint64_t units)
{
    fake_load *load = &m->loads[index];
    load->run = (txfi_load){.source = source, .scheduler = m->scheduler, .lane = TXFI_LANE_DETAIL};
    load->unit_ns = unit_ns;
    load->units_left = units;
    txfi_scheduler_submit(m->scheduler, &load->run);
    return load;
}

static uint64_t run_slice(machine *m, int64_t time_left_ns, txf_backlog expected)
{
    uint64_t start = m->now_ns;
    txf_budget_begin(m->budget, time_left_ns);
    assert_int_equal(txfi_scheduler_work_for(m->scheduler, m->budget), expected);
    return m->now_ns - start;
}

static void a_source_that_ignores_the_budget_is_stopped_in_time(void **state)
{
    machine *m = *state;
    submit(m, 0, &m->unaware, UINT64_C(600) * US, 100000);
    run_slice(m, FRAME_NS, TXF_BACKLOG_READY);
    run_slice(m, FRAME_NS, TXF_BACKLOG_READY);
    for (int frame = 0; frame < 50; frame++)
        assert_in_range(run_slice(m, FRAME_NS, TXF_BACKLOG_READY), FRAME_NS - 600 * US, FRAME_NS);
    // Another load fills the time that its steps leave.
    submit(m, 1, &m->aware, 50, UINT32_MAX);
    for (int frame = 0; frame < 50; frame++)
        assert_in_range(run_slice(m, FRAME_NS, TXF_BACKLOG_READY), frame < 20 ? 0 : FRAME_NS * 95 / 100, FRAME_NS);
}

static void steps_longer_than_a_frame_go_one_a_frame(void **state)
{
    machine *m = *state;
    const fake_load *load = submit(m, 0, &m->unaware, UINT64_C(20) * FRAME_NS, 10);
    for (uint32_t frame = 1; frame <= 10; frame++) {
        run_slice(m, FRAME_NS, frame < 10 ? TXF_BACKLOG_READY : TXF_BACKLOG_NONE);
        assert_int_equal(load->steps, frame);
    }
}

static void polling_takes_a_step_a_frame_and_starves_nobody(void **state)
{
    machine *m = *state;
    fake_load *polling = submit(m, 0, &m->aware, 1, 1);
    polling->polls = true;
    for (uint32_t frame = 1; frame <= 5; frame++) {
        run_slice(m, FRAME_NS, TXF_BACKLOG_POLLING);
        assert_int_equal(polling->steps, frame);
    }
    submit(m, 1, &m->aware, 100, 1000);
    for (int frame = 0; frame < 5; frame++)
        assert_int_equal(run_slice(m, -1, TXF_BACKLOG_READY), rows.least * 100);
    polling->polls = false;
    run_slice(m, FRAME_NS, TXF_BACKLOG_NONE);
}

static void seal_slowly(txfi_load *load, txf_page *page)
{
    page->mean++;
    machine *m = load->source->user;
    m->now_ns += UINT64_C(100) * US;
}

static void a_long_seal_is_spread_over_frames(void **state)
{
    machine *m = *state;
    enum { PAGES = 70 };
    static txf_page pages[LOADS * PAGES]; // The loads outlive this function.
    for (int i = 0; i < LOADS * PAGES; i++)
        pages[i].next = (i + 1) % PAGES > 0 ? &pages[i + 1] : NULL;
    for (int i = 0; i < LOADS; i++) {
        txfi_load *load = &submit(m, i, &m->aware, 100, 6000)->run;
        load->seal = seal_slowly;
        load->load.pages = &pages[(size_t)i * PAGES];
    }
    for (txf_backlog backlog = TXF_BACKLOG_READY; backlog != TXF_BACKLOG_NONE;) {
        uint64_t start = m->now_ns;
        txf_budget_begin(m->budget, FRAME_NS);
        backlog = txfi_scheduler_work_for(m->scheduler, m->budget);
        assert_in_range(m->now_ns - start, 1, FRAME_NS);
    }
    for (int i = 0; i < LOADS * PAGES; i++)
        assert_int_equal(pages[i].mean, 1);
}

#define MACHINE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(any_deadline_is_met_and_filled_on_any_machine),
        MACHINE_TEST(data_that_costs_ten_times_more_does_not_break_the_deadline),
        MACHINE_TEST(preempted_and_short_chunks_teach_nothing),
        MACHINE_TEST(a_late_frame_does_the_least),
        MACHINE_TEST(a_source_that_ignores_the_budget_is_stopped_in_time),
        MACHINE_TEST(steps_longer_than_a_frame_go_one_a_frame),
        MACHINE_TEST(polling_takes_a_step_a_frame_and_starves_nobody),
        MACHINE_TEST(a_long_seal_is_spread_over_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
