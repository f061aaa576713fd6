target_sources(texflow PRIVATE
    conventions.c latent.c material.c network.c owned.c pages.c program.c reference.c serialise.c
    file.c pack_reader.c drft/format.c drft/reader.c drft/texels.c batch/batch.c)
txf_optimise_for_speed(latent.c network.c reference.c)
txf_add_core_kernels(batch/strips.c)
txf_add_kernels(texflow batch/dense.c)
if(NOT TEXFLOW_CORE_ONLY)
    add_subdirectory(maps)
    target_sources(texflow-bake PRIVATE pack_writer.c drft/components.c drft/writer.c)
    add_subdirectory(train)
endif()
add_subdirectory(gpu)
