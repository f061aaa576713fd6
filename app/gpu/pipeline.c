#include "host.h"

static const uint32_t fullscreen_code[] =
#include "fullscreen.vert.spv.h"
    ;

static const VkShaderStageFlags all_stages =
    VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT;

static bool create_own_set(const host_device *gpu, const host_pipeline_desc *desc, host_pipeline *out)
{
    VkDescriptorSetLayoutBinding bindings[HOST_MAX_BINDINGS];
    VkDescriptorPoolSize sizes[HOST_MAX_BINDINGS];
    for (uint32_t i = 0; i < desc->binding_count; i++) {
        out->bindings[i] = desc->bindings[i];
        bindings[i] = (VkDescriptorSetLayoutBinding){i, desc->bindings[i], 1, all_stages, NULL};
        sizes[i] = (VkDescriptorPoolSize){desc->bindings[i], 1};
    }
    const VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = desc->binding_count,
        .pBindings = bindings,
    };
    const VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = desc->binding_count,
        .pPoolSizes = sizes,
    };
    if (!host_check(vkCreateDescriptorSetLayout(gpu->device, &layout, NULL, &out->set_layout), "lay out a set") ||
        !host_check(vkCreateDescriptorPool(gpu->device, &pool, NULL, &out->pool), "make a descriptor pool"))
        return false;
    const VkDescriptorSetAllocateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = out->pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &out->set_layout,
    };
    return host_check(vkAllocateDescriptorSets(gpu->device, &set, &out->set), "make a descriptor set");
}

static bool create_layout(const host_device *gpu, const host_pipeline_desc *desc, host_pipeline *out)
{
    VkDescriptorSetLayout sets[2];
    uint32_t count = 0;
    if (desc->shared_layout)
        sets[count++] = desc->shared_layout;
    if (out->set_layout)
        sets[count++] = out->set_layout;
    const VkPushConstantRange push = {all_stages, 0, desc->push_bytes};
    const VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = count,
        .pSetLayouts = sets,
        .pushConstantRangeCount = desc->push_bytes ? 1 : 0,
        .pPushConstantRanges = &push,
    };
    return host_check(vkCreatePipelineLayout(gpu->device, &info, NULL, &out->layout), "lay out a pipeline");
}

static bool create_stage(const host_device *gpu, const host_pipeline_desc *desc, VkShaderStageFlagBits stage,
                         host_shader shader, VkPipelineShaderStageCreateInfo *out)
{
    const VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = shader.bytes,
        .pCode = shader.code,
    };
    *out = (VkPipelineShaderStageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = stage,
        .pName = "main",
        .pSpecializationInfo = desc->specialization,
    };
    return host_check(vkCreateShaderModule(gpu->device, &info, NULL, &out->module), "load a shader");
}

static bool create_compute(const host_device *gpu, const host_pipeline_desc *desc, host_pipeline *out)
{
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = out->layout};
    if (!create_stage(gpu, desc, VK_SHADER_STAGE_COMPUTE_BIT, desc->compute, &info.stage))
        return false;
    VkResult result = vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &out->pipeline);
    vkDestroyShaderModule(gpu->device, info.stage.module, NULL);
    return host_check(result, "compile a compute shader");
}

static bool link_graphics(const host_device *gpu, const host_pipeline_desc *desc,
                          const VkPipelineShaderStageCreateInfo stages[2], host_pipeline *out)
{
    static const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                                             VK_DYNAMIC_STATE_CULL_MODE, VK_DYNAMIC_STATE_FRONT_FACE};
    const VkPipelineColorBlendAttachmentState blend = {
        .blendEnable = desc->blend,
        .srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
        .dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
        .dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        .colorWriteMask = desc->keeps_colour ? 0
                                             : VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT |
                                                   VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT,
    };
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext =
            &(VkPipelineRenderingCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                .colorAttachmentCount = 1,
                .pColorAttachmentFormats = &desc->colour_format,
                .depthAttachmentFormat = desc->depth_format,
            },
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = desc->mesh_input ? desc->mesh_input :
            &(VkPipelineVertexInputStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
            },
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                .topology = desc->mesh_input ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
            },
        .pViewportState =
            &(VkPipelineViewportStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                .viewportCount = 1,
                .scissorCount = 1,
            },
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                .lineWidth = 1,
            },
        .pMultisampleState =
            &(VkPipelineMultisampleStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                .rasterizationSamples = desc->samples ? (VkSampleCountFlagBits)desc->samples : VK_SAMPLE_COUNT_1_BIT,
            },
        .pDepthStencilState =
            &(VkPipelineDepthStencilStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                .depthTestEnable = desc->depth_format != VK_FORMAT_UNDEFINED,
                .depthWriteEnable = desc->depth_format != VK_FORMAT_UNDEFINED && !desc->keeps_depth,
                .depthCompareOp = VK_COMPARE_OP_GREATER_OR_EQUAL,
            },
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                .attachmentCount = 1,
                .pAttachments = &blend,
            },
        .pDynamicState =
            &(VkPipelineDynamicStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                .dynamicStateCount = desc->mesh_input ? 4 : 2,
                .pDynamicStates = dynamic,
            },
        .layout = out->layout,
    };
    return host_check(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &out->pipeline),
                      "compile a graphics pipeline");
}

static bool create_graphics(const host_device *gpu, const host_pipeline_desc *desc, host_pipeline *out)
{
    VkPipelineShaderStageCreateInfo stages[2] = {0};
    host_shader vertex = desc->vertex.code ? desc->vertex : HOST_SHADER(fullscreen_code);
    bool made = create_stage(gpu, desc, VK_SHADER_STAGE_VERTEX_BIT, vertex, &stages[0]) &&
                create_stage(gpu, desc, VK_SHADER_STAGE_FRAGMENT_BIT, desc->fragment, &stages[1]) &&
                link_graphics(gpu, desc, stages, out);
    vkDestroyShaderModule(gpu->device, stages[0].module, NULL);
    vkDestroyShaderModule(gpu->device, stages[1].module, NULL);
    return made;
}

bool host_pipeline_create(const host_device *gpu, const host_pipeline_desc *desc, host_pipeline *out)
{
    *out = (host_pipeline){
        .bind_point = desc->compute.code ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS,
        .push_bytes = desc->push_bytes,
    };
    if ((desc->binding_count == 0 || create_own_set(gpu, desc, out)) && create_layout(gpu, desc, out) &&
        (desc->compute.code ? create_compute(gpu, desc, out) : create_graphics(gpu, desc, out)))
        return true;
    host_pipeline_destroy(gpu, out);
    return false;
}

void host_pipeline_destroy(const host_device *gpu, host_pipeline *pipeline)
{
    if (pipeline->layout || pipeline->set_layout) {
        vkDestroyPipeline(gpu->device, pipeline->pipeline, NULL);
        vkDestroyPipelineLayout(gpu->device, pipeline->layout, NULL);
        vkDestroyDescriptorPool(gpu->device, pipeline->pool, NULL);
        vkDestroyDescriptorSetLayout(gpu->device, pipeline->set_layout, NULL);
    }
    *pipeline = (host_pipeline){0};
}

static void write_binding(const host_device *gpu, const host_pipeline *pipeline, uint32_t binding,
                          const VkDescriptorBufferInfo *buffer, const VkDescriptorImageInfo *image)
{
    const VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = pipeline->set,
        .dstBinding = binding,
        .descriptorCount = 1,
        .descriptorType = pipeline->bindings[binding],
        .pImageInfo = image,
        .pBufferInfo = buffer,
    };
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
}

void host_pipeline_set_buffer(const host_device *gpu, const host_pipeline *pipeline, uint32_t binding,
                              const host_buffer *buffer)
{
    write_binding(gpu, pipeline, binding, &(VkDescriptorBufferInfo){buffer->buffer, 0, VK_WHOLE_SIZE}, NULL);
}

void host_pipeline_set_image(const host_device *gpu, const host_pipeline *pipeline, uint32_t binding,
                             const host_image *image, VkSampler sampler)
{
    write_binding(gpu, pipeline, binding, NULL,
                  &(VkDescriptorImageInfo){sampler, image->view, VK_IMAGE_LAYOUT_GENERAL});
}

void host_pipeline_bind(VkCommandBuffer commands, const host_pipeline *pipeline, VkDescriptorSet shared,
                        const void *push)
{
    VkDescriptorSet sets[2];
    uint32_t count = 0;
    if (shared)
        sets[count++] = shared;
    if (pipeline->set)
        sets[count++] = pipeline->set;
    vkCmdBindPipeline(commands, pipeline->bind_point, pipeline->pipeline);
    if (count > 0)
        vkCmdBindDescriptorSets(commands, pipeline->bind_point, pipeline->layout, 0, count, sets, 0, NULL);
    host_pipeline_push(commands, pipeline, push);
}

void host_pipeline_push(VkCommandBuffer commands, const host_pipeline *pipeline, const void *push)
{
    if (pipeline->push_bytes > 0)
        vkCmdPushConstants(commands, pipeline->layout, all_stages, 0, pipeline->push_bytes, push);
}
