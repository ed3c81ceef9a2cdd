#include "network/path.h"

#include "base/maths.h"

#include <float.h>
#include <string.h>

enum { STEPS = MINIML_PATH_STEPS, POINTS = STEPS + 1 };

/* ---- Secants ---- */

/* rise / run, which turns into the `tangent` where the run is so short that rounding would show. */
static inline float secant(float rise, float run, float tangent) {
    const double short_square = 1e-7;
    return (float)(((double)rise * (double)run + (double)tangent * short_square) /
                   ((double)run * (double)run + short_square));
}

/* Multiplies padded slopes by the secants of an activation that works unit by unit. The step ends
 * `stride` floats after it starts. The loops have no branch, so that compilers vectorise them. */
static void rescale(float *restrict slopes, const float *restrict sums,
                    const float *restrict outputs, size_t width, size_t stride, int activation) {
    /* The tangent at output y is a + by - cy^2. */
    const float a = activation == MINIML_ACTIVATION_TANH ? 1.0F : 0.0F;
    const float b = activation != MINIML_ACTIVATION_TANH ? 1.0F : 0.0F;
    const float c = activation != MINIML_ACTIVATION_EXP ? 1.0F : 0.0F;
    for (size_t line = 0; line < width && activation != MINIML_ACTIVATION_LINEAR;
         line += MINIML_LINE) {
        const float *z = sums + line, *y = outputs + line;
        if (activation == MINIML_ACTIVATION_RELU) {
            for (size_t j = 0; j < MINIML_LINE; j++)
                slopes[line + j] *=
                    (y[j] + y[stride + j]) / (fabsf(z[j]) + fabsf(z[stride + j]) + FLT_MIN);
            continue;
        }
        for (size_t j = 0; j < MINIML_LINE; j++) {
            const float middle = (y[j] + y[stride + j]) / 2;
            slopes[line + j] *=
                secant(y[stride + j] - y[j], z[stride + j] - z[j], a + middle * (b - c * middle));
        }
    }
}

/* ---- The layers ---- */

void miniml_path_take(miniml_path *path, miniml_arena *arena, const miniml_network *network,
                      size_t member) {
    size_t widest = 0;
    path->network = miniml_network_member(network, member);
    for (size_t i = 0; i < network->depth; i++) {
        const miniml_layer *layer = &network->layers[i];
        miniml_activations_take(&path->sums[i], arena, POINTS, layer->outputs);
        miniml_activations_take(&path->outputs[i], arena, POINTS, layer->outputs);
        path->slopes[i] = miniml_cells_take(arena, STEPS, layer->outputs);
        widest = miniml_max(widest, (i > 0 ? STEPS : 1) * miniml_stride(layer->inputs));
    }
    path->spare = miniml_arena_take(arena, widest, sizeof(float));
}

static float *row_of(const miniml_cells *cells, size_t row) {
    return cells->values + row * cells->stride;
}

/* The first layer is linear, so only its ends need a product. */
void miniml_path_forward(miniml_path *path, const miniml_activations *input) {
    const miniml_network *network = &path->network;
    const miniml_kernels *kernels = network->kernels;
    const miniml_cells *first = &path->sums[0].cells;
    const miniml_dropout none = {0, 0};
    miniml_activations end = path->sums[0];
    end.cells.values = row_of(first, STEPS);
    miniml_layer_forward(network, 0, input, &end, MINIML_ACTIVATION_LINEAR, none, NULL);
    for (size_t point = 1; point < STEPS; point++)
        kernels->combine(row_of(first, point), first->values, end.cells.values,
                         (float)point / STEPS, MINIML_BLEND, miniml_padded(first->width));

    for (size_t i = 0; i + 1 < network->depth; i++) {
        miniml_activations *outputs = &path->outputs[i];
        kernels->copy(&outputs->cells, path->sums[i].cells.values, outputs->cells.stride);
        kernels->activate(&outputs->cells, NULL, network->layers[i].activation);
        miniml_layer_forward(network, i + 1, outputs, &path->sums[i + 1], MINIML_ACTIVATION_LINEAR,
                             none, NULL);
    }
}

void miniml_path_anchor(miniml_path *path) {
    const miniml_cells *first = &path->sums[0].cells;
    memcpy(first->values, row_of(first, STEPS), first->stride * sizeof(float));
}

/* to = from x a layer's weights transposed, for its inputs from `first` on. Sums run over a word of
 * outputs at a time, which every ISA's panel holds whole, so that they all give the same bits. */
static void pull_back(const miniml_path *path, size_t index, const miniml_cells *from, size_t first,
                      const miniml_cells *to) {
    const miniml_network *network = &path->network;
    const miniml_kernels *kernels = network->kernels;
    if (miniml_layer_is_narrow(&network->layers[index])) {
        const miniml_cells weights = miniml_network_panel(network, network->parameters, index, 0);
        for (size_t r = 0; r < to->rows; r++) {
            float *sums = row_of(to, r);
            kernels->combine(sums, weights.values + first, NULL, *row_of(from, r), MINIML_SCALE,
                             to->width);
            for (size_t k = 1; k < from->width; k++)
                kernels->combine(sums, sums, row_of(&weights, k) + first, row_of(from, r)[k],
                                 MINIML_ADD_MULTIPLE, to->width);
        }
        return;
    }
    const miniml_cells part = {path->spare, to->rows, to->width, to->stride};
    for (size_t k = 0; k < from->width; k += MINIML_WORD) {
        const size_t width = miniml_min(MINIML_WORD, from->width - k), within = k % kernels->panel;
        const miniml_cells panel =
            miniml_network_panel(network, network->parameters, index, k - within);
        const miniml_cells weights = miniml_cells_part(&panel, first, to->width, within, width);
        const miniml_cells slopes = miniml_cells_part(from, 0, to->rows, k, width);
        kernels->dots(k == 0 ? to : &part, &slopes, &weights);
        for (size_t r = 0; k > 0 && r < to->rows; r++)
            kernels->combine(row_of(to, r), row_of(to, r), row_of(&part, r), 1, MINIML_ADD_MULTIPLE,
                             to->width);
    }
}

/* Each step covers an equal part of the change in the first sums. Their slopes end in row 0. */
void miniml_path_backward(miniml_path *path, const float *slopes) {
    const miniml_network *network = &path->network;
    const miniml_cells *last = &path->slopes[network->depth - 1], *first = &path->slopes[0];
    for (size_t step = 0; step < STEPS; step++)
        network->kernels->combine(row_of(last, step), slopes, NULL, 1.0F / STEPS, MINIML_SCALE,
                                  last->width);
    for (size_t i = network->depth - 1; i-- > 0;) {
        const miniml_cells *own = &path->slopes[i];
        pull_back(path, i + 1, &path->slopes[i + 1], 0, own);
        for (size_t step = 0; step < STEPS; step++)
            rescale(row_of(own, step), row_of(&path->sums[i].cells, step),
                    row_of(&path->outputs[i].cells, step), own->width, own->stride,
                    network->layers[i].activation);
    }
    for (size_t step = 1; step < STEPS; step++)
        network->kernels->combine(first->values, first->values, row_of(first, step), 1,
                                  MINIML_ADD_MULTIPLE, first->width);
}

void miniml_path_slopes(const miniml_path *path, size_t first, size_t count, float *slopes) {
    pull_back(path, 0, &path->slopes[0], first, &(miniml_cells){slopes, 1, count, 0});
}

/* ---- The head ---- */

/* The log of the sum of the exps, from the likeliest class. */
static double log_total(const float *sums, const float *probabilities, size_t width) {
    size_t best = 0;
    for (size_t j = 1; j < width; j++)
        best = probabilities[j] > probabilities[best] ? j : best;
    return (double)sums[best] - miniml_log((double)probabilities[best]);
}

/* Each probability is the exp of its sum less the log total. As their changes cancel, that of the
 * log total is the mean of the sums' changes, weighted by the secants of those exps. */
static void softmax_slopes(const miniml_cells *sums, const float *units, size_t answer,
                           float *slopes) {
    const float *from = sums->values, *to = row_of(sums, 1), *next = units + sums->stride;
    const float shift =
        (float)(log_total(to, next, sums->width) - log_total(from, units, sums->width));
    float others = 0;
    for (size_t j = 0; j < sums->width; j++) {
        slopes[j] = secant(next[j] - units[j], to[j] - from[j] - shift, (units[j] + next[j]) / 2);
        others += j == answer ? 0 : slopes[j];
    }
    const float own = slopes[answer], factor = own / (own + others);
    for (size_t j = 0; j < sums->width; j++)
        slopes[j] = factor * (j == answer ? others : -slopes[j]);
}

/* At units that share out a total of 1, once they are raised by `lift`. A unit is its probability
 * times the total, and a product changes by each factor's change times the other's mean. */
static void share_slopes(const miniml_cells *sums, const float *units, float lift, size_t answer,
                         float *slopes) {
    float total = 0, probability = 0;
    for (size_t end = 0; end < 2; end++, units += sums->stride) {
        float own = 0;
        for (size_t j = 0; j < sums->width; j++)
            own += units[j] + lift;
        total += own / 2;
        probability += (own > 0 ? (units[answer] + lift) / own : 1 / (float)sums->width) / 2;
    }
    for (size_t j = 0; total >= FLT_MIN && j < sums->width; j++)
        slopes[j] = ((float)(j == answer) - probability) / total;
}

void miniml_head_slopes(const miniml_head *head, const miniml_cells *sums, const float *units,
                        size_t answer, float *slopes) {
    const bool is_tanh = head->activation == MINIML_ACTIVATION_TANH;
    memset(slopes, 0, miniml_padded(head->units) * sizeof *slopes);
    if (head->activation == MINIML_ACTIVATION_SOFTMAX) {
        softmax_slopes(sums, units, answer, slopes);
        return;
    }
    if (head->class_count == 0)
        slopes[answer] = 1 / head->target.factors[answer];
    else if (head->units == 1)
        slopes[0] = (answer == 1 ? 1.0F : -1.0F) / (is_tanh ? 2.0F : 1.0F);
    else
        share_slopes(sums, units, is_tanh, answer, slopes);
    rescale(slopes, sums->values, units, head->units, sums->stride, head->activation);
}
