// The window's keys and pointer, on a wall that has no window and a clock that the test moves.
#include "viewer/viewer.h"
#include "sandbox.h"
#include "viewer/hud.h"
#include "wall/arrange.h"
#include "wall/browse.h"
#include "wall/original.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Four columns and three rows of 40 pixels.
enum { WIDTH = 160, HEIGHT = 120, SIDE = 256, COUNT = 12, PATIENCE = 5000 };

static settings given;
static wall scene;
static viewer user;
static double now;
static char clipboard[PATH_MAX];

static void copy(void *unused, const char *text)
{
    (void)unused;
    (void)snprintf(clipboard, sizeof clipboard, "%s", text);
}

static const char *paste(void *unused)
{
    (void)unused;
    return clipboard;
}

// Until the camera rests. It draws nothing.
static void rest(void)
{
    for (int turn = 0; turn < 60 || viewer_wait(&user, now) < 0.1; turn++) {
        assert_true(turn < PATIENCE);
        viewer_advance(&user, now += 1.0 / 60);
        (void)wall_moved(&scene);
    }
    assert_false(scene.broken);
}

static void run_frame(frame_kind kind)
{
    assert_true(scene.frames < PATIENCE);
    viewer_advance(&user, now += 0.1);
    assert_true(wall_frame(&scene, kind, (uint64_t)(now * 1e9)) && scene.output->api->finish(scene.output));
    (void)wall_work(&scene, 20000000);
    if (arrange_wait(&scene) < HUGE_VAL)
        usleep(10000);
}

static void settle(void)
{
    rest();
    while (!wall_ready(&scene) || scene.stats.loading + scene.stats.frame_uploads > 0)
        run_frame(FRAME_UNSEEN);
}

static void open_with(const char *path, const char *table)
{
    static const char *paths[1];
    paths[0] = path;
    given = (settings){
        .paths = {paths, 1}, .cache = "cache", .threads = TXF_NONE, .backend = 1, .sort = 1, .positions = table};
    const frame_size size = {WIDTH, HEIGHT};
    assert_true(wall_open(&scene, &given, true));
    viewer_open(&user, &scene);
    user.desktop = (viewer_desktop){.copy = copy, .paste = paste};
    assert_true(wall_start(&scene, NULL, size, size, (txf_streamer_desc){.threads = TXF_NONE}));
    settle();
}

static void open_viewer(const char *path)
{
    open_with(path, NULL);
}

static void write_pictures(void)
{
    for (uint32_t i = 0; i < COUNT; i++) {
        char path[32];
        (void)snprintf(path, sizeof path, "in/%s%u.png", i < 8 ? "cat" : "quail", i);
        write_flat(path, SIDE, SIDE, distinct_colour(i));
    }
}

static int set_up(void **state)
{
    int result = sandbox_enter(state);
    write_pictures();
    open_viewer("in");
    return result;
}

static int tear_down(void **state)
{
    marks_free(&user.marked);
    return viewer_close(&user, true) | sandbox_leave(state);
}

static void press_with(unsigned key, unsigned modifiers)
{
    viewer_press(&user, key, modifiers, now);
    viewer_release(&user, key);
    rest();
}

static void press(unsigned key)
{
    press_with(key, key >= PRESS_KEYS ? PRESS_CONTROL : 0);
}

static void type(const char *text)
{
    for (; *text; text++) {
        viewer_type(&user, (const char[]){*text, '\0'}, now);
        viewer_advance(&user, now += 0.15);
    }
    rest();
}

static void click(point at, viewer_button button, unsigned modifiers)
{
    viewer_point(&user, at, now);
    viewer_click(&user, button, true, modifiers, now);
    viewer_click(&user, button, false, modifiers, now);
}

static rectangle shown(uint32_t place)
{
    rectangle area;
    assert_true(browse_rectangle(&scene, place, &area));
    return camera_project(&scene.eye, area);
}

static void expect_picture(uint32_t place, double x, double y, double side)
{
    rectangle area = shown(place);
    if (hypot(area.x + area.width / 2 - x, area.y + area.height / 2 - y) + fabs(area.width - side) > 1e-3)
        fail_msg("picture %u is %g wide at %g,%g", place, area.width, area.x + area.width / 2,
                 area.y + area.height / 2);
}

static void expect_framed(uint32_t place)
{
    assert_int_equal(wall_held(&scene), place);
    expect_picture(place, WIDTH / 2.0, HEIGHT / 2.0, HEIGHT);
}

static void expect_marks(const char *expected, size_t length, bool null, bool all)
{
    word_list paths;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    assert_true(marks_paths(&user.marked, &scene, &paths));
    assert_int_equal(marks_print(&paths, null, stream), all);
    assert_int_equal(fclose(stream), 0);
    assert_int_equal(size, length);
    assert_memory_equal(text, expected, size);
    free(text);
    free((void *)paths.words);
}
#define EXPECT_MARKS(text, null, all) expect_marks(text, sizeof(text) - 1, null, all)

static void test_typing_filters_and_commands_stay_commands(void **state)
{
    (void)state;
    type("qua");
    assert_true(!user.quit && browse_count(&scene) == 4);
    type(" 1");
    assert_true(browse_count(&scene) == 2 && user.marked.count == 0 && !user.looking.true_pixels);
    viewer_type(&user, "é", now);
    press(PRESS_BACKSPACE);
    assert_string_equal(scene.choice.filter, "qua 1");
    press(PRESS_ENTER);
    expect_framed(10);
    type(" ?");
    assert_true(marks_has(&user.marked, &scene, 10) && user.helping);
    press(PRESS_ESCAPE);
    expect_framed(10);
    press(PRESS_ESCAPE);
    assert_true(scene.aim == AIM_WHOLE && browse_count(&scene) == 2);
    press(PRESS_ESCAPE);
    assert_int_equal(browse_count(&scene), COUNT);

    type("10");
    assert_true(browse_count(&scene) == 1 && scene.aim == AIM_WHOLE && !user.looking.true_pixels);
    press(PRESS_ESCAPE);
    type("/1 -?");
    assert_string_equal(scene.choice.filter, "1 -?");
    press_with(PRESS_BACKSPACE, PRESS_CONTROL);
    assert_string_equal(scene.choice.filter, "1 ");
    press(PRESS_ESCAPE);
    copy(NULL, "cat3\nmore");
    press('V');
    assert_true(browse_count(&scene) == 1 && browse_at(&scene, 0) == 3);
    press('Q');
    assert_true(user.quit);
}

static uint32_t resident_level(uint32_t place)
{
    txf_texture_status status;
    assert_int_equal(txf_texture_query(scene.streamer, wall_texture_at(&scene, place), &status), TXF_OK);
    return status.resident_level;
}

static void test_framing_stepping_and_going_back(void **state)
{
    (void)state;
    viewer_point(&user, (point){60, 60}, now);
    type("+");
    expect_picture(5, 60, 60, 57);
    click((point){60, 60}, BUTTON_LEFT, 0);
    click((point){60, 60}, BUTTON_LEFT, 0);
    viewer_advance(&user, now += 0.05);
    assert_true(shown(5).width > 58 && shown(5).width < HEIGHT - 1);
    assert_true(resident_level(9) > 1);
    settle();
    expect_framed(5);
    assert_true(resident_level(9) <= 1 && resident_level(7) <= 1 && resident_level(11) > 1);
    press(PRESS_DOWN);
    expect_framed(9);
    press(PRESS_LEFT);
    expect_framed(8);
    press(PRESS_PAGE_UP);
    expect_framed(7);
    press(PRESS_UP);
    press(PRESS_UP);
    expect_framed(3);
    press(PRESS_ESCAPE);
    expect_picture(5, 60, 60, 57);
    press(PRESS_ESCAPE);
    expect_picture(0, 20, 20, 38);

    // Going back from far away keeps the scale, and shows where the steps have led.
    viewer_point(&user, (point){20, 20}, now);
    type("++");
    press(PRESS_ENTER);
    press(PRESS_END);
    press(PRESS_ENTER);
    expect_picture(11, WIDTH / 2.0, HEIGHT / 2.0, 85.5);

    press(PRESS_ENTER);
    type("--");
    assert_int_equal(wall_held(&scene), TXF_NONE);
}

static void drag(double pause)
{
    viewer_point(&user, (point){60, 60}, now);
    viewer_click(&user, BUTTON_LEFT, true, 0, now);
    for (int i = 1; i <= 100; i++)
        viewer_point(&user, (point){60 + i * 0.1, 60}, now += 0.001);
    viewer_click(&user, BUTTON_LEFT, false, 0, now += pause);
    rest();
}

static void test_panning_and_zooming(void **state)
{
    (void)state;
    drag(0.3);
    expect_picture(5, 70, 60, 38);
    drag(0.01);
    expect_picture(5, 110, 60, 38);
    press(PRESS_RIGHT);
    viewer_scroll(&user, (point){-0.5, 0}, 0, now);
    viewer_scroll(&user, (point){0, 1}, PRESS_SHIFT, now);
    rest();
    expect_picture(5, 92, 72, 38);
    viewer_press(&user, PRESS_RIGHT, 0, now);
    for (int i = 0; i < 8; i++)
        viewer_advance(&user, now += 0.05);
    viewer_release(&user, PRESS_RIGHT);
    rest();
    expect_picture(5, 80 - 0.2 * 14 * 12, 72, 38);

    // However the frames fall, the wheel ends in the same place, with the same spot under the pointer.
    uint64_t seed = 9;
    for (int round = 0; round < 20; round++) {
        press(PRESS_HOME);
        viewer_point(&user, (point){50, 70}, now);
        for (int i = 0; i < 8; i++) {
            viewer_scroll(&user, (point){0, 0.25}, 0, now);
            viewer_advance(&user, now += (double)(test_random(&seed) % 100) * 1e-3);
        }
        rest();
        expect_picture(5, 65.625, 54.375, 59.375);
    }
    assert_true(viewer_wait(&user, now) == HUGE_VAL);
}

// Allowing for the rounding of a sampler.
static uint32_t wrong_pixels(bitmap picture, uint32_t place)
{
    run_frame(FRAME_SAVED);
    rectangle area = shown(place);
    uint32_t wrong = 0;
    for (size_t i = 0; i < (size_t)WIDTH * HEIGHT; i++) {
        const uint8_t *pixel = scene.output->pixels + 4 * i;
        uint32_t expected =
            picture.pixels[(i / WIDTH + (size_t)lround(-area.y)) * SIDE + i % WIDTH + (size_t)lround(-area.x)];
        wrong += colour_distance(expected, (uint32_t)(pixel[0] << 16 | pixel[1] << 8 | pixel[2])) > 2;
    }
    return wrong;
}

static void test_true_pixels_are_the_files_own(void **state)
{
    assert_int_equal(sandbox_enter(state), 0);
    bitmap noise = bitmap_make(SIDE, SIDE);
    uint64_t seed = 1;
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
        noise.pixels[i] = (uint32_t)test_random(&seed) | 0xff000000;
    bitmap_write("a.png", noise);
    bitmap_write("b.png", noise);
    expect_status(program_run(WORDS("tar", "cf", "both.tar", "a.png", "b.png")), 0);
    open_viewer("both.tar");
    viewer_point(&user, (point){40, 60}, now);
    const txf_stats at_first = scene.stats;
    const uint32_t formats = scene.formats;
    type("1");
    assert_false(original_is_shown(&scene, 0));
    run_frame(FRAME_SHOWN);
    // The streamer and the shaders are the same, so the window goes on drawing.
    assert_true(scene.overlay_sent && scene.stats.uploads >= at_first.uploads && scene.formats == formats);
    settle();
    assert_true(scene.original.lent && scene.stats.gpu_bytes <= at_first.budget_bytes);
    assert_true(original_is_shown(&scene, 0));
    assert_int_equal(wrong_pixels(noise, 0), 0);
    char details[READOUT_BYTES];
    readout_details(&user, 0, details);
    assert_non_null(strstr(details, "100% · true pixels"));

    rectangle before = shown(0);
    press(PRESS_RIGHT);
    settle();
    expect_picture(1, before.x + SIDE / 2.0, before.y + SIDE / 2.0, SIDE);
    assert_false(original_is_shown(&scene, 0));
    assert_int_equal(wrong_pixels(noise, 1), 0);
    original_choose(&scene, TXF_NONE);
    user.looking.true_pixels = false;
    settle();
    assert_true(wrong_pixels(noise, 1) > WIDTH * HEIGHT / 2);
    press(PRESS_ESCAPE);
    expect_framed(1);
    free(noise.pixels);
}

static void reload_with(const char *path)
{
    viewer_reload(&user, &path, path != NULL, now);
    settle();
}

static void test_marks_and_the_place_outlast_a_reload(void **state)
{
    (void)state;
    click((point){60, 20}, BUTTON_RIGHT, 0);
    click((point){140, 20}, BUTTON_LEFT, PRESS_SHIFT);
    click((point){100, 20}, BUTTON_LEFT, PRESS_CONTROL);
    EXPECT_MARKS("in/cat1.png\nin/cat3.png\n", false, true);
    viewer_point(&user, (point){60, 60}, now);
    type("+ ");
    assert_int_equal(unlink("in/cat1.png"), 0);
    write_flat("in/a\n.png", 8, 8, 0);
    write_flat("in/b.png", 8, 8, 0);
    write_flat("in/cat5.png", 100, 100, 0);
    press(PRESS_RELOAD);
    settle();
    assert_string_equal(wall_picture_at(&scene, 6).file.name, "cat5.png");
    assert_int_equal(wall_picture_size(&scene, 6).width, 100);
    expect_picture(6, 60, 60, 57);
    EXPECT_MARKS("in/cat3.png\nin/cat5.png\n", false, true);

    press(PRESS_ENTER);
    assert_int_equal(unlink("in/cat5.png"), 0);
    write_flat("-more/zebra.png", 8, 8, 0);
    reload_with("nothing");
    reload_with("-more");
    reload_with("-more");
    assert_string_equal(wall_picture_at(&scene, wall_held(&scene)).file.name, "cat6.png");
    expect_framed(6);
    viewer_toggle_mark(&user, 0);
    viewer_toggle_mark(&user, COUNT);
    EXPECT_MARKS("in/a\n.png\0in/cat3.png\0./-more/zebra.png\0", true, true);
    EXPECT_MARKS("in/cat3.png\n./-more/zebra.png\n", false, false);
    press('A');
    assert_int_equal(user.marked.count, COUNT + 1);
    press('A');
    assert_int_equal(user.marked.count, 0);

    assert_true(rename("in", "out") == 0 && rename("-more", "less") == 0 && mkdir("in", 0700) == 0);
    reload_with(NULL);
    assert_int_equal(browse_count(&scene), COUNT + 1);
    assert_non_null(strstr(user.notice, "no pictures"));
}

static void test_a_reload_reads_the_positions_again(void **state)
{
    assert_int_equal(sandbox_enter(state), 0);
    write_flat("in/a.png", 8, 8, 0);
    write_flat("in/b.png", 8, 8, 0);
    write_text("map.csv", "name,x,y\na.png,0,0\nb.png,1,0\n");
    open_with("in", "map.csv");
    assert_true(shown(0).x < shown(1).x && !scene.arranged.table->rows);
    write_text("map.csv", "name,x,y\na.png,1,0\nb.png,0,0\n");
    reload_with(NULL);
    assert_true(shown(0).x > shown(1).x);
    assert_int_equal(unlink("map.csv"), 0);
    reload_with(NULL);
    assert_true(browse_count(&scene) == 2 && scene.arranged.map.unplaced == 2);
}

// The scan is made to look as if it had passed the first streamer's room, which would take 262,144 files.
static void test_the_frame_is_held_while_a_larger_streamer_fills(void **state)
{
    (void)state;
    const uint64_t uploads = scene.stats.uploads;
    scene.id_words.room = COUNT - 1;
    run_frame(FRAME_SHOWN);
    assert_true(scene.id_words.room >= COUNT && scene.stats.uploads < uploads);
    assert_true(!scene.overlay_sent && wall_moved(&scene));
    scene.restoring_until_ns = UINT64_MAX / 2; // However slow the machine.
    while (!scene.overlay_sent)
        run_frame(FRAME_SHOWN);
    assert_true(scene.stats.textures == COUNT && scene.stats.blank == 0 && wall_settled(&scene));
}

static void test_odd_names_stay_text_on_a_terminal(void **state)
{
    (void)state;
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);
    char name[64], text[64] = "";
    assert_int_equal(ptsname_r(master, name, sizeof name), 0);
    FILE *terminal = fdopen(open(name, O_WRONLY | O_NOCTTY), "w");
    assert_non_null(terminal);
    assert_true(marks_print(&(word_list){(const char *[]){"\033[2J\n\r%s<b>.png"}, 1}, false, terminal));
    assert_int_equal(fflush(terminal), 0);
    for (size_t size = 0; !strchr(text, '\n'); size++)
        assert_true(size + 1 < sizeof text && read(master, text + size, 1) == 1);
    assert_string_equal(text, "\\x1b[2J\\x0a\\x0d%s<b>.png\r\n");
    assert_int_equal(fclose(terminal) | close(master), 0);
}

static void test_a_path_is_copied_and_opened_as_it_is(void **state)
{
    assert_int_equal(sandbox_enter(state), 0);
    const char *name = "-n $(touch x); 'a'.png";
    write_flat(name, 8, 8, 0);
    write_text("bin/xdg-open", "#!/bin/sh\nprintf '%s|' \"$@\" >part && /bin/mv part opened\n");
    assert_int_equal(chmod("bin/xdg-open", 0700), 0);
    open_viewer(name);
    viewer_point(&user, (point){80, 60}, now);
    press('C');
    char absolute[PATH_MAX], opened[PATH_MAX] = "";
    assert_string_equal(clipboard, realpath(name, absolute));

    const char *usual = getenv("PATH");
    char *search = strdup(usual ? usual : "");
    setenv("PATH", "nowhere", 1);
    press('O');
    assert_non_null(strstr(user.notice, "xdg-utils"));
    setenv("PATH", "bin", 1);
    press('O');
    setenv("PATH", search, 1);
    free(search);
    for (int turn = 0; turn < PATIENCE && access("opened", F_OK) != 0; turn++)
        usleep(10000);
    FILE *file = fopen("opened", "r");
    assert_non_null(file);
    assert_int_equal(fread(opened, 1, sizeof opened, file), strlen(absolute) + 1);
    assert_int_equal(fclose(file), 0);
    assert_memory_equal(opened, absolute, strlen(absolute));
}

static void test_what_the_panels_say(void **state)
{
    (void)state;
    press(PRESS_STATISTICS);
    click((point){60, 60}, BUTTON_LEFT, 0);
    readout figures;
    settle();
    readout_figures(&user, 0.002, &figures);
    assert_non_null(strstr(figures.statistics, "Frame\t2.0 ms\n"));
    assert_non_null(strstr(figures.statistics, "pointer\tsharp"));
    assert_string_equal(figures.progress, "");
    char details[READOUT_BYTES];
    readout_details(&user, 5, details);
    assert_true(strstr(details, "256 × 256 · ") == details && strstr(details, " · saved 2") &&
                strstr(details, "6 of 12 · 47%"));
    assert_string_equal(NUMBER(1234567), "1,234,567");

    write_text("in/cat5.png", "no picture");
    reload_with(NULL);
    readout_figures(&user, 0, &figures);
    readout_details(&user, 5, details);
    assert_true(strstr(figures.statistics, txf_sharpness_text(TXF_BLURRED_FAILED)) &&
                strstr(details, "cannot be read"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_typing_filters_and_commands_stay_commands, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_framing_stepping_and_going_back, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_panning_and_zooming, set_up, tear_down),
        cmocka_unit_test_teardown(test_true_pixels_are_the_files_own, tear_down),
        cmocka_unit_test_setup_teardown(test_marks_and_the_place_outlast_a_reload, set_up, tear_down),
        cmocka_unit_test_teardown(test_a_reload_reads_the_positions_again, tear_down),
        cmocka_unit_test_setup_teardown(test_the_frame_is_held_while_a_larger_streamer_fills, set_up, tear_down),
        cmocka_unit_test(test_odd_names_stay_text_on_a_terminal),
        cmocka_unit_test_teardown(test_a_path_is_copied_and_opened_as_it_is, tear_down),
        cmocka_unit_test_setup_teardown(test_what_the_panels_say, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
