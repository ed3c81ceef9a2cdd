/* The gradient at a layer's input: deltas[rows x outputs] times the weights transposed. The weights
 * are never moved. There are three ways to read them where they lie, and since those sum in
 * different orders, the choice depends on nothing that differs between machines. */
#include "network/layer.h"

/* The most inputs whose gradients are worked out across the batch at once. They fit the scratch. */
#define TRANSPOSED_INPUTS MINIML_LEARNED_ROWS
#define SAMPLED_ROWS 64

/* The outputs from `first` up to `end`, and where their sums go. */
typedef struct part {
    size_t first, end;
    miniml_cells sums;
} part;

typedef struct backward_job {
    const miniml_network *network;
    size_t index;
    const miniml_cells *deltas;
    const miniml_activations *input;
    miniml_dropout dropout;
    const miniml_cells *result;
    const miniml_workspace *workspace;
    part parts[2];
    size_t part_count;
    miniml_cells transposed; /* the deltas transposed */
    size_t shares;           /* how many ways the transposed product cuts the inputs */
} backward_job;

/* Carries a patch of the result back through the activation and dropout of the layer before. */
static void finish(const backward_job *job, miniml_patch patch) {
    if (job->index == 0)
        return;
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

/* Where the weights of the patch's inputs lie in the panel after that of output `first`. After the
 * part's last panel come the next inputs of its first. */
static const float *next_weights(const backward_job *job, const part *p, size_t first,
                                 miniml_patch patch) {
    const miniml_network *network = job->network;
    first += network->kernels->panel;
    const bool wraps = first >= p->end;
    const miniml_cells next =
        miniml_network_panel(network, network->parameters, job->index, wraps ? p->first : first);
    return next.values + (patch.column + (wraps ? patch.width : 0)) * next.stride;
}

/* One dot product for each cell whose ReLU was on, and nothing for the others. The patches cover
 * the parts' sums side by side, each a whole number of words wide. */
static void backward_sampled(const void *context, miniml_patch patch, size_t member) {
    const backward_job *job = context;
    const miniml_network *network = job->network;
    const miniml_mask *mask = &job->input->mask;
    const size_t panel = network->kernels->panel;
    const size_t span = miniml_groups(job->result->width, MINIML_WORD) * MINIML_WORD;
    const part *p = &job->parts[patch.column / span];
    patch.column %= span;
    patch.width = miniml_min(patch.width, job->result->width - patch.column);
    uint64_t every[SAMPLED_ROWS];
    for (size_t r = 0; !job->input->marked && r < SAMPLED_ROWS; r++)
        every[r] = UINT64_MAX >> (MINIML_WORD - patch.width);

    for (size_t row = patch.row; row < patch.row + patch.rows; row += SAMPLED_ROWS) {
        miniml_sampled_product product = {
            .rows = miniml_min(SAMPLED_ROWS, patch.row + patch.rows - row),
            .words = job->input->marked
                         ? mask->words + patch.column / MINIML_WORD * mask->step + row
                         : every,
            .a_step = job->deltas->stride,
            .lanes = scratch_of(job, member),
        };
        for (size_t first = p->first; first < p->end; first += panel) {
            const miniml_cells weights =
                miniml_network_panel(network, network->parameters, job->index, first);
            product.width = weights.stride;
            product.a = job->deltas->values + row * product.a_step + first;
            product.b = weights.values + patch.column * weights.stride;
            product.accumulate = first > p->first;
            product.next_b = row == patch.row ? next_weights(job, p, first, patch) : NULL;
            network->kernels->multiply_sampled(&product);
        }
        const miniml_cells cells =
            miniml_cells_part(&p->sums, row, product.rows, patch.column, patch.width);
        network->kernels->collect(&cells, product.words, product.lanes);
    }
    if (job->part_count == 1)
        finish(job, patch);
}

static void transpose_deltas(const void *context, miniml_patch patch, size_t member) {
    const backward_job *job = context;
    const miniml_cells cells =
        miniml_cells_part(&job->transposed, patch.column, patch.width, 0, job->transposed.width);
    (void)member;
    job->network->kernels->transpose(&cells, job->deltas->values + patch.column,
                                     job->deltas->stride);
}

/* The transposed product: weights are broadcast, and vectors run across the batch. */
static void backward_transposed(const backward_job *job, const part *p, miniml_patch patch,
                                size_t member) {
    const miniml_network *network = job->network;
    const size_t panel = network->kernels->panel;
    for (size_t row = 0; row < job->deltas->rows; row += panel) {
        const size_t rows = miniml_min(panel, job->deltas->rows - row);
        float *sums = scratch_of(job, member);
        for (size_t first = p->first; first < p->end; first += panel) {
            const miniml_cells weights =
                miniml_network_panel(network, network->parameters, job->index, first);
            const miniml_ahead next = {{next_weights(job, p, first, patch), NULL, NULL},
                                       1,
                                       patch.width * weights.stride,
                                       false};
            miniml_block block =
                miniml_block_of(patch.width, weights.width, miniml_padded(rows),
                                weights.values + patch.column * weights.stride, weights.stride, 1);
            block.b = job->transposed.values + first * job->transposed.stride + row;
            block.b_step = job->transposed.stride;
            block.c = sums;
            block.accumulate = first > p->first;
            block.ahead = network->size > MINIML_CACHED_FLOATS && row == 0 ? &next : NULL;
            network->kernels->multiply(&block);
        }
        const miniml_cells cells =
            miniml_cells_part(&p->sums, row, rows, patch.column, patch.width);
        network->kernels->transpose(&cells, sums, miniml_padded(rows));
        if (job->part_count == 1)
            finish(job, (miniml_patch){row, rows, patch.column, patch.width});
    }
}

/* The shares are whole lines of inputs, and as equal as can be, so that members end together. */
static void transposed_shares(void *context, size_t begin, size_t end, size_t member) {
    const backward_job *job = context;
    const size_t inputs = job->result->width;
    const uint64_t lines = miniml_groups(inputs, MINIML_LINE);
    for (size_t item = begin; item < end; item++) {
        const size_t share = item % job->shares;
        const size_t first = (size_t)(lines * share / job->shares) * MINIML_LINE;
        const size_t last = (size_t)(lines * (share + 1) / job->shares) * MINIML_LINE;
        backward_transposed(job, &job->parts[item / job->shares],
                            (miniml_patch){0, 1, first, miniml_min(last, inputs) - first}, member);
    }
}

/* The other two products give each core some of the outputs, and a weight that another core has
 * read is slow to update, above all from another die. So a large layer's sum is made in two halves
 * of its outputs, which are then added. More parts would cost more in sums than they save. */
static void cut_outputs(backward_job *job) {
    const size_t outputs = job->deltas->width;
    const size_t middle = miniml_groups(outputs, 2 * MINIML_MAX_PANEL) * MINIML_MAX_PANEL;
    const bool halved = miniml_halving_pays(job->deltas->rows, job->result->width, outputs);
    job->part_count = halved ? 2 : 1;
    job->parts[0] = (part){0, halved ? middle : outputs, *job->result};
    job->parts[1] = (part){middle, outputs, *job->result};
    job->parts[1].sums.values = job->workspace->second_half;
}

static void add_halves(const void *context, miniml_patch patch, size_t member) {
    const backward_job *job = context;
    (void)member;
    for (size_t r = patch.row; r < patch.row + patch.rows; r++) {
        const size_t at = r * job->result->stride + patch.column;
        job->network->kernels->combine(job->result->values + at, job->result->values + at,
                                       job->parts[1].sums.values + at, 1, MINIML_ADD_MULTIPLE,
                                       patch.width);
    }
    finish(job, patch);
}

void miniml_layer_backward(const miniml_network *network, size_t index, const miniml_cells *deltas,
                           const miniml_activations *input, miniml_dropout dropout,
                           const miniml_cells *input_deltas, const miniml_workspace *workspace) {
    const miniml_layer *layer = &network->layers[index];
    const size_t rows = deltas->rows;
    miniml_team *team = miniml_layer_team(workspace->team, layer, rows);
    const size_t panel = network->kernels->panel;
    backward_job job; /* set field by field, for the reason that miniml_block_of gives */
    job.network = network;
    job.index = index;
    job.deltas = deltas;
    job.input = input;
    job.dropout = dropout;
    job.result = input_deltas;
    job.workspace = workspace;
    if (miniml_layer_is_narrow(layer)) {
        miniml_cover(team, rows, layer->inputs, panel, backward_narrow, &job);
        return;
    }
    cut_outputs(&job);
    if (miniml_sampling_pays(input->density, rows, layer->outputs)) {
        const size_t words = job.part_count * miniml_groups(layer->inputs, MINIML_WORD);
        miniml_cover(team, rows, words * MINIML_WORD, MINIML_WORD, backward_sampled, &job);
    } else {
        const size_t members = miniml_groups(miniml_team_size(team), job.part_count);
        job.transposed =
            (miniml_cells){workspace->transposed_deltas, layer->outputs, rows, miniml_stride(rows)};
        job.shares = miniml_min(miniml_groups(layer->inputs, members * TRANSPOSED_INPUTS) * members,
                                miniml_groups(layer->inputs, MINIML_LINE));
        miniml_cover(miniml_team_for(team, 16 * (double)rows * (double)layer->outputs), 1,
                     layer->outputs, MINIML_MAX_PANEL, transpose_deltas, &job);
        miniml_team_run(team, job.part_count * job.shares, transposed_shares, &job);
    }
    if (job.part_count == 2)
        miniml_cover(team, rows, layer->inputs, panel, add_halves, &job);
}

void miniml_workspace_take(miniml_workspace *workspace, miniml_arena *arena,
                           const miniml_network *network, size_t first, size_t rows,
                           miniml_team *team) {
    size_t inputs = 0;
    size_t outputs = 0; /* of the layers that need the two ways for wide layers */
    size_t stride = 0;  /* of their inputs */
    for (size_t i = first; i < network->depth; i++) {
        inputs = miniml_max(inputs, network->layers[i].inputs);
        if ((i > first || network->curves.inputs) && !miniml_layer_is_narrow(&network->layers[i])) {
            outputs = miniml_max(outputs, network->layers[i].outputs);
            stride = miniml_max(stride, miniml_stride(network->layers[i].inputs));
        }
    }
    const size_t lanes = outputs ? miniml_min(rows, SAMPLED_ROWS) * MINIML_WORD * MINIML_LINE : 0;
    workspace->team = team;
    workspace->scratch_size = miniml_max(lanes, (size_t)MINIML_LEARNED_ROWS * MINIML_MAX_PANEL);
    workspace->scratch =
        miniml_arena_take(arena, miniml_team_size(team), workspace->scratch_size * sizeof(float));
    workspace->transposed_deltas =
        miniml_arena_take(arena, outputs, miniml_times(miniml_stride(rows), sizeof(float)));
    workspace->second_half =
        miniml_arena_take(arena, miniml_min(rows, outputs / 2), stride * sizeof(float));
    workspace->transposed_mask =
        miniml_arena_take(arena, inputs, miniml_groups(rows, MINIML_WORD) * sizeof(uint64_t));
}
