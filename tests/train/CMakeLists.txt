txf_add_test(train SOURCES train.c swatch.c LIBRARIES texflow-bake)
