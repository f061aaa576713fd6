target_sources(texflow PRIVATE files.c)
