/* The few compiler built-ins that the kernels use, with portable stand-ins. */
#pragma once
#include <stdint.h>

#if defined(__GNUC__) && !defined(SKLEARN_PMI_PLAIN_C)
#define HAVE_BUILTINS 1
#define UNROLL _Pragma("GCC unroll 4")
#define prefetch(address) __builtin_prefetch(address)
#define lowest_bit(word) __builtin_ctzll(word)
#else
#define HAVE_BUILTINS 0
#define UNROLL
#define prefetch(address) ((void)(address))
static inline int lowest_bit(uint64_t word) {
    int bit = 0;
    while (!(word >> bit & 1)) bit++;
    return bit;
}
#endif
