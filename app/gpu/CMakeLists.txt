add_library(texflow-host STATIC device.c frames.c pipeline.c resources.c swapchain.c)
target_include_directories(texflow-host PUBLIC .)
target_link_libraries(texflow-host PUBLIC texflow-vulkan Vulkan::Vulkan)
txf_add_shader(texflow-host fullscreen.vert)

add_library(texflow-host-sanitizer OBJECT sanitizer.c)
if(TEXFLOW_SANITIZE)
    set_property(TARGET Vulkan::Vulkan APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<TARGET_OBJECTS:texflow-host-sanitizer>)
endif()
