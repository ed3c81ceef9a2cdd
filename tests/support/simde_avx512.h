/* AVX-512 made from AVX2 by SIMDe, to test those kernels on a CPU that lacks it. Build with
 * -DMINIML_SIMDE -mavx2 -mfma. Below are the intrinsics that SIMDe 0.7 does not supply. */
#ifndef MINIML_TESTS_SIMDE_AVX512_H
#define MINIML_TESTS_SIMDE_AVX512_H

#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#undef _mm512_cvtepi32_ps
#undef _mm512_mask_storeu_ps
#undef _mm512_maskz_loadu_ps
#undef _mm512_shuffle_f32x4
#define _mm512_cvtepi32_ps convert_integers
#define _mm512_mask_storeu_ps store_masked
#define _mm512_maskz_loadu_ps load_masked
#define _mm512_shuffle_f32x4 simde_mm512_shuffle_f32x4

static inline __m512 convert_integers(__m512i x) {
    int32_t integers[16];
    float lanes[16];
    _mm512_storeu_si512(integers, x);
    for (int i = 0; i < 16; i++)
        lanes[i] = (float)integers[i];
    return _mm512_loadu_ps(lanes);
}

/* As on the CPU, these two touch no memory outside the mask. */
static inline __m512 load_masked(__mmask16 mask, const float *from) {
    float lanes[16];
    for (int i = 0; i < 16; i++)
        lanes[i] = mask >> i & 1 ? from[i] : 0;
    return _mm512_loadu_ps(lanes);
}

static inline void store_masked(float *to, __mmask16 mask, __m512 x) {
    float lanes[16];
    _mm512_storeu_ps(lanes, x);
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            to[i] = lanes[i];
}

#endif
