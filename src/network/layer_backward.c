/* The gradient at a layer's input: deltas[rows x outputs] times the weights transposed. The weights
 * are never moved. There are three ways to read them where they lie, and since those sum in
 * different orders, the choice depends on nothing that differs between machines. */
#include "network/layer.h"

/* The most inputs whose gradients are worked out across the batch at once. They fit the scratch. */
#define TURNED_INPUTS MINIML_LEARNED_ROWS
#define SAMPLED_ROWS 64

typedef struct backward_job {
    const miniml_network *network;
    size_t index;
    const miniml_cells *deltas;
    const miniml_units *input;
    miniml_dropout dropout;
    const miniml_cells *result;
    const miniml_workspace *workspace;
    miniml_cells turned; /* the deltas transposed */
    size_t shares;       /* how many ways the turned product cuts the inputs */
} backward_job;

/* Carries a patch of the result back through the activation and dropout of the layer before. */
static void finish(const backward_job *job, miniml_patch patch) {
    const miniml_kernels *kernels = job->network->kernels;
    const int activation = job->network->layers[job->index - 1].activation;
    const miniml_cells cells =
        miniml_cells_part(job->result, patch.row, patch.rows, patch.column, patch.width);
    kernels->differentiate(&cells, job->input->cells.values + (cells.values - job->result->values),
                           activation, 1 / (1 - job->dropout.share));
    /* The other two have no slope where their output is 0. */
    if (job->dropout.share > 0 &&
        (activation == MINIML_ACTIVATION_TANH || activation == MINIML_ACTIVATION_LINEAR))
        miniml_dropout_apply(kernels, &cells, job->dropout, patch, job->result->width, 1);
}

static float *scratch_of(const backward_job *job, size_t member) {
    return job->workspace->scratch + member * job->workspace->scratch_size;
}

/* A narrow layer's weights already have one row an output. */
static void backward_narrow(const void *context, miniml_patch patch, size_t member) {
    const backward_job *job = context;
    const miniml_network *network = job->network;
    const miniml_cells weights = miniml_network_panel(network, network->parameters, job->index, 0);
    (void)member;
    miniml_block block = miniml_block_of(patch.rows, weights.rows, miniml_padded(patch.width),
                                         job->deltas->values + patch.row * job->deltas->stride,
                                         job->deltas->stride, 1);
    block.b = weights.values + patch.column;
    block.b_step = weights.stride;
    block.c = job->result->values + patch.row * job->result->stride + patch.column;
    block.c_step = job->result->stride;
    network->kernels->multiply(&block);
    finish(job, patch);
}

/* Where the weights of `count` inputs from `input` on lie in the panel after that of output
 * `first`. After the last panel come the next inputs of the first. */
static const float *next_weights(const backward_job *job, size_t first, size_t input,
                                 size_t count) {
    const miniml_network *network = job->network;
    first += network->kernels->panel;
    const bool wraps = first >= job->deltas->width;
    const miniml_cells next =
        miniml_network_panel(network, network->parameters, job->index, wraps ? 0 : first);
    return next.values + (wraps ? input + count : input) * next.stride;
}

/* One dot product for each cell whose ReLU was on, and nothing for the others. */
static void backward_sampled(const void *context, miniml_patch patch, size_t member) {
    const backward_job *job = context;
    const miniml_network *network = job->network;
    const miniml_mask *mask = &job->input->mask;
    const size_t panel = network->kernels->panel;
    uint64_t every[SAMPLED_ROWS];
    for (size_t r = 0; !job->input->marked && r < SAMPLED_ROWS; r++)
        every[r] = UINT64_MAX >> (MINIML_WORD - patch.width);

    for (size_t row = patch.row; row < patch.row + patch.rows; row += SAMPLED_ROWS) {
        miniml_samples samples = {
            .rows = miniml_min(SAMPLED_ROWS, patch.row + patch.rows - row),
            .words = job->input->marked
                         ? mask->words + patch.column / MINIML_WORD * mask->step + row
                         : every,
            .a_step = job->deltas->stride,
            .lanes = scratch_of(job, member),
        };
        for (size_t first = 0; first < job->deltas->width; first += panel) {
            const miniml_cells weights =
                miniml_network_panel(network, network->parameters, job->index, first);
            samples.width = weights.stride;
            samples.a = job->deltas->values + row * samples.a_step + first;
            samples.b = weights.values + patch.column * weights.stride;
            samples.accumulate = first > 0;
            samples.next_b =
                row == patch.row ? next_weights(job, first, patch.column, patch.width) : NULL;
            network->kernels->sample(&samples);
        }
        const miniml_cells cells =
            miniml_cells_part(job->result, row, samples.rows, patch.column, patch.width);
        network->kernels->collect(&cells, samples.words, samples.lanes);
    }
    finish(job, patch);
}

static void turn_deltas(const void *context, miniml_patch patch, size_t member) {
    const backward_job *job = context;
    const miniml_cells part =
        miniml_cells_part(&job->turned, patch.column, patch.width, 0, job->turned.width);
    (void)member;
    job->network->kernels->transpose(&part, job->deltas->values + patch.column,
                                     job->deltas->stride);
}

/* The transposed product: weights are broadcast, and vectors run across the batch. */
static void backward_turned(const backward_job *job, miniml_patch patch, size_t member) {
    const miniml_network *network = job->network;
    const size_t panel = network->kernels->panel;
    for (size_t row = 0; row < job->deltas->rows; row += panel) {
        const size_t rows = miniml_min(panel, job->deltas->rows - row);
        float *sums = scratch_of(job, member);
        for (size_t first = 0; first < job->deltas->width; first += panel) {
            const miniml_cells weights =
                miniml_network_panel(network, network->parameters, job->index, first);
            const miniml_ahead next = {
                {next_weights(job, first, patch.column, patch.width), NULL, NULL},
                1,
                patch.width * weights.stride,
                false};
            miniml_block block =
                miniml_block_of(patch.width, weights.width, miniml_padded(rows),
                                weights.values + patch.column * weights.stride, weights.stride, 1);
            block.b = job->turned.values + first * job->turned.stride + row;
            block.b_step = job->turned.stride;
            block.c = sums;
            block.accumulate = first > 0;
            block.ahead = network->size > MINIML_CACHED_FLOATS && row == 0 ? &next : NULL;
            network->kernels->multiply(&block);
        }
        const miniml_cells cells =
            miniml_cells_part(job->result, row, rows, patch.column, patch.width);
        network->kernels->transpose(&cells, sums, miniml_padded(rows));
        finish(job, (miniml_patch){row, rows, patch.column, patch.width});
    }
}

/* The shares are whole lines of inputs, and as equal as can be, so that members end together. */
static void turned_shares(void *context, size_t begin, size_t end, size_t member) {
    const backward_job *job = context;
    const size_t inputs = job->result->width;
    const uint64_t lines = miniml_groups(inputs, MINIML_LINE);
    for (size_t share = begin; share < end; share++) {
        const size_t first = (size_t)(lines * share / job->shares) * MINIML_LINE;
        const size_t last = (size_t)(lines * (share + 1) / job->shares) * MINIML_LINE;
        backward_turned(job, (miniml_patch){0, 1, first, miniml_min(last, inputs) - first}, member);
    }
}

/* Compares the two ways' cycles for one input, on a machine of 16 lanes. */
static bool sampling_pays(const miniml_units *input, size_t outputs) {
    const double rows = (double)input->cells.rows;
    const double sampled = (double)input->density * rows * ((double)outputs * 0.05 + 8);
    const double turned = (double)miniml_padded(input->cells.rows) * ((double)outputs / 32 + 0.3);
    return sampled < turned;
}

void miniml_layer_backward(const miniml_network *network, size_t index, const miniml_cells *deltas,
                           const miniml_units *input, miniml_dropout dropout,
                           const miniml_cells *input_deltas, const miniml_workspace *workspace) {
    const miniml_layer *layer = &network->layers[index];
    const size_t rows = deltas->rows;
    miniml_team *team = miniml_layer_team(workspace->team, layer, rows);
    backward_job job = {
        network,   index,
        deltas,    input,
        dropout,   input_deltas,
        workspace, {workspace->turned_deltas, layer->outputs, rows, miniml_stride(rows)},
        0};
    if (miniml_layer_is_narrow(layer)) {
        miniml_cover(team, rows, layer->inputs, network->kernels->panel, backward_narrow, &job);
    } else if (sampling_pays(input, layer->outputs)) {
        miniml_cover(team, rows, layer->inputs, MINIML_WORD, backward_sampled, &job);
    } else {
        const size_t members = miniml_team_size(team);
        job.shares = miniml_min(miniml_groups(layer->inputs, members * TURNED_INPUTS) * members,
                                miniml_groups(layer->inputs, MINIML_LINE));
        miniml_cover(miniml_team_for(team, 16 * (double)rows * (double)layer->outputs), 1,
                     layer->outputs, MINIML_MAX_PANEL, turn_deltas, &job);
        miniml_team_run(team, job.shares, turned_shares, &job);
    }
}

void miniml_workspace_take(miniml_workspace *workspace, miniml_arena *arena,
                           const miniml_network *network, size_t first, size_t rows,
                           miniml_team *team) {
    size_t inputs = 0;
    size_t outputs = 0; /* of the layers that need the two ways for wide layers */
    for (size_t i = first; i < network->depth; i++) {
        inputs = miniml_max(inputs, network->layers[i].inputs);
        if (i > first && !miniml_layer_is_narrow(&network->layers[i]))
            outputs = miniml_max(outputs, network->layers[i].outputs);
    }
    const size_t lanes = outputs ? miniml_min(rows, SAMPLED_ROWS) * MINIML_WORD * MINIML_LINE : 0;
    workspace->team = team;
    workspace->scratch_size = miniml_max(lanes, (size_t)MINIML_LEARNED_ROWS * MINIML_MAX_PANEL);
    workspace->scratch =
        miniml_arena_take(arena, miniml_team_size(team), workspace->scratch_size * sizeof(float));
    workspace->turned_deltas =
        miniml_arena_take(arena, outputs, miniml_times(miniml_stride(rows), sizeof(float)));
    workspace->turned_mask =
        miniml_arena_take(arena, inputs, miniml_groups(rows, MINIML_WORD) * sizeof(uint64_t));
}
