// Living in a host's renderer: its bindings, its allocator, its barriers, its transparent surfaces, its failures.
#include "pattern.h"
#include "support/rig.h"
#include "support/test.h"

#include <string.h>

enum { WIDTH = 300, HEIGHT = 150, LAYERS = 4, MIB = 1 << 20 };

static const uint32_t vertex_code[] =
#include "layers.vert.spv.h"
    ;
static const uint32_t fragment_code[] =
#include "layers.frag.spv.h"
    ;

// Hands out the second half of each allocation, so that offsets are tested too.
typedef struct device_heap {
    const host_device *gpu;
    uint32_t allocations, fail_at;
    VkDeviceSize live_bytes;
} device_heap;

static VkResult heap_allocate(void *user, const VkMemoryRequirements *needs, VkMemoryPropertyFlags required,
                              VkMemoryPropertyFlags preferred, bool is_image, txf_vulkan_block *out)
{
    (void)preferred;
    (void)is_image;
    device_heap *heap = user;
    if (++heap->allocations == heap->fail_at)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(heap->gpu->physical, &types);
    out->offset = (needs->size + needs->alignment - 1) / needs->alignment * needs->alignment;
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .allocationSize = out->offset + needs->size};
    while (!(needs->memoryTypeBits >> info.memoryTypeIndex & 1) ||
           (types.memoryTypes[info.memoryTypeIndex].propertyFlags & required) != required)
        info.memoryTypeIndex++;
    assert_int_equal(vkAllocateMemory(heap->gpu->device, &info, NULL, &out->memory), VK_SUCCESS);
    if (required & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)
        assert_int_equal(vkMapMemory(heap->gpu->device, out->memory, out->offset, needs->size, 0, &out->mapped),
                         VK_SUCCESS);
    out->user = (void *)(uintptr_t)needs->size; // NOLINT(performance-no-int-to-ptr): it is only read back as a number.
    heap->live_bytes += needs->size;
    return VK_SUCCESS;
}

static void heap_release(void *user, const txf_vulkan_block *block)
{
    device_heap *heap = user;
    heap->live_bytes -= (uintptr_t)block->user;
    vkFreeMemory(heap->gpu->device, block->memory, NULL);
}

// What a render graph would do between two passes: a barrier for each resource that both touch.
static void order_passes(const rig *test, txf_vulkan_pass first, txf_vulkan_pass second)
{
    txf_vulkan_access before[TXF_VULKAN_MAX_ACCESSES];
    txf_vulkan_access after[TXF_VULKAN_MAX_ACCESSES];
    uint32_t before_count = txf_vulkan_accesses(test->vulkan, first, before);
    uint32_t after_count = txf_vulkan_accesses(test->vulkan, second, after);
    for (uint32_t i = 0; i < before_count * after_count; i++) {
        const txf_vulkan_access *from = &before[i / after_count];
        const txf_vulkan_access *to = &after[i % after_count];
        if (from->buffer != to->buffer || from->image != to->image)
            continue;
        VkBufferMemoryBarrier2 buffer = {VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2,
                                         NULL,
                                         from->stages,
                                         from->access,
                                         to->stages,
                                         to->access,
                                         0,
                                         0,
                                         from->buffer,
                                         0,
                                         VK_WHOLE_SIZE};
        VkImageMemoryBarrier2 image = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                       NULL,
                                       from->stages,
                                       from->access,
                                       to->stages,
                                       to->access,
                                       VK_IMAGE_LAYOUT_GENERAL,
                                       VK_IMAGE_LAYOUT_GENERAL,
                                       0,
                                       0,
                                       from->image,
                                       {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS}};
        VkDependencyInfo info = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                 .bufferMemoryBarrierCount = from->buffer != VK_NULL_HANDLE,
                                 .pBufferMemoryBarriers = &buffer,
                                 .imageMemoryBarrierCount = from->image != VK_NULL_HANDLE,
                                 .pImageMemoryBarriers = &image};
        vkCmdPipelineBarrier2(test->frames.commands, &info);
    }
}

typedef struct renderer {
    rig rig;
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    host_pipeline pipeline;
    host_image colour, depth;
    host_buffer pixels;
} renderer;

static void open_renderer(renderer *test)
{
    const host_device *gpu = &test->rig.gpu;
    VkDescriptorSetLayoutBinding bindings[TXF_BINDING_COUNT + 1] = {
        [TXF_BINDING_COUNT] = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL}};
    txf_vulkan_layout_bindings(test->rig.vulkan, bindings);
    VkDescriptorPoolSize sizes[TXF_BINDING_COUNT + 1];
    for (int i = 0; i <= TXF_BINDING_COUNT; i++)
        sizes[i] = (VkDescriptorPoolSize){bindings[i].descriptorType, bindings[i].descriptorCount};
    VkDescriptorSetLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0,
                                              TXF_BINDING_COUNT + 1, bindings};
    VkDescriptorPoolCreateInfo pool = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, TXF_BINDING_COUNT + 1, sizes};
    assert_int_equal(vkCreateDescriptorSetLayout(gpu->device, &layout, NULL, &test->layout), VK_SUCCESS);
    assert_int_equal(vkCreateDescriptorPool(gpu->device, &pool, NULL, &test->pool), VK_SUCCESS);
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, test->pool, 1,
                                       &test->layout};
    assert_int_equal(vkAllocateDescriptorSets(gpu->device, &set, &test->set), VK_SUCCESS);
    txf_vulkan_write_set(test->rig.vulkan, test->set);

    host_image_desc colours = {WIDTH, HEIGHT, 1, VK_FORMAT_R8G8B8A8_UNORM,
                               VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    host_image_desc depths = {WIDTH, HEIGHT, 1, VK_FORMAT_D32_SFLOAT, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};
    host_pipeline_desc pipeline = {.vertex = HOST_SHADER(vertex_code),
                                   .fragment = HOST_SHADER(fragment_code),
                                   .colour_format = colours.format,
                                   .depth_format = depths.format,
                                   .blend = true,
                                   .shared_layout = test->layout};
    assert_true(host_image_create(gpu, &colours, &test->colour) && host_image_create(gpu, &depths, &test->depth) &&
                host_pipeline_create(gpu, &pipeline, &test->pipeline) &&
                host_buffer_create(gpu, WIDTH * HEIGHT * 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT, HOST_MEMORY_MAPPED,
                                   &test->pixels));
}

static void close_renderer(renderer *test)
{
    const host_device *gpu = &test->rig.gpu;
    host_buffer_destroy(gpu, &test->pixels);
    host_pipeline_destroy(gpu, &test->pipeline);
    host_image_destroy(gpu, &test->colour);
    host_image_destroy(gpu, &test->depth);
    vkDestroyDescriptorPool(gpu->device, test->pool, NULL);
    vkDestroyDescriptorSetLayout(gpu->device, test->layout, NULL);
    rig_close(&test->rig);
    assert_int_equal(gpu->validation_messages, 0);
}

static void draw_layers(renderer *test)
{
    assert_true(rig_update(&test->rig));
    VkCommandBuffer commands = test->rig.frames.commands;
    // The frame before has retired, so this one's first pass needs no barrier.
    host_image_reset(commands, &test->colour);
    host_image_reset(commands, &test->depth);
    txf_vulkan_record_uploads(test->rig.vulkan, commands);
    order_passes(&test->rig, TXF_VULKAN_PASS_UPLOADS, TXF_VULKAN_PASS_SHADING);
    host_begin_rendering(commands, &test->colour, &test->depth);
    host_pipeline_bind(commands, &test->pipeline, test->set, NULL);
    vkCmdDraw(commands, 4, LAYERS, 0, 0);
    vkCmdEndRendering(commands);
    order_passes(&test->rig, TXF_VULKAN_PASS_SHADING, TXF_VULKAN_PASS_FEEDBACK);
    txf_vulkan_record_feedback(test->rig.vulkan, commands);
    host_image_read(commands, &test->colour, &test->pixels);
    assert_true(host_frames_submit(&test->rig.frames, VK_NULL_HANDLE, VK_NULL_HANDLE) &&
                host_frames_finish(&test->rig.frames));
    while (txf_streamer_work(test->rig.streamer))
        continue;
}

static void every_transparent_layer_is_heard_and_a_hidden_one_is_not(void **state)
{
    renderer test = {0};
    device_heap heap = {.gpu = &test.rig.gpu};
    txf_vulkan_desc vulkan = {.bindings = {56, 57, 58, 59, 7},
                              .stages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT,
                              .method = *(txf_vulkan_method *)*state,
                              .host_barriers = true,
                              .memory = {heap_allocate, heap_release, &heap}};
    assert_true(
        rig_open(&test.rig, (host_device_desc){.validate = true}, vulkan,
                 (txf_streamer_desc){.budget_bytes = 8 * MIB, .pool_shares = {0, 0, 0, 1}, .fade_ms = TXF_NONE}));
    open_renderer(&test);
    pattern layers[LAYERS];
    for (uint32_t i = 0; i < LAYERS; i++) {
        layers[i] = (pattern){.width = (uint32_t)WIDTH << i,
                              .height = (uint32_t)HEIGHT << i,
                              .format = TXF_FORMAT_RGBA8,
                              .mean = 0xff004000};
        assert_int_equal(pattern_add(test.rig.streamer, &layers[i]), TXF_OK);
    }
    do {
        assert_true(test.rig.frames.index < 200);
        draw_layers(&test);
    } while (!txf_streamer_ready(test.rig.streamer, 1));

    const uint8_t *pixels = test.pixels.mapped;
    assert_in_range(pixels[0], 127, 128);
    assert_memory_equal(pixels + 1, ((uint8_t[]){0x40, 3}), 2);
    for (uint32_t at = WIDTH; at < WIDTH * HEIGHT; at += 7) {
        uint32_t row = at / WIDTH;
        double red = 0;
        for (uint32_t i = 0; i < LAYERS - 1; i++) {
            colour layer = pattern_trilinear(&layers[i], (at % WIDTH + 0.5) / WIDTH, (row + 0.5) / HEIGHT, i);
            red += (layer.channel[0] - red) * layer.channel[3];
        }
        assert_float_equal(pixels[at * 4], (float)(red * 255), 5);
    }
    txf_texture_status hidden;
    assert_int_equal(txf_texture_query(test.rig.streamer, layers[LAYERS - 1].texture, &hidden), TXF_OK);
    assert_int_equal(hidden.resident_level, TXF_NONE);

    txf_stats stats;
    txf_streamer_stats(test.rig.streamer, &stats);
    assert_int_equal(stats.gpu_bytes, heap.live_bytes);
    assert_in_range(heap.live_bytes, 7 * MIB, 8 * MIB);
    close_renderer(&test);
    assert_int_equal(heap.live_bytes, 0);
}

static void count_message(void *user, txf_message id, const char *text)
{
    *(uint32_t *)user += id == TXF_MESSAGE_SETUP && strstr(text, "out of memory");
}

static void running_out_of_device_memory_leaks_nothing(void **state)
{
    (void)state;
    host_device gpu;
    assert_true(host_device_create(&gpu, &(host_device_desc){.validate = true}));
    device_heap heap = {.gpu = &gpu};
    txf_vulkan_desc desc = host_vulkan_desc(&gpu);
    desc.method = TXF_VULKAN_COMPUTE;
    desc.memory = (txf_vulkan_memory){heap_allocate, heap_release, &heap};
    txf_vulkan *vulkan = NULL;
    assert_int_equal(txf_vulkan_create(&desc, &vulkan), TXF_OK);
    uint32_t messages = 0;
    for (txf_result result = TXF_ERROR_MEMORY; result != TXF_OK;) {
        heap.allocations = 0;
        heap.fail_at++;
        txf_streamer_desc streamer_desc = {.struct_size = sizeof streamer_desc,
                                           .backend = txf_vulkan_backend(vulkan),
                                           .budget_bytes = 8 * MIB,
                                           .pool_shares = {1, 1, 1, 1},
                                           .log = {count_message, &messages}};
        txf_streamer *streamer = NULL;
        result = txf_streamer_create(&streamer_desc, &streamer);
        assert_int_equal(result, heap.allocations == heap.fail_at ? TXF_ERROR_MEMORY : TXF_OK);
        txf_streamer_destroy(streamer);
        assert_int_equal(heap.live_bytes, 0);
    }
    // Four buffers and four images.
    assert_int_equal(messages, 8);
    txf_vulkan_destroy(vulkan);
    host_device_destroy(&gpu);
    assert_int_equal(gpu.validation_messages, 0);
}

int main(void)
{
    txf_vulkan_method compute = TXF_VULKAN_COMPUTE;
    txf_vulkan_method copies = TXF_VULKAN_COPIES;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_transparent_layer_is_heard_and_a_hidden_one_is_not, &compute),
        cmocka_unit_test_prestate(every_transparent_layer_is_heard_and_a_hidden_one_is_not, &copies),
        cmocka_unit_test(running_out_of_device_memory_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
