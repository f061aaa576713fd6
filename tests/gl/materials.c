// The material include as an OpenGL driver compiles it, against the CPU's reference.
#include "gl/rig.h"
#include "material_gpu/prober.h"
#include "material_gpu/samples.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

// A workgroup probes each material. The first few stream their images.
enum { MATERIALS = 40, STREAMED = TXF_ADDRESS_COUNT, POINTS = 64, PROBES = MATERIALS * POINTS, MOST_FRAMES = 200 };
enum { PROBE_BINDING = 0, TABLE_BINDING = 5, SIDE = 160 };

static const char probe_text[] = {
#include "materials.comp.h"
};

static void use_program(void)
{
    char *settings = NULL;
    assert_true(asprintf(&settings, "#define TXF_FORMATS %d\n%s",
                         1 << TXF_FORMAT_RGBA8 | 1 << TXF_FORMAT_BC1 | 1 << TXF_FORMAT_BC4 | 1 << TXF_FORMAT_BC5,
                         txf_gl_material_shader_text()) > 0);
    GLuint program = gl_compute_program(settings, probe_text);
    free(settings);
    assert_int_not_equal(program, 0);
    glUseProgram(program);
}

// Leaves it bound.
static void make_buffer(GLuint binding, uint64_t bytes, GLbitfield flags)
{
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, buffer);
    glBufferStorage(GL_SHADER_STORAGE_BUFFER, (GLsizeiptr)bytes, NULL, flags);
}

static txf_material *add_material(txf_material_table *table, uint32_t number, material_probe *probes)
{
    uint64_t random = number;
    bool streamed = number < STREAMED;
    txf_material *material =
        streamed ? sample_planes_material(&random, SIDE, SIDE, number, true) : sample_random_material(&random);
    txf_gpu_material added;
    assert_int_equal(
        txf_material_table_add(table, material, streamed ? TXF_IMAGES_STREAMED : TXF_IMAGES_IN_TABLE, &added, NULL),
        TXF_OK);
    for (uint32_t i = 0; i < POINTS; i++) {
        txf_point at = sample_point(&random);
        probes[i] = (material_probe){.uv = {(float)at.u, (float)at.v},
                                     .lod = 0.25F * (float)(i % 16),
                                     .id = added.id,
                                     .program = i % 3 == 0 ? 0 : TXF_BATCH_CHANNELS};
        txf_material_time(at.time, probes[i].time);
    }
    return material;
}

static void settle(gl_rig *context, txf_material_table *table)
{
    make_buffer(TABLE_BINDING, txf_material_table_measure(table).bytes, GL_DYNAMIC_STORAGE_BIT);
    for (txf_table_change change; txf_material_table_next_change(table, &change);)
        glBufferSubData(GL_SHADER_STORAGE_BUFFER, change.offset, change.bytes, change.data);
    while (!txf_streamer_ready(context->streamer, 1)) {
        assert_in_range(context->context.index, 0, MOST_FRAMES);
        gl_rig_begin(context);
        glDispatchCompute(MATERIALS, 1, 1);
        gl_rig_end(context);
        assert_true(gl_frames_finish(&context->context));
    }
}

static void test_materials_agree_in_the_table_and_streamed(void **unused)
{
    (void)unused;
    gl_rig context = {0};
    const txf_streamer_desc streamer = {
        .fade_ms = TXF_NONE,
        .pool_shares = {[TXF_POOL_RGBA8] = 6, [TXF_POOL_BC1] = 1, [TXF_POOL_BC4] = 1, [TXF_POOL_BC5] = 1},
    };
    gl_rig_open(&context, (txf_gl_desc){0}, streamer);
    use_program();
    const GLbitfield mapping = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    make_buffer(PROBE_BINDING, PROBES * sizeof(material_probe), mapping);
    material_probe *probes = glMapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, PROBES * sizeof *probes, mapping);

    const txf_material_table_desc desc = {.struct_size = sizeof desc, .streamer = context.streamer};
    txf_material_table *table = NULL;
    assert_int_equal(txf_material_table_create(&desc, &table), TXF_OK);
    txf_material *materials[MATERIALS];
    for (uint32_t i = 0; i < MATERIALS; i++)
        materials[i] = add_material(table, i, probes + (size_t)i * POINTS);
    settle(&context, table);

    for (uint32_t i = 0; i < PROBES; i++) {
        double error = material_probe_error(&probes[i], materials[i / POINTS]);
        if (error > (i / POINTS < STREAMED ? 2.0 / 255 : 2e-4))
            fail_msg("material %u is off by %g at point %u", i / POINTS, error, i % POINTS);
    }
    txf_material_table_destroy(table);
    gl_rig_close(&context);
    for (uint32_t i = 0; i < MATERIALS; i++)
        txf_material_destroy(materials[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_materials_agree_in_the_table_and_streamed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
