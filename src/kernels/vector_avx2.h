/* AVX2 with FMA: 16 registers of 8 floats. See vector.h. */
#define ISA_NAME "avx2"
#define LANES 8
#define PANEL 64
#define TILE_ROWS 6
#define TILE_VECTORS 2

typedef __m256 vec;
typedef __m256i uvec;

#define vec_load _mm256_loadu_ps
#define vec_store _mm256_storeu_ps
#define vec_splat _mm256_set1_ps
#define vec_add _mm256_add_ps
#define vec_sub _mm256_sub_ps
#define vec_mul _mm256_mul_ps
#define vec_div _mm256_div_ps
#define vec_fma _mm256_fmadd_ps
#define vec_sqrt _mm256_sqrt_ps
#define vec_max _mm256_max_ps
#define vec_min _mm256_min_ps
#define vec_bits _mm256_castps_si256
#define vec_from_bits _mm256_castsi256_ps
#define vec_from_integers _mm256_cvtepi32_ps
#define uvec_splat(number) _mm256_set1_epi32((int)(number))
#define uvec_add _mm256_add_epi32
#define uvec_mul _mm256_mullo_epi32
#define uvec_and _mm256_and_si256
#define uvec_xor _mm256_xor_si256
#define uvec_left _mm256_slli_epi32
#define uvec_right _mm256_srli_epi32

INLINED uvec first_lanes(size_t count) {
    return _mm256_cmpgt_epi32(uvec_splat(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINED vec vec_load_part(const float *from, size_t count) {
    return _mm256_maskload_ps(from, first_lanes(count));
}

INLINED void vec_store_part(float *to, vec x, size_t count) {
    _mm256_maskstore_ps(to, first_lanes(count), x);
}

INLINED vec vec_if_less(vec a, vec b, vec x, vec y) {
    return _mm256_blendv_ps(y, x, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

INLINED unsigned vec_nonzero(vec x) {
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(x, _mm256_setzero_ps(), _CMP_NEQ_UQ));
}

INLINED float vec_sum(vec x) {
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    four = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(four, _mm_movehdup_ps(four)));
}

INLINED void vec_transpose(vec rows[LANES]) {
    vec t[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i += 4) {
        const vec low_top = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        const vec high_top = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
        const vec low_bottom = _mm256_unpacklo_ps(rows[i + 2], rows[i + 3]);
        const vec high_bottom = _mm256_unpackhi_ps(rows[i + 2], rows[i + 3]);
        t[i] = _mm256_shuffle_ps(low_top, low_bottom, 0x44);
        t[i + 1] = _mm256_shuffle_ps(low_top, low_bottom, 0xEE);
        t[i + 2] = _mm256_shuffle_ps(high_top, high_bottom, 0x44);
        t[i + 3] = _mm256_shuffle_ps(high_top, high_bottom, 0xEE);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(t[i], t[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(t[i], t[i + 4], 0x31);
    }
}
