target_sources(texflow-bake PRIVATE
    bake.c copy.c coverage.c crew.c globs.c image.c journal.c levels.c naming.c recipe.c rules.c texels.c words.c)
