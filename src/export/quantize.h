/* A model in integers: 8-bit weights and heights, between numbers of 32 bits that count 65,536ths.
 * Each layer finds its own range for each row, so nothing is cut off short of MINIML_FIXED_RANGE.
 */
#ifndef MINIML_EXPORT_QUANTIZE_H
#define MINIML_EXPORT_QUANTIZE_H

#include "export/fold.h"

#define MINIML_FIXED_ONE 65536
#define MINIML_FIXED_RANGE 16384 /* so that the sum of any two numbers fits */
#define MINIML_KNOT_ONE 4096     /* knots have 16 bits */
#define MINIML_HEIGHT_ONE 64     /* the byte that a curve gives the first layer as 1 */

/* The nearest whole number, within `limit` of 0. */
static inline int32_t miniml_nearest(double value, double limit) {
    return (int32_t)floor(fmin(fmax(value, -limit), limit) + 0.5);
}

static inline int32_t miniml_fixed(double value) {
    return miniml_nearest(value * MINIML_FIXED_ONE, MINIML_FIXED_RANGE * MINIML_FIXED_ONE - 1);
}

/* A layer's bytes are a shift and then, for each input, a gain and a byte for each output. A weight
 * is byte x gain / 128 / 2^shift, so that each input's weights fill the range of a byte. */
static inline size_t miniml_quantized_size(const miniml_layer *layer) {
    return 1 + layer->inputs * (1 + layer->outputs);
}

/* `cells` is room for the layer's weights. */
void miniml_quantize_layer(const miniml_model *model, size_t member, size_t layer, float *cells,
                           int8_t *bytes);

/* Makes whole numbers of the points, with heights that fill a byte, and returns the heights' unit.
 */
float miniml_quantize_curve(miniml_points *points);

/* Gives a model the weights and curves that its bytes stand for. */
void miniml_quantize_model(miniml_model *model, float *cells, int8_t *bytes);

/* ---- ranges.c: what sample rows say ---- */

/* Gives each input that is no word the decimals that an integer needs to hold it. An unscaled
 * `model` may be changed into a scaled one with the same answers. Fails if the rows take it past
 * what the integers hold. */
miniml_status miniml_ranges_fit(miniml_model *model, const miniml_matrix *x, int8_t *decimals,
                                miniml_error *error);

/* The same for one of a regressor's values. */
int miniml_target_decimals(const miniml_transform *target, size_t column);

double miniml_power_of_ten(int exponent);

#endif
