txf_add_test(material-table SOURCES table.c LIBRARIES material-prober)
txf_add_test(material-shaders SOURCES shaders.c LIBRARIES material-prober)
