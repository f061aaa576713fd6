add_library(texflow-host STATIC device.c frames.c pipeline.c resources.c swapchain.c)
target_include_directories(texflow-host PUBLIC .)
target_link_libraries(texflow-host PUBLIC texflow-vulkan Vulkan::Vulkan)
txf_add_shader(texflow-host fullscreen.vert)
