target_sources(texflow PRIVATE asks.c feedback.c pins.c survey.c tiles.c view.c)
txf_add_kernels(texflow measure.c)
txf_optimise_for_speed(feedback.c)
