/* Each input's share of a row's answer. The work follows the inputs that differ from the typical
 * row's, so a sparse row costs no more here, for its width, than it does to predict. */
#include "models/explain.h"

#include "network/batch.h"

#include <string.h>

/* ---- A classifier or regressor ---- */

static void take_paths(miniml_explainer *e, miniml_arena *arena) {
    const miniml_network *network = &e->model->network;
    const size_t width = network->layers[0].inputs;
    if (network->curves.inputs)
        miniml_features_take(&e->features, arena, &network->curves, 1);
    else
        miniml_activations_take(&e->features.scaled, arena, 1, width);
    e->members = miniml_arena_take(arena, network->members, sizeof *e->members);
    for (size_t m = 0; m < network->members; m++) {
        miniml_member_path measured, *member = e->members ? &e->members[m] : &measured;
        miniml_path_take(&member->path, arena, network, m);
        if (network->curves.inputs) {
            miniml_activations_take(&member->input, arena, 1, width);
            member->start = miniml_arena_take(arena, miniml_padded(width), sizeof(float));
        }
    }
    e->typical_scaled = miniml_arena_take(arena, miniml_padded(width), sizeof(float));
    e->typical_inputs = miniml_arena_take(arena, width, sizeof(uint32_t));
    e->listed = miniml_arena_take(arena, width + 1, sizeof(uint32_t));
    e->difference = miniml_arena_take(arena, miniml_padded(width), sizeof(float));
    e->sums = miniml_cells_take(arena, 2, e->model->head.units);
    e->units = miniml_cells_take(arena, 2, e->model->head.units);
    e->slopes = miniml_arena_take(arena, miniml_padded(miniml_max(width + 1, e->model->head.units)),
                                  sizeof(float));
    e->change = miniml_arena_take(arena, miniml_padded(width), sizeof(float));
    e->mask = (miniml_mask){
        miniml_arena_take(arena, miniml_groups(width, MINIML_WORD), sizeof(uint64_t)), 1};
}

/* Visits the scaled cells that are not 0 in the row or in the typical one, in order. */
static void list_sparse(miniml_explainer *e, const miniml_row *row) {
    const size_t count = miniml_transform_list(&e->model->input, row, e->listed, e->slopes);
    e->changed_count = 0;
    for (size_t i = 0, j = 0; i < count || j < e->typical_count;) {
        const uint32_t own = i < count ? e->listed[i] : UINT32_MAX;
        const uint32_t typical = j < e->typical_count ? e->typical_inputs[j] : UINT32_MAX;
        const uint32_t input = own < typical ? own : typical;
        e->difference[input] = (input == own ? e->slopes[i++] : 0) - e->typical_scaled[input];
        j += input == typical;
        if (e->difference[input] != 0)
            e->changed[e->changed_count++] = input;
    }
}

static void list_dense(miniml_explainer *e) {
    const miniml_kernels *kernels = e->model->network.kernels;
    const size_t width = e->model->input.width;
    kernels->combine(e->difference, e->features.scaled.cells.values, e->typical_scaled, -1,
                     MINIML_ADD_MULTIPLE, miniml_padded(width));
    kernels->mark(&(miniml_cells){e->difference, 1, width, miniml_padded(width)}, e->mask);
    e->changed_count = kernels->list(e->changed, e->mask, width);
}

/* Brings `units` up to date with `sums`. */
static void activate(miniml_explainer *e, bool for_answers) {
    const miniml_kernels *kernels = e->model->network.kernels;
    kernels->copy(&e->units, e->sums.values, e->sums.stride);
    miniml_head_activate(&e->model->head, kernels, &e->units, for_answers);
}

static bool run_paths(miniml_explainer *e, const miniml_matrix *x, size_t number) {
    const miniml_model *model = e->model;
    const miniml_network *network = &model->network;
    const miniml_subset rows = {x, NULL, x->rows, NULL};
    if (!miniml_batch_load(&e->features.scaled, (miniml_batch){&rows, number, 1}, &model->input,
                           network, 0, (miniml_noise){0}, NULL))
        return false;
    if (network->curves.inputs)
        miniml_features_squash(network, &e->features);

    float *sums = e->sums.values + e->sums.stride;
    memset(sums, 0, e->sums.stride * sizeof *sums);
    for (miniml_member_path *m = e->members; m < e->members + network->members; m++) {
        if (network->curves.inputs)
            miniml_curves_forward(&m->path.network, &e->features, &m->input);
        miniml_path_forward(&m->path, network->curves.inputs ? &m->input : &e->features.scaled);
        network->kernels->combine(sums, sums, miniml_path_sums(&m->path, MINIML_PATH_STEPS),
                                  1 / (float)network->members, MINIML_ADD_MULTIPLE, e->sums.width);
    }
    const miniml_row row = miniml_row_of(x, number);
    if (row.sparse)
        list_sparse(e, &row);
    else
        list_dense(e);
    activate(e, true);
    return miniml_head_answer(&model->head, e->units.values + e->units.stride, e->answers);
}

/* Leaves in `change` a member's shares for a run of its first layer's inputs. */
static bool divide_run(miniml_explainer *e, const miniml_member_path *member, size_t first,
                       size_t count) {
    const miniml_kernels *kernels = e->model->network.kernels;
    miniml_path_slopes(&member->path, first, count, e->slopes);
    if (member->start)
        kernels->combine(e->difference + first, member->input.cells.values + first,
                         member->start + first, -1, MINIML_ADD_MULTIPLE, count);
    return kernels->combine(e->change, e->difference + first, e->slopes, 0, MINIML_MULTIPLY, count);
}

/* The length of the run of neighbouring inputs that the list starts with. As the list ascends, a
 * line of entries is such a run if its ends are. */
static size_t run_length(const uint32_t *inputs, size_t count) {
    size_t length = 1;
    while (length + MINIML_LINE <= count &&
           inputs[length + MINIML_LINE - 1] - inputs[0] == length + MINIML_LINE - 1)
        length += MINIML_LINE;
    while (length < count && inputs[length] - inputs[0] == length)
        length++;
    return length;
}

static bool divide_paths(miniml_explainer *e, size_t output) {
    const miniml_network *network = &e->model->network;
    const miniml_curves *curves = &network->curves;
    miniml_member_path *const end = e->members + network->members;
    activate(e, false);
    miniml_head_slopes(&e->model->head, &e->sums, e->units.values, output, e->slopes);
    network->kernels->combine(e->slopes, e->slopes, NULL, 1 / (float)network->members, MINIML_SCALE,
                              e->sums.width);
    for (miniml_member_path *m = e->members; m < end; m++)
        miniml_path_backward(&m->path, e->slopes);

    bool finite = true;
    for (size_t i = 0, count = 0; i < e->changed_count; i += count) {
        float *parts = e->parts + e->changed[i];
        count = run_length(e->changed + i, e->changed_count - i);
        memset(parts, 0, count * sizeof *parts);
        for (const miniml_member_path *m = e->members; m < end; m++) {
            finite &= divide_run(e, m, e->changed[i], count);
            network->kernels->combine(parts, parts, e->change, 1, MINIML_ADD_MULTIPLE, count);
        }
    }
    for (const miniml_member_path *m = e->members; curves->count > 0 && m < end; m++) {
        finite &= divide_run(e, m, curves->inputs, 2 * curves->count);
        for (size_t c = 0; c < curves->count; c++)
            e->parts[curves->columns[c]] += e->change[c] + e->change[curves->count + c];
    }
    return finite;
}

static void anchor_paths(miniml_explainer *e) {
    const miniml_model *model = e->model;
    for (miniml_member_path *m = e->members; m < e->members + model->network.members; m++) {
        miniml_path_anchor(&m->path);
        if (m->start)
            memcpy(m->start, m->input.cells.values, m->input.cells.width * sizeof *m->start);
    }
    memcpy(e->typical_scaled, e->features.scaled.cells.values, model->input.width * sizeof(float));
    for (size_t i = 0; i < model->input.width; i++)
        if (e->typical_scaled[i] != 0)
            e->typical_inputs[e->typical_count++] = (uint32_t)i;
    memcpy(e->sums.values, e->sums.values + e->sums.stride, e->sums.stride * sizeof(float));
}

/* ---- A model that rebuilds its inputs, whose error is a sum over them ---- */

static bool run_output(miniml_explainer *e, miniml_output output, const miniml_row *row,
                       float *result) {
    return (row->sparse ? miniml_model_run_sparse_row(e->model, output, row->indexes, row->values,
                                                      row->count, result, e->scratch, NULL)
                        : miniml_model_run_row(e->model, output, row->values, result, e->scratch,
                                               NULL)) == MINIML_OK;
}

static bool run_errors(miniml_explainer *e, const miniml_row *row) {
    const size_t width = e->model->input.width;
    if (!run_output(e, MINIML_OUTPUT_ERROR, row, e->answers) ||
        !run_output(e, MINIML_OUTPUT_ERROR_SHARES, row, e->parts))
        return false;
    for (size_t i = 0; i < width; i++) {
        e->parts[i] -= e->typical_parts[i];
        e->changed[i] = (uint32_t)i;
    }
    e->changed_count = width;
    return true;
}

/* ---- Any model ---- */

void miniml_explainer_take(miniml_explainer *e, miniml_arena *arena) {
    const miniml_model *model = e->model;
    const size_t width = miniml_padded(model->input.width);
    const size_t answers = miniml_head_answers(&model->head);
    e->parts = miniml_arena_take(arena, width, sizeof(float));
    e->changed = miniml_arena_take(arena, width + MINIML_LINE, sizeof(uint32_t));
    e->answers = miniml_arena_take(arena, answers, sizeof(float));
    e->typical_answers = miniml_arena_take(arena, answers, sizeof(float));
    if (miniml_is_supervised(model->head.kind)) {
        take_paths(e, arena);
        return;
    }
    e->scratch = miniml_arena_take(arena, miniml_model_scratch_size(model), 1);
    e->typical_parts = miniml_arena_take(arena, width, sizeof(float));
}

bool miniml_explainer_run(miniml_explainer *e, const miniml_matrix *x, size_t row) {
    const miniml_row cells = miniml_row_of(x, row);
    return e->members ? run_paths(e, x, row) : run_errors(e, &cells);
}

bool miniml_explainer_divide(miniml_explainer *e, size_t output) {
    return !e->members || divide_paths(e, output);
}

void miniml_explainer_anchor(miniml_explainer *e) {
    memcpy(e->typical_answers, e->answers, miniml_head_answers(&e->model->head) * sizeof(float));
    if (e->members)
        anchor_paths(e);
    else
        memcpy(e->typical_parts, e->parts, e->model->input.width * sizeof(float));
}
