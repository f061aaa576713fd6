#include "wall/original.h"

#include "wall/present.h"

#include <math.h>
#include <string.h>

// Its pool waits at a token size, and is lent a third of the pages' room when it is needed.
enum { TOKEN_BYTES = 3 << 20, LEAST_BUDGET = 3 << 20, SHARE_STEPS = 256 };

// Adds its part to the shares of the other pools.
static void add_share(uint32_t shares[TXF_POOL_COUNT], double part)
{
    uint32_t others = 0;
    for (int pool = 0; pool < TXF_POOL_COUNT; pool++)
        others += shares[pool];
    shares[TXF_POOL_RGBA8] += (uint32_t)ceil(others * part / (1 - part));
}

bool original_add_pool(wall *scene)
{
    txf_streamer_desc *desc = &scene->desc;
    scene->original.lent = false;
    scene->original.has_pool = scene->watched && scene->output->format != TXF_FORMAT_RGBA8_SRGB &&
                               scene->packs->images.paths.count > 0 && desc->budget_bytes >= LEAST_BUDGET;
    if (!scene->original.has_pool)
        return false;
    for (int pool = 0; pool < TXF_POOL_COUNT; pool++)
        desc->pool_shares[pool] *= SHARE_STEPS;
    add_share(desc->pool_shares, fmin(TOKEN_BYTES / (double)desc->budget_bytes, 0.25));
    scene->formats |= 1U << TXF_FORMAT_RGBA8_SRGB;
    return true;
}

// The room goes back only when the wall lacks it, since a user who looks closely at one picture soon does so again.
static void lend_room(wall *scene)
{
    wall_original *original = &scene->original;
    bool wanted = original->index != TXF_NONE || (original->lent && scene->stats.limited == 0);
    if (wanted == original->lent)
        return;
    uint32_t shares[TXF_POOL_COUNT];
    memcpy(shares, scene->desc.pool_shares, sizeof shares);
    add_share(shares, wanted ? 1.0 / 3 : 0);
    // If the budget cannot spare it, the picture makes do with what there is.
    (void)txf_streamer_set_pool_shares(scene->streamer, shares);
    original->lent = wanted;
}

// A pack's texture is shown as it is stored, and a CPU device's pages are never compressed.
static bool is_exact(const wall *scene, uint32_t place)
{
    return place < scene->packs->places || scene->output->format == TXF_FORMAT_RGBA8_SRGB;
}

static bool is_placed(const wall *scene, uint32_t place)
{
    const wall_original *original = &scene->original;
    return original->texture.generation != 0 && place < scene->id_words.room &&
           scene->ids[place] == original->texture.id;
}

static void withdraw(wall *scene)
{
    wall_original *original = &scene->original;
    if (is_placed(scene, original->place)) {
        txf_texture usual = wall_texture_at(scene, original->place);
        present_place(scene, original->place, 1, &(uint32_t){usual.generation != 0 ? usual.id : TXF_NONE});
        scene->again = true;
    }
}

void original_choose(wall *scene, uint32_t place)
{
    wall_original *original = &scene->original;
    uint32_t index = place == TXF_NONE || is_exact(scene, place) ? TXF_NONE : wall_index_at(scene, place);
    if (index == original->index)
        return;
    withdraw(scene);
    if (original->texture.generation != 0)
        (void)txf_texture_remove(scene->streamer, original->texture);
    original->index = index;
    original->place = TXF_NONE;
    original->texture = (txf_texture){0};
    scene->again = true;
}

bool original_is_shown(const wall *scene, uint32_t place)
{
    return is_exact(scene, place) || is_placed(scene, place);
}

txf_texture original_texture_at(const wall *scene, uint32_t place)
{
    const wall_original *original = &scene->original;
    return original->texture.generation != 0 && place == original->place ? original->texture
                                                                         : wall_texture_at(scene, place);
}

static txf_texture only_original(const void *user, uint32_t place)
{
    const wall_original *original = user;
    return place == original->place ? original->texture : (txf_texture){0};
}

void original_follow(wall *scene)
{
    wall_original *original = &scene->original;
    if (!original->has_pool)
        return;
    lend_room(scene);
    uint32_t place = wall_place_of(scene, original->index);
    if (place != original->place)
        withdraw(scene);
    original->place = place;
    if (place >= scene->id_words.room || is_placed(scene, place))
        return;
    if (original->texture.generation == 0) {
        txf_texture_desc desc = {.planes = {{.format = TXF_FORMAT_RGBA8_SRGB}}};
        // If it cannot be added now, a later frame tries again.
        if (txf_catalog_describe(scene->found.catalog, original->index, &desc) != TXF_OK ||
            txf_texture_add(scene->streamer, &desc, &original->texture) != TXF_OK)
            return;
        scene->still = scene->stats.frame + 1;
    }
    foresight_want_view(&(foreseen){&scene->arranged.now, scene->streamer, only_original, original, 0}, &scene->eye);
    txf_texture_status status;
    if (txf_texture_query(scene->streamer, original->texture, &status) == TXF_OK &&
        status.sharpness <= TXF_BLURRED_FADING && status.width > 0 && status.wanted_level != TXF_NONE &&
        status.resident_level <= status.wanted_level) {
        present_place(scene, place, 1, &original->texture.id);
        scene->still = scene->stats.frame + 1;
    }
}
