find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)

add_library(texflow-gl-host STATIC context.c)
target_include_directories(texflow-gl-host PUBLIC ..)
target_link_libraries(texflow-gl-host PUBLIC texflow-gl OpenGL::OpenGL PRIVATE OpenGL::EGL)
