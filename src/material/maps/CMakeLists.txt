target_sources(texflow-bake PRIVATE
    choose.c gather.c levels.c names.c read.c roles.c sets.c survey.c targets.c work.c)
