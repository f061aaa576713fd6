// The man page and shell completion.
#include "sandbox.h"

// What bash offers for the last word.
static const char *completions(const char *line)
{
    const char *script =
        "source <(\"$0\" completion bash); read -ra COMP_WORDS <<<\"$1\"; [[ $1 == *' ' ]] && COMP_WORDS+=('');"
        "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _texflow; echo -n \"${COMPREPLY[*]}\"";
    const outcome *result = expect_status(program_run(WORDS("bash", "-c", script, TEXFLOW_PROGRAM, line)), 0);
    assert_string_equal(result->err, "");
    return result->out;
}

static void test_bash_completes_commands_options_and_choices(void **state)
{
    (void)state;
    assert_string_equal(completions("texflow v"), "view verify");
    assert_string_equal(completions("texflow material "), "encode decode sample");
    assert_string_equal(completions("texflow material encode dir --bi"), "--bits");
    assert_string_equal(completions("texflow render in --ba"), "--background --backend");
    assert_string_equal(completions("texflow render in --backend "), "vulkan gl");
    assert_string_equal(completions("texflow render in --backend = g"), "gl");
    assert_string_equal(completions("texflow thumbs --js"), "--json");
    assert_string_equal(completions("texflow thumbs pic"), "");
    expect_status(program_run(WORDS(TEXFLOW_PROGRAM, "completion", "csh")), 2);
}

static void test_the_man_page_is_sound_and_has_every_option(void **state)
{
    (void)state;
    const char *script =
        "\"$0\" manual | groff -man -Tascii -P-cbou -rLL=999n -ww >page || exit;"
        "for command in view pack 'material encode'; do"
        "  \"$0\" $command --help | grep -o -e '--[a-z][a-z-]*' -e \"texflow $command .*\" |"
        "    while read -r words; do grep -qF -e \"$words\" page && echo found || echo \"no $words\"; done;"
        "done | sort -u";
    const outcome *result = expect_status(program_run(WORDS("sh", "-c", script, TEXFLOW_PROGRAM)), 0);
    assert_string_equal(result->err, "");
    assert_string_equal(result->out, "found\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(test_bash_completes_commands_options_and_choices),
        SANDBOX_TEST(test_the_man_page_is_sound_and_has_every_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
