#include "cli/message.h"
#include "sandbox.h"
#include "wall/collection.h"

#include <locale.h>
#include <string.h>
#include <unistd.h>

#define NONE ((const char *const[]){NULL})

static word_list as_list(const char *const *words, const char **storage)
{
    word_list list = {storage, 0};
    while (*words)
        storage[list.count++] = *words++;
    return list;
}

static void touch(const char *const *paths)
{
    while (*paths)
        write_text(*paths++, "");
}

// Returns the number skipped.
static uint32_t expect_filtered(const char *const *paths, const char *const *include, const char *const *exclude,
                                const char *const *names)
{
    const char *storage[3][8];
    const word_list lists[] = {as_list(paths, storage[0]), as_list(include, storage[1]), as_list(exclude, storage[2])};
    collection found;
    assert_true(collection_scan(&lists[0], &lists[1], &lists[2], &found));
    uint32_t count = 0;
    for (; names[count]; count++) {
        assert_true(count < found.count);
        assert_string_equal(found.pictures[count].name, names[count]);
        assert_int_equal(collection_find(&found, names[count]), count);
    }
    assert_int_equal(found.count, count);
    uint32_t skipped = found.skipped;
    collection_free(&found);
    return skipped;
}

static uint32_t expect_names(const char *const *paths, const char *const *names)
{
    return expect_filtered(paths, NONE, NONE, names);
}

static void test_names_are_paths_below_the_folder_in_natural_order(void **state)
{
    (void)state;
    touch(WORDS("in/img10.jpg", "in/img2.JPG", "in/a/b/c.png", "in/album.jpg/d.jpeg", "in/notes.txt", "in/clip.mp4",
                "in/.hidden.jpg", "in/._img2.jpg", "in/.git/e.png", "in/@eaDir/f.jpg", "in/#recycle/g.jpg"));
    const char *const *names = WORDS("a/b/c.png", "album.jpg/d.jpeg", "img2.JPG", "img10.jpg");
    assert_int_equal(expect_names(WORDS("in"), names), 2);
    expect_names(WORDS("./in//"), names);
    expect_names(WORDS("in/a/.."), names);
    expect_names(WORDS("in/notes.txt", "in/.hidden.jpg"), WORDS(".hidden.jpg", "notes.txt"));
}

static void test_a_root_goes_in_front_of_names_that_clash(void **state)
{
    (void)state;
    touch(WORDS("one/x.jpg", "one/y.jpg", "two/x.jpg", "2023/raw/z.jpg", "2024/raw/z.jpg", "top/one/x.jpg"));
    expect_names(WORDS("one", "two"), WORDS("one/x.jpg", "two/x.jpg", "y.jpg"));
    expect_names(WORDS("two/", "one/."), WORDS("one/x.jpg", "two/x.jpg", "y.jpg"));
    expect_names(WORDS("one/x.jpg", "two/x.jpg"), WORDS("one/x.jpg", "two/x.jpg"));
    expect_names(WORDS("2023/raw", "2024/raw"), WORDS("2023/raw/z.jpg", "2024/raw/z.jpg"));
    expect_names(WORDS("one", "two", "top"), WORDS("one/x.jpg", "top/one/x.jpg", "two/x.jpg", "y.jpg"));
}

static void test_what_is_named_twice_is_shown_once(void **state)
{
    (void)state;
    touch(WORDS("in/x.jpg", "in/sub/y.jpg"));
    expect_names(WORDS("in", "./in", "in/x.jpg", "in/sub/../x.jpg"), WORDS("sub/y.jpg", "x.jpg"));
    expect_names(WORDS("in", "in/sub"), WORDS("x.jpg", "y.jpg"));
}

static void test_links_are_followed_and_loops_are_not(void **state)
{
    (void)state;
    touch(WORDS("in/real/x.jpg", "elsewhere/y.jpg", "beside/z.jpg"));
    static const char *const links[][2] = {
        {"real", "in/alias"}, {"..", "in/real/up"},       {".", "in/here"},
        {"..", "in/out"},     {"../elsewhere", "in/far"}, {"../in", "elsewhere/back"},
        {"/", "in/root"},     {"nowhere", "in/gone.jpg"}, {"loop.jpg", "in/loop.jpg"},
    };
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        assert_int_equal(symlink(links[i][0], links[i][1]), 0);
    expect_names(WORDS("in"), WORDS("far/y.jpg", "gone.jpg", "loop.jpg", "real/x.jpg"));
}

static void test_patterns_narrow_the_collection(void **state)
{
    (void)state;
    touch(WORDS("in/a.jpg", "in/b.png", "in/trip/c.jpg", "in/trip/thumbs/d.jpg", "in/old/trip/e.jpg"));
    expect_filtered(WORDS("in"), WORDS("*.png", "c.*"), NONE, WORDS("b.png", "trip/c.jpg"));
    expect_filtered(WORDS("in"), WORDS("trip/*"), WORDS("thumbs"), WORDS("trip/c.jpg"));
    expect_filtered(WORDS("in"), NONE, WORDS("trip"), WORDS("a.jpg", "b.png"));
    expect_filtered(WORDS("in"), WORDS("old/"), NONE, WORDS("old/trip/e.jpg"));
    expect_filtered(WORDS("in"), WORDS("*.gif"), NONE, NONE);
}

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
        SANDBOX_TEST(test_names_are_paths_below_the_folder_in_natural_order),
        SANDBOX_TEST(test_a_root_goes_in_front_of_names_that_clash),
        SANDBOX_TEST(test_what_is_named_twice_is_shown_once),
        SANDBOX_TEST(test_links_are_followed_and_loops_are_not),
        SANDBOX_TEST(test_patterns_narrow_the_collection),
        cmocka_unit_test(test_any_bytes_are_safe_on_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
