#include "network/curves.h"

#include "base/random.h"
#include "matrix/levels.h"

#include <string.h>

#define LEAST_RAMP                                                                                 \
    1e-3F /* in squashed units; rounding would decide a cell's place on a narrower one */

/* ---- Knots ---- */

typedef struct knotting {
    const miniml_transform *transform;
    const miniml_kernels *kernels;
    miniml_curves found; /* with room for every input */
    size_t count;
} knotting;

static float squashed(const knotting *job, size_t column, float value) {
    float cells[MINIML_LINE] = {miniml_transform_cell(job->transform, column, value)};
    job->kernels->squash(&(miniml_cells){cells, 1, 1, MINIML_LINE}, cells, 0);
    return cells[0];
}

/* Lists the levels that become knots: all of them if they are few. Otherwise a level becomes one
 * when `gap` of the weight has passed since the last. A value that common, such as a filled or a
 * zero cell, has knots on both its neighbours too, so that it can mean something of its own. */
static size_t choose_levels(const miniml_levels *levels, double gap, size_t *chosen) {
    size_t count = 0;
    double passed = 0;
    for (size_t i = 0; i < levels->count; i++) {
        const bool is_end = i == 0 || i + 1 == levels->count;
        passed += levels->at[i].weight;
        if (is_end || passed >= gap || levels->at[i - 1].weight >= gap ||
            levels->at[i + 1].weight >= gap) {
            if (count > MINIML_RAMPS)
                return SIZE_MAX;
            chosen[count++] = i;
            passed = 0;
        }
    }
    return count;
}

static void find_knots(void *context, size_t column, const miniml_levels *levels) {
    knotting *job = context;
    if (levels->count < 3)
        return;
    size_t chosen[MINIML_RAMPS + 1];
    size_t count = choose_levels(levels, 0, chosen);
    double gap = levels->weight / 1000; /* the knots that a common value spares go to the rest */
    while (count == SIZE_MAX) {
        count = choose_levels(levels, gap, chosen);
        gap *= 1.05;
    }

    const miniml_ramps ramps = miniml_curves_ramps(&job->found);
    float *knots = job->found.knots + job->count;
    float *means = job->found.means + job->count;
    size_t made = 0;
    double above = levels->weight - levels->at[0].weight;
    knots[0] = squashed(job, column, levels->at[0].value);
    for (size_t k = 1, i = 1; k < count; k++) {
        const float end = squashed(job, column, levels->at[chosen[k]].value);
        if (end - knots[made * ramps.stride] < LEAST_RAMP)
            continue;
        double within = 0; /* these rows are about half way up, but for those at the end */
        for (; i < chosen[k]; i++)
            within += levels->at[i].weight;
        means[made * ramps.stride] = (float)((above - within / 2) / levels->weight);
        knots[++made * ramps.stride] = end;
        above -= within + levels->at[i++].weight;
    }
    for (size_t k = made; k < MINIML_RAMPS; k++) {
        knots[(k + 1) * ramps.stride] = knots[made * ramps.stride];
        means[k * ramps.stride] = 0;
    }
    job->found.columns[job->count] = (uint32_t)column;
    job->count += made >= 2;
}

miniml_status miniml_curves_fit(miniml_curves *curves, const miniml_subset *rows,
                                const miniml_transform *transform, const miniml_runtime *runtime,
                                miniml_error *error) {
    const miniml_allocator *allocator = &runtime->allocator;
    const size_t numbers = miniml_transform_numbers(transform);
    knotting job = {transform, runtime->kernels, {0}, 0};
    const bool allocated = miniml_curves_init(&job.found, transform->width, numbers, allocator) &&
                           miniml_levels_visit(rows, numbers, allocator, find_knots, &job) &&
                           miniml_curves_init(curves, transform->width, job.count, allocator);
    if (allocated)
        miniml_curves_copy(curves, &job.found);
    miniml_release(job.found.knots);
    return allocated ? MINIML_OK : MINIML_NO_MEMORY(error);
}

/* ---- The start ---- */

void miniml_curves_draw(const miniml_network *network, uint64_t seed) {
    const miniml_curves *curves = &network->curves;
    const miniml_ramps ramps = miniml_curves_ramps(curves);
    const miniml_cells rises = {network->parameters + network->rises_at, 2 * MINIML_RAMPS,
                                curves->count, ramps.stride};
    const miniml_draw draw = {(uint32_t)miniml_key(seed, MINIML_FOR_WEIGHTS, MINIML_MAX_DEPTH), 0,
                              (uint32_t)curves->count};
    network->kernels->jitter(&rises, draw, 1);
    for (size_t c = 0; c < curves->count; c++) {
        size_t used = 0;
        while (used < MINIML_RAMPS && ramps.slopes[used * ramps.stride + c] > 0)
            used++;
        for (size_t k = 0; k < rises.rows; k++)
            rises.values[k * ramps.stride + c] *=
                k % MINIML_RAMPS < used ? (float)(0.5 / sqrt((double)used)) : 0;
    }
    for (size_t i = 0; i < miniml_curves_features(curves); i++)
        network->parameters[network->gates_at + i] = 1;
}

/* ---- Forward and back ---- */

void miniml_features_take(miniml_features *features, miniml_arena *arena,
                          const miniml_curves *curves, size_t rows) {
    miniml_activations_take(&features->scaled, arena, rows, curves->inputs);
    features->curved = miniml_cells_take(arena, rows, curves->count);
    features->ungated = miniml_cells_take(arena, rows, miniml_curves_features(curves));
}

void miniml_features_squash(const miniml_network *network, miniml_features *features) {
    const miniml_curves *curves = &network->curves;
    const miniml_cells *scaled = &features->scaled.cells;
    const size_t rows = features->curved.rows = features->ungated.rows = scaled->rows;
    const miniml_cells inputs = miniml_cells_part(&features->ungated, 0, rows, 0, curves->inputs);
    network->kernels->squash(&inputs, scaled->values, scaled->stride);
    if (curves->count == 0)
        return;
    if (curves->columns[curves->count - 1] - curves->columns[0] == curves->count - 1) {
        network->kernels->copy(&features->curved, inputs.values + curves->columns[0],
                               inputs.stride);
        return;
    }
    for (size_t r = 0; r < rows; r++) {
        float *curved = features->curved.values + r * features->curved.stride;
        memset(curved + miniml_padded(curves->count) - MINIML_LINE, 0, MINIML_LINE * sizeof(float));
        for (size_t c = 0; c < curves->count; c++)
            curved[c] = inputs.values[r * inputs.stride + curves->columns[c]];
    }
}

void miniml_curves_forward(const miniml_network *network, const miniml_features *features,
                           miniml_activations *output) {
    const miniml_kernels *kernels = network->kernels;
    const miniml_curves *curves = &network->curves;
    const miniml_ramps ramps = miniml_curves_ramps(curves);
    kernels->trace(&ramps, network->parameters + network->rises_at, &features->curved,
                   features->ungated.values + curves->inputs, features->ungated.stride);
    output->cells.rows = features->ungated.rows;
    output->sparse = false;
    kernels->gate(&output->cells, features->ungated.values,
                  network->parameters + network->gates_at);

    /* Only inputs with no curves, such as categories, are often 0. */
    const bool marks = curves->inputs - curves->count >= MINIML_MARKED_WIDTH &&
                       !miniml_layer_is_narrow(&network->layers[0]);
    if (marks)
        kernels->mark(&output->cells, output->mask);
    miniml_activations_settle(output, kernels, marks);
}

static void step(const miniml_network *network, const miniml_optimizer_step *optimizer, size_t at,
                 const float *gradient, size_t count) {
    if (optimizer->sums)
        network->kernels->combine(optimizer->sums + at, optimizer->sums + at, gradient, 1,
                                  MINIML_ADD_MULTIPLE, count);
    else
        miniml_optimizer_apply(network, optimizer, &optimizer->update, gradient, at, count);
}

void miniml_curves_learn(const miniml_network *network, const miniml_features *features,
                         const miniml_cells *deltas, const miniml_optimizer_step *rises,
                         const miniml_optimizer_step *gates, float *scratch) {
    const miniml_kernels *kernels = network->kernels;
    const miniml_curves *curves = &network->curves;
    const miniml_ramps ramps = miniml_curves_ramps(curves);
    float *gate_gradient = scratch + miniml_curves_rises(curves);
    kernels->ungate(deltas, features->ungated.values, network->parameters + network->gates_at,
                    gate_gradient);
    memset(scratch, 0, miniml_curves_rises(curves) * sizeof *scratch);
    kernels->retrace(&ramps, scratch, &features->curved, deltas->values + curves->inputs,
                     deltas->stride);
    step(network, rises, network->rises_at, scratch, miniml_curves_rises(curves));
    step(network, gates, network->gates_at, gate_gradient, miniml_padded(deltas->width));
}
