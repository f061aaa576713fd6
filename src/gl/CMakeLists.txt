find_path(GL_HEADERS GL/glcorearb.h REQUIRED)

add_library(texflow-gl context.c images.c passes.c resources.c)
add_library(texflow::gl ALIAS texflow-gl)
target_include_directories(texflow-gl PRIVATE .. SYSTEM PRIVATE ${GL_HEADERS})
target_link_libraries(texflow-gl PUBLIC texflow)
txf_add_shader_text(texflow-gl ${PROJECT_SOURCE_DIR}/shaders/texflow/texflow.glsl)
