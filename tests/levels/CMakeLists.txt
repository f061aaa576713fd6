add_library(test-gallery STATIC gallery.c)
target_link_libraries(test-gallery PUBLIC test-world)

txf_add_test(levels-cases SOURCES cases.c LIBRARIES test-gallery)
txf_add_test(levels-random SOURCES random_runs.c LIBRARIES test-gallery)
txf_add_test(levels-container SOURCES from_container.c LIBRARIES test-gallery test-container-files)

if(TEXFLOW_CORE_ONLY)
    return()
endif()
txf_add_test(levels-pack SOURCES from_pack.c LIBRARIES test-gallery test-packs test-sandbox)
txf_add_test(levels-vulkan SOURCES vulkan.c LIBRARIES test-rig)
txf_add_shader(test-levels-vulkan fetch.comp)
