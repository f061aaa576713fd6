txf_add_library(texflow-vulkan descriptors.c device.c images.c materials.c passes.c resources.c)
target_link_libraries(texflow-vulkan PUBLIC Vulkan::Headers)

txf_add_shader(texflow-vulkan scatter_pages.comp NAME scatter_128_bits
               DEFINES FORMAT=rgba32ui ELEMENT_WORDS=4 ELEMENTS_PER_BLOCK=1)
txf_add_shader(texflow-vulkan scatter_pages.comp NAME scatter_64_bits
               DEFINES FORMAT=rgba16ui ELEMENT_WORDS=2 ELEMENTS_PER_BLOCK=1)
txf_add_shader(texflow-vulkan scatter_pages.comp NAME scatter_32_bits
               DEFINES FORMAT=r32ui ELEMENT_WORDS=1 ELEMENTS_PER_BLOCK=4)
txf_add_shader(texflow-vulkan scatter_cells.comp)
txf_add_shader(texflow-vulkan compact_feedback.comp)
