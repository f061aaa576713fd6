add_library(test-loads STATIC loads.c)
target_link_libraries(test-loads PUBLIC test-reference)
txf_add_test(memory-source SOURCES memory_source.c LIBRARIES test-loads Threads::Threads)
