add_library(test-materials STATIC random.c)
target_include_directories(test-materials PUBLIC .. PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test-materials PUBLIC texflow)
