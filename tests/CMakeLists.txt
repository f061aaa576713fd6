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

add_subdirectory(pixels)
add_subdirectory(residency)
add_subdirectory(sources)
add_subdirectory(schedule)
add_subdirectory(jpeg)
add_subdirectory(images)
add_subdirectory(catalog)
add_subdirectory(vulkan)
add_subdirectory(app)
