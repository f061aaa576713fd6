// When a command takes a share to hang.
#include "cli/silence.h"
#include "support/test.h"

#define SECOND UINT64_C(1000000000)

static void test_only_time_spent_waiting_counts(void **unused)
{
    (void)unused;
    silence quiet = {0};
    uint64_t now = 5000 * SECOND;
    assert_int_equal(silence_note(&quiet, now), SECOND);
    for (int i = 0; i < 100; i++)
        silence_note(&quiet, now += SECOND / 10);
    assert_int_equal(quiet.length_ns, 11 * SECOND);
    // The user stops the process for an hour.
    assert_int_equal(silence_note(&quiet, now + 3600 * SECOND), 12 * SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_only_time_spent_waiting_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
