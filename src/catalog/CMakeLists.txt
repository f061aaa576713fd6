pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.24)

target_sources(texflow-bake PRIVATE
    blocks.c cache.c catalog.c fetch.c fill.c keeper.c listing.c miniature.c names.c records.c rows.c scan.c show.c
    spec.c survey.c table.c tar_rows.c tars.c walk.c)
target_link_libraries(texflow-bake PRIVATE PkgConfig::SQLITE)
