# texflow-decode, which runs libvips and LibRaw outside the host's process. Without it only their formats are lost.
pkg_check_modules(DECODE_LIBRARIES IMPORTED_TARGET vips>=8.12 libraw_r libtiff-4)
if(NOT DECODE_LIBRARIES_FOUND)
    message(WARNING "Without libvips and LibRaw, WebP, TIFF, GIF, HEIC, AVIF, JPEG XL, EXR and RAW files are refused")
    return()
endif()

add_executable(texflow-decode main.c load.c raw.c rows.c tiff.c ../src/images/helper/protocol.c)
target_include_directories(texflow-decode PRIVATE ../include ../src)
target_link_libraries(texflow-decode PRIVATE PkgConfig::DECODE_LIBRARIES Threads::Threads)
set_target_properties(texflow-decode PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(texflow-bake texflow-decode)
