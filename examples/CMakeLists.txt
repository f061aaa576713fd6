pkg_check_modules(GLFW REQUIRED IMPORTED_TARGET glfw3>=3.3)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)

add_executable(minimal minimal/minimal.c)
target_link_libraries(minimal PRIVATE texflow texflow-bake texflow-vulkan Vulkan::Vulkan PkgConfig::PNG)
txf_add_shader(minimal minimal/picture.vert)
txf_add_shader(minimal minimal/picture.frag)

add_library(terrain-tiles STATIC terrain/land.c terrain/tiles.c)
target_include_directories(terrain-tiles PUBLIC .)
target_link_libraries(terrain-tiles PUBLIC texflow Threads::Threads m)

add_executable(terrain terrain/terrain.c)
target_link_libraries(terrain PRIVATE terrain-tiles texflow-host PkgConfig::GLFW PkgConfig::PNG)
txf_add_shader(terrain terrain/terrain.vert)
txf_add_shader(terrain terrain/terrain.frag)

add_executable(jobs jobs/jobs.c jobs/workers.c)
target_link_libraries(jobs PRIVATE texflow texflow-host Threads::Threads)

add_executable(paint-pictures pictures/paint.c)
target_include_directories(paint-pictures PRIVATE .)
target_link_libraries(paint-pictures PRIVATE texflow PkgConfig::JPEG Threads::Threads m)
