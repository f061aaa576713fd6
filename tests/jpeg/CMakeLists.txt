option(TEXFLOW_FUZZ "Build the libFuzzer targets. Needs Clang, and TEXFLOW_SANITIZE to include fuzzer-no-link." OFF)
find_package(JPEG REQUIRED)

txf_add_test(jpeg-reduced SOURCES pictures.c files.c LIBRARIES texflow-jpeg-reduced JPEG::JPEG)
txf_add_test(jpeg-reduced-faults SOURCES faults.c files.c fuzz.c LIBRARIES texflow-jpeg-reduced JPEG::JPEG)

if(TEXFLOW_FUZZ)
    add_executable(fuzz-jpeg-reduced fuzz.c files.c)
    target_link_libraries(fuzz-jpeg-reduced PRIVATE texflow-jpeg-reduced JPEG::JPEG texflow)
    target_include_directories(fuzz-jpeg-reduced PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_options(fuzz-jpeg-reduced PRIVATE -fsanitize=fuzzer)
endif()
