/// A material table in a Vulkan buffer, on the device and with the memory hooks of a back end.
#ifndef TEXFLOW_VULKAN_MATERIALS_H
#define TEXFLOW_VULKAN_MATERIALS_H

#include <texflow/material_table.h>
#include <texflow/vulkan.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct txf_vulkan_materials txf_vulkan_materials;

/// Both must outlive it, and a table has one buffer at a time. The back end needs no streamer. On failure `*out` is
/// NULL and nothing stays allocated. TXF_ERROR_LIMIT if the device cannot bind so large a storage buffer.
TXF_API txf_result txf_vulkan_materials_create(txf_vulkan *vulkan, txf_material_table *table,
                                               txf_vulkan_materials **out);

/// The GPU must have finished every frame that uses it. NULL is allowed.
TXF_API void txf_vulkan_materials_destroy(txf_vulkan_materials *materials);

/// The storage buffer for TXF_BINDING_MATERIALS. It never changes.
TXF_API VkDescriptorBufferInfo txf_vulkan_materials_buffer(const txf_vulkan_materials *materials);

/// Records the table's changes, outside any render pass and before the frame's draws, with barriers on both sides.
/// With `host_barriers` it records none, and is a transfer write. If nothing has changed it records nothing.
TXF_API void txf_vulkan_materials_record(txf_vulkan_materials *materials, VkCommandBuffer commands);

#ifdef __cplusplus
}
#endif
#endif
