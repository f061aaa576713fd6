txf_add_test(soak SOURCES soak.c flight.c LIBRARIES test-gallery)
if(TEXFLOW_CORE_ONLY)
    return()
endif()

add_library(test-fault-inputs STATIC inputs.c)
target_link_libraries(test-fault-inputs PUBLIC test-catalog-runs PRIVATE test-container-files test-archives)

# The tests link its objects, and the programs that they start load it first, before any sanitizer is ready.
add_library(test-disk OBJECT disk.c)
target_include_directories(test-disk PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test-disk PUBLIC PkgConfig::CMOCKA ${CMAKE_DL_LIBS})
target_compile_options(test-disk PRIVATE -fno-sanitize=all -fvisibility=default)
set_target_properties(test-disk PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(test-disk-module MODULE $<TARGET_OBJECTS:test-disk>)
target_link_libraries(test-disk-module PRIVATE ${CMAKE_DL_LIBS})
target_link_options(test-disk-module PRIVATE -fno-sanitize=all)

txf_add_test(faults-streams SOURCES streams.c late_reads.c LIBRARIES test-fault-inputs test-disk test-world)
txf_add_test(faults-bakes SOURCES bakes.c LIBRARIES test-fault-inputs test-disk)

add_library(test-fault-device STATIC device.c)
target_link_libraries(test-fault-device PUBLIC test-fault-inputs test-rig)
txf_add_test(faults-vulkan SOURCES vulkan.c LIBRARIES test-fault-device)
find_package(OpenGL REQUIRED COMPONENTS EGL)
txf_add_test(faults-gl SOURCES gl.c LIBRARIES test-fault-device texflow-gl-host OpenGL::EGL)

txf_add_test(faults-commands SOURCES commands.c LIBRARIES test-fault-inputs)
target_compile_definitions(test-faults-commands PRIVATE DISK_MODULE="$<TARGET_FILE:test-disk-module>")
add_dependencies(test-faults-commands texflow-command test-disk-module)
txf_add_test(faults-names SOURCES names.c LIBRARIES test-fault-inputs)
add_dependencies(test-faults-names texflow-command)
