target_sources(texflow-bake PRIVATE
    bake.c copy.c coverage.c crew.c image.c journal.c levels.c naming.c rules.c texels.c)
