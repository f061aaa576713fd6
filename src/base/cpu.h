// Kernels: one source, compiled for each instruction set by txf_add_kernels, and chosen at run time.
//
// A kernel's header declares its table with TXFI_KERNEL_DECLARE(table_type, name), its source defines
// `const table_type TXFI_KERNEL_NAME(name) = {...}`, and callers use TXFI_KERNEL(name, txfi_isa_best()).
// The core is kept small, so its kernels stop at AVX2: they take txf_add_core_kernels and TXFI_CORE_KERNEL.
// pixels/wide.h has those that texflow-bake builds for AVX-512 too.
#ifndef TXFI_CPU_H
#define TXFI_CPU_H

typedef enum txfi_isa {
    TXFI_ISA_BASELINE, // SSE2 on x86-64, NEON on ARM64.
    TXFI_ISA_AVX2,     // With FMA, BMI1 and BMI2.
    TXFI_ISA_AVX512,   // F, BW, DQ and VL.
} txfi_isa;

// The widest that this CPU runs; it runs the earlier ones too. Cheap enough to ask at each call.
txfi_isa txfi_isa_best(void);

const char *txfi_isa_name(txfi_isa isa);

#define TXFI_PASTE_EXPANDED(name, suffix) name##_##suffix
#define TXFI_PASTE(name, suffix) TXFI_PASTE_EXPANDED(name, suffix)
#define TXFI_KERNEL_NAME(name) TXFI_PASTE(name, TXFI_KERNEL_SUFFIX)

#ifdef __x86_64__
#define TXFI_KERNEL_DECLARE(type, name) extern const type name##_baseline, name##_avx2, name##_avx512
#define TXFI_KERNEL(name, isa)                                                                                         \
    ((isa) == TXFI_ISA_AVX512 ? &name##_avx512 : (isa) == TXFI_ISA_AVX2 ? &name##_avx2 : &name##_baseline)
#define TXFI_CORE_KERNEL(name, isa) ((isa) >= TXFI_ISA_AVX2 ? &name##_avx2 : &name##_baseline)
#else
#define TXFI_KERNEL_DECLARE(type, name) extern const type name##_baseline
#define TXFI_KERNEL(name, isa) ((void)(isa), &name##_baseline)
#define TXFI_CORE_KERNEL TXFI_KERNEL
#endif

#endif
