#include "base/cpu.h"

#include <texflow/base.h>

#ifdef _WIN32
#include <pthread.h>
#else
#include <sched.h>
#endif

txfi_isa txfi_isa_best(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2"))
        return TXFI_ISA_BASELINE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return TXFI_ISA_AVX512;
    return TXFI_ISA_AVX2;
#else
    return TXFI_ISA_BASELINE;
#endif
}

const char *txfi_isa_name(txfi_isa isa)
{
    switch (isa) {
    case TXFI_ISA_AVX2: return "avx2";
    case TXFI_ISA_AVX512: return "avx512";
    default: return "baseline";
    }
}

uint32_t txf_cpu_count(void)
{
#ifdef _WIN32
    int count = pthread_num_processors_np();
#else
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
#endif
    return count > 1 ? (uint32_t)count : 1;
}
