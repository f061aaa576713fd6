target_sources(texflow-bake PRIVATE
    bake.c choose.c decode.c encode.c gather.c levels.c measure.c names.c read.c roles.c sets.c survey.c targets.c work.c)
# Clamps then need no branch, and their loops become vectors. No result changes.
set_source_files_properties(decode.c levels.c read.c work.c TARGET_DIRECTORY texflow-bake
    PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
