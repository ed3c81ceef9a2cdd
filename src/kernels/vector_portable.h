/* ISO C: four floats in a struct, which a compiler may map to whatever vectors it has. See
 * vector.h. */
#define ISA_NAME "portable"
#define LANES 4
#define PANEL 64
#define TILE_ROWS 4
#define TILE_VECTORS 2

typedef struct vec {
    float lane[LANES];
} vec;

typedef struct uvec {
    uint32_t lane[LANES];
} uvec;

/* Where fmaf is emulated it is far too slow, so results there agree only within rounding. */
#if defined(FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define FUSED(a, b, c) fmaf(a, b, c)
#else
#define FUSED(a, b, c) ((a) * (b) + (c))
#endif

/* Defines a function that works out `expression` for each lane i. */
#define LANEWISE(type, name, parameters, expression)                                               \
    static inline type name parameters {                                                           \
        type result;                                                                               \
        UNROLLED                                                                                   \
        for (size_t i = 0; i < LANES; i++)                                                         \
            result.lane[i] = (expression);                                                         \
        return result;                                                                             \
    }

LANEWISE(vec, vec_load, (const float *from), from[i])
LANEWISE(vec, vec_load_part, (const float *from, size_t count), i < count ? from[i] : 0)
LANEWISE(vec, vec_splat, (float x), x)
LANEWISE(vec, vec_add, (vec a, vec b), a.lane[i] + b.lane[i])
LANEWISE(vec, vec_sub, (vec a, vec b), a.lane[i] - b.lane[i])
LANEWISE(vec, vec_mul, (vec a, vec b), a.lane[i] * b.lane[i])
LANEWISE(vec, vec_div, (vec a, vec b), a.lane[i] / b.lane[i])
LANEWISE(vec, vec_fma, (vec a, vec b, vec c), FUSED(a.lane[i], b.lane[i], c.lane[i]))
LANEWISE(vec, vec_sqrt, (vec a), sqrtf(a.lane[i]))
LANEWISE(vec, vec_max, (vec a, vec b), a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i])
LANEWISE(vec, vec_min, (vec a, vec b), a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i])
LANEWISE(vec, vec_if_less, (vec a, vec b, vec x, vec y),
         a.lane[i] < b.lane[i] ? x.lane[i] : y.lane[i])
LANEWISE(vec, vec_from_integers, (uvec a), (float)(int32_t)a.lane[i])
LANEWISE(uvec, uvec_splat, (uint32_t x), x)
LANEWISE(uvec, uvec_add, (uvec a, uvec b), a.lane[i] + b.lane[i])
LANEWISE(uvec, uvec_mul, (uvec a, uvec b), a.lane[i] * b.lane[i])
LANEWISE(uvec, uvec_and, (uvec a, uvec b), a.lane[i] & b.lane[i])
LANEWISE(uvec, uvec_xor, (uvec a, uvec b), a.lane[i] ^ b.lane[i])
LANEWISE(uvec, uvec_left, (uvec a, int bits), a.lane[i] << bits)
LANEWISE(uvec, uvec_right, (uvec a, int bits), a.lane[i] >> bits)

static inline void vec_store(float *to, vec x) {
    memcpy(to, &x, sizeof x);
}

static inline void vec_store_part(float *to, vec x, size_t count) {
    for (size_t i = 0; i < LANES && i < count; i++)
        to[i] = x.lane[i];
}

static inline uvec vec_bits(vec x) {
    uvec bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline vec vec_from_bits(uvec bits) {
    vec x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline unsigned vec_nonzero(vec x) {
    unsigned bits = 0;
    for (size_t i = 0; i < LANES; i++)
        bits |= (unsigned)(x.lane[i] != 0) << i;
    return bits;
}

static inline float vec_sum(vec x) {
    const float even = x.lane[0] + x.lane[2];
    const float odd = x.lane[1] + x.lane[3];
    return even + odd;
}

static inline void vec_transpose(vec rows[LANES]) {
    for (size_t i = 0; i < LANES; i++) {
        for (size_t j = 0; j < i; j++) {
            const float cell = rows[i].lane[j];
            rows[i].lane[j] = rows[j].lane[i];
            rows[j].lane[i] = cell;
        }
    }
}
