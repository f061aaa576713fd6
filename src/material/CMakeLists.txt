target_sources(texflow PRIVATE
    conventions.c latent.c material.c network.c owned.c pages.c program.c reference.c serialise.c)
if(NOT TEXFLOW_CORE_ONLY)
    add_subdirectory(maps)
    add_subdirectory(train)
endif()
add_subdirectory(gpu)
