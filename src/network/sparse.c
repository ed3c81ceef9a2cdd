#include "network/sparse.h"

#include <string.h>

#define GATHERED 256 /* a narrow layer's weights that are brought together at a time */

/* ---- Which inputs are present ---- */

/* A table for so many entries has 2 to this power slots, and is at most a quarter full. */
static unsigned table_bits(size_t entries) {
    unsigned bits = 4;
    while (bits < 31 && (size_t)1 << (bits - 2) < entries)
        bits++;
    return bits;
}

void miniml_present_take(miniml_present *present, miniml_arena *arena, size_t entries) {
    present->inputs = miniml_arena_take(arena, entries + 1, sizeof(uint32_t));
    present->places = miniml_arena_take(arena, entries, sizeof(uint32_t));
    present->table = miniml_arena_take(arena, (size_t)1 << table_bits(entries), sizeof(uint32_t));
    present->transposed = miniml_lists_take(arena, entries + 1, entries);
    present->sums = miniml_arena_take(arena, miniml_padded(entries), sizeof(float));
}

/* A slot holds a place plus 1, or 0. The next free place always holds the input being looked for,
 * so that only a collision takes a branch. */
static size_t place_inputs(const miniml_present *present, const uint32_t *columns, size_t entries) {
    const unsigned bits = table_bits(entries);
    const uint32_t last = ((uint32_t)1 << bits) - 1;
    uint32_t *table = present->table;
    uint32_t *inputs = present->inputs;
    uint32_t count = 0;
    memset(table, 0, ((size_t)last + 1) * sizeof *table);
    for (size_t e = 0; e < entries; e++) {
        const uint32_t input = inputs[count] = columns[e];
        uint32_t slot = (uint32_t)(input * 0x9E3779B1U) >> (32 - bits);
        uint32_t place = miniml_min(table[slot] - 1, count) & UINT32_MAX;
        while (inputs[place] != input) {
            slot = (slot + 1) & last;
            place = miniml_min(table[slot] - 1, count) & UINT32_MAX;
        }
        table[slot] = place + 1;
        present->places[e] = place;
        count += place == count;
    }
    return count;
}

void miniml_present_find(miniml_present *present, const miniml_activations *batch) {
    const size_t entries = batch->lists.starts[batch->cells.rows];
    if (batch->cells.rows > 1) {
        present->count = place_inputs(present, batch->lists.columns, entries);
        return;
    }
    present->count = entries;
    for (size_t e = 0; e < entries; e++) {
        present->inputs[e] = batch->lists.columns[e];
        present->places[e] = (uint32_t)e;
    }
}

/* A counting sort, which keeps each input's rows in order. */
static void transpose_batch(const miniml_present *present, const miniml_activations *batch) {
    const miniml_lists from = batch->lists;
    const miniml_lists to = present->transposed;
    const uint32_t *places = present->places;
    memset(to.starts, 0, (present->count + 2) * sizeof *to.starts);
    for (size_t e = 0, end = from.starts[batch->cells.rows]; e < end; e++)
        to.starts[places[e] + 2]++;
    for (size_t p = 0; p < present->count; p++)
        to.starts[p + 2] += to.starts[p + 1];
    for (size_t r = 0; r < batch->cells.rows; r++) {
        for (size_t e = from.starts[r], end = from.starts[r + 1]; e < end; e++) {
            const size_t at = to.starts[places[e] + 1]++;
            to.columns[at] = (uint32_t)r;
            to.values[at] = from.values[e];
        }
    }
}

/* ---- A narrow layer's scattered weights ---- */

/* Fills whole lines of `to`, with zeros if there is nothing to come `from`. */
static void gather(float *to, const float *from, const uint32_t *inputs, size_t count) {
    memset(to + miniml_padded(count) - MINIML_LINE, 0, MINIML_LINE * sizeof *to);
    for (size_t i = 0; from && i < count; i++)
        to[i] = from[inputs[i]];
}

static void scatter(float *to, const float *from, const uint32_t *inputs, size_t count) {
    for (size_t i = 0; to && i < count; i++)
        to[inputs[i]] = from[i];
}

/* ---- Waking ---- */

typedef struct wake_job {
    const miniml_network *network;
    const uint32_t *inputs;
    const miniml_sleep *sleep;
    const float *second; /* NULL unless the decay looks at it */
} wake_job;

static float steps_slept(const wake_job *job, size_t input) {
    const float steps = job->sleep->now - job->sleep->clocks[input];
    return steps > 0 ? steps : 0;
}

/* In both, a patch's rows are places in the list of inputs, and its columns are outputs. */
static void wake_narrow(const void *context, miniml_patch patch, size_t member) {
    const wake_job *job = context;
    const miniml_network *network = job->network;
    const size_t stride = miniml_padded(network->layers[0].inputs);
    float steps[GATHERED], weights[GATHERED], second[GATHERED];
    (void)member;
    for (size_t first = patch.row; first < patch.row + patch.rows; first += GATHERED) {
        const uint32_t *inputs = job->inputs + first;
        const size_t count = miniml_min(GATHERED, patch.row + patch.rows - first);
        for (size_t i = 0; i < miniml_padded(count); i++)
            steps[i] = i < count ? steps_slept(job, inputs[i]) : 0;
        for (size_t at = 0; at < patch.width * stride; at += stride) {
            gather(weights, network->parameters + at, inputs, count);
            gather(second, job->second ? job->second + at : NULL, inputs, count);
            network->kernels->decay(&job->sleep->decay, steps, 1, weights, second,
                                    miniml_padded(count));
            scatter(network->parameters + at, weights, inputs, count);
        }
    }
}

static void wake_wide(const void *context, miniml_patch patch, size_t member) {
    const wake_job *job = context;
    const miniml_network *network = job->network;
    const size_t width = miniml_padded(patch.width);
    const size_t start = patch.column * network->layers[0].inputs;
    const size_t end = patch.row + patch.rows;
    (void)member;
    for (size_t p = patch.row; p < end; p++) {
        const size_t ahead = start + job->inputs[miniml_min(p + 4, end - 1)] * width;
        for (size_t j = 0; j < width; j += MINIML_LINE) {
            miniml_prefetch(network->parameters, ahead + j);
            if (job->second)
                miniml_prefetch(job->second, ahead + j);
        }
        const size_t at = start + job->inputs[p] * width;
        const float steps = steps_slept(job, job->inputs[p]);
        if (steps > 0)
            network->kernels->decay(&job->sleep->decay, &steps, 0, network->parameters + at,
                                    job->second ? job->second + at : NULL, width);
    }
}

/* The optimiser's work on a weight counts as many multiply-adds. */
static miniml_team *team_for(miniml_team *team, const miniml_layer *layer, size_t inputs) {
    return miniml_team_for(team, 16 * (double)inputs * (double)layer->outputs);
}

void miniml_layer_wake(const miniml_network *network, const uint32_t *inputs, size_t count,
                       const miniml_sleep *sleep, const float *second, miniml_team *team) {
    const miniml_layer *layer = &network->layers[0];
    const wake_job job = {network, inputs, sleep, sleep->decay.adaptive > 0 ? second : NULL};
    if (!sleep->clocks)
        return;
    miniml_cover(team_for(team, layer, count), count, layer->outputs, network->kernels->panel,
                 miniml_layer_is_narrow(layer) ? wake_narrow : wake_wide, &job);
    for (size_t p = 0; p < count; p++)
        sleep->clocks[inputs[p]] = sleep->next;
}

/* ---- Learning ---- */

typedef struct present_job {
    const miniml_network *network;
    const miniml_activations *batch;
    const miniml_present *present;
    const miniml_cells *deltas;
    const miniml_optimizer_step *optimizer;
    const miniml_workspace *workspace;
} present_job;

static void learn_output(const present_job *job, size_t output) {
    const miniml_present *present = job->present;
    const miniml_lists lists = job->batch->lists;
    float *sums = present->sums;
    memset(sums, 0, miniml_padded(present->count) * sizeof *sums);
    for (size_t r = 0; r < job->deltas->rows; r++) {
        const float delta = job->deltas->values[r * job->deltas->stride + output];
        for (size_t e = lists.starts[r], end = lists.starts[r + 1]; e < end; e++) {
            const float product = lists.values[e] * delta;
            sums[present->places[e]] += product;
        }
    }
    const miniml_optimizer_step *optimizer = job->optimizer;
    const size_t at = output * miniml_padded(job->batch->cells.width);
    float *const arrays[3] = {job->network->parameters + at,
                              optimizer->update.momentum != 0 ? optimizer->first + at : NULL,
                              optimizer->second ? optimizer->second + at : NULL};
    float near[3][GATHERED];
    for (size_t first = 0; first < present->count; first += GATHERED) {
        const size_t count = miniml_min(GATHERED, present->count - first);
        for (size_t i = 0; i < 3; i++)
            gather(near[i], arrays[i], present->inputs + first, count);
        job->network->kernels->update(&optimizer->update, sums + first, near[0], near[1], near[2],
                                      miniml_padded(count));
        for (size_t i = 0; i < 3; i++)
            scatter(arrays[i], near[i], present->inputs + first, count);
    }
}

static void learn_panel(const void *context, miniml_patch patch, size_t member) {
    const present_job *job = context;
    const miniml_kernels *kernels = job->network->kernels;
    const miniml_optimizer_step *optimizer = job->optimizer;
    const size_t at = patch.column * job->batch->cells.width;
    const size_t piece = MINIML_LEARNED_ROWS / 2;
    for (size_t p = patch.row; p < patch.row + patch.rows; p += piece) {
        const miniml_cells gradient = {
            job->workspace->scratch + member * job->workspace->scratch_size,
            miniml_min(piece, patch.row + patch.rows - p), patch.width, miniml_padded(patch.width)};
        miniml_lists lists = job->present->transposed;
        lists.starts += p;
        kernels->multiply_lists(&gradient, &lists, job->deltas->values + patch.column,
                                job->deltas->stride);
        kernels->update_rows(&optimizer->update, &gradient, job->present->inputs + p,
                             job->network->parameters + at, optimizer->first + at,
                             optimizer->second ? optimizer->second + at : NULL);
    }
}

void miniml_layer_learn_present(const miniml_network *network, const miniml_activations *batch,
                                const miniml_present *present, const miniml_cells *deltas,
                                const miniml_optimizer_step *optimizer,
                                const miniml_workspace *workspace) {
    const miniml_layer *layer = &network->layers[0];
    const present_job job = {network, batch, present, deltas, optimizer, workspace};
    assert(!optimizer->sums && network->weights_at[0] == 0);
    if (miniml_layer_is_narrow(layer)) {
        for (size_t o = 0; o < layer->outputs; o++)
            learn_output(&job, o);
    } else {
        transpose_batch(present, batch);
        miniml_cover(team_for(workspace->team, layer, present->count), present->count,
                     layer->outputs, network->kernels->panel, learn_panel, &job);
    }
    miniml_layer_learn_biases(network, 0, deltas, optimizer, workspace);
}
