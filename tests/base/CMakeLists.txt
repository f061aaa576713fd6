txf_add_test(descriptors SOURCES descriptors.c)
