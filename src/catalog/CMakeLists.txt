target_sources(texflow-bake PRIVATE names.c scan.c spec.c table.c walk.c)
