target_sources(texflow PRIVATE memory_source.c)
