# Decoders, and thumbnails.
pkg_check_modules(DECODING_LIBRARIES REQUIRED IMPORTED_TARGET stb libisal)
target_sources(texflow-bake PRIVATE
    bands.c bmp.c container.c extensions.c extract.c hdr.c png_direct.c preview.c scaler.c shrink.c
    spare_blocks.c psd.c tga.c thumbnails.c
    helper/codec.c helper/pool.c helper/protocol.c helper/recognise.c)
target_link_libraries(texflow-bake PRIVATE PkgConfig::DECODING_LIBRARIES)
set_source_files_properties(helper/pool.c PROPERTIES
    COMPILE_DEFINITIONS TXFI_HELPER_FOLDER="${CMAKE_INSTALL_FULL_LIBEXECDIR}/texflow")
