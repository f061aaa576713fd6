target_sources(texflow PRIVATE cells.c code.c networks.c pieces.c planes.c table.c textures.c)
