#include "gallery.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <time.h>

gallery *gallery_create(txf_streamer_desc desc)
{
    gallery *g = calloc(1, sizeof *g);
    desc.level_share = TXFI_MAX(desc.level_share, 1);
    g->w = world_create(desc);
    return g;
}

static void accept_block(void *user, const fake_sight *sight)
{
    (void)user;
    (void)sight;
}

gallery *gallery_load_whole(txf_texture_desc desc)
{
    gallery *g = gallery_create((txf_streamer_desc){.budget_bytes = 4 * MIB});
    g->w->gpu.check_block = accept_block;
    desc.kind = TXF_WHOLE_LEVELS;
    txf_texture texture;
    assert_int_equal(txf_texture_add(g->w->streamer, &desc, &texture), TXF_OK);
    assert_int_equal(txf_texture_pin(g->w->streamer, texture, 0), TXF_OK);
    for (txf_texture_status status = {.resident_level = TXF_NONE}; status.resident_level > 0;) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); // Files are read on other threads.
        gallery_frames(g, 1);
        txf_texture_query(g->w->streamer, texture, &status);
        assert_true(status.error == TXF_OK && g->w->frame < 30000);
    }
    gallery_settle(g);
    return g;
}

void gallery_destroy(gallery *g)
{
    world_destroy(g->w);
    free(g);
}

txf_texture_desc gallery_describe(gallery *g, const picture *of)
{
    txf_texture_desc desc = world_describe(g->w, of);
    desc.kind = TXF_WHOLE_LEVELS;
    return desc;
}

picture *gallery_add(gallery *g, uint32_t width, uint32_t height)
{
    picture *made = world_picture(g->w, width, height);
    assert_int_equal(world_add_as(g->w, made, gallery_describe(g, made)), TXF_OK);
    return made;
}

void gallery_want(gallery *g, const picture *of, float width)
{
    g->widths[of - g->w->pictures] = width;
    g->w->still_since = g->w->frame + 1;
}

static void run_frame(void *user)
{
    gallery *g = user;
    world *w = g->w;
    for (uint32_t i = 0; i < w->picture_count; i++) {
        txf_hint hint = {.frames_ahead = g->frames_ahead[i]};
        if (g->widths[i] > 0)
            assert_int_equal(txf_texture_want_width(w->streamer, w->pictures[i].texture, g->widths[i], &hint), TXF_OK);
    }
    world_frame(w);

    const fake_images *images = w->gpu.images;
    uint32_t count = 0;
    const uint32_t *changed = txf_streamer_changed_views(w->streamer, &count);
    for (uint32_t i = 0; i < count; i++)
        g->bound[changed[i]] = images->views[changed[i]];
    g->changes += count;
    assert_memory_equal(g->bound, images->views, images->view_limit * sizeof *g->bound);
    txf_stats stats = world_stats(w);
    assert_int_equal(stats.image_bytes, images->bytes);
    assert_true(stats.gpu_bytes <= TXFI_MAX(stats.budget_bytes, g->most_budget));
}

void gallery_frames(gallery *g, uint32_t count)
{
    while (count-- > 0)
        run_frame(g);
}

uint32_t gallery_settle(gallery *g)
{
    uint32_t frames = world_settle_by(g->w, run_frame, g);
    fake_gpu_retire(&g->w->gpu, g->w->frame);
    return frames;
}

uint32_t gallery_level(const gallery *g, const picture *of)
{
    txf_gpu_image shape = fake_view_shape(&g->w->gpu, of->texture.id);
    return shape.levels > 0 ? txf_level_fitting(of->width, of->height, TXFI_MAX(shape.width, shape.height)) : TXF_NONE;
}

uint32_t gallery_version(const gallery *g, const picture *of, uint32_t level, uint32_t x, uint32_t y)
{
    uint64_t tag = fake_view_tag(&g->w->gpu, of->texture.id, level - gallery_level(g, of), x, y);
    assert_int_equal(tag >> 8, world_tag(of, 0, level, (int32_t)(x & ~3U), (int32_t)(y & ~3U)) >> 8);
    return tag & 0xff;
}
