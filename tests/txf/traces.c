// Traces as files.
#include "fuzz/fuzz.h"
#include "support/test.h"

#include <string.h>

static void test_changed_bytes_break_no_promise(void **state)
{
    (void)state;
    static const char sound[] = "texflow trace 1\r\n00000000000000ab 1 0 0\n\nffffffffffffffff 12 65535 7\n";
    static const char likely[] = "\n\r -+09fx";
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char text[sizeof sound];
        memcpy(text, sound, sizeof text);
        for (uint32_t edits = test_below(&seed, 4); edits > 0; edits--)
            text[test_below(&seed, sizeof text)] = likely[test_below(&seed, sizeof likely)];
        fuzz_try(text, round % 4 ? sizeof text - 1 : test_below(&seed, sizeof text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_changed_bytes_break_no_promise)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
