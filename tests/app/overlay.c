// Text, and the tables that an overlay hands to a renderer.
#include "overlay/overlay.h"
#include "overlay/tables.h"
#include "support/test.h"

#include <locale.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WIDTH = 300, HEIGHT = 200 };

static overlay layer;
static const text_style plain = {.size = 14, .width = 1000};

static void post(void *loaded)
{
    sem_post(loaded);
}

static int load_fonts(void **state)
{
    (void)state;
    static sem_t loaded;
    sem_init(&loaded, 0, 0);
    layer.fonts = text_open(post, &loaded);
    (void)text_ready(layer.fonts);
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += 120;
    return sem_timedwait(&loaded, &limit);
}

static int free_overlay(void **state)
{
    (void)state;
    overlay_free(&layer);
    return 0;
}

static size_t area_of(overlay_label label)
{
    return (size_t)label.width * (size_t)label.height;
}

static uint32_t inked(overlay_label label)
{
    uint32_t count = 0;
    for (size_t i = 0; i < area_of(label); i++)
        count += layer.pixels.words[label.start + i] >> 31;
    return count;
}

static int32_t width_of(const char *line)
{
    return overlay_set(&layer, line, plain).width;
}

static void test_any_name_is_plain_text(void **state)
{
    (void)state;
    overlay_begin(&layer, (frame_size){WIDTH, HEIGHT});
    assert_true(width_of("<b>a</b>") > 4 * width_of("a"));
    assert_int_equal(width_of("a\xff\n"), width_of("a\\xff\\x0a"));
    // Joined, these letters are narrower than apart.
    assert_true(width_of("سسس") < 3 * width_of("س"));
    assert_true(inked(overlay_set(&layer, "שלום", plain)) > 20);
    overlay_label small = overlay_set(&layer, "picture", plain);
    assert_in_range(overlay_set(&layer, "picture", (text_style){28, 1000, false}).width, 2 * small.width - 8,
                    2 * small.width + 8);
    assert_in_range(overlay_set(&layer, "a very long name.jpg", (text_style){14, 80, false}).width, 50, 80);
}

static void compose(const char *line, double x)
{
    overlay_sent(&layer);
    overlay_begin(&layer, (frame_size){WIDTH, HEIGHT});
    overlay_put(&layer, overlay_set(&layer, "stays", plain), (point){0, 0}, WIDTH, ~0U);
    overlay_put(&layer, overlay_set(&layer, line, plain), (point){x, 100}, WIDTH, ~0U);
    assert_true(overlay_end(&layer));
}

static void test_only_changes_are_sent(void **state)
{
    (void)state;
    const wall_words *table = &layer.drawing.table, *labels = &layer.drawing.labels;
    compose("one", 1);
    compose("one", 1);
    assert_true(!layer.changed && table->changed_from >= table->changed_to &&
                labels->changed_from >= labels->changed_to);
    compose("one", 2);
    assert_true(layer.changed && table->changed_to - table->changed_from == 1 &&
                labels->changed_from >= labels->changed_to);
    compose("two", 2);
    assert_int_equal(labels->changed_to - labels->changed_from, area_of(overlay_set(&layer, "two", plain)));
    size_t room = labels->room;
    for (int i = 0; i < 1000; i++) {
        char line[64];
        (void)snprintf(line, sizeof line, "a line of its own, number %d", i);
        compose(line, 0);
    }
    assert_int_equal(labels->room, room);
}

static bool is_listed(const uint32_t *table, int32_t x, int32_t y, uint32_t colour)
{
    for (const uint32_t *tile = table; tile < table + (size_t)layer.drawing.tiles * OVERLAY_TILE_WORDS;
         tile += OVERLAY_TILE_WORDS) {
        for (uint32_t entry = tile[2];
             (uint32_t)x - tile[0] < OVERLAY_TILE && (uint32_t)y - tile[1] < OVERLAY_TILE && entry < tile[3]; entry++) {
            if (table[table[entry] + offsetof(overlay_shape, colour) / sizeof *table] == colour)
                return true;
        }
    }
    return false;
}

static void expect_listed(const uint32_t *table, const overlay_shape *shape)
{
    int32_t right = shape->x + shape->width, bottom = shape->y + shape->height, rim = shape->border;
    for (int32_t y = shape->y > 0 ? shape->y : 0; y < bottom && y < HEIGHT; y++) {
        for (int32_t x = shape->x > 0 ? shape->x : 0; x < right && x < WIDTH; x++) {
            bool inner = x >= shape->x + rim && y >= shape->y + rim && x < right - rim && y < bottom - rim;
            assert_true(inner || is_listed(table, x, y, shape->colour));
        }
    }
}

static void test_a_copy_of_the_changes_lists_every_outline(void **state)
{
    (void)state;
    static uint32_t copy[1 << 15];
    const wall_words *table = &layer.drawing.table;
    memcpy(copy, layer.table.words, layer.table.count * sizeof *copy);
    uint64_t seed = 4;
    for (int round = 0; round < 300; round++) {
        overlay_begin(&layer, (frame_size){WIDTH, HEIGHT});
        for (uint32_t i = (uint32_t)(test_random(&seed) % 6); i > 0; i--)
            overlay_box(&layer,
                        (rectangle){(double)(test_random(&seed) % 400) - 100, (double)(test_random(&seed) % 300) - 100,
                                    i == 1 ? 1e12 : (double)(test_random(&seed) % 200),
                                    (double)(test_random(&seed) % 200)},
                        i, 0, 3);
        assert_true(overlay_end(&layer));
        if (layer.drawing.tiles == 0 || test_random(&seed) % 3 == 0) // Not every overlay is drawn.
            continue;
        for (size_t i = table->changed_from; i < table->changed_to; i++)
            copy[i] = table->words[i];
        overlay_sent(&layer);
        for (size_t i = 0; i < layer.shape_count; i++)
            expect_listed(copy, &layer.shapes[i]);
    }
}

int main(void)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_name_is_plain_text),
        cmocka_unit_test(test_only_changes_are_sent),
        cmocka_unit_test(test_a_copy_of_the_changes_lists_every_outline),
    };
    return cmocka_run_group_tests(tests, load_fonts, free_overlay);
}
