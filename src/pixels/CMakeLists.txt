target_sources(texflow PRIVATE page_rect.c)
target_sources(texflow PRIVATE encode.c srgb.c)
txf_add_kernels(texflow bc4.c bc7.c)
