// Whole-level textures on a real device, under the validation layer: a plain shader reads their texels back.
#include "support/rig.h"
#include "support/test.h"
#include "vulkan/pattern.h"

#include <math.h>
#include <stdlib.h>
#include <texflow/hints.h>

enum { MIB = 1 << 20, MOST_TEXELS = 512 * 512, MOST_WANTED = 32 };

static const uint32_t fetch_code[] =
#include "fetch.comp.spv.h"
    ;

typedef struct fetched {
    uint32_t width, height, levels, padding;
    float texels[MOST_TEXELS][4];
} fetched;

typedef struct reader {
    rig rig;
    host_pipeline pipeline;
    host_buffer result;
    VkSampler sampler;
    txf_texture wanted[MOST_WANTED];
    uint32_t wanted_count, wanted_level;
    uint32_t blocks, most_blocks;
} reader;

// Puts each block at an awkward offset, as an allocator may.
static VkResult allocate_block(void *user, const VkMemoryRequirements *needs, VkMemoryPropertyFlags required,
                               VkMemoryPropertyFlags preferred, bool is_image, txf_vulkan_block *out)
{
    reader *r = user;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(r->rig.gpu.physical, &memory);
    required |= is_image ? preferred : 0;
    uint32_t type = 0;
    while (!(needs->memoryTypeBits >> type & 1) || (memory.memoryTypes[type].propertyFlags & required) != required)
        type++;
    out->offset = needs->alignment;
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, out->offset + needs->size, type};
    assert_int_equal(vkAllocateMemory(r->rig.gpu.device, &info, NULL, &out->memory), VK_SUCCESS);
    r->most_blocks = ++r->blocks > r->most_blocks ? r->blocks : r->most_blocks;
    return required & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT
               ? vkMapMemory(r->rig.gpu.device, out->memory, out->offset, needs->size, 0, &out->mapped)
               : VK_SUCCESS;
}

static void release_block(void *user, const txf_vulkan_block *block)
{
    reader *r = user;
    r->blocks--;
    vkFreeMemory(r->rig.gpu.device, block->memory, NULL);
}

static reader *open_reader(txf_streamer_desc desc, bool own_allocator)
{
    reader *r = calloc(1, sizeof *r);
    desc.level_share = 1;
    txf_vulkan_desc vulkan = {0};
    if (own_allocator)
        vulkan.memory = (txf_vulkan_memory){allocate_block, release_block, r};
    assert_true(rig_open(&r->rig, (host_device_desc){.validate = true}, vulkan, desc));
    const host_device *gpu = &r->rig.gpu;
    host_pipeline_desc pipeline = {
        .compute = HOST_SHADER(fetch_code),
        .bindings = {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        .binding_count = 2,
        .push_bytes = sizeof(uint32_t)};
    assert_true(host_pipeline_create(gpu, &pipeline, &r->pipeline));
    assert_true(
        host_buffer_create(gpu, sizeof(fetched), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, HOST_MEMORY_MAPPED, &r->result));
    host_pipeline_set_buffer(gpu, &r->pipeline, 1, &r->result);
    VkSamplerCreateInfo sampler = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .maxLod = VK_LOD_CLAMP_NONE};
    assert_int_equal(vkCreateSampler(gpu->device, &sampler, NULL, &r->sampler), VK_SUCCESS);
    return r;
}

static void close_reader(reader *r)
{
    assert_true(host_frames_finish(&r->rig.frames));
    vkDestroySampler(r->rig.gpu.device, r->sampler, NULL);
    host_buffer_destroy(&r->rig.gpu, &r->result);
    host_pipeline_destroy(&r->rig.gpu, &r->pipeline);
    rig_close(&r->rig);
    assert_int_equal(r->rig.gpu.validation_messages, 0);
    assert_int_equal(r->blocks, 0);
    free(r);
}

static void begin(reader *r)
{
    for (uint32_t i = 0; i < r->wanted_count; i++)
        assert_int_equal(txf_texture_want_level(r->rig.streamer, r->wanted[i], r->wanted_level, NULL), TXF_OK);
    assert_true(rig_begin(&r->rig));
}

// With frames in flight.
static void settle(reader *r)
{
    uint64_t since = r->rig.frames.index + 1;
    do {
        begin(r);
        assert_true(rig_end(&r->rig, false) && r->rig.frames.index < since + 1000);
    } while (!txf_streamer_ready(r->rig.streamer, since));
    assert_true(host_frames_finish(&r->rig.frames));
}

// In a frame of its own, from the view that that frame gives. `level` is the view's, and at most `side` texels a side.
static const fetched *fetch(reader *r, uint32_t id, uint32_t level, uint32_t side)
{
    begin(r);
    VkDescriptorImageInfo image = {r->sampler, txf_vulkan_view(r->rig.vulkan, id),
                                   VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = r->pipeline.set,
                                  .descriptorCount = 1,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                  .pImageInfo = &image};
    vkUpdateDescriptorSets(r->rig.gpu.device, 1, &write, 0, NULL);
    host_pipeline_bind(r->rig.frames.commands, &r->pipeline, VK_NULL_HANDLE, &level);
    vkCmdDispatch(r->rig.frames.commands, (side + 7) / 8, (side + 7) / 8, 1);
    host_barrier(r->rig.frames.commands);
    assert_true(rig_end(&r->rig, true));
    return r->result.mapped;
}

static void expect_colour(const float got[4], colour expected, double tolerance)
{
    for (int i = 0; i < 4; i++) {
        if (!(fabs((double)got[i] - expected.channel[i]) <= tolerance))
            fail_msg("channel %d is %f and not %f", i, (double)got[i], expected.channel[i]);
    }
}

static void expect_level(const fetched *got, const pattern *of, uint32_t level)
{
    assert_int_equal(got->width, txf_level_size(of->width, level));
    assert_int_equal(got->height, txf_level_size(of->height, level));
    // Compressed patterns are flat in each block, so a few of its texels tell.
    uint32_t step = txf_format_pool(of->format) == TXF_POOL_RGBA8 ? 1 : 7;
    for (uint32_t i = 0; i < got->width * got->height; i += step) {
        uint32_t x = i % got->width, y = i / got->width;
        expect_colour(got->texels[i], pattern_trilinear(of, (x + 0.5) / got->width, (y + 0.5) / got->height, level),
                      0.02);
    }
}

// Returns the finest level that it has.
static uint32_t expect_chain(reader *r, const pattern *of)
{
    txf_texture_status status;
    assert_int_equal(txf_texture_query(r->rig.streamer, of->texture, &status), TXF_OK);
    uint32_t side = of->width > of->height ? of->width : of->height;
    for (uint32_t level = status.resident_level; level <= status.base_level; level++) {
        const fetched *got = fetch(r, of->texture.id, level - status.resident_level, side >> level);
        expect_level(got, of, level);
        uint32_t last =
            txf_format_pool(of->format) == TXF_POOL_BC6H ? status.base_level : txf_level_fitting(side, side, 1);
        assert_int_equal(got->levels, last + 1 - status.resident_level);
    }
    return status.resident_level;
}

static void add_pattern(reader *r, pattern *of)
{
    of->kind = TXF_WHOLE_LEVELS;
    assert_int_equal(pattern_add(r->rig.streamer, of), TXF_OK);
    r->wanted[r->wanted_count++] = of->texture;
}

static void every_format_keeps_its_texels_as_it_grows_and_shrinks(void **state)
{
    (void)state;
    reader *r = open_reader((txf_streamer_desc){.budget_bytes = 4 * MIB}, false);
    // Given a compressed image 3 texels high, validation layer 1.4 reports a hazard though every texel comes out right.
    const uint32_t sizes[][2] = {{261, 139}, {129, 258}, {301, 4}, {256, 256}};
    pattern all[TXF_FORMAT_COUNT];
    for (uint32_t i = 0; i < TXF_FORMAT_COUNT; i++) {
        all[i] = (pattern){sizes[i % 4][0], sizes[i % 4][1], i % 3 ? 0 : TXF_TEXTURE_OPAQUE, .format = (txf_format)i};
        add_pattern(r, &all[i]);
    }
    r->wanted_level = 2;
    settle(r);
    r->wanted_level = 0;
    settle(r);
    for (uint32_t i = 0; i < TXF_FORMAT_COUNT; i++)
        assert_int_equal(expect_chain(r, &all[i]), 0);

    txf_stats before, after;
    txf_streamer_stats(r->rig.streamer, &before);
    assert_int_equal(txf_streamer_set_budget(r->rig.streamer, 3 * MIB / 4), TXF_OK);
    settle(r);
    uint32_t shrunk = 0;
    for (uint32_t i = 0; i < TXF_FORMAT_COUNT; i++)
        shrunk += expect_chain(r, &all[i]) > 0;
    txf_streamer_stats(r->rig.streamer, &after);
    assert_in_range(shrunk, 6, TXF_FORMAT_COUNT);
    assert_in_range(after.gpu_bytes, MIB / 2, 3 * MIB / 4);
    assert_int_equal(after.uploads, before.uploads);
    close_reader(r);
}

static void every_frame_has_a_right_view_beside_paged_textures(void **state)
{
    (void)state;
    txf_streamer_desc desc = {.budget_bytes = 8 * MIB, .pool_shares = {1}, .upload_bytes_per_frame = 100000};
    reader *r = open_reader(desc, true);
    pattern paged = {.width = 256, .height = 256}, whole = {401, 333, .format = TXF_FORMAT_RGBA8};
    assert_int_equal(pattern_add(r->rig.streamer, &paged), TXF_OK);
    r->wanted[r->wanted_count++] = paged.texture;
    add_pattern(r, &whole);
    expect_colour(fetch(r, whole.texture.id, 0, 1)->texels[0], (colour){{0.5, 0.5, 0.5, 1}}, 0.003);
    uint32_t levels_seen = 0;
    for (uint32_t width = 0; width < whole.width;) {
        const fetched *got = fetch(r, whole.texture.id, 0, whole.width);
        uint32_t level = txf_level_fitting(whole.width, whole.height, got->width);
        assert_true(got->width >= width && r->rig.frames.index < 100);
        if (got->width > width && got->width > 1)
            expect_level(got, &whole, level);
        width = got->width;
        levels_seen |= 1U << level;
    }
    assert_int_equal(levels_seen & 3, 3);
    settle(r);
    txf_texture_status status;
    txf_texture_query(r->rig.streamer, paged.texture, &status);
    assert_int_equal(status.resident_level, 0);

    r->wanted_count = 0;
    assert_int_equal(txf_texture_remove(r->rig.streamer, whole.texture), TXF_OK);
    for (int frame = 0; frame < 3; frame++)
        assert_int_equal(fetch(r, whole.texture.id, 0, 1)->width, 1);
    assert_int_equal(fetch(r, UINT32_MAX, 0, 1)->width, 1);
    close_reader(r);
}

static txf_texture add_pixels(reader *r, txf_memory_source_desc desc, txf_texture_desc texture)
{
    desc.struct_size = sizeof desc;
    txf_memory_source *source = NULL;
    assert_int_equal(txf_memory_source_create(&desc, &source), TXF_OK);
    txf_memory_source_describe(source, &texture);
    txf_memory_source_release(source);
    txf_texture added;
    assert_int_equal(txf_texture_add(r->rig.streamer, &texture, &added), TXF_OK);
    return added;
}

static void alpha_is_straight_down_to_one_texel(void **state)
{
    (void)state;
    enum { SIDE = 200 };
    static uint32_t pixels[SIDE * SIDE];
    // Orange: clear on the left, then half covered, then opaque.
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        pixels[i] = (i % SIDE < 64 ? 0 : 0x800080ffU) | (i % SIDE >= 128 ? 0xff000000U : 0);
    reader *r = open_reader((txf_streamer_desc){.budget_bytes = 4 * MIB}, false);
    const txf_format formats[] = {TXF_FORMAT_RGBA8_SRGB, TXF_FORMAT_BC7_SRGB, TXF_FORMAT_BC3_SRGB, TXF_FORMAT_BC7_SRGB};
    for (uint32_t i = 0; i < 4; i++)
        r->wanted[r->wanted_count++] = add_pixels(
            r, (txf_memory_source_desc){.width = SIDE, .height = SIDE, .pixels = pixels, .format = formats[i]},
            (txf_texture_desc){.kind = i < 3 ? TXF_WHOLE_LEVELS : TXF_WHOLE_LEVELS_AS_STORED, .mean = 0xff0080ffU});
    expect_colour(fetch(r, 0, 0, 1)->texels[0], (colour){{1, 0.216, 0, 1}}, 0.003);
    settle(r);
    for (uint32_t id = 0; id < 3; id++) {
        const float(*row)[4] = fetch(r, id, 0, SIDE)->texels + 130 * SIDE;
        expect_colour(row[63], (colour){{1, 0.216, 0, 0}}, 0.06); // So that filtering leaves no dark fringe.
        expect_colour(row[100], (colour){{1, 0.216, 0, 0.5}}, 0.06);
        expect_colour(row[150], (colour){{1, 0.216, 0, 1}}, 0.02);
        expect_colour(fetch(r, id, 7, 1)->texels[0], (colour){{1, 0.216, 0, 0.52}}, 0.06);
    }
    expect_colour(fetch(r, 3, 0, SIDE)->texels[100], (colour){{0.5, 0.108, 0, 0.5}}, 0.02);
    close_reader(r);
}

static void thousands_of_textures_take_few_allocations(void **state)
{
    (void)state;
    enum { COUNT = 4200 }; // More than the least maxMemoryAllocationCount.
    reader *r = open_reader((txf_streamer_desc){.budget_bytes = 64 * MIB}, true);
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t texel = 0xff000000U | i;
        add_pixels(r, (txf_memory_source_desc){.width = 1, .height = 1, .pixels = &texel, .format = TXF_FORMAT_RGBA8},
                   (txf_texture_desc){.kind = TXF_WHOLE_LEVELS});
    }
    for (txf_stats stats = {.blank = 1}; stats.blank > 0; txf_streamer_stats(r->rig.streamer, &stats))
        assert_true(rig_begin(&r->rig) && rig_end(&r->rig, false) && r->rig.frames.index < 100);
    assert_true(host_frames_finish(&r->rig.frames));
    for (uint32_t i = 0; i < COUNT; i += 419)
        expect_colour(fetch(r, i, 0, 1)->texels[0], (colour){{(i & 0xff) / 255.0, (i >> 8) / 255.0, 0, 1}}, 0.001);
    assert_in_range(r->most_blocks, 6, 70);
    close_reader(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_keeps_its_texels_as_it_grows_and_shrinks),
        cmocka_unit_test(every_frame_has_a_right_view_beside_paged_textures),
        cmocka_unit_test(alpha_is_straight_down_to_one_texel),
        cmocka_unit_test(thousands_of_textures_take_few_allocations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
