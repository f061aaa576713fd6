#include "host.h"

#include <assert.h>
#include <math.h>

bool host_frames_create(const host_device *gpu, uint32_t in_flight, host_frames *out)
{
    assert(in_flight >= 1 && in_flight <= HOST_MAX_FRAMES);
    *out = (host_frames){.gpu = gpu, .count = in_flight};
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = gpu->queue_family,
    };
    bool made = host_check(vkCreateCommandPool(gpu->device, &pool, NULL, &out->pool), "make a command pool");
    const VkCommandBufferAllocateInfo buffers = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = out->pool,
        .commandBufferCount = in_flight,
    };
    made = made && host_check(vkAllocateCommandBuffers(gpu->device, &buffers, out->buffers), "make command buffers");
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    for (uint32_t i = 0; made && i < in_flight; i++)
        made = host_check(vkCreateFence(gpu->device, &fence, NULL, &out->fences[i]), "make a fence");
    if (!made)
        host_frames_destroy(out);
    return made;
}

void host_frames_destroy(host_frames *frames)
{
    if (frames->pool) {
        vkDeviceWaitIdle(frames->gpu->device);
        for (uint32_t i = 0; i < frames->count; i++)
            vkDestroyFence(frames->gpu->device, frames->fences[i], NULL);
        vkDestroyCommandPool(frames->gpu->device, frames->pool, NULL);
    }
    *frames = (host_frames){0};
}

// Waits for the frames up to `needed`, and takes any later ones that happen to have finished.
static bool retire(host_frames *frames, uint64_t needed)
{
    for (; frames->retired < frames->submitted; frames->retired++) {
        uint64_t next = frames->retired + 1;
        VkResult result = vkWaitForFences(frames->gpu->device, 1, &frames->fences[next % frames->count], VK_TRUE,
                                          next <= needed ? UINT64_MAX : 0);
        if (result == VK_TIMEOUT)
            break;
        if (!host_check(result, "finish a frame"))
            return false;
    }
    return true;
}

bool host_frames_begin(host_frames *frames)
{
    frames->index = frames->submitted + 1;
    frames->commands = frames->buffers[frames->index % frames->count];
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    return retire(frames, frames->index > frames->count ? frames->index - frames->count : 0) &&
           host_check(vkBeginCommandBuffer(frames->commands, &info), "start a frame");
}

bool host_frames_submit(host_frames *frames, VkSemaphore wait, VkSemaphore signal)
{
    static const VkPipelineStageFlags waiting_stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkFence fence = frames->fences[frames->index % frames->count];
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .waitSemaphoreCount = wait ? 1 : 0,
        .pWaitSemaphores = &wait,
        .pWaitDstStageMask = &waiting_stage,
        .commandBufferCount = 1,
        .pCommandBuffers = &frames->commands,
        .signalSemaphoreCount = signal ? 1 : 0,
        .pSignalSemaphores = &signal,
    };
    if (!host_check(vkEndCommandBuffer(frames->commands), "record a frame") ||
        !host_check(vkResetFences(frames->gpu->device, 1, &fence), "reset a fence") ||
        !host_check(vkQueueSubmit(frames->gpu->queue, 1, &info, fence), "submit a frame"))
        return false;
    frames->submitted = frames->index;
    return true;
}

bool host_frames_finish(host_frames *frames)
{
    return retire(frames, frames->submitted);
}

bool host_timer_create(const host_device *gpu, uint32_t count, host_timer *out)
{
    *out = (host_timer){0};
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = count,
    };
    if (!host_check(gpu->properties.limits.timestampComputeAndGraphics
                        ? vkCreateQueryPool(gpu->device, &info, NULL, &out->pool)
                        : VK_ERROR_FEATURE_NOT_PRESENT,
                    "make timestamps"))
        return false;
    out->count = count;
    return true;
}

void host_timer_destroy(const host_device *gpu, host_timer *timer)
{
    if (timer->pool)
        vkDestroyQueryPool(gpu->device, timer->pool, NULL);
    *timer = (host_timer){0};
}

void host_timer_reset(VkCommandBuffer commands, const host_timer *timer)
{
    vkCmdResetQueryPool(commands, timer->pool, 0, timer->count);
}

void host_timer_mark(VkCommandBuffer commands, const host_timer *timer, uint32_t mark)
{
    vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, timer->pool, mark);
}

static bool read_mark(const host_device *gpu, const host_timer *timer, uint32_t mark, uint64_t *ticks)
{
    return host_check(vkGetQueryPoolResults(gpu->device, timer->pool, mark, 1, sizeof *ticks, ticks, sizeof *ticks,
                                            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                      "read a timestamp");
}

double host_timer_ms(const host_device *gpu, const host_timer *timer, uint32_t from, uint32_t to)
{
    uint64_t start = 0;
    uint64_t end = 0;
    if (!read_mark(gpu, timer, from, &start) || !read_mark(gpu, timer, to, &end))
        return (double)NAN;
    return (double)(end - start) * (double)gpu->properties.limits.timestampPeriod * 1e-6;
}
