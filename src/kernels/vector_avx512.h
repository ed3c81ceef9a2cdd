/* AVX-512F: 32 registers of 16 floats. See vector.h. */
#define ISA_NAME "avx512"
#define LANES 16
#define PANEL 128
#define TILE_ROWS 6
#define TILE_VECTORS 4

typedef __m512 vec;
typedef __m512i uvec;

#define vec_load _mm512_loadu_ps
#define vec_store _mm512_storeu_ps
#define vec_splat _mm512_set1_ps
#define vec_add _mm512_add_ps
#define vec_sub _mm512_sub_ps
#define vec_mul _mm512_mul_ps
#define vec_div _mm512_div_ps
#define vec_fma _mm512_fmadd_ps
#define vec_sqrt _mm512_sqrt_ps
#define vec_max _mm512_max_ps
#define vec_min _mm512_min_ps
#define vec_bits _mm512_castps_si512
#define vec_from_bits _mm512_castsi512_ps
#define vec_from_integers _mm512_cvtepi32_ps
#define uvec_splat(number) _mm512_set1_epi32((int)(number))
#define uvec_add _mm512_add_epi32
#define uvec_mul _mm512_mullo_epi32
#define uvec_and _mm512_and_si512
#define uvec_xor _mm512_xor_si512
#define uvec_left _mm512_slli_epi32
#define uvec_right _mm512_srli_epi32

INLINED vec vec_load_part(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINED void vec_store_part(float *to, vec x, size_t count) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), x);
}

INLINED vec vec_if_less(vec a, vec b, vec x, vec y) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), y, x);
}

INLINED unsigned vec_nonzero(vec x) {
    return _mm512_cmp_ps_mask(x, _mm512_setzero_ps(), _CMP_NEQ_UQ);
}

INLINED float vec_sum(vec x) {
    x = vec_add(x, _mm512_shuffle_f32x4(x, x, 0xEE));
    __m128 four = _mm512_castps512_ps128(vec_add(x, _mm512_shuffle_f32x4(x, x, 1)));
    four = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(four, _mm_movehdup_ps(four)));
}

INLINED void vec_transpose(vec rows[LANES]) {
    vec t[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i += 2) {
        t[i] = _mm512_unpacklo_ps(rows[i], rows[i + 1]);
        t[i + 1] = _mm512_unpackhi_ps(rows[i], rows[i + 1]);
    }
    UNROLLED
    for (int i = 0; i < LANES; i += 4) {
        rows[i] = _mm512_shuffle_ps(t[i], t[i + 2], 0x44);
        rows[i + 1] = _mm512_shuffle_ps(t[i], t[i + 2], 0xEE);
        rows[i + 2] = _mm512_shuffle_ps(t[i + 1], t[i + 3], 0x44);
        rows[i + 3] = _mm512_shuffle_ps(t[i + 1], t[i + 3], 0xEE);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const vec even_top = _mm512_shuffle_f32x4(rows[i], rows[i + 4], 0x88);
        const vec odd_top = _mm512_shuffle_f32x4(rows[i], rows[i + 4], 0xDD);
        const vec even_bottom = _mm512_shuffle_f32x4(rows[i + 8], rows[i + 12], 0x88);
        const vec odd_bottom = _mm512_shuffle_f32x4(rows[i + 8], rows[i + 12], 0xDD);
        rows[i] = _mm512_shuffle_f32x4(even_top, even_bottom, 0x88);
        rows[i + 4] = _mm512_shuffle_f32x4(odd_top, odd_bottom, 0x88);
        rows[i + 8] = _mm512_shuffle_f32x4(even_top, even_bottom, 0xDD);
        rows[i + 12] = _mm512_shuffle_f32x4(odd_top, odd_bottom, 0xDD);
    }
}
