/* AArch64 NEON: 32 registers of 4 floats. See vector.h. */
#define ISA_NAME "neon"
#define LANES 4
#define PANEL 64
#define TILE_ROWS 5
#define TILE_VECTORS 4

typedef float32x4_t vec;
typedef uint32x4_t uvec;

#define vec_load vld1q_f32
#define vec_store vst1q_f32
#define vec_splat vdupq_n_f32
#define vec_add vaddq_f32
#define vec_sub vsubq_f32
#define vec_mul vmulq_f32
#define vec_div vdivq_f32
#define vec_fma(a, b, c) vfmaq_f32(c, a, b)
#define vec_sqrt vsqrtq_f32
#define vec_max vmaxq_f32
#define vec_min vminq_f32
#define vec_bits vreinterpretq_u32_f32
#define vec_from_bits vreinterpretq_f32_u32
#define vec_from_integers vcvtq_f32_u32
#define uvec_splat vdupq_n_u32
#define uvec_add vaddq_u32
#define uvec_mul vmulq_u32
#define uvec_and vandq_u32
#define uvec_xor veorq_u32
#define uvec_left vshlq_n_u32
#define uvec_right vshrq_n_u32

INLINED vec vec_load_part(const float *from, size_t count) {
    float lanes[LANES] = {0};
    for (size_t i = 0; i < LANES && i < count; i++)
        lanes[i] = from[i];
    return vec_load(lanes);
}

INLINED void vec_store_part(float *to, vec x, size_t count) {
    float lanes[LANES];
    vec_store(lanes, x);
    for (size_t i = 0; i < LANES && i < count; i++)
        to[i] = lanes[i];
}

INLINED vec vec_if_less(vec a, vec b, vec x, vec y) {
    return vbslq_f32(vcltq_f32(a, b), x, y);
}

INLINED unsigned vec_nonzero(vec x) {
    const uint32_t bits[LANES] = {1, 2, 4, 8};
    return vaddvq_u32(vbicq_u32(vld1q_u32(bits), vceqzq_f32(x)));
}

INLINED float vec_sum(vec x) {
    return vpadds_f32(vadd_f32(vget_low_f32(x), vget_high_f32(x)));
}

INLINED void vec_transpose(vec rows[LANES]) {
    const float32x4x2_t even = vzipq_f32(rows[0], rows[2]);
    const float32x4x2_t odd = vzipq_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(even.val[0], odd.val[0]);
    rows[1] = vzip2q_f32(even.val[0], odd.val[0]);
    rows[2] = vzip1q_f32(even.val[1], odd.val[1]);
    rows[3] = vzip2q_f32(even.val[1], odd.val[1]);
}
