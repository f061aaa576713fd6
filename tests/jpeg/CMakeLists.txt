find_package(JPEG REQUIRED)

txf_add_test(jpeg-reduced SOURCES pictures.c files.c LIBRARIES texflow-jpeg-reduced JPEG::JPEG)
txf_add_test(jpeg-reduced-faults SOURCES faults.c files.c LIBRARIES texflow-jpeg-reduced JPEG::JPEG)

txf_add_fuzzer(jpeg TEST jpeg-reduced-faults SOURCES files.c LIBRARIES texflow-jpeg-reduced JPEG::JPEG)
