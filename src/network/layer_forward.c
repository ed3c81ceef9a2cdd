#include "network/layer.h"

void miniml_activations_settle(miniml_activations *activations, const miniml_kernels *kernels,
                               bool marked) {
    const miniml_cells *cells = &activations->cells;
    activations->marked = marked;
    activations->density =
        marked ? (float)kernels->count(activations->mask, cells->rows, cells->width) /
                     ((float)cells->rows * (float)cells->width)
               : 1;
}

typedef struct forward_job {
    const miniml_network *network;
    size_t index;
    const miniml_activations *input;
    const miniml_activations *output;
    int activation;
    miniml_dropout dropout;
    bool skips, marks;
} forward_job;

static void multiply_listed(const forward_job *job, miniml_patch patch, const miniml_cells *weights,
                            const miniml_cells *output) {
    const miniml_kernels *kernels = job->network->kernels;
    miniml_lists lists = job->input->lists;
    lists.starts += patch.row;
    if (miniml_layer_is_narrow(&job->network->layers[job->index]))
        kernels->dot_lists(output, &lists, weights);
    else
        kernels->multiply_lists(output, &lists, weights->values, weights->stride);
}

static void multiply_cells(const forward_job *job, miniml_patch patch, const miniml_cells *weights,
                           const miniml_cells *output) {
    const miniml_network *network = job->network;
    const miniml_cells *all = &job->input->cells;
    const miniml_cells input = miniml_cells_part(all, patch.row, patch.rows, 0, all->width);
    if (miniml_layer_is_narrow(&network->layers[job->index])) {
        network->kernels->dots(output, &input, weights);
        return;
    }
    miniml_block block =
        miniml_block_of(patch.rows, input.width, weights->stride, input.values, input.stride, 1);
    if (job->skips)
        block.mask = (miniml_mask){job->input->mask.words + patch.row, job->input->mask.step};
    block.b = weights->values;
    block.c = output->values;
    block.c_step = output->stride;
    block.cold = network->size > MINIML_CACHED_FLOATS;
    network->kernels->multiply(&block);
}

static void forward_patch(const void *context, miniml_patch patch, size_t member) {
    const forward_job *job = context;
    const miniml_network *network = job->network;
    const miniml_kernels *kernels = network->kernels;
    const miniml_cells output =
        miniml_cells_part(&job->output->cells, patch.row, patch.rows, patch.column, patch.width);
    const miniml_cells weights =
        miniml_network_panel(network, network->parameters, job->index, patch.column);
    (void)member;
    if (job->input->listed)
        multiply_listed(job, patch, &weights, &output);
    else
        multiply_cells(job, patch, &weights, &output);

    kernels->activate(&output, miniml_network_biases(network, job->index) + patch.column,
                      job->activation);
    if (job->dropout.share > 0)
        miniml_dropout_apply(kernels, &output, job->dropout, patch, job->output->cells.width,
                             1 / (1 - job->dropout.share));
    if (job->marks) {
        const miniml_mask *mask = &job->output->mask;
        kernels->mark(&output, (miniml_mask){mask->words + patch.column / MINIML_WORD * mask->step +
                                                 patch.row,
                                             mask->step});
    }
}

void miniml_layer_forward(const miniml_network *network, size_t index,
                          const miniml_activations *input, miniml_activations *output,
                          int activation, miniml_dropout dropout, miniml_team *team) {
    const miniml_kernels *kernels = network->kernels;
    const miniml_layer *layer = &network->layers[index];
    const size_t rows = input->cells.rows;
    const bool softmax = activation == MINIML_ACTIVATION_SOFTMAX;
    const forward_job job = {
        .network = network,
        .index = index,
        .input = input,
        .output = output,
        .activation = softmax ? MINIML_ACTIVATION_LINEAR : activation,
        .dropout = dropout,
        .skips = miniml_skips_zeros(input, kernels, rows, layer->outputs),
        .marks = activation == MINIML_ACTIVATION_RELU && layer->outputs >= MINIML_MARKED_WIDTH &&
                 index + 1 < network->depth && !miniml_layer_is_narrow(layer + 1),
    };
    output->cells.rows = rows;
    output->sparse = false;
    team =
        input->listed
            ? miniml_team_for(team, 4 * (double)input->lists.starts[rows] * (double)layer->outputs)
            : miniml_layer_team(team, layer, rows);
    miniml_cover(team, rows, layer->outputs, kernels->panel, forward_patch, &job);
    if (softmax)
        kernels->activate(&output->cells, NULL, activation);
    miniml_activations_settle(output, kernels, job.marks);
}
