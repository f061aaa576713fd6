// The calls that a window is built on, with a wall that is watched but has no window.
#include "wall/browse.h"
#include "sandbox.h"
#include "wall/arrange.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WIDTH = 256, HEIGHT = 192, COUNT = 12, PATIENCE = 3000 };

static void run_frame(wall *scene)
{
    assert_true(scene->frames < PATIENCE);
    assert_true(wall_frame(scene, FRAME_UNSEEN, scene->frames * 50000000) && scene->output->api->finish(scene->output));
    (void)wall_work(scene, 20000000);
    if (arrange_wait(scene) < HUGE_VAL)
        usleep(10000);
}

static void settle(wall *scene)
{
    while (!wall_ready(scene))
        run_frame(scene);
}

static uint32_t resident_level(const wall *scene, uint32_t place)
{
    txf_texture_status status;
    assert_int_equal(txf_texture_query(scene->streamer, wall_texture_at(scene, place), &status), TXF_OK);
    return status.resident_level;
}

static point centre_of(const wall *scene, uint32_t place)
{
    rectangle area;
    assert_true(browse_rectangle(scene, place, &area));
    return camera_to_frame(&scene->eye, (point){area.x + area.width / 2, area.y + area.height / 2});
}

static void test_headings_anchors_and_prefetching(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < COUNT; i++) {
        char path[32];
        (void)snprintf(path, sizeof path, "in/%s/%u.png", i < 5 ? "cats" : "dogs", i);
        write_flat(path, 512, 256 + 16 * i, distinct_colour(i));
    }
    settings given = {.paths = {(const char *[]){"in"}, 1},
                      .cache = "cache",
                      .threads = TXF_NONE,
                      .backend = 1,
                      .sort = 1,
                      .layout = LAYOUT_FOLDERS + 1};
    static wall scene;
    const frame_size size = {WIDTH, HEIGHT};
    assert_true(wall_open(&scene, &given, true) &&
                wall_start(&scene, NULL, size, size, (txf_streamer_desc){.threads = TXF_NONE}));
    settle(&scene);

    browse_heading headings[3];
    assert_int_equal(browse_headings(&scene, 1, headings, 3), 2);
    assert_true(headings[1].length == 4 && memcmp(headings[1].title, "dogs", 4) == 0 && headings[1].count == 7);
    assert_int_equal(browse_headings(&scene, HEIGHT, headings, 3), 0);
    assert_true(
        arrange_choose(&scene, &(arrangement_choice){.layout = LAYOUT_FOLDERS, .filter = "png"}, scene.pointer));
    assert_int_equal(scene.trip.count, 0);
    assert_int_equal(browse_pick(&scene, centre_of(&scene, 7)), 7);
    assert_int_equal(wall_picture_at(&scene, 7).facts.height, 256 + 16 * 7);

    assert_true(resident_level(&scene, 3) > 1);
    browse_prefetch(&scene, (const uint32_t[]){3}, 1);
    while (resident_level(&scene, 3) > 1)
        run_frame(&scene);
    assert_true(resident_level(&scene, 4) > 1);

    scene.aim = AIM_FREE;
    const point pointer = centre_of(&scene, 7);
    camera_zoom(&scene.eye, pointer, 3 * scene.eye.scale);
    assert_true(arrange_choose(&scene, &(arrangement_choice){LAYOUT_ROWS, SORT_SIZE, true, "dog"}, pointer));
    assert_true(scene.trip.count > 0 && browse_count(&scene) == 7 && browse_rank(&scene, 3) == TXF_NONE);
    assert_true(hypot(centre_of(&scene, 7).x - pointer.x, centre_of(&scene, 7).y - pointer.y) < 1e-6);
    assert_int_equal(browse_neighbour(&scene, 7, WAY_NEXT), 6);
    assert_int_equal(browse_neighbour(&scene, 11, WAY_PREVIOUS), TXF_NONE);
    assert_true(arrange_choose(&scene, &(arrangement_choice){.filter = "no such"}, pointer));
    assert_true(browse_count(&scene) == 0 && browse_pick(&scene, pointer) == TXF_NONE);
    settle(&scene);
    assert_int_equal(wall_close(&scene, STATUS_DONE), STATUS_DONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOX_TEST(test_headings_anchors_and_prefetching)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
