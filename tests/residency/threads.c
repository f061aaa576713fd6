// The whole streamer with its own threads, on pixels in memory that change while they load.
#include "fake_images.h"

#include "base/numbers.h"
#include "support/test.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <texflow/hints.h>
#include <texflow/memory_source.h>

enum { SIDE = 256, FRAMES = 300 };

typedef struct host {
    fake_gpu gpu;
    txf_streamer *streamer;
    txf_memory_source *pixels;
    txf_texture texture;
    txf_texture_kind kind;
    uint64_t frame;
} host;

// Every byte of the picture is the same, so one that differs is from half an update, or from elsewhere.
static void check_block(void *user, const fake_sight *sight)
{
    (void)user;
    assert_true(sight->level > 0 || sight->tag == (sight->tag & 0xff) * UINT64_C(0x0101010101010101));
}

static void draw(host *h)
{
    h->frame++;
    fake_gpu_retire(&h->gpu, h->frame > 2 ? h->frame - 2 : 0);
    txf_frame frame = {h->frame, h->gpu.retired, h->frame * 16000000};
    if (h->kind != TXF_PAGED)
        assert_int_equal(txf_texture_mark_sampled(h->streamer, h->texture), TXF_OK);
    assert_int_equal(txf_streamer_update(h->streamer, &frame), TXF_OK);
    for (uint32_t tile = 0; h->kind == TXF_PAGED && tile < 4; tile++)
        fake_gpu_draw(&h->gpu, (fake_want){h->texture.id, 0, tile % 2, tile / 2, 30});
    sched_yield();
}

static void paint(host *h, uint8_t value)
{
    uint8_t *texels = malloc((size_t)SIDE * SIDE * 4);
    memset(texels, value, (size_t)SIDE * SIDE * 4);
    assert_int_equal(txf_memory_source_update(h->pixels, NULL, texels, 0), TXF_OK);
    assert_int_equal(txf_texture_invalidate(h->streamer, h->texture, NULL), TXF_OK);
    free(texels);
}

static txf_texture_desc describe(const host *h)
{
    txf_texture_desc desc = {0};
    txf_memory_source_describe(h->pixels, &desc);
    desc.kind = h->kind;
    return desc;
}

static uint64_t tag_of(const host *h, uint32_t x, uint32_t y)
{
    if (h->kind == TXF_PAGED)
        return fake_gpu_first_tag(&h->gpu, (fake_want){h->texture.id, 0, x, y, 0});
    return fake_view_tag(&h->gpu, h->texture.id, 0, x * TXF_TILE_SIZE, y * TXF_TILE_SIZE);
}

static void edit_while_loading(txf_texture_kind kind)
{
    host *h = calloc(1, sizeof *h);
    h->kind = kind;
    h->gpu.check_block = check_block;
    txf_streamer_desc desc = {.struct_size = sizeof desc,
                              .backend = fake_gpu_backend(&h->gpu),
                              .budget_bytes = 4 * TXFI_MIB,
                              .pool_shares = {[TXF_POOL_RGBA8] = kind == TXF_PAGED},
                              .level_share = kind != TXF_PAGED,
                              .threads = 3};
    assert_int_equal(txf_streamer_create(&desc, &h->streamer), TXF_OK);
    test_heap heap = {0};
    txf_memory_source_desc picture = {.struct_size = sizeof picture,
                                      .width = SIDE,
                                      .height = SIDE,
                                      .format = TXF_FORMAT_RGBA8,
                                      .allocator = test_allocator(&heap)};
    assert_int_equal(txf_memory_source_create(&picture, &h->pixels), TXF_OK);
    txf_texture_desc texture = describe(h);
    assert_int_equal(txf_texture_add(h->streamer, &texture, &h->texture), TXF_OK);

    uint64_t random = 1;
    for (int i = 0; i < FRAMES; i++) {
        uint32_t choice = test_below(&random, 40);
        if (choice < 20)
            paint(h, (uint8_t)test_below(&random, 200));
        if (choice == 20)
            assert_int_equal(txf_streamer_set_budget(h->streamer, (3 + test_below(&random, 3)) * TXFI_MIB), TXF_OK);
        if (choice == 21 || choice == 22)
            texture = describe(h);
        if (choice == 21)
            assert_int_equal(txf_texture_replace(h->streamer, h->texture, &texture), TXF_OK);
        if (choice == 22) {
            assert_int_equal(txf_texture_remove(h->streamer, h->texture), TXF_OK);
            assert_int_equal(txf_texture_add(h->streamer, &texture, &h->texture), TXF_OK);
        }
        draw(h);
    }
    paint(h, 201);
    for (uint64_t since = h->frame + 1; !txf_streamer_ready(h->streamer, since);)
        draw(h);
    fake_gpu_retire(&h->gpu, h->frame);
    for (uint32_t tile = 0; tile < 4; tile++)
        assert_int_equal(tag_of(h, tile % 2, tile / 2) & 0xff, 201);

    txf_memory_source_release(h->pixels);
    txf_streamer_destroy(h->streamer);
    assert_int_equal(heap.live_bytes, 0);
    free(h);
}

static void the_last_edit_shows(void **state)
{
    (void)state;
    edit_while_loading(TXF_PAGED);
}

static void the_last_edit_shows_in_whole_levels(void **state)
{
    (void)state;
    edit_while_loading(TXF_WHOLE_LEVELS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_last_edit_shows),
                                       cmocka_unit_test(the_last_edit_shows_in_whole_levels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
