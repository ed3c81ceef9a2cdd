/* The gradient of a layer's weights, input[rows x inputs] transposed times deltas[rows x outputs],
 * and the step that follows. The whole gradient is never stored. */
#include "network/layer.h"

typedef struct learn_job {
    const miniml_network *network;
    size_t index;
    const miniml_cells *input;
    miniml_mask transposed_mask; /* has words if zeros are skipped */
    const miniml_cells *deltas;
    const miniml_optimizer_step *optimizer;
    const miniml_workspace *workspace;
} learn_job;

/* Works out a block of the gradient, for the parameters that start at `at`, and ends it. */
static void learn_block(const learn_job *job, miniml_block *block, size_t at,
                        const miniml_update *update, size_t member) {
    const miniml_network *network = job->network;
    const miniml_optimizer_step *optimizer = job->optimizer;
    block->accumulate = optimizer->sums != NULL;
    block->c = optimizer->sums ? optimizer->sums + at
                               : job->workspace->scratch + member * job->workspace->scratch_size;
    network->kernels->multiply(block);
    if (!optimizer->sums)
        miniml_optimizer_apply(network, optimizer, update, block->c, at,
                               block->rows * block->width);
}

/* A bias is a weight on an input of 1, which no penalty touches. */
static void learn_biases(const learn_job *job, size_t column, size_t width, size_t member) {
    const float one = 1;
    miniml_update update = job->optimizer->update;
    update.l2 = 0;
    update.shrink = 1;
    miniml_block block = miniml_block_of(1, job->deltas->rows, miniml_padded(width), &one, 0, 0);
    block.b = job->deltas->values + column;
    block.b_step = job->deltas->stride;
    learn_block(job, &block, job->network->biases_at[job->index] + column, &update, member);
}

void miniml_layer_learn_biases(const miniml_network *network, size_t index,
                               const miniml_cells *deltas, const miniml_optimizer_step *optimizer,
                               const miniml_workspace *workspace) {
    const learn_job job = {network, index, NULL, {NULL, 0}, deltas, optimizer, workspace};
    const size_t panel = network->kernels->panel;
    for (size_t column = 0; column < deltas->width; column += panel)
        learn_biases(&job, column, miniml_min(panel, deltas->width - column), 0);
}

/* Here a patch's rows are outputs, and its columns are inputs. */
static void learn_narrow(const void *context, miniml_patch patch, size_t member) {
    const learn_job *job = context;
    const size_t stride = miniml_padded(job->input->width);
    for (size_t o = patch.row; o < patch.row + patch.rows; o++) {
        miniml_block block = miniml_block_of(1, job->deltas->rows, miniml_padded(patch.width),
                                             job->deltas->values + o, 0, job->deltas->stride);
        block.b = job->input->values + patch.column;
        block.b_step = job->input->stride;
        learn_block(job, &block, job->network->weights_at[job->index] + o * stride + patch.column,
                    &job->optimizer->update, member);
    }
    if (patch.row == 0 && patch.column == 0)
        learn_biases(job, 0, job->deltas->width, member);
}

/* Here a patch's rows are inputs, and its columns are outputs. */
static void learn_wide(const void *context, miniml_patch patch, size_t member) {
    const learn_job *job = context;
    const size_t width = miniml_padded(patch.width);
    const size_t start = job->network->weights_at[job->index] + patch.column * job->input->width;
    const bool cold = job->network->size > MINIML_CACHED_FLOATS && !job->optimizer->sums;
    /* The backward product may have had other cores read these weights. */
    const bool shared = job->workspace->team && job->index > 0;
    const size_t piece = cold ? MINIML_LEARNED_ROWS / 2 : MINIML_LEARNED_ROWS;
    for (size_t i = patch.row; i < patch.row + patch.rows; i += piece) {
        miniml_block block =
            miniml_block_of(miniml_min(piece, patch.row + patch.rows - i), job->deltas->rows, width,
                            job->input->values + i, 1, job->input->stride);
        if (job->transposed_mask.words)
            block.mask = (miniml_mask){job->transposed_mask.words + i, job->transposed_mask.step};
        block.b = job->deltas->values + patch.column;
        block.b_step = job->deltas->stride;
        miniml_ahead ahead;
        if (cold) {
            const miniml_optimizer_step *optimizer = job->optimizer;
            const size_t next = start + (i + block.rows) * width;
            ahead = (miniml_ahead){{job->network->parameters + next, optimizer->first + next,
                                    miniml_beyond(optimizer->second, next)},
                                   optimizer->update.optimizer == MINIML_OPTIMIZER_ADAMW ? 3 : 2,
                                   piece * width,
                                   shared};
            block.ahead = &ahead;
        }
        learn_block(job, &block, start + i * width, &job->optimizer->update, member);
    }
    if (patch.row == 0)
        learn_biases(job, patch.column, patch.width, member);
}

void miniml_layer_learn(const miniml_network *network, size_t index,
                        const miniml_activations *input, const miniml_cells *deltas,
                        const miniml_optimizer_step *optimizer, const miniml_workspace *workspace) {
    const miniml_layer *layer = &network->layers[index];
    const size_t panel = network->kernels->panel;
    miniml_team *team = miniml_layer_team(workspace->team, layer, deltas->rows);
    learn_job job = {network, index,     &input->cells, {NULL, layer->inputs},
                     deltas,  optimizer, workspace};
    if (miniml_layer_is_narrow(layer)) {
        miniml_cover(team, layer->outputs, layer->inputs, panel, learn_narrow, &job);
        return;
    }
    if (miniml_skips_zeros(input, network->kernels, layer->inputs, layer->outputs)) {
        job.transposed_mask.words = workspace->transposed_mask;
        miniml_mask_transpose(job.transposed_mask, input->mask, deltas->rows, layer->inputs);
    }
    miniml_cover(team, layer->inputs, layer->outputs, panel, learn_wide, &job);
}
