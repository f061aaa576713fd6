add_library(texflow-material-gpu STATIC ${CMAKE_CURRENT_LIST_DIR}/gpu.c)
target_link_libraries(texflow-material-gpu PUBLIC texflow-cli PRIVATE texflow-host m)
txf_add_shader(texflow-material-gpu ${CMAKE_CURRENT_LIST_DIR}/gpu.comp)
