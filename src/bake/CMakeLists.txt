pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

target_sources(texflow-bake PRIVATE
    bake.c copy.c coverage.c crew.c image.c journal.c levels.c naming.c rules.c texels.c)
target_link_libraries(texflow-bake PRIVATE PkgConfig::UTF8PROC)
