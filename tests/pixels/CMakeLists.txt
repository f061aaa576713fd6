txf_add_test(encode SOURCES encode.c)
txf_add_test(block-formats SOURCES formats.c)
txf_add_test(mean SOURCES mean.c)

add_library(test-reference STATIC reference.c)
target_link_libraries(test-reference PUBLIC test-support)
txf_add_test(filter SOURCES filter.c LIBRARIES test-reference)
