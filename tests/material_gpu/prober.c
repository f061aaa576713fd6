#include "prober.h"

#include "../material/random.h"
#include "samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKGROUP_SIZE = 64, MOST_SETTLING_FRAMES = 200 };

static const uint32_t table_programs[] =
#include "table_programs.spv.h"
    ;
static const uint32_t table_surfaces[] =
#include "table_surfaces.spv.h"
    ;
static const uint32_t streamed_programs[] =
#include "streamed_programs.spv.h"
    ;
static const uint32_t hlsl_surfaces[] =
#include "hlsl_surfaces.spv.h"
    ;

static bool make_pipeline(material_prober *self, probe_shader shader)
{
    const host_shader shaders[] = {HOST_SHADER(table_programs), HOST_SHADER(table_surfaces),
                                   HOST_SHADER(streamed_programs), HOST_SHADER(hlsl_surfaces)};
    const host_device *gpu = &self->rig.gpu;
    const host_pipeline_desc desc = {
        .compute = shaders[shader],
        .shared_layout = txf_vulkan_set_layout(self->rig.vulkan),
        .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        .binding_count = 2,
    };
    if (!host_pipeline_create(gpu, &desc, &self->pipeline) ||
        !host_buffer_create(gpu, MAX_MATERIAL_PROBES * sizeof(material_probe), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
                            HOST_MEMORY_MAPPED, &self->buffer))
        return false;
    host_buffer table = material_prober_table(self);
    host_pipeline_set_buffer(gpu, &self->pipeline, 0, &table);
    host_pipeline_set_buffer(gpu, &self->pipeline, 1, &self->buffer);
    self->probes = self->buffer.mapped;
    return true;
}

bool material_prober_open(material_prober *self, host_device_desc device, probe_shader shader)
{
    *self = (material_prober){0};
    const txf_streamer_desc streamer = {
        .fade_ms = TXF_NONE,
        .pool_shares = {[TXF_POOL_RGBA8] = 6, [TXF_POOL_BC1] = 1, [TXF_POOL_BC4] = 1, [TXF_POOL_BC5] = 1},
    };
    if (!rig_open(&self->rig, device, (txf_vulkan_desc){0}, streamer))
        return false;
    const txf_material_table_desc table = {
        .struct_size = sizeof table, .bytes = 32 << 20, .streamer = self->rig.streamer};
    return txf_material_table_create(&table, &self->table) == TXF_OK &&
           txf_vulkan_materials_create(self->rig.vulkan, self->table, &self->materials) == TXF_OK &&
           (shader == PROBE_NO_SHADER || make_pipeline(self, shader));
}

void material_prober_close(material_prober *self)
{
    host_frames_destroy(&self->rig.frames);
    host_pipeline_destroy(&self->rig.gpu, &self->pipeline);
    host_buffer_destroy(&self->rig.gpu, &self->buffer);
    txf_vulkan_materials_destroy(self->materials);
    txf_material_table_destroy(self->table);
    rig_close(&self->rig);
}

host_buffer material_prober_table(const material_prober *self)
{
    return (host_buffer){.buffer = txf_vulkan_materials_buffer(self->materials).buffer};
}

void material_prober_add(material_prober *self, uint32_t id, uint32_t program, txf_point at)
{
    material_probe *probe = &self->probes[self->count++];
    *probe = (material_probe){.uv = {(float)at.u, (float)at.v}, .lod = (float)at.lod, .id = id, .program = program};
    txf_material_time(at.time, probe->time);
}

txf_point material_probe_point(const material_probe *probe)
{
    return (txf_point){(double)probe->uv[0], (double)probe->uv[1], (double)probe->time[0] + (double)probe->time[1],
                       (double)probe->lod};
}

bool material_prober_run(material_prober *self)
{
    uint32_t groups = (self->count + WORKGROUP_SIZE - 1) / WORKGROUP_SIZE;
    for (uint32_t i = self->count; i < groups * WORKGROUP_SIZE; i++)
        self->probes[i] = (material_probe){.id = TXF_NONE};
    if (!rig_begin(&self->rig))
        return false;
    VkCommandBuffer commands = self->rig.frames.commands;
    txf_vulkan_materials_record(self->materials, commands);
    host_pipeline_bind(commands, &self->pipeline, txf_vulkan_set(self->rig.vulkan), NULL);
    vkCmdDispatch(commands, groups, 1, 1);
    host_barrier(commands);
    return rig_end(&self->rig, true);
}

bool material_prober_settle(material_prober *self)
{
    uint64_t since = self->rig.frames.index + 1;
    for (int frame = 0; frame < MOST_SETTLING_FRAMES && material_prober_run(self); frame++) {
        if (txf_streamer_ready(self->rig.streamer, since))
            return true;
    }
    return false;
}

double material_error(const float *cpu, const float *gpu, uint32_t count)
{
    double worst = 0;
    for (uint32_t i = 0; i < count; i++) {
        double error = fabs((double)cpu[i] - (double)gpu[i]) / fmax(1, fabs((double)cpu[i]));
        worst = fmax(worst, isnan(error) ? HUGE_VAL : error);
    }
    return worst;
}

double material_probe_error(const material_probe *probe, const txf_material *material)
{
    txf_point at = material_probe_point(probe);
    float expected[TXF_MAX_CHANNELS];
    if (probe->program == TXF_BATCH_CHANNELS)
        txf_material_sample_channels(material, &at, expected);
    else
        txf_material_sample(material, probe->program, &at, expected);
    return material_error(expected, probe->values, probe->program == TXF_BATCH_CHANNELS ? material->channel_count : 4);
}

// Each probe's `padding` has its material's place among these.
typedef struct trial {
    txf_material **materials;
    txf_gpu_material *handles;
    uint32_t count;
    bool sound;
} trial;

static trial begin_trial(material_prober *self, uint32_t count)
{
    self->count = 0;
    trial run = {.materials = (txf_material **)calloc(count, sizeof(txf_material *)),
                 .handles = calloc(count, sizeof *run.handles)};
    run.sound = run.materials && run.handles;
    return run;
}

static void enter_material(material_prober *self, trial *run, txf_material *material, txf_image_home home)
{
    char problem[TXF_PROBLEM_SIZE] = "it could not be made";
    run->materials[run->count] = material;
    run->sound =
        material && txf_material_table_add(self->table, material, home, &run->handles[run->count], problem) == TXF_OK;
    if (!run->sound)
        (void)fprintf(stderr, "material %u: %s\n", run->count, problem);
    run->count++;
}

static void enter_probe(material_prober *self, const trial *run, uint32_t program, txf_point at)
{
    material_prober_add(self, run->handles[run->count - 1].id, program, at);
    self->probes[self->count - 1].padding[0] = run->count - 1;
}

static double end_trial(material_prober *self, trial *run)
{
    double worst = run->sound ? 0 : (double)NAN;
    for (uint32_t i = 0; run->sound && i < self->count; i++)
        worst = fmax(worst, material_probe_error(&self->probes[i], run->materials[self->probes[i].padding[0]]));
    for (uint32_t i = 0; i < run->count; i++) {
        txf_material_table_remove(self->table, run->handles[i]);
        txf_material_destroy(run->materials[i]);
    }
    self->count = 0;
    free((void *)run->materials);
    free(run->handles);
    return worst;
}

double material_parity_error(material_prober *self, uint64_t seed, uint32_t count)
{
    enum { POINTS = 16 };
    trial run = begin_trial(self, count);
    while (run.sound && run.count < count) {
        uint64_t random = seed + run.count;
        txf_material *material =
            run.count % 2
                ? sample_random_material(&random)
                : test_random_material(random / 2, &(test_material_limits){.max_size = 32, .compressed = true});
        enter_material(self, &run, material, TXF_IMAGES_IN_TABLE);
        for (uint32_t i = 0; run.sound && i < POINTS; i++)
            enter_probe(self, &run, i < POINTS / 2 ? TXF_BATCH_CHANNELS : i % material->program_count,
                        sample_point(&random));
    }
    run.sound = run.sound && material_prober_run(self);
    return end_trial(self, &run);
}

double material_filter_error(material_prober *self, uint64_t seed, bool end_points)
{
    enum { POINTS = 128 };
    static const uint32_t sizes[][2] = {{320, 192}, {301, 171}, {40, 64}};
    const uint32_t count = TXF_ADDRESS_COUNT * sizeof sizes / sizeof *sizes;
    trial run = begin_trial(self, count);
    while (run.sound && run.count < count) {
        const uint32_t *size = sizes[run.count / TXF_ADDRESS_COUNT];
        txf_material *material =
            sample_planes_material(&seed, size[0], size[1], run.count % TXF_ADDRESS_COUNT, end_points);
        enter_material(self, &run, material, TXF_IMAGES_STREAMED);
        for (uint32_t i = 0; run.sound && i < POINTS; i++) {
            txf_point at = sample_point(&seed);
            at.lod = fmin(at.lod, txf_level_fitting(size[0], size[1], TXF_BASE_SIZE));
            enter_probe(self, &run, i % 4 == 0 ? 1 : TXF_BATCH_CHANNELS, at);
        }
    }
    run.sound = run.sound && material_prober_settle(self);
    return end_trial(self, &run);
}
