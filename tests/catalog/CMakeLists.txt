txf_add_test(catalog-scan SOURCES scan.c LIBRARIES texflow-bake test-sandbox)
