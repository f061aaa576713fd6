txf_add_test(encode SOURCES encode.c)
txf_add_test(block-formats SOURCES formats.c)
txf_add_test(mean SOURCES mean.c)

add_library(test-reference STATIC reference.c)
target_link_libraries(test-reference PUBLIC test-support)
txf_add_test(filter SOURCES filter.c LIBRARIES test-reference)

# It has the kernels for AVX-512.
if(NOT TEXFLOW_CORE_ONLY)
    foreach(test test-encode test-filter)
        target_link_libraries(${test} PRIVATE texflow-bake)
        target_compile_definitions(${test} PRIVATE WITH_BAKE)
    endforeach()
endif()
