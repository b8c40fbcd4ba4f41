/* The few compiler built-ins that the kernels use, with portable stand-ins. */
#pragma once
#include <stdint.h>

#if defined(__GNUC__) && !defined(SKLEARN_PMI_PLAIN_C)
#define HAVE_BUILTINS 1
#define prefetch(address) __builtin_prefetch(address)
#define lowest_bit(word) __builtin_ctzll(word)
#elif defined(_MSC_VER) && defined(_WIN64) && !defined(SKLEARN_PMI_PLAIN_C)
#define HAVE_BUILTINS 1
#include <intrin.h>
#ifdef _M_ARM64
#define prefetch(address) ((void)(address))
#else
#define prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#endif
static inline int lowest_bit(uint64_t word) {
    unsigned long bit;
    _BitScanForward64(&bit, word);
    return (int)bit;
}
#else
#define HAVE_BUILTINS 0
#define prefetch(address) ((void)(address))
static inline int lowest_bit(uint64_t word) {
    int bit = 0;
    while (!(word >> bit & 1)) bit++;
    return bit;
}
#endif

/* Eight bytes as a word whose lowest byte is the first, on any byte order. Compilers
 * turn this into a single move. */
static inline uint64_t load_bytes(const uint8_t *p) {
    return (uint64_t)p[0] | (uint64_t)p[1] << 8 | (uint64_t)p[2] << 16 |
           (uint64_t)p[3] << 24 | (uint64_t)p[4] << 32 | (uint64_t)p[5] << 40 |
           (uint64_t)p[6] << 48 | (uint64_t)p[7] << 56;
}
