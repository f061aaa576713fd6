add_library(test-gl-rig STATIC prober.c rig.c)
target_link_libraries(test-gl-rig PUBLIC texflow-gl-host test-support)
txf_add_shader_text(test-gl-rig ../vulkan/probe.comp)
if(TEXFLOW_SANITIZE)
    target_link_libraries(test-gl-rig PUBLIC texflow-host) # For app/gpu/sanitizer.c.
endif()

find_package(OpenGL REQUIRED COMPONENTS EGL)
txf_add_test(gl-hosting SOURCES hosting.c LIBRARIES test-gl-rig OpenGL::EGL)

txf_add_test(gl-materials SOURCES materials.c LIBRARIES test-gl-rig material-prober)
txf_add_shader_text(test-gl-materials materials.comp)
