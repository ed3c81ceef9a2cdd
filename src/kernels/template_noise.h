/* Dropout and noise, from a hash of each cell's place. */

#define UNIFORM_RANGE 16777216.0F

/* Chris Wellons's lowbias32 constants. */
INLINED uvec mixed(uvec x) {
    x = uvec_mul(uvec_xor(x, uvec_right(x, 16)), uvec_splat(0x7FEB352DU));
    return uvec_mul(uvec_xor(x, uvec_right(x, 15)), uvec_splat(0x846CA68BU));
}

INLINED uvec drawn(miniml_draw draw, size_t row, size_t column) {
    const uvec lanes = vec_bits(vec_add(lane_numbers(), vec_splat(8388608.0F))); /* low bits */
    const uint32_t first = draw.key + draw.first + (uint32_t)row * draw.row_step + (uint32_t)column;
    return mixed(uvec_add(lanes, uvec_splat(first)));
}

/* A whole number below UNIFORM_RANGE. */
INLINED vec uniform(uvec bits) {
    return vec_from_integers(uvec_right(bits, 8));
}

static void drop(const miniml_cells *given, miniml_draw draw, float share, float gain) {
    const miniml_cells cells = *given;
    const vec limit = vec_splat(share * UNIFORM_RANGE);
    for (size_t r = 0; r < cells.rows; r++) {
        float *row = cells.values + r * cells.stride;
        for (size_t j = 0; j < cells.width; j += LANES) {
            const vec kept = vec_mul(vec_load(row + j), vec_splat(gain));
            vec_store(row + j, vec_if_less(uniform(drawn(draw, r, j)), limit, vec_zero(), kept));
        }
    }
}

/* Box and Muller's method, with the angle within a quarter turn of 0, where a series serves. */
INLINED vec normal(uvec bits) {
    const vec share = vec_mul(vec_add(uniform(bits), vec_splat(1)), vec_splat(1 / UNIFORM_RANGE));
    const vec radius = vec_sqrt(vec_mul(vec_log(share), vec_splat(-2)));
    const vec angle = vec_fma(uniform(mixed(uvec_xor(bits, uvec_splat(0x9E3779B9U)))),
                              vec_splat(3.14159265F / UNIFORM_RANGE), vec_splat(-1.57079633F));
    const vec square = vec_mul(angle, angle);
    vec series = vec_fma(square, vec_splat(1.0F / 362880), vec_splat(-1.0F / 5040));
    series = vec_fma(square, vec_fma(square, series, vec_splat(1.0F / 120)), vec_splat(-1.0F / 6));
    return vec_mul(radius, vec_fma(vec_mul(series, square), angle, angle));
}

static void jitter(const miniml_cells *given, miniml_draw draw, float deviation) {
    const miniml_cells cells = *given;
    for (size_t r = 0; r < cells.rows; r++) {
        float *row = cells.values + r * cells.stride;
        for (size_t j = 0; j < cells.width; j += LANES) {
            const vec x =
                vec_fma(normal(drawn(draw, r, j)), vec_splat(deviation), vec_load(row + j));
            vec_store(row + j, within(j, cells.width, x, vec_zero()));
        }
    }
}
