pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test-support STATIC support/blocks.c support/heap.c)
target_include_directories(test-support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test-support PUBLIC texflow PkgConfig::CMOCKA m)

# txf_add_test(NAME SOURCES file... [LIBRARIES library...]): one cmocka program, test-NAME.
function(txf_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
    add_executable(test-${name} ${test_SOURCES})
    target_link_libraries(test-${name} PRIVATE ${test_LIBRARIES} test-support)
    add_test(NAME ${name} COMMAND test-${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

option(TEXFLOW_FUZZ "Build the libFuzzer targets, as tools/fuzz does" OFF)

# txf_add_fuzzer(NAME TEST test [SOURCES file...] [LIBRARIES library...]): the target fuzz/NAME.c, which that test
# gives its inputs to with fuzz_try.
function(txf_add_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" TEST "SOURCES;LIBRARIES")
    set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fuzz)
    target_sources(test-${fuzzer_TEST} PRIVATE ${folder}/${name}.c ${folder}/try.c)
    target_compile_definitions(test-${fuzzer_TEST} PRIVATE FUZZ_NAME="${name}")
    set_tests_properties(${fuzzer_TEST} PROPERTIES LABELS fuzz-${name})
    if(TEXFLOW_FUZZ)
        add_executable(fuzz-${name} ${folder}/${name}.c ${fuzzer_SOURCES})
        target_link_libraries(fuzz-${name} PRIVATE ${fuzzer_LIBRARIES} test-support)
        target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
        set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    endif()
endfunction()

add_subdirectory(pixels)
add_subdirectory(residency)
add_subdirectory(sources)
add_subdirectory(schedule)
add_subdirectory(container)

# The rest need more than the core.
if(TEXFLOW_CORE_ONLY)
    return()
endif()
add_subdirectory(pack)
add_subdirectory(txf)
add_subdirectory(jpeg)
add_subdirectory(images)
add_subdirectory(catalog)
add_subdirectory(vulkan)
add_subdirectory(gl)
add_subdirectory(app)
add_subdirectory(bake)
add_subdirectory(material)
add_subdirectory(material_gpu)
