pkg_check_modules(IMAGE_LIBRARIES REQUIRED IMPORTED_TARGET libjpeg libpng lcms2 libexif)

add_library(texflow-bake
    colour.c fault.c images.c input.c jobs.c orientation.c pass.c picture.c png.c request.c store.c tiler.c
    jpeg/codec.c jpeg/shortcut.c jpeg/terms.c)
add_library(texflow::bake ALIAS texflow-bake)
target_include_directories(texflow-bake PRIVATE ..)
target_link_libraries(texflow-bake PUBLIC texflow
    PRIVATE texflow-jpeg-reduced PkgConfig::IMAGE_LIBRARIES PkgConfig::XXHASH Threads::Threads m)

include(decoding.cmake)
