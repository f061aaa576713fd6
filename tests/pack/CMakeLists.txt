find_package(ZLIB REQUIRED)

add_library(test-archives STATIC archive_files.c)
target_include_directories(test-archives PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test-archives PUBLIC texflow ZLIB::ZLIB)

txf_add_test(archive-listing SOURCES archive_listing.c archive_fuzz.c LIBRARIES test-archives test-sandbox)
txf_add_test(archive-reading SOURCES archive_reading.c LIBRARIES test-archives test-sandbox Threads::Threads)

if(TEXFLOW_FUZZ)
    add_executable(fuzz-archive archive_fuzz.c)
    target_link_libraries(fuzz-archive PRIVATE test-archives)
    target_link_options(fuzz-archive PRIVATE -fsanitize=fuzzer)
endif()
