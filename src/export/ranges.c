/* What sample rows say of the integers that a model needs. */
#include "export/quantize.h"

#include "base/maths.h"
#include "network/batch.h"

#define MOST_DECIMALS 60
#define LARGEST_INPUT 0x1p27 /* a sample's, which leaves room for one 16 times as large */
#define LEAST_RANGE 0x1p-6F  /* of unscaled inputs, below which too few of their digits are left */

double miniml_power_of_ten(int exponent) {
    return exponent < 0 ? 1 / miniml_power(10, (uint64_t)-exponent)
                        : miniml_power(10, (uint64_t)exponent);
}

/* The most decimals, up to `wanted`, that keep `range` within `limit`. */
static int decimals_within(int wanted, double range, double limit) {
    while (wanted > -MOST_DECIMALS && range * miniml_power_of_ten(wanted) > limit)
        wanted--;
    return wanted;
}

/* Steps of a ten-thousandth of the scaled unit, or whole numbers if those are finer. */
int miniml_target_decimals(const miniml_transform *target, size_t column) {
    const double unit = 1 / (double)target->factors[column];
    const int wanted = decimals_within(MOST_DECIMALS, unit, 1e5);
    return decimals_within(wanted > 0 ? wanted : 0,
                           fabs((double)target->offsets[column]) + 256 * unit, 0x1p30);
}

/* Finds each column's largest cell, and the decimals that write all of its cells. */
static void survey(const miniml_transform *input, const miniml_matrix *x, float *tops,
                   int8_t *decimals) {
    const size_t numbers = miniml_transform_numbers(input);
    for (size_t r = 0; r < x->rows; r++) {
        const miniml_row row = miniml_row_of(x, r);
        for (size_t i = 0; i < row.count && miniml_row_column(&row, i) < numbers; i++) {
            const size_t c = miniml_row_column(&row, i);
            const float cell = row.values[i];
            tops[c] = fmaxf(tops[c], fabsf(cell));
            if (isnan(cell))
                continue;
            for (; decimals[c] < MOST_DECIMALS; decimals[c]++) {
                const double power = miniml_power_of_ten(decimals[c]);
                if ((float)(floor((double)cell * power + 0.5) / power) == cell)
                    break;
            }
        }
    }
}

/* Moves a power of two from each input's weights to its scaling, which changes no answer. */
static void scale_inputs(miniml_model *model, const float *tops) {
    for (size_t c = 0; c < miniml_transform_numbers(&model->input); c++) {
        const float top = fmaxf(fabsf(miniml_transform_cell(&model->input, c, -tops[c])),
                                fabsf(miniml_transform_cell(&model->input, c, tops[c])));
        int exponent;
        (void)frexpf(fminf(fmaxf(top, 0x1p-60F), 0x1p60F), &exponent);
        const float factor = model->input.factors[c] = top > 0 ? ldexpf(1, -exponent) : 1;
        for (size_t m = 0; m < model->network.members; m++) {
            const miniml_network member = miniml_network_member(&model->network, m);
            for (size_t j = 0; j < member.layers[0].outputs; j++)
                *miniml_network_weight(&member, 0, c, j) /= factor;
        }
    }
    model->input.kind = MINIML_SCALE_STANDARD;
    miniml_transform_index(&model->input);
    miniml_model_summarize(model);
}

/* The largest cell that a row puts into or gets out of any layer of any member. */
static float peak_of(const miniml_model *model, miniml_batch row, miniml_activations *units) {
    const miniml_network *network = &model->network;
    if (!miniml_batch_load(units, row, &model->input, network, 0, (miniml_noise){0}, NULL))
        return INFINITY;
    const miniml_row cells = miniml_row_of(row.subset->matrix, row.first);
    float peak = 0;
    for (size_t i = 0; i < cells.count; i++) {
        const size_t c = miniml_row_column(&cells, i);
        if (c < miniml_transform_numbers(&model->input))
            peak = fmaxf(peak, fabsf(miniml_transform_cell(&model->input, c, cells.values[i])));
    }
    for (size_t m = 0; m < network->members; m++) {
        const miniml_network member = miniml_network_member(network, m);
        for (size_t l = 0; l < member.depth; l++) {
            miniml_layer_forward(&member, l, &units[l], &units[l + 1], member.layers[l].activation,
                                 (miniml_dropout){0, 0}, NULL);
            for (size_t j = 0; j < member.layers[l].outputs; j++)
                peak = fmaxf(peak, fabsf(units[l + 1].cells.values[j]));
        }
    }
    return peak;
}

static size_t lay_out(miniml_activations *units, const miniml_network *network, void *memory) {
    miniml_arena arena = {memory, 0};
    for (size_t l = 0; l <= network->depth; l++)
        miniml_activations_take(&units[l], &arena, 1,
                                l ? network->layers[l - 1].outputs : network->layers[0].inputs);
    return arena.used;
}

static miniml_status check_peaks(const miniml_model *model, const miniml_matrix *x,
                                 miniml_error *error) {
    miniml_activations units[MINIML_MAX_DEPTH + 1];
    void *memory =
        miniml_allocate(&model->runtime.allocator, lay_out(units, &model->network, NULL), 1);
    if (!memory)
        return MINIML_NO_MEMORY(error);
    lay_out(units, &model->network, memory);
    const miniml_subset all = {x, NULL, x->rows, NULL};
    size_t r = 0;
    while (r < x->rows && peak_of(model, (miniml_batch){&all, r, 1}, units) < MINIML_FIXED_RANGE)
        r++;
    miniml_release(memory);
    if (r == x->rows)
        return MINIML_OK;
    return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                       "row %zu takes a unit of this model past %d, the most that an integer "
                       "header holds: train with the option \"scale\" at auto, or export floats",
                       r, MINIML_FIXED_RANGE);
}

miniml_status miniml_ranges_fit(miniml_model *model, const miniml_matrix *x, int8_t *decimals,
                                miniml_error *error) {
    const miniml_transform *input = &model->input;
    const bool squashes = model->network.curves.inputs > 0;
    float *tops = miniml_allocate_zeros(&model->runtime.allocator, input->width, sizeof *tops);
    if (!tops)
        return MINIML_NO_MEMORY(error);
    survey(input, x, tops, decimals);
    if (input->kind == MINIML_SCALE_NONE && !squashes && !miniml_model_has_code(model))
        scale_inputs(model, tops);
    float top = 0;
    for (size_t c = 0; c < miniml_transform_numbers(input); c++) {
        const double reach =
            fabs((double)input->offsets[c]) + MINIML_FIXED_RANGE / (double)input->factors[c];
        decimals[c] =
            (int8_t)decimals_within(decimals[c], fmin((double)tops[c], reach), LARGEST_INPUT);
        top = fmaxf(top, tops[c]);
    }
    miniml_release(tops);
    if (input->kind == MINIML_SCALE_NONE && top > 0 && top < LEAST_RANGE)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "this model's inputs are too small for an integer header: train with "
                           "the option \"scale\" at auto, or export floats");
    return squashes ? MINIML_OK : check_peaks(model, x, error);
}
