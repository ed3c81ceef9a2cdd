#include "network/step.h"

#include "base/random.h"

#include <string.h>

#define TAME_SQUARE 1e16F /* two such multiply to far less than a float can hold */
#define MEASURED_ROWS 128 /* a good batch for a pass that does not learn */

void miniml_pass_take(miniml_pass *pass, miniml_arena *arena, const miniml_objective *objective,
                      size_t capacity, size_t entries, miniml_team *team) {
    const miniml_network *network = objective->network;
    const size_t rows = pass->capacity = capacity;
    pass->objective = *objective;
    pass->entries = entries;
    size_t strides[2] = {0, 0};
    if (network->curves.inputs) {
        miniml_features_take(&pass->features, arena, &network->curves, rows);
        pass->feature_deltas = miniml_cells_take(arena, rows, network->layers[0].inputs);
        pass->curve_scratch =
            miniml_arena_take(arena, miniml_curves_scratch(&network->curves), sizeof(float));
    }
    miniml_activations *input = &pass->activations[0];
    if (pass->entries) {
        *input = (miniml_activations){.cells.width = network->layers[0].inputs,
                                      .lists = miniml_lists_take(arena, rows, pass->entries + 1),
                                      .listed = true};
        miniml_present_take(&pass->present, arena, pass->entries);
    } else {
        miniml_activations_take(input, arena, rows, network->layers[0].inputs);
        input->may_list = false;
    }
    for (size_t i = 0; i < network->depth; i++) {
        miniml_activations_take(&pass->activations[i + 1], arena, rows, network->layers[i].outputs);
        if (i >= pass->objective.frozen)
            strides[i % 2] = miniml_max(strides[i % 2], pass->activations[i + 1].cells.stride);
    }
    for (size_t i = 0; i < 2; i++)
        pass->deltas[i] = miniml_arena_take(arena, rows, strides[i] * sizeof(float));
    pass->weights = miniml_arena_take(arena, rows, sizeof(float));
    pass->losses = miniml_arena_take(arena, rows, sizeof(float));
    miniml_workspace_take(&pass->workspace, arena, network, pass->objective.frozen, rows, team);
}

bool miniml_pass_init(miniml_pass *pass, const miniml_objective *objective, size_t capacity,
                      size_t entries, const miniml_allocator *allocator, miniml_team *team) {
    miniml_arena arena = {NULL, 0};
    miniml_pass_take(pass, &arena, objective, capacity, entries, team);
    pass->memory = miniml_allocate(allocator, arena.used, 1);
    arena = (miniml_arena){pass->memory, 0};
    miniml_pass_take(pass, &arena, objective, capacity, entries, team);
    return pass->memory != NULL;
}

/* The gradient at the sums of layer `index`. Two buffers take turns. */
static miniml_cells deltas_of(const miniml_pass *pass, size_t index) {
    miniml_cells deltas = pass->activations[index + 1].cells;
    deltas.values = pass->deltas[index % 2];
    return deltas;
}

static miniml_dropout dropout_after(const miniml_objective *objective, const miniml_step *step,
                                    size_t index) {
    if (!step || step->dropout == 0 || index < objective->frozen || index + 1 == objective->code ||
        index + 1 == objective->network->depth)
        return (miniml_dropout){0, 0};
    return (miniml_dropout){step->dropout, (uint32_t)miniml_random(step->key, index)};
}

static bool reconstructs_a_code(const miniml_objective *objective,
                                const miniml_examples *examples) {
    return objective->frozen > 0 && !examples->classes && !examples->y;
}

/* False if a cell could not be scaled. */
static bool run_forward(miniml_pass *pass, const miniml_examples *examples, miniml_batch batch,
                        const miniml_step *step) {
    const miniml_objective *objective = &pass->objective;
    const miniml_network *network = objective->network;
    miniml_team *team = pass->workspace.team;
    const size_t last = network->depth - 1;
    const size_t noisy = reconstructs_a_code(objective, examples) ? objective->frozen : 0;
    const miniml_noise none = {0};
    const miniml_noise noise =
        step ? (miniml_noise){step->masking, step->gaussian, (uint32_t)step->key,
                              objective->input->kind == MINIML_SCALE_TFIDF && !noisy}
             : none;

    const bool scaled =
        miniml_batch_load(network->curves.inputs ? &pass->features.scaled : &pass->activations[0],
                          batch, objective->input, network, 0, noisy ? none : noise, team);
    if (network->curves.inputs) {
        miniml_features_squash(network, &pass->features);
        miniml_curves_forward(network, &pass->features, &pass->activations[0]);
    }
    if (step && pass->entries && objective->frozen == 0) {
        miniml_present_find(&pass->present, &pass->activations[0]);
        miniml_layer_wake(network, pass->present.inputs, pass->present.count, &step->sleep,
                          step->optimizer.second, team);
    }
    for (size_t i = 0; i <= last; i++) {
        miniml_activations *input = &pass->activations[i];
        if (noisy && i == noisy) { /* the clean code is the target, so set it aside first */
            memcpy(deltas_of(pass, last).values, input->cells.values,
                   batch.count * input->cells.stride * sizeof(float));
            miniml_activations_disturb(input, network->kernels, noise);
        }
        /* Every other criterion works from the last layer's sums. */
        const bool sums = i == last && miniml_head_criterion(objective->head, objective->loss) !=
                                           MINIML_CRITERION_SQUARED;
        miniml_layer_forward(network, i, input, input + 1,
                             sums ? MINIML_ACTIVATION_LINEAR : network->layers[i].activation,
                             dropout_after(objective, step, i), team);
    }
    return scaled;
}

typedef struct loss_job {
    const miniml_pass *pass;
    const miniml_examples *examples;
    size_t first;
    double row_weight;
    float smoothing;
} loss_job;

/* Leaves each row's loss in `losses`, and its gradient in the last layer's deltas. */
static void loss_rows(void *context, size_t begin, size_t end, size_t member) {
    const loss_job *job = context;
    const miniml_pass *pass = job->pass;
    const miniml_network *network = pass->objective.network;
    const miniml_objective *objective = &pass->objective;
    const miniml_criterion criterion = miniml_head_criterion(objective->head, objective->loss);
    const bool has_targets = reconstructs_a_code(objective, job->examples);
    const miniml_cells all = deltas_of(pass, network->depth - 1);
    const size_t cached_rows = 2048 / all.stride + 1;
    (void)member;
    for (size_t row = begin; row < end; row += cached_rows) {
        const miniml_cells deltas =
            miniml_cells_part(&all, row, miniml_min(cached_rows, end - row), 0, all.width);
        const float *outputs = pass->activations[network->depth].cells.values + row * all.stride;
        for (size_t r = row; r < row + deltas.rows; r++) {
            const miniml_subset *x = &job->examples->x;
            if (!has_targets)
                miniml_head_target(objective->head, objective->input, network->kernels,
                                   job->examples, miniml_subset_row(x, job->first + r),
                                   job->smoothing, all.values + r * all.stride);
            pass->weights[r] =
                (float)(job->row_weight * (double)miniml_subset_weight(x, job->first + r));
        }
        network->kernels->loss(&deltas, outputs, criterion, pass->weights + row,
                               pass->losses + row);
        if (criterion == MINIML_CRITERION_SQUARED)
            network->kernels->differentiate(&deltas, outputs, objective->head->activation, 1);
    }
}

static void learn_curves(const miniml_pass *pass, const miniml_cells *first_deltas,
                         const miniml_step *step) {
    const miniml_network *network = pass->objective.network;
    const miniml_rates *rates = step->rates;
    const miniml_cells deltas = miniml_cells_part(&pass->feature_deltas, 0, first_deltas->rows, 0,
                                                  network->layers[0].inputs);
    miniml_layer_backward(network, 0, first_deltas, &pass->activations[0], (miniml_dropout){0, 0},
                          &deltas, &pass->workspace);
    miniml_optimizer_step optimizer = step->optimizer;
    optimizer.update.l2 = 0;
    const miniml_optimizer_step rises =
        miniml_optimizer_scaled(optimizer, rates->rises, rates->rise_decay);
    const miniml_optimizer_step gates =
        miniml_optimizer_scaled(optimizer, rates->gates, rates->gate_decay);
    miniml_curves_learn(network, &pass->features, &deltas, &rises, &gates, pass->curve_scratch);
}

/* Each layer passes the gradient back before its own weights change. */
static void run_backward(const miniml_pass *pass, const miniml_step *step) {
    const miniml_objective *objective = &pass->objective;
    for (size_t i = objective->network->depth; i-- > objective->frozen;) {
        const miniml_cells deltas = deltas_of(pass, i);
        if (i > objective->frozen) {
            const miniml_cells before = deltas_of(pass, i - 1);
            miniml_layer_backward(objective->network, i, &deltas, &pass->activations[i],
                                  dropout_after(objective, step, i - 1), &before, &pass->workspace);
        } else if (objective->network->curves.inputs) {
            learn_curves(pass, &deltas, step);
        }
        const miniml_optimizer_step optimizer =
            miniml_optimizer_scaled(step->optimizer, step->rates->layers[i], 1);
        if (pass->activations[i].listed)
            miniml_layer_learn_present(objective->network, &pass->activations[i], &pass->present,
                                       &deltas, &optimizer, &pass->workspace);
        else
            miniml_layer_learn(objective->network, i, &pass->activations[i], &deltas, &optimizer,
                               &pass->workspace);
    }
}

double miniml_pass_run(miniml_pass *pass, const miniml_examples *examples, size_t first,
                       size_t count, const miniml_step *step) {
    assert(count <= pass->capacity);
    for (size_t r = 0; examples->classes && examples->x.count > MINIML_CACHED_FLOATS && r < count;
         r++)
        miniml_prefetch(examples->classes, miniml_subset_row(&examples->x, first + r));
    run_forward(pass, examples, (miniml_batch){&examples->x, first, count}, step);

    const size_t outputs = pass->activations[pass->objective.network->depth].cells.width;
    loss_job job = {pass, examples, first, step ? step->row_weight : 0, step ? step->smoothing : 0};
    miniml_team_run(miniml_team_for(pass->workspace.team, 32 * (double)count * (double)outputs),
                    count, loss_rows, &job);
    double sum = 0;
    for (size_t r = 0; r < count; r++)
        sum += (double)pass->losses[r] * (double)miniml_subset_weight(&examples->x, first + r);

    if (step)
        run_backward(pass, step);
    return sum;
}

/* Whether the values of a batch of one row are small enough to be factors of a gradient. */
static bool is_tame(const miniml_kernels *kernels, const miniml_activations *row) {
    const miniml_cells values =
        row->listed ? (miniml_cells){row->lists.values, 1, row->lists.starts[1], 0} : row->cells;
    float square = 0;
    kernels->dots(&(miniml_cells){&square, 1, 1, 1}, &values, &values);
    return square <= TAME_SQUARE;
}

bool miniml_pass_learn_row(miniml_pass *pass, const miniml_examples *example, const float *targets,
                           const miniml_step *step) {
    const miniml_network *network = pass->objective.network;
    bool tame = run_forward(pass, example, (miniml_batch){&example->x, 0, 1}, step);
    loss_rows(&(loss_job){pass, example, 0, step->row_weight, step->smoothing}, 0, 1, 0);
    const miniml_cells deltas = deltas_of(pass, network->depth - 1);
    for (size_t o = 0; targets && o < deltas.width; o++)
        deltas.values[o] = isnan(targets[o]) ? 0 : deltas.values[o];
    tame = tame && pass->losses[0] <= TAME_SQUARE;
    for (size_t i = 0; i <= network->depth; i++)
        tame = tame && is_tame(network->kernels, &pass->activations[i]);
    if (tame)
        run_backward(pass, step);
    return tame;
}

double miniml_pass_measure(miniml_pass *pass, const miniml_examples *examples) {
    const size_t count = examples->x.count;
    double sum = 0;
    for (size_t first = 0; first < count; first += pass->capacity)
        sum +=
            miniml_pass_run(pass, examples, first, miniml_min(pass->capacity, count - first), NULL);
    return sum / miniml_subset_total_weight(&examples->x);
}

miniml_status miniml_objective_measure(const miniml_objective *objective,
                                       const miniml_examples *examples,
                                       const miniml_allocator *allocator, miniml_team *team,
                                       double *loss, miniml_error *error) {
    miniml_pass pass;
    if (!miniml_pass_init(&pass, objective, miniml_min(MEASURED_ROWS, examples->x.count), 0,
                          allocator, team))
        return MINIML_NO_MEMORY(error);
    *loss = miniml_pass_measure(&pass, examples);
    miniml_release(pass.memory);
    return MINIML_OK;
}
