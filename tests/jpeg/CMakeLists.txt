option(TEXFLOW_FUZZ "Build the libFuzzer targets. Needs Clang, and TEXFLOW_SANITIZE to include fuzzer-no-link." OFF)
pkg_check_modules(LIBJPEG REQUIRED IMPORTED_TARGET libjpeg)

txf_add_test(jpeg-reduced SOURCES pictures.c files.c LIBRARIES texflow-jpeg-reduced PkgConfig::LIBJPEG)
txf_add_test(jpeg-reduced-faults SOURCES faults.c files.c fuzz.c LIBRARIES texflow-jpeg-reduced PkgConfig::LIBJPEG)

if(TEXFLOW_FUZZ)
    add_executable(fuzz-jpeg-reduced fuzz.c files.c)
    target_link_libraries(fuzz-jpeg-reduced PRIVATE texflow-jpeg-reduced PkgConfig::LIBJPEG test-support)
    target_link_options(fuzz-jpeg-reduced PRIVATE -fsanitize=fuzzer)
endif()
