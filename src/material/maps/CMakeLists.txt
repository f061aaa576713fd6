target_sources(texflow-bake PRIVATE
    bake.c choose.c decode.c encode.c gather.c levels.c measure.c names.c read.c roles.c sets.c survey.c targets.c work.c)
