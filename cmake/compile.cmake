# Compiler settings for every target, and kernels built once for each instruction set.

add_compile_definitions(_GNU_SOURCE)
# Fusing a multiply and an add changes rounding, and results must match on every instruction set.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wcast-qual -Wundef -Wvla
                    -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wdouble-promotion)
# So that a shared library holds only what its interface reaches.
add_compile_options(-ffunction-sections -fdata-sections)
if(TEXFLOW_STRICT)
    add_compile_options(-Werror)
endif()
if(TEXFLOW_SANITIZE)
    add_compile_options(-fsanitize=${TEXFLOW_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 -O1)
    # With checks in it, unrolled code takes minutes to compile.
    add_compile_definitions(TXFI_COMPACT)
    add_link_options(-fsanitize=${TEXFLOW_SANITIZE})
endif()
if(TEXFLOW_COVERAGE)
    add_compile_options(-fprofile-instr-generate -fcoverage-mapping -O1)
    add_link_options(-fprofile-instr-generate)
endif()

set(TXF_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND TXF_ISAS avx2 avx512)
    set(TXF_FLAGS_avx2 -mavx2 -mfma -mbmi -mbmi2)
    if(MINGW)
        # There GCC cannot align the stack for wide vectors.
        list(APPEND TXF_FLAGS_avx2 -Wa,-muse-unaligned-vector-move)
    endif()
    set(TXF_FLAGS_avx512 ${TXF_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()

function(txf_add_kernel target source isa)
    cmake_path(GET source STEM stem)
    set(objects ${target}-${stem}-${isa})
    add_library(${objects} OBJECT ${source})
    target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    target_compile_definitions(${objects} PRIVATE TXFI_KERNEL_SUFFIX=${isa})
    target_compile_options(${objects} PRIVATE ${TXF_FLAGS_${isa}} ${ARGN})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
endfunction()

# txf_add_kernels(TARGET SOURCE...): see src/base/cpu.h.
function(txf_add_kernels target)
    foreach(source IN LISTS ARGN)
        foreach(isa IN LISTS TXF_ISAS)
            txf_add_kernel(${target} ${source} ${isa})
        endforeach()
    endforeach()
endfunction()

# The core must fit in 400 KB. A release optimises it for size, but for its kernels and for the sources that are
# given to txf_optimise_for_speed, and leaves out its unwind tables: profile a RelWithDebInfo build.
if(NOT TEXFLOW_SANITIZE AND NOT TEXFLOW_COVERAGE)
    set(TXF_FOR_SIZE $<$<CONFIG:Release>:-Os> $<$<CONFIG:Release>:-fno-asynchronous-unwind-tables>)
    set(TXF_FOR_SPEED $<$<CONFIG:Release>:-O2> $<$<CONFIG:Release>:-fno-asynchronous-unwind-tables>)
endif()

function(txf_optimise_for_speed)
    set_source_files_properties(${ARGN} TARGET_DIRECTORY texflow PROPERTIES COMPILE_OPTIONS "${TXF_FOR_SPEED}")
endfunction()

# txf_add_core_kernels(SOURCE...). Few x86-64 processors lack AVX2, so their kernels are the compact ones.
function(txf_add_core_kernels)
    foreach(source IN LISTS ARGN)
        if(avx2 IN_LIST TXF_ISAS)
            txf_add_kernel(texflow ${source} baseline ${TXF_FOR_SIZE} -DTXFI_COMPACT)
            txf_add_kernel(texflow ${source} avx2 ${TXF_FOR_SPEED})
        else()
            txf_add_kernel(texflow ${source} baseline)
        endif()
    endforeach()
endfunction()
