# The benchmarks use it too, so it is made where they are.
set(folder ${CMAKE_CURRENT_LIST_DIR})
add_library(material-prober STATIC ${folder}/prober.c ${folder}/samples.c ${folder}/../material/random.c ${folder}/../support/rig.c)
target_include_directories(material-prober PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(material-prober PUBLIC texflow-host texflow-vulkan m)
txf_add_shader(material-prober ${folder}/probe.comp NAME table_programs DEFINES TXF_NO_STREAMER)
txf_add_shader(material-prober ${folder}/probe.comp NAME table_surfaces DEFINES TXF_NO_STREAMER SURFACES)
txf_add_shader(material-prober ${folder}/probe.comp NAME streamed_programs DEFINES TXF_NO_TABLE_IMAGES)
txf_add_shader(material-prober ${folder}/probe.comp.hlsl NAME hlsl_surfaces DEFINES SURFACES)
