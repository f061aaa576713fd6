pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

target_sources(texflow PRIVATE layout.c lookup.c reader.c source.c transfer.c verify.c windows.c)
target_link_libraries(texflow PRIVATE PkgConfig::ZSTD)

target_sources(texflow-bake PRIVATE output.c publish.c set.c trace.c writer.c)
target_link_libraries(texflow-bake PRIVATE PkgConfig::ZSTD)
