add_library(texflow-jpeg-reduced OBJECT reduced.c reduced_header.c reduced_huffman.c reduced_stream.c)
target_include_directories(texflow-jpeg-reduced PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
txf_add_kernels(texflow-jpeg-reduced reduced_blocks.c reduced_colour.c reduced_index.c)

# An object library hands on only the objects that it compiled itself.
get_target_property(kernel_objects texflow-jpeg-reduced SOURCES)
list(FILTER kernel_objects INCLUDE REGEX TARGET_OBJECTS)
target_sources(texflow-jpeg-reduced INTERFACE ${kernel_objects})
