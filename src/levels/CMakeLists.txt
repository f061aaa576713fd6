target_sources(texflow PRIVATE heap.c images.c levels.c loads.c share.c texels.c)
