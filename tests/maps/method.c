// A bake keeps materials by their recipe, so recipes must change whenever materials do.
#include "material/maps/method.h"

#include "base/numbers.h"
#include "maps/fields.h"

#include <inttypes.h>
#include <xxhash.h>

// Slopes, edges and noise. Its alpha is a cut-out.
static txf_map paint(const char *roles, uint32_t width, uint32_t height, uint32_t components, uint64_t seed)
{
    txf_map map = field_blank(roles, roles, width, height, components, TXF_MAP_BYTES);
    for (uint32_t i = 0; i < width * height * components; i++) {
        uint32_t c = i % components, x = i / components % width, y = i / components / width;
        uint32_t value = 60 + x / (3 + c) % 2 * 40 + y / 2 + test_below(&seed, 1 + x / 2);
        field_set(&map, x, y, c, c == 3 ? (x * y / 64 % 3 > 0) : value / 255.0);
    }
    return map;
}

static uint64_t hash_material(const txf_material *material, uint64_t hash)
{
    static uint8_t bytes[1 << 14];
    size_t size = txf_material_serialise(material, bytes, sizeof bytes);
    assert_in_range(size, 1, sizeof bytes);
    hash = XXH3_64bits_withSeed(bytes, size, hash);
    const txf_latent *latent = material->latents;
    for (uint32_t plane = 0; plane < latent->plane_count; plane++)
        hash = XXH3_64bits_withSeed(latent->planes[plane].blocks,
                                    txf_latent_block_offset(latent, plane, latent->level_count), hash);
    return hash;
}

static void the_method_is_the_hash_of_its_materials(void **state)
{
    (void)state;
    static const txf_encoding encodings[] = {{.bits = 16}, {.bits = 4, .fast = true}};
    txf_map maps[] = {paint("colour", 130, 102, 4, 1), paint("normal", 130, 102, 3, 2), paint("gloss", 65, 51, 1, 3)};
    uint64_t hash = 0;
    for (size_t i = 0; i < TXFI_COUNT(encodings); i++) {
        txf_targets_desc desc = field_desc(maps, TXFI_COUNT(maps));
        desc.clamp = i == 1;
        txf_targets *targets = field_targets(desc);
        txf_material *material = NULL;
        assert_int_equal(txf_material_encode(targets, &encodings[i], (txf_progress){0}, &material), TXF_OK);
        hash = hash_material(material, hash);
        txf_material_destroy(material);
        txf_targets_destroy(targets);
    }
    fields_free(maps, TXFI_COUNT(maps));
    if (hash != TXFI_MATERIAL_METHOD)
        fail_msg("Encoded materials have changed. If that is meant, set TXFI_MATERIAL_METHOD to 0x%016" PRIx64, hash);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_method_is_the_hash_of_its_materials)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
