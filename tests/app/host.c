#include "support/test.h"

#include <host.h>

static const uint32_t fragment_code[] =
#include "host.frag.spv.h"
    ;
static const uint32_t compute_code[] =
#include "host.comp.spv.h"
    ;

static int open_device(void **state)
{
    static host_device gpu;
    *state = &gpu;
    return host_device_create(&gpu, &(host_device_desc){.validate = true}) ? 0 : -1;
}

static int close_device(void **state)
{
    host_device *gpu = *state;
    host_device_destroy(gpu);
    return gpu->validation_messages == 0 ? 0 : -1;
}

static void test_a_fragment_shader_covers_the_frame(void **state)
{
    const host_device *gpu = *state;
    const host_image_desc target = {.width = 2,
                                    .height = 2,
                                    .format = VK_FORMAT_R8G8B8A8_UNORM,
                                    .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    const host_pipeline_desc pass = {
        .fragment = HOST_SHADER(fragment_code), .colour_format = target.format, .push_bytes = sizeof(float)};
    host_image image;
    host_buffer pixels;
    host_pipeline pipeline;
    host_frames frames;
    host_timer timer;
    assert_true(host_image_create(gpu, &target, &image));
    assert_true(host_buffer_create(gpu, 16, VK_BUFFER_USAGE_TRANSFER_DST_BIT, HOST_MEMORY_MAPPED, &pixels));
    assert_true(host_pipeline_create(gpu, &pass, &pipeline));
    assert_true(host_frames_create(gpu, 1, &frames));
    assert_true(host_timer_create(gpu, 2, &timer));

    assert_true(host_frames_begin(&frames));
    host_timer_reset(frames.commands, &timer);
    host_timer_mark(frames.commands, &timer, 0);
    host_begin_rendering(frames.commands, &image, NULL);
    host_pipeline_bind(frames.commands, &pipeline, VK_NULL_HANDLE, &(float){0.2F});
    vkCmdDraw(frames.commands, 3, 1, 0, 0);
    vkCmdEndRendering(frames.commands);
    host_image_read(frames.commands, &image, &pixels);
    host_timer_mark(frames.commands, &timer, 1);
    assert_true(host_frames_submit(&frames, VK_NULL_HANDLE, VK_NULL_HANDLE));
    assert_true(host_frames_finish(&frames));

    const uint8_t expected[] = {64, 64, 51, 255, 191, 64, 51, 255, 64, 191, 51, 255, 191, 191, 51, 255};
    assert_memory_equal(pixels.mapped, expected, sizeof expected);
    assert_true(host_timer_ms(gpu, &timer, 0, 1) > 0);
    host_frames_destroy(&frames);
    host_timer_destroy(gpu, &timer);
    host_pipeline_destroy(gpu, &pipeline);
    host_buffer_destroy(gpu, &pixels);
    host_image_destroy(gpu, &image);
}

static void test_frames_retire_in_order(void **state)
{
    const host_device *gpu = *state;
    const host_pipeline_desc pass = {
        .compute = HOST_SHADER(compute_code), .bindings = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}, .binding_count = 1};
    host_buffer counter;
    host_pipeline pipeline;
    host_frames frames;
    assert_true(host_buffer_create(gpu, 4, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, HOST_MEMORY_MAPPED, &counter));
    assert_true(host_pipeline_create(gpu, &pass, &pipeline));
    assert_true(host_frames_create(gpu, 3, &frames));
    host_pipeline_set_buffer(gpu, &pipeline, 0, &counter);
    volatile uint32_t *count = counter.mapped;
    *count = 0;
    for (uint64_t index = 1; index <= 20; index++) {
        assert_true(host_frames_begin(&frames));
        assert_int_equal(frames.index, index);
        assert_in_range(index - frames.retired, 1, 3);
        assert_true(*count >= frames.retired);
        host_pipeline_bind(frames.commands, &pipeline, VK_NULL_HANDLE, NULL);
        vkCmdDispatch(frames.commands, 1, 1, 1);
        host_barrier(frames.commands);
        assert_true(host_frames_submit(&frames, VK_NULL_HANDLE, VK_NULL_HANDLE));
    }
    assert_true(host_frames_finish(&frames));
    assert_int_equal(frames.retired, 20);
    assert_int_equal(*count, 20);
    host_frames_destroy(&frames);
    host_pipeline_destroy(gpu, &pipeline);
    host_buffer_destroy(gpu, &counter);
}

// Every other test trusts the layer's silence, so show that it speaks.
static void test_a_missing_barrier_is_counted(void **state)
{
    host_device *gpu = *state;
    host_buffer buffer;
    host_frames frames;
    assert_true(host_buffer_create(gpu, 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT, HOST_MEMORY_DEVICE, &buffer));
    assert_true(host_frames_create(gpu, 1, &frames));
    assert_true(host_frames_begin(&frames));
    vkCmdFillBuffer(frames.commands, buffer.buffer, 0, 4, 1);
    vkCmdFillBuffer(frames.commands, buffer.buffer, 0, 4, 2);
    assert_int_equal(atomic_exchange(&gpu->validation_messages, 0), 1);
    host_frames_destroy(&frames);
    host_buffer_destroy(gpu, &buffer);
}

static void test_a_device_is_chosen_by_name_or_number(void **state)
{
    const host_device *first = *state;
    host_device gpu;
    assert_true(host_device_create(&gpu, &(host_device_desc){.choice = first->properties.deviceName + 1}));
    assert_string_equal(gpu.properties.deviceName, first->properties.deviceName);
    host_device_destroy(&gpu);
    assert_false(host_device_create(&gpu, &(host_device_desc){.choice = "99"}));
    assert_false(host_device_create(&gpu, &(host_device_desc){.choice = "no such device"}));
    assert_null(gpu.instance);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_fragment_shader_covers_the_frame, open_device, close_device),
        cmocka_unit_test_setup_teardown(test_frames_retire_in_order, open_device, close_device),
        cmocka_unit_test_setup_teardown(test_a_missing_barrier_is_counted, open_device, close_device),
        cmocka_unit_test_setup_teardown(test_a_device_is_chosen_by_name_or_number, open_device, close_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
