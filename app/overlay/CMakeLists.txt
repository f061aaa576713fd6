# Pango is loaded when a window first has text to show, since linking it would slow the start of every command.
pkg_check_modules(PANGO REQUIRED pangocairo)
set_property(GLOBAL APPEND PROPERTY TXF_LOADED_PACKAGES libpangocairo-1.0-0 fonts-dejavu-core)

add_library(texflow-overlay STATIC overlay.c text.c)
target_include_directories(texflow-overlay SYSTEM PRIVATE ${PANGO_INCLUDE_DIRS})
target_link_libraries(texflow-overlay PUBLIC texflow-layout PRIVATE PkgConfig::XXHASH Threads::Threads ${CMAKE_DL_LIBS})
