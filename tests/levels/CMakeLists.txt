txf_add_test(levels-cases SOURCES cases.c gallery.c LIBRARIES test-world)
txf_add_test(levels-random SOURCES random_runs.c gallery.c LIBRARIES test-world)

txf_add_test(levels-vulkan SOURCES vulkan.c LIBRARIES test-rig)
txf_add_shader(test-levels-vulkan fetch.comp)
