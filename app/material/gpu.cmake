add_library(texflow-material-gpu STATIC ${CMAKE_CURRENT_LIST_DIR}/gpu.c)
target_link_libraries(texflow-material-gpu PUBLIC texflow-cli PRIVATE texflow-host m)
txf_add_shader(texflow-material-gpu ${CMAKE_CURRENT_LIST_DIR}/gpu.comp)

add_library(texflow-material-view STATIC ${CMAKE_CURRENT_LIST_DIR}/view.c)
target_link_libraries(texflow-material-view PUBLIC texflow-stage)
txf_add_shader(texflow-material-view ${CMAKE_CURRENT_LIST_DIR}/view.vert)
txf_add_shader(texflow-material-view ${CMAKE_CURRENT_LIST_DIR}/view.frag)
