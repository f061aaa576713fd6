#include "cli/message.h"
#include "support/test.h"

#include <locale.h>

static void test_any_bytes_are_safe_on_a_terminal(void **state)
{
    (void)state;
    char text[64];
    text_escape("写真 é\n\033[2J\xff\xc2\x9b%s\xe5", text, sizeof text);
    assert_string_equal(text, "写真 é\\x0a\\x1b[2J\\xff\\xc2\\x9b%s\\xe5");
    text_escape("éééé", text, 8);
    assert_string_equal(text, "éé");
}

int main(void)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_bytes_are_safe_on_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
