pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)

add_executable(texflow-bench main.c)
target_include_directories(texflow-bench PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(texflow-bench PRIVATE texflow PkgConfig::CJSON m)
set_target_properties(texflow-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(JPEG REQUIRED)
target_sources(texflow-bench PRIVATE pixels.c ../tests/support/blocks.c)
target_link_libraries(texflow-bench PRIVATE JPEG::JPEG)

target_sources(texflow-bench PRIVATE jpeg.c ../tests/jpeg/files.c)
target_link_libraries(texflow-bench PRIVATE texflow-jpeg-reduced)

target_sources(texflow-bench PRIVATE gpu_wall.c)
target_link_libraries(texflow-bench PRIVATE texflow-wall-pass)
txf_add_shader(texflow-bench gpu_wall_quads.vert)
txf_add_shader(texflow-bench gpu_wall_quads.frag)
