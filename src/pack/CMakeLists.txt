target_sources(texflow PRIVATE archives.c checkpoint.c gzstream.c lister.c members.c tar.c)
add_subdirectory(container)
add_subdirectory(txf)
