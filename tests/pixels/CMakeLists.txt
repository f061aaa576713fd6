txf_add_test(encode SOURCES encode.c)
txf_add_test(mean SOURCES mean.c)
