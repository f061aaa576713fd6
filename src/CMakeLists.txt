pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(texflow
    base/clock.c base/cpu.c base/log.c base/memory.c base/result.c
    demand/feedback.c schedule/budget.c schedule/load.c schedule/scheduler.c streamer.c)
add_library(texflow::texflow ALIAS texflow)
target_include_directories(texflow PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE . ${PROJECT_SOURCE_DIR}/shaders)
target_link_libraries(texflow PRIVATE PkgConfig::XXHASH Threads::Threads m)

add_subdirectory(io)
add_subdirectory(pixels)
add_subdirectory(residency)
add_subdirectory(sources)
add_subdirectory(pack)
add_subdirectory(images/jpeg)
add_subdirectory(images)
add_subdirectory(catalog)
add_subdirectory(bake)
add_subdirectory(pack/txf)
add_subdirectory(vulkan)
add_subdirectory(gl)
