#include "wall/original.h"

#include "wall/present.h"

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
    original->used |= index != TXF_NONE;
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
