// The batch interpreter against the reference.
#include "checks.h"
#include "material/batch/kernels.h"
#include "random.h"

enum { POINTS = 150 };

static uint32_t width_of(const txf_batch *batch)
{
    return batch->program == TXF_BATCH_CHANNELS ? batch->material->channel_count : 4;
}

static void expect_reference(const txf_batch *batch, txf_point at, const float *got)
{
    float wanted[TXF_MAX_CHANNELS];
    at.time = batch->time;
    if (batch->program == TXF_BATCH_CHANNELS)
        txf_material_sample_channels(batch->material, &at, wanted);
    else
        txf_material_sample(batch->material, batch->program, &at, wanted);
    for (uint32_t i = 0; i < width_of(batch); i++)
        assert_near(got[i], wanted[i], 1e-5 * fmax(1, fabs((double)wanted[i])));
}

static void make_points(uint64_t *random, float *uv, float *lods)
{
    static const float awkward[] = {0, 1, -1, 0.5F, -1e-9F, 1 - 0x1p-24F, 1000.25F, -70000.5F, NAN};
    for (size_t i = 0; i < (size_t)2 * POINTS; i++) {
        uv[i] = i % 7 == 0 ? awkward[test_below(random, TXFI_COUNT(awkward))] : (float)test_uniform(random, -1.5, 2.5);
        lods[i / 2] = i % 31 == 0 ? NAN : (float)test_uniform(random, -1, i < 128 ? 8 : 1);
    }
}

static void test_random_programs_on_every_instruction_set(void **state)
{
    (void)state;
    uint32_t ops = 0;
    for (uint64_t seed = 0; seed < 400; seed++) {
        test_material_limits limits = {.max_size = seed % 40 == 0 ? 700
                                                   : seed % 3     ? 40
                                                                  : 3,
                                       .compressed = seed % 5 == 0};
        txf_material *material = test_present(test_random_material(seed, &limits));
        uint64_t random = seed;
        txf_batch batch = {material, seed / 4 % 2 ? TXF_BATCH_CHANNELS : 0, test_uniform(&random, -4, 4), 0.75F};
        float uv[2 * POINTS];
        float lods[POINTS];
        make_points(&random, uv, lods);
        size_t size = sizeof(float) * POINTS * width_of(&batch);
        float *first = test_present(malloc(size));
        float *other = test_present(malloc(size));
        const float *given = seed / 8 % 2 ? lods : NULL;
        txf_batch_points(&batch, uv, given, POINTS, first);
        for (size_t i = 0; i < POINTS; i++)
            expect_reference(
                &batch, (txf_point){(double)uv[2 * i], (double)uv[2 * i + 1], 0, (double)(given ? lods[i] : batch.lod)},
                first + i * width_of(&batch));
        for (uint32_t isa = TXFI_ISA_BASELINE; isa < txfi_isa_best(); isa++) {
            txfi_batch_points(isa, &batch, uv, given, POINTS, other);
            assert_memory_equal(first, other, size);
        }
        for (uint32_t i = 0; i < material->programs->node_count; i++)
            ops |= 1U << material->programs->nodes[i].op;
        free(first);
        free(other);
        txf_material_destroy(material);
    }
    assert_int_equal(ops, (1U << TXF_OP_COUNT) - 1);
}

static void test_images_of_random_programs(void **state)
{
    (void)state;
    enum { WIDTH = 75, HEIGHT = 9, TOP = 4, ROWS = 3 };
    for (uint64_t seed = 0; seed < 100; seed++) {
        txf_material *material = test_present(test_random_material(seed, NULL));
        txf_batch batch = {material, seed / 4 % 2 ? TXF_BATCH_CHANNELS : 0, 0.3, (float)(seed % 5) / 2};
        float out[WIDTH * ROWS * TXF_MAX_CHANNELS];
        txf_batch_image(&batch, WIDTH, HEIGHT, TOP, ROWS, out);
        double half = seed % 4 >= TXF_ADDRESS_CENTRE_CLAMP ? 0.5 : 0;
        for (uint32_t y = 0; y < ROWS; y++) {
            for (uint32_t x = 0; x + 1 < WIDTH; x++) {
                txf_point at = {(x + half) / (WIDTH - 1 + 2 * half), (TOP + y + half) / (HEIGHT - 1 + 2 * half), 0,
                                (double)batch.lod};
                expect_reference(&batch, at, out + (y * WIDTH + x) * width_of(&batch));
            }
        }
        txf_material_destroy(material);
    }
}

static void test_an_image_of_a_level_is_its_texels(void **state)
{
    (void)state;
    enum { WIDTH = 4099, HEIGHT = 3 };
    static uint8_t texels[WIDTH * HEIGHT];
    static float floats[WIDTH * HEIGHT];
    static float out[WIDTH * HEIGHT][4];
    uint64_t random = 1;
    for (size_t i = 0; i < sizeof texels; i++) {
        texels[i] = (uint8_t)test_below(&random, 256);
        floats[i] = (float)texels[i] / 255;
    }
    for (uint32_t variant = 0; variant < 2 * TXF_ADDRESS_COUNT; variant++) {
        txf_latent latent = test_latent_of(WIDTH, HEIGHT, 1, variant % 2 ? (const void *)floats : texels);
        latent.floats = variant % 2;
        txf_program program = {&(txf_node){TXF_OP_SAMPLE_LATENT, 0, 0, 0}, 1, 0, variant / 2};
        txf_material material = test_material_of(&program, &latent, 1);
        txf_batch_image(&(txf_batch){.material = &material}, WIDTH, HEIGHT, 0, HEIGHT, (float *)out);
        for (size_t i = 0; i < sizeof texels; i++)
            assert_near(out[i][0], floats[i], 2e-7);
    }
}

static void test_the_srgb_curve_far_and_near(void **state)
{
    (void)state;
    txf_program program = {(txf_node[]){{TXF_OP_CONSTANT, 0, 0, 0}, {TXF_OP_REMAP_CHANNEL, 0, 0, 0}}, 2, 0, 0};
    txf_material material = test_material_of(&program, NULL, 0);
    material.constant_count = 1;
    for (int i = -100; i < 4000; i++) {
        float value[4] = {i < 2000 ? (float)i / 1000 : powf(1.01F, (float)(i - 2000))};
        float out[4];
        material.constants = value;
        txf_batch_points(&(txf_batch){.material = &material}, (float[]){0, 0}, NULL, 1, out);
        double wanted = txf_srgb_to_linear((double)value[0]);
        assert_near(out[0], wanted, 1e-6 * fabs(wanted));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_programs_on_every_instruction_set),
        cmocka_unit_test(test_images_of_random_programs),
        cmocka_unit_test(test_an_image_of_a_level_is_its_texels),
        cmocka_unit_test(test_the_srgb_curve_far_and_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
