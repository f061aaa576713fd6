pkg_check_modules(TEST_IMAGE_LIBRARIES REQUIRED IMPORTED_TARGET libjpeg libpng lcms2 zlib)

add_library(test-image-files STATIC files.c ../jpeg/files.c)
target_link_libraries(test-image-files PUBLIC texflow-bake test-loads PkgConfig::TEST_IMAGE_LIBRARIES)
foreach(subject levels formats colour passes faults)
    txf_add_test(images-${subject} SOURCES ${subject}.c LIBRARIES test-image-files)
endforeach()
