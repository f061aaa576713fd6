txf_add_test(host SOURCES host.c LIBRARIES texflow-host)
txf_add_shader(test-host host.frag)
txf_add_shader(test-host host.comp)
