// The index that keeps a manifest's globs from being tried against every name.
#include "bake/globs.h"
#include "bake/rules.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

enum { GLOBS = 500, TEXT_SIZE = 64 };

static char texts[GLOBS][TEXT_SIZE];

static void count_visit(void *user, uint32_t glob)
{
    ((uint32_t *)user)[glob]++;
}

static txfi_globs index_texts(const txf_allocator *allocator)
{
    const char *list[GLOBS];
    for (size_t i = 0; i < GLOBS; i++)
        list[i] = texts[i];
    txfi_globs globs;
    assert_true(txfi_globs_init(&globs, allocator, list, GLOBS));
    return globs;
}

static void write_random(char *text, const char *const *parts, uint32_t part_count, uint64_t *seed)
{
    for (uint32_t left = 1 + test_below(seed, 6); left > 0; left--)
        text = stpcpy(text, parts[test_below(seed, part_count)]);
}

static void test_every_glob_that_matches_is_visited(void **state)
{
    (void)state;
    static const char *const parts[] = {"a", "b", "ab", "/", "]", "[", "*", "?", "[ab]", "[!a]", "[]a]", "\\a", "\\["};
    uint64_t seed = 1;
    for (size_t i = 0; i < GLOBS; i++)
        write_random(texts[i], parts, sizeof parts / sizeof *parts, &seed);
    test_heap heap = {0};
    const txf_allocator allocator = test_allocator(&heap);
    txfi_globs globs = index_texts(&allocator);
    uint32_t matches = 0;
    for (int round = 0; round < 300; round++) {
        char name[TEXT_SIZE];
        write_random(name, parts, 6, &seed);
        uint32_t visits[GLOBS] = {0};
        txfi_globs_visit(&globs, name, count_visit, visits);
        for (size_t i = 0; i < GLOBS; i++) {
            bool match = txfi_name_is_taken((txf_words){&(const char *){texts[i]}, 1}, (txf_words){0}, name);
            matches += match;
            if (match && visits[i] == 0)
                fail_msg("%s matches %s, and was not visited", texts[i], name);
        }
    }
    assert_true(matches > 1000);
    txfi_globs_finish(&globs, &allocator);
    assert_int_equal(heap.live_bytes, 0);
}

static void test_globs_that_share_their_longest_piece_are_told_apart(void **state)
{
    (void)state;
    for (size_t i = 0; i < GLOBS; i++)
        (void)snprintf(texts[i], TEXT_SIZE, "textures/props/*_%zu_*.png", i);
    const txf_allocator allocator = {0};
    txfi_globs globs = index_texts(&allocator);
    uint32_t visits[GLOBS] = {0};
    txfi_globs_visit(&globs, "textures/props/crate_77_normal.png", count_visit, visits);
    for (size_t i = 0; i < GLOBS; i++)
        assert_int_equal(visits[i], i == 77);
    txfi_globs_finish(&globs, &allocator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_glob_that_matches_is_visited),
        cmocka_unit_test(test_globs_that_share_their_longest_piece_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
