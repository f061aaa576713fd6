find_path(GL_HEADERS GL/glcorearb.h REQUIRED)

txf_add_library(texflow-gl context.c images.c passes.c resources.c shader_text.c)
target_include_directories(texflow-gl SYSTEM PRIVATE ${GL_HEADERS})
txf_add_shader_text(texflow-gl ${PROJECT_SOURCE_DIR}/shaders/texflow/texflow.glsl)
txf_add_shader_text(texflow-gl ${PROJECT_SOURCE_DIR}/shaders/texflow/material.glsl)
