target_sources(texflow PRIVATE bc6h.c decode.c decode_bptc.c encode.c filter.c format.c gather.c light.c srgb.c
               straight.c)
txf_add_core_kernels(bc1.c bc4.c bc7.c filter_kernels.c)
txf_optimise_for_speed(decode.c decode_bptc.c gather.c)
if(NOT TEXFLOW_CORE_ONLY)
    target_sources(texflow-bake PRIVATE sharp.c wide.c)
    txf_add_kernels(texflow-bake bc7_careful.c sharp_kernels.c)
    if(avx512 IN_LIST TXF_ISAS) # See wide.h.
        txf_add_kernel(texflow-bake bc7.c avx512)
        txf_add_kernel(texflow-bake filter_kernels.c avx512)
    endif()
endif()
