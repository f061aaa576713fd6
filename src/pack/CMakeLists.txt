pkg_check_modules(PACK_LIBRARIES REQUIRED IMPORTED_TARGET zlib libzstd)

target_sources(texflow PRIVATE archives.c checkpoint.c gzstream.c lister.c members.c tar.c)
target_link_libraries(texflow PRIVATE PkgConfig::PACK_LIBRARIES)
add_subdirectory(container)
