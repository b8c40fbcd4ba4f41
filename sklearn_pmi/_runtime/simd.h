/* Compiles a file of loops once for each instruction set, to be picked at run time.
 *
 *     #define SIMD_LOOPS "my_loops.h"
 *     #include "simd.h"
 *     static void (*const scale[])(float *, int64_t) = EACH_SET(scale);
 *     ... scale[count_sets() - 1](x, n);
 *
 * That file declares its functions as `TARGET static void IN_SET(scale)(...)`. They work
 * on a VECTOR of LANES floats, with the vector_ operations below, which need no alignment.
 * Microsoft's compiler has no operators for vectors, so all compilers get intrinsics.
 */
#ifndef SIMD_H
#define SIMD_H
#include "compiler.h"

#define PASTE(name, set) name##_##set
#define SUFFIXED(name, set) PASTE(name, set)
#define IN_SET(name) SUFFIXED(name, SIMD_SET)

#define TARGET IN_SET(simd_target)
#define VECTOR IN_SET(simd_vector)
#define LANES ((int)(sizeof(VECTOR) / sizeof(float)))
#define vector_load(address) IN_SET(simd_load)(address)
#define vector_store(address, a) IN_SET(simd_store)(address, a)
#define vector_fill(value) IN_SET(simd_fill)(value)
#define vector_add(a, b) IN_SET(simd_add)(a, b)
#define vector_multiply(a, b) IN_SET(simd_multiply)(a, b)
#define vector_multiply_add(a, b, c) IN_SET(simd_multiply_add)(a, b, c) /* a * b + c */

/* The base set is the one that every processor of the platform has. */
#define simd_target_base

#if HAVE_BUILTINS && (defined(__x86_64__) || defined(_M_X64))
#include <immintrin.h>
#define BASE_SET "sse2"
#define simd_vector_base __m128
#define simd_load_base _mm_loadu_ps
#define simd_store_base _mm_storeu_ps
#define simd_fill_base _mm_set1_ps
#define simd_add_base _mm_add_ps
#define simd_multiply_base _mm_mul_ps
#define simd_multiply_add_base(a, b, c) _mm_add_ps(_mm_mul_ps(a, b), c)

#if defined(__GNUC__) || defined(__clang__)
#define USING(features) __attribute__((target(features)))
#else
#define USING(features) /* Microsoft's compiler takes any intrinsic anywhere. */
#endif

#define simd_target_avx2 USING("avx2,fma")
#define simd_vector_avx2 __m256
#define simd_load_avx2 _mm256_loadu_ps
#define simd_store_avx2 _mm256_storeu_ps
#define simd_fill_avx2 _mm256_set1_ps
#define simd_add_avx2 _mm256_add_ps
#define simd_multiply_avx2 _mm256_mul_ps
#define simd_multiply_add_avx2 _mm256_fmadd_ps

#define simd_target_avx512 USING("avx512f")
#define simd_vector_avx512 __m512
#define simd_load_avx512 _mm512_loadu_ps
#define simd_store_avx512 _mm512_storeu_ps
#define simd_fill_avx512 _mm512_set1_ps
#define simd_add_avx512 _mm512_add_ps
#define simd_multiply_avx512 _mm512_mul_ps
#define simd_multiply_add_avx512 _mm512_fmadd_ps

#ifdef _WIN32
#define N_SETS 2
#else
#define N_SETS 3
#endif

#elif HAVE_BUILTINS && (defined(__aarch64__) || defined(_M_ARM64))
#include <arm_neon.h>
#define BASE_SET "neon"
#define simd_vector_base float32x4_t
#define simd_load_base vld1q_f32
#define simd_store_base vst1q_f32
#define simd_fill_base vdupq_n_f32
#define simd_add_base vaddq_f32
#define simd_multiply_base vmulq_f32
#define simd_multiply_add_base(a, b, c) vfmaq_f32(c, a, b)
#define N_SETS 1

#else
#define BASE_SET "plain"
#define simd_vector_base float
#define simd_load_base(address) (*(address))
#define simd_store_base(address, a) (*(address) = (a))
#define simd_fill_base(value) (value)
#define simd_add_base(a, b) ((a) + (b))
#define simd_multiply_base(a, b) ((a) * (b))
#define simd_multiply_add_base(a, b, c) ((a) * (b) + (c))
#define N_SETS 1
#endif

/* Windows aligns the stack to 16 bytes, and GCC spills 32-byte vectors to it with moves
 * that fault unless it is aligned to 32 (its bug 54412). Assemble the unaligned ones. */
#if N_SETS > 1 && defined(__MINGW32__) && !defined(__clang__)
__asm__(".macro vmovaps operands:vararg\n vmovups \\operands\n.endm\n"
        ".macro vmovapd operands:vararg\n vmovupd \\operands\n.endm\n"
        ".macro vmovdqa operands:vararg\n vmovdqu \\operands\n.endm\n");
#endif

/* EACH_SET lists a function's versions, slowest first. The first count_sets() of them
 * run on this processor. */
#if N_SETS == 1
#define EACH_SET(name) {name##_base}
static inline int count_sets(void) { return 1; }

#elif N_SETS == 2
#include <intrin.h>
#define EACH_SET(name) {name##_base, name##_avx2}
USING("xsave") static int count_sets(void)
{
    const int fma_osxsave_avx = 1 << 12 | 1 << 27 | 1 << 28, avx2 = 1 << 5;
    const unsigned saves_xmm_ymm = 6;
    int basic[4], extended[4];
    __cpuid(basic, 1);
    if ((basic[2] & fma_osxsave_avx) != fma_osxsave_avx) return 1;
    if ((_xgetbv(0) & saves_xmm_ymm) != saves_xmm_ymm) return 1;
    __cpuidex(extended, 7, 0);
    return extended[1] & avx2 ? 2 : 1;
}

#else
#define EACH_SET(name) {name##_base, name##_avx2, name##_avx512}
static inline int count_sets(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
    return __builtin_cpu_supports("avx512f") ? 3 : 2;
}
#endif

static const char *const SET_NAMES[] = {BASE_SET, "avx2", "avx512"};
#endif

#define SIMD_SET base
#include SIMD_LOOPS
#undef SIMD_SET

#if N_SETS > 1
#define SIMD_SET avx2
#include SIMD_LOOPS
#undef SIMD_SET
#endif

#if N_SETS > 2
#define SIMD_SET avx512
#include SIMD_LOOPS
#undef SIMD_SET
#endif
