pkg_check_modules(GLFW REQUIRED IMPORTED_TARGET glfw3>=3.3)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)

add_executable(minimal minimal/minimal.c)
target_link_libraries(minimal PRIVATE texflow texflow-bake texflow-vulkan Vulkan::Vulkan PkgConfig::PNG)
txf_add_shader(minimal minimal/picture.vert)
txf_add_shader(minimal minimal/picture.frag)

add_executable(terrain terrain/land.c terrain/terrain.c terrain/tiles.c)
target_include_directories(terrain PRIVATE .)
target_link_libraries(terrain PRIVATE texflow texflow-host texflow-vulkan PkgConfig::GLFW PkgConfig::PNG
                      Threads::Threads m)
txf_add_shader(terrain terrain/terrain.vert)
txf_add_shader(terrain terrain/terrain.frag)

add_executable(paint-pictures pictures/paint.c)
target_include_directories(paint-pictures PRIVATE .)
target_link_libraries(paint-pictures PRIVATE texflow PkgConfig::JPEG Threads::Threads m)
