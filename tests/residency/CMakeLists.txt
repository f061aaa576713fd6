add_library(test-world STATIC fake_gpu.c world.c)
target_include_directories(test-world PUBLIC ${PROJECT_SOURCE_DIR}/shaders)
target_link_libraries(test-world PUBLIC test-support)

txf_add_test(residency-pressure SOURCES pressure.c LIBRARIES test-world)
txf_add_test(residency-promises SOURCES promises.c LIBRARIES test-world)
txf_add_test(residency-random SOURCES random_runs.c LIBRARIES test-world)
txf_add_test(residency-textures SOURCES textures.c LIBRARIES test-world)
txf_add_test(residency-threads SOURCES threads.c LIBRARIES test-world)
