find_program(TXF_GLSLC glslc REQUIRED)

# txf_add_shader(TARGET SOURCE [NAME name] [DEFINES A=1...])
# Compiles GLSL, or HLSL named like x.comp.hlsl, to "<name>.spv.h", an initialiser for an array of uint32_t. The name defaults to the file's.
function(txf_add_shader target source)
    cmake_parse_arguments(PARSE_ARGV 2 shader "" NAME DEFINES)
    if(NOT shader_NAME)
        cmake_path(GET source FILENAME shader_NAME)
    endif()
    cmake_path(ABSOLUTE_PATH source)
    list(TRANSFORM shader_DEFINES PREPEND -D)
    set(language --target-env=vulkan1.2)
    if(source MATCHES "\\.([a-z]+)\\.hlsl$")
        # For later versions, glslang 11 marks HLSL buffers wrongly.
        set(language --target-env=vulkan1.1 -fshader-stage=${CMAKE_MATCH_1})
    endif()
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}-shaders)
    set(output ${folder}/${shader_NAME}.spv.h)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${TXF_GLSLC} ${language} -O -Werror -mfmt=c -I ${PROJECT_SOURCE_DIR}/shaders
                ${shader_DEFINES} -MD -MF ${output}.d -o ${output} ${source}
        DEPENDS ${source}
        DEPFILE ${output}.d
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
    target_include_directories(${target} PRIVATE ${folder})
endfunction()

# txf_add_shader_text(TARGET SOURCE): for OpenGL. Makes "<file name>.h", which initialises a string with the shader.
function(txf_add_shader_text target source)
    cmake_path(GET source FILENAME name)
    cmake_path(ABSOLUTE_PATH source)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}-shaders)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/flatten_shader.cmake)
    add_custom_command(
        OUTPUT ${folder}/${name}.h
        COMMAND ${CMAKE_COMMAND} -DSOURCE=${source} -DFOLDER=${PROJECT_SOURCE_DIR}/shaders -DOUTPUT=${folder}/${name}.h
                -P ${script}
        DEPENDS ${source} ${script}
        DEPFILE ${folder}/${name}.h.d
        VERBATIM)
    target_sources(${target} PRIVATE ${folder}/${name}.h)
    target_include_directories(${target} PRIVATE ${folder})
endfunction()
