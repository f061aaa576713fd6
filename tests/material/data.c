// Materials as data: checking, copying, serialising, and streaming from memory.
#include "fuzz/fuzz.h"
#include "random.h"
#include "streamed.h"

static void expect_problem(const txf_material *material, const char *words)
{
    char problem[TXF_PROBLEM_SIZE];
    txf_material *copy;
    assert_int_equal(txf_material_validate(material, problem), TXF_ERROR_ARGUMENT);
    assert_mentions(problem, words);
    assert_int_equal(txf_material_copy(material, true, NULL, &copy), TXF_ERROR_ARGUMENT);
}

#define EXPECT_AFTER(change, words)                                                                                    \
    do {                                                                                                               \
        txf_latent latent = test_latent_of(64, 64, 3, NULL);                                                           \
        txf_material material = test_material_of(&program, &latent, 1);                                                \
        (change);                                                                                                      \
        expect_problem(&material, words);                                                                              \
    } while (0)

static void test_each_fault_is_named(void **state)
{
    (void)state;
    txf_program program = {&(txf_node){TXF_OP_SAMPLE_LATENT, 0, 0, 14}, 1, 14, 0};
    EXPECT_AFTER(latent.width = 0, "latent 0 has no texels");
    EXPECT_AFTER(latent.width = latent.height = 1U << 16, "2^28");
    EXPECT_AFTER(latent.level_count = 8, "levels");
    EXPECT_AFTER(latent.shift = 23, "shift");
    EXPECT_AFTER(latent.plane_count = 9, "1 to 8 planes");
    EXPECT_AFTER(latent.planes[0].format = TXF_FORMAT_BC7_SRGB, "format");
    EXPECT_AFTER(latent.planes[0].format = TXF_FORMAT_BC5, "components");
    EXPECT_AFTER(latent.planes[0].scale = 1, "scale");
    EXPECT_AFTER(material.latent_count = 0, "program 0: node 0 (SAMPLE_LATENT): there is no latent 0");
    EXPECT_AFTER(material.constant_count = 1, "NULL");
    EXPECT_AFTER(material.channel_count = 17, "limits");
    EXPECT_AFTER(material.factors.roughness = NAN, "not finite");
    EXPECT_AFTER(material.channels[material.channel_count++].lane = 4, "channel 0 names a lane");
    EXPECT_AFTER(material.channels[material.channel_count++].semantic = 11, "semantic");
    EXPECT_AFTER(txf_material_set_output(&material, TXF_OUTPUT_ORM, 1), "output 2");
    const txf_network network = {1, 1, .weights = (float[]){1, INFINITY}};
    EXPECT_AFTER((material.networks = &network, material.network_count = 1), "network 0");
    const txf_material_map map = {"stone", 4, 4, 8, .components = 1};
    EXPECT_AFTER((material.maps = &map, material.map_count = 1), "map 0");
}

static void test_a_copy_gets_its_levels_and_blocks(void **state)
{
    (void)state;
    static const uint8_t texels[] = {0, 1, 9, 9, 200, 0, 1, 20, 20, 200, 200, 200, 200, 200, 200};
    txf_latent latent = test_latent_of(5, 3, 1, texels);
    txf_program program = {&(txf_node){0}, 1, 0, 0};
    txf_material material = test_material_of(&program, &latent, 1);
    txf_material *copy;
    assert_int_equal(txf_material_copy(&material, true, NULL, &copy), TXF_OK);
    assert_int_equal(txf_material_bytes(copy), 15 + 2 + 1);
    assert_memory_equal((const uint8_t *)copy->latents->planes[0].texels + 15, ((uint8_t[]){1, 15, 8}), 3);
    txf_material_destroy(copy);

    latent.planes[0].format = TXF_FORMAT_BC4;
    txf_material *from_blocks;
    assert_int_equal(txf_material_copy(&material, true, NULL, &copy), TXF_OK);
    assert_int_equal(txf_material_bytes(copy), 16 + 8 + 8);
    assert_near(((const uint8_t *)copy->latents->planes[0].texels)[16], 15, 1);
    latent = *copy->latents;
    latent.planes[0].texels = NULL;
    assert_int_equal(txf_material_copy(&material, false, NULL, &from_blocks), TXF_OK);
    assert_same_texels(copy, from_blocks);
    txf_material_destroy(from_blocks);
    txf_material_destroy(copy);

    latent = test_latent_of(2, 1, 1, (float[]){1, 4});
    latent.floats = true;
    txf_texture_desc desc;
    assert_int_equal(txf_material_copy(&material, true, NULL, &copy), TXF_OK);
    assert_near(((const float *)copy->latents->planes[0].texels)[2], 2.5, 0);
    assert_int_equal(txf_material_texture_desc(copy, 0, &desc), TXF_ERROR_ARGUMENT);
    txf_material_destroy(copy);
}

static void test_serialised_materials_come_back_or_are_refused(void **state)
{
    (void)state;
    static const txf_material_map map = {"stone_colour", 4, 4, 16, 2, {0, TXF_MAP_CONSTANT}, {0, 0.5F}};
    for (uint64_t seed = 0; seed < 30; seed++) {
        txf_material *made = test_present(
            test_random_material(seed, &(test_material_limits){.max_size = 20, .max_hidden = 3, .compressed = true}));
        txf_material material = *made;
        material.maps = &map;
        material.map_count = 1;
        size_t size = txf_material_serialise(&material, NULL, 0);
        uint8_t *bytes = test_present(malloc(2 * size));
        txf_material_serialise(&material, bytes, size);
        txf_material *back = NULL;
        test_heap heap = {0};
        txf_allocator allocator = test_allocator(&heap);
        for (txf_result result = TXF_ERROR_MEMORY; result != TXF_OK; heap.allocations = 0) {
            assert_int_equal(result, TXF_ERROR_MEMORY);
            assert_int_equal(heap.live_bytes, 0);
            heap.fail_at++;
            result = txf_material_deserialise(bytes, size, &allocator, &back, NULL);
        }
        assert_int_equal(txf_material_serialise(back, bytes + size, size), size);
        assert_memory_equal(bytes, bytes + size, size);
        assert_string_equal(back->maps->name, map.name);
        assert_memory_equal(back->programs->nodes, made->programs->nodes,
                            made->programs->node_count * sizeof(txf_node));
        txf_material_destroy(back);

        for (size_t cut = 0; seed < 3 && cut < size; cut++)
            assert_int_equal(txf_material_deserialise(bytes, cut, NULL, &back, NULL), TXF_ERROR_TRUNCATED);
        fuzz_try(bytes, size);
        fuzz_try(bytes + size, txf_program_serialise(made->programs, bytes + size, size));
        for (uint64_t random = seed, round = 0; round < 200; round++) {
            memcpy(bytes + size, bytes, size);
            bytes[size + test_below(&random, (uint32_t)size)] ^= (uint8_t)(1U << round % 8);
            LLVMFuzzerTestOneInput(bytes + size, size);
        }
        bytes[0] = 2;
        assert_int_equal(txf_material_deserialise(bytes, size, NULL, &back, NULL), TXF_ERROR_UNSUPPORTED);
        free(bytes);
        txf_material_destroy(made);
    }
}

static void test_images_stream_from_memory_with_exact_borders(void **state)
{
    (void)state;
    static uint8_t texels[300 * 140 * 4];
    uint64_t random = 4;
    for (size_t i = 0; i < sizeof texels; i++)
        texels[i] = (uint8_t)test_below(&random, 256);
    static const struct {
        txf_format format;
        uint32_t components, width, height, mode;
    } cases[] = {
        {TXF_FORMAT_RGBA8, 3, 299, 139, TXF_ADDRESS_CENTRE_WRAP},
        {TXF_FORMAT_RGBA8, 1, 131, 2, TXF_ADDRESS_LATTICE_WRAP},
        {TXF_FORMAT_BC4, 1, 299, 138, TXF_ADDRESS_CENTRE_CLAMP},
        {TXF_FORMAT_BC5, 2, 257, 3, TXF_ADDRESS_CENTRE_CLAMP},
        {TXF_FORMAT_BC1, 4, 130, 131, TXF_ADDRESS_CENTRE_CLAMP},
        {TXF_FORMAT_BC3, 4, 130, 131, TXF_ADDRESS_CENTRE_CLAMP},
        {TXF_FORMAT_BC7, 4, 256, 132, TXF_ADDRESS_CENTRE_WRAP},
    };
    for (size_t i = 0; i < TXFI_COUNT(cases); i++) {
        txf_latent latent = test_latent_of(cases[i].width, cases[i].height, cases[i].components, texels);
        latent.planes[0].format = cases[i].format;
        txf_program program = {&(txf_node){0}, 1, 0, cases[i].mode};
        txf_material material = test_material_of(&program, &latent, 1);
        txf_material *copy;
        txf_texture_desc desc;
        assert_int_equal(txf_material_texture_desc(&material, 0, &desc), TXF_ERROR_ARGUMENT);
        assert_int_equal(txf_material_copy(&material, true, NULL, &copy), TXF_OK);
        assert_int_equal(txf_material_texture_desc(copy, 0, &desc), TXF_OK);
        assert_int_equal(desc.flags, cases[i].mode == TXF_ADDRESS_CENTRE_WRAP ? TXF_TEXTURE_WRAP : 0);
        assert_streams_as(copy, copy, 0);
        txf_material_destroy(copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_fault_is_named),
        cmocka_unit_test(test_a_copy_gets_its_levels_and_blocks),
        cmocka_unit_test(test_serialised_materials_come_back_or_are_refused),
        cmocka_unit_test(test_images_stream_from_memory_with_exact_borders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
