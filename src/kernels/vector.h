/* What every vector_ISA.h provides, and the helpers that they share.
 *
 *   LANES, PANEL               floats in a vector, and in one row's registers
 *   TILE_ROWS, TILE_VECTORS    the sums that a dense product keeps in registers
 *   vec, uvec                  vectors of floats and of 32-bit unsigned integers
 *   vec_load, vec_store        at any alignment; the _part forms touch only the first `count` lanes
 *   vec_fma(a, b, c)           a x b + c
 *   vec_max, vec_min           give NaN if their second argument is NaN
 *   vec_if_less(a, b, x, y)    a < b ? x : y
 *   vec_nonzero                a bit for each lane that is not 0
 *   vec_sum                    adds the upper half to the lower until one lane is left
 *   vec_transpose              turns LANES vectors in place
 *   vec_bits, vec_from_bits    reinterpret; vec_from_integers converts numbers below 2^31 */
#ifndef MINIML_KERNELS_VECTOR_H
#define MINIML_KERNELS_VECTOR_H

#include "kernels/kernels.h"

#include <string.h>

/* Loops over registers must be unrolled, with their bounds known, for the arrays to vanish.
 * MINIML_SMALL gives that speed up for less code, which also compiles far faster. */
#if (defined(__GNUC__) || defined(__clang__)) && defined(__OPTIMIZE__) &&                          \
    !defined(__OPTIMIZE_SIZE__) && !defined(MINIML_SMALL)
#define INLINED static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#elif defined(_MSC_VER) && !defined(__clang__) && !defined(MINIML_SMALL)
#define INLINED static __forceinline
#define UNROLLED /* it has no such pragma */
#else
#define INLINED static inline
#define UNROLLED
#endif

#endif
