txf_add_test(encode SOURCES encode.c)
