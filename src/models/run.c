#include "models/run.h"

#include "network/batch.h"
#include "network/curves.h"

#include <float.h>
#include <string.h>

#define BLOCK_BYTES ((size_t)4 << 20) /* the most that a thread's block of rows may take */

/* What to work out: `output`, from the input of layer `first`. */
typedef struct route {
    const miniml_model *model;
    miniml_output output;
    size_t first, end;      /* the layers to run */
    size_t member, members; /* the first to run, and how many */
    size_t width;           /* of a row of results */
} route;

/* The memory for one block of rows. */
typedef struct pass {
    miniml_features features; /* for curves */
    miniml_cells sums;        /* of several members' last layers, or a detector's targets */
    miniml_activations activations[MINIML_MAX_DEPTH + 1];
    float *spare;  /* one padded row of inputs, or of classes */
    float *errors; /* a detector's, one a row */
} pass;

size_t miniml_model_width(const miniml_model *model, miniml_output output) {
    if (!model || model->network.depth == 0)
        return 0;
    const size_t outputs = model->head.units;
    switch (output) {
    case MINIML_OUTPUT_ANSWER:
        if (miniml_model_has_code(model))
            return miniml_model_detects(model)
                       ? 0
                       : model->network.layers[model->encoder_layers].inputs;
        return miniml_head_answers(&model->head);
    case MINIML_OUTPUT_CLASS:
        return model->head.class_count > 0;
    case MINIML_OUTPUT_RECONSTRUCTION:
    case MINIML_OUTPUT_ERROR_SHARES:
        return miniml_model_has_code(model) ? outputs : 0;
    case MINIML_OUTPUT_ERROR:
        return miniml_model_has_code(model);
    case MINIML_OUTPUT_RAW:
        return outputs;
    case MINIML_OUTPUT_SCALED:
        return model->input.width;
    default:
        return 0;
    }
}

static miniml_status plan_route(route *way, const miniml_model *model, miniml_output output,
                                miniml_error *error) {
    *way = (route){model, output, 0, 0, 0, 0, miniml_model_width(model, output)};
    if (way->width == 0) {
        MINIML_TRY(miniml_model_check_fitted(model, error));
        if (output == MINIML_OUTPUT_ANSWER)
            return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, MINIML_NO_CODE);
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "this %s does not give output %d",
                           miniml_kind_name((int)model->head.kind), (int)output);
    }
    way->members = model->network.members;
    if (output == MINIML_OUTPUT_ANSWER && miniml_model_has_code(model))
        way->end = model->encoder_layers;
    else if (output != MINIML_OUTPUT_SCALED)
        way->end = model->network.depth;
    return MINIML_OK;
}

/* Returns the bytes that it took from `memory`, which may be NULL to learn only that. */
static size_t lay_out(pass *p, const route *way, size_t rows, void *memory) {
    const miniml_model *model = way->model;
    miniml_arena arena = {memory, 0};
    miniml_activations_take(&p->activations[way->first], &arena, rows,
                            model->network.layers[way->first].inputs);
    for (size_t i = way->first; i < way->end; i++)
        miniml_activations_take(&p->activations[i + 1], &arena, rows,
                                model->network.layers[i].outputs);
    if (model->network.curves.inputs)
        miniml_features_take(&p->features, &arena, &model->network.curves, rows);
    if (model->network.members > 1 || miniml_model_detects(model))
        p->sums = miniml_cells_take(&arena, rows, model->head.units);
    p->spare = miniml_arena_take(
        &arena, miniml_padded(miniml_max(model->input.width, model->head.class_count)),
        sizeof(float));
    if (miniml_model_detects(model))
        p->errors = miniml_arena_take(&arena, rows, sizeof(float));
    return arena.used;
}

/* The squared distance from the outputs to the scaled row, which `spare` holds. */
static float row_error(const miniml_model *model, const float *outputs, float *spare) {
    const float weight = 0;
    float half = 0;
    model->network.kernels->loss(&(miniml_cells){spare, 1, model->input.width, 0}, outputs,
                                 MINIML_CRITERION_SQUARED, &weight, &half);
    return (float)(2 * (double)half * miniml_transform_error_unit(&model->input));
}

static bool gives_errors(const route *way) {
    return way->output == MINIML_OUTPUT_ERROR || way->output == MINIML_OUTPUT_ERROR_SHARES;
}

/* A far cell is held back on its way in, but counts in full as an error. */
static bool scale_target(const miniml_model *model, const miniml_row *row, float *cells) {
    const miniml_transform input = miniml_transform_unbounded(&model->input);
    return miniml_transform_apply(&input, model->network.kernels, row, cells, NULL);
}

static void share_error(const miniml_model *model, const float *outputs, const float *target,
                        float *result) {
    const double unit = miniml_transform_error_unit(&model->input);
    for (size_t c = 0; c < model->input.width; c++) {
        const double miss = (double)(outputs[c] - target[c]);
        result[c] = (float)(miss * miss * unit);
    }
}

/* Turns the last units that were run into a row of results; false if it is not finite. */
static bool write_result(const route *way, const float *outputs, const miniml_row *row,
                         float *spare, float *result) {
    const miniml_model *model = way->model;
    const miniml_kernels *kernels = model->network.kernels;
    if (way->output == MINIML_OUTPUT_CLASS) {
        const bool finite = miniml_head_answer(&model->head, outputs, spare);
        *result = (float)miniml_head_decide(&model->head, spare);
        return finite;
    }
    if (way->output == MINIML_OUTPUT_ANSWER && !miniml_model_has_code(model))
        return miniml_head_answer(&model->head, outputs, result);
    if (way->output == MINIML_OUTPUT_SCALED) {
        if (!miniml_transform_apply(&model->input, kernels, row, spare, NULL))
            return false;
        outputs = spare;
    }
    if (gives_errors(way) && !scale_target(model, row, spare))
        return false;
    if (way->output == MINIML_OUTPUT_ERROR)
        *result = row_error(model, outputs, spare);
    else if (way->output == MINIML_OUTPUT_ERROR_SHARES)
        share_error(model, outputs, spare, result);
    else if (way->output == MINIML_OUTPUT_RECONSTRUCTION)
        miniml_transform_undo(&model->input, outputs, result);
    else
        memcpy(result, outputs, way->width * sizeof *result);
    return way->width == 1 ? isfinite(*result) : kernels->finite(result, way->width);
}

/* Runs one member's layers. The last of them all leaves its sums, for the head. */
static const miniml_cells *run_member(const route *way, const miniml_network *network, pass *p) {
    if (network->curves.inputs)
        miniml_curves_forward(network, &p->features, &p->activations[0]);
    for (size_t i = way->first; i < way->end; i++) {
        const int activation =
            i + 1 < network->depth ? network->layers[i].activation : MINIML_ACTIVATION_LINEAR;
        miniml_layer_forward(network, i, &p->activations[i], &p->activations[i + 1], activation,
                             (miniml_dropout){0, 0}, NULL);
    }
    return &p->activations[way->end].cells;
}

/* The mean of the members' sums. */
static const miniml_cells *run_members(const route *way, pass *p) {
    if (way->model->network.members == 1)
        return run_member(way, &way->model->network, p);
    miniml_network network = miniml_network_member(&way->model->network, way->member);
    const size_t padded = miniml_padded(p->sums.width);
    memset(p->sums.values, 0, p->sums.rows * p->sums.stride * sizeof(float));
    for (size_t m = 0; m < way->members; m++, network.parameters += network.size) {
        const miniml_cells *own = run_member(way, &network, p);
        for (size_t at = 0; at < own->rows * own->stride; at += own->stride)
            network.kernels->combine(p->sums.values + at, p->sums.values + at, own->values + at,
                                     1 / (float)way->members, MINIML_ADD_MULTIPLE, padded);
    }
    return &p->sums;
}

static miniml_row row_of_batch(miniml_batch batch, size_t r) {
    return miniml_row_of(batch.subset->matrix, miniml_subset_row(batch.subset, batch.first + r));
}

/* A detector's error is the mean of its members' weighed residuals. Each member has an equal say in
 * its shares, since the one that is most upset is not the one that best knows why. */
static bool detect(const route *way, miniml_batch batch, pass *p, float *results) {
    const miniml_model *model = way->model;
    const miniml_kernels *kernels = model->network.kernels;
    for (size_t r = 0; r < batch.count; r++) {
        const miniml_row row = row_of_batch(batch, r);
        if (!scale_target(model, &row, p->sums.values + r * p->sums.stride))
            return false;
    }
    const bool shares = way->output == MINIML_OUTPUT_ERROR_SHARES;
    float *errors = shares ? p->errors : results;
    memset(results, 0, batch.count * way->width * sizeof *results);
    memset(errors, 0, batch.count * sizeof *errors);
    miniml_network network = miniml_network_member(&model->network, 0);
    for (size_t m = 0; m < way->members; m++, network.parameters += network.size) {
        const miniml_cells *own = run_member(way, &network, p);
        const miniml_cells precision = miniml_precision_of(&model->precision, m);
        for (size_t r = 0; r < batch.count; r++) {
            float *residual = own->values + r * own->stride;
            const float *target = p->sums.values + r * p->sums.stride;
            kernels->combine(residual, residual, target, -1, MINIML_ADD_MULTIPLE,
                             miniml_padded(own->width));
            errors[r] += miniml_precision_measure(&precision, kernels, residual, p->spare) /
                         (float)way->members;
            if (!isfinite(errors[r]))
                return false;
            if (shares)
                miniml_precision_vote(&precision, p->spare, target, results + r * way->width);
        }
    }
    for (size_t i = 0; shares && i < batch.count * way->width; i++)
        results[i] *= errors[i / way->width] / (float)way->members;
    return true;
}

/* False if any of the rows is bad, or overflows. */
static bool run_layers(const route *way, miniml_batch batch, unsigned char *memory,
                       float *results) {
    const miniml_model *model = way->model;
    const miniml_network *network = &model->network;
    pass p;
    lay_out(&p, way, batch.count, memory);
    const miniml_cells *outputs = &p.activations[0].cells;
    if (way->end > 0) {
        miniml_activations *input =
            network->curves.inputs ? &p.features.scaled : &p.activations[way->first];
        if (!miniml_batch_load(input, batch, way->first ? NULL : &model->input, network, way->first,
                               (miniml_noise){0}, NULL))
            return false;
        if (network->curves.inputs)
            miniml_features_squash(network, &p.features);
        if (gives_errors(way) && miniml_model_detects(model))
            return detect(way, batch, &p, results);
        outputs = run_members(way, &p);
    }
    if (way->end == network->depth)
        miniml_head_activate(&model->head, network->kernels, outputs,
                             way->output != MINIML_OUTPUT_RAW);
    for (size_t r = 0; r < batch.count; r++) {
        const miniml_row row = row_of_batch(batch, r);
        if (!write_result(way, outputs->values + r * outputs->stride, &row, p.spare,
                          results + r * way->width))
            return false;
    }
    return true;
}

/* Gives a row the largest error there is, all from its farthest input. False if it is bad. */
static bool saturate(const route *way, const miniml_row *row, float *result) {
    const miniml_transform *input = &way->model->input;
    if (miniml_cells_check_row(miniml_transform_rules(input), row, "x", 0, NULL))
        return false;
    size_t farthest = 0;
    double most = 0;
    for (size_t c = 0; c < miniml_min(way->width, miniml_transform_numbers(input)); c++) {
        const double centred = (double)miniml_row_cell(row, c) - (double)input->offsets[c];
        const double distance = fabs(centred * (double)input->factors[c]);
        if (distance > most) {
            most = distance;
            farthest = c;
        }
    }
    memset(result, 0, way->width * sizeof *result);
    result[farthest] = FLT_MAX;
    return true;
}

/* Runs a block of rows; false if any of them is bad. To a detector, a row that overflows is only
 * the plainest of anomalies. */
static bool run_block(const route *way, miniml_batch batch, unsigned char *memory, float *results) {
    if (run_layers(way, batch, memory, results))
        return true;
    if (!gives_errors(way) || !miniml_model_detects(way->model))
        return false;
    for (size_t r = 0; r < batch.count; r++, results += way->width) {
        const miniml_row row = row_of_batch(batch, r);
        if (!run_layers(way, (miniml_batch){batch.subset, batch.first + r, 1}, memory, results) &&
            !saturate(way, &row, results))
            return false;
    }
    return true;
}

/* Finds the first bad row from `first` on, and says what is wrong with it. */
static miniml_status blame(const route *way, const miniml_subset *subset, size_t first,
                           unsigned char *memory, float *results, miniml_error *error) {
    const char *name = way->first ? "codes" : "x";
    size_t i = first;
    while (i + 1 < subset->count &&
           run_block(way, (miniml_batch){subset, i, 1}, memory, results + i * way->width))
        i++;
    const size_t number = miniml_subset_row(subset, i);
    const miniml_row row = miniml_row_of(subset->matrix, number);
    const miniml_cell_rules codes = {SIZE_MAX, false};
    MINIML_TRY(
        miniml_cells_check_row(way->first ? codes : miniml_transform_rules(&way->model->input),
                               &row, name, number, error));
    return MINIML_FAIL(
        error, MINIML_ERROR_DATA,
        "row %zu of %s is too large for this model: its result overflows (rows count from 0)",
        number, name);
}

typedef struct run_job {
    const route *way;
    const miniml_subset *subset;
    float *results;
    size_t block, bytes;   /* rows in a block, and the memory that they take */
    unsigned char *memory; /* `bytes` for each member */
    size_t first_bad[MINIML_MAX_THREADS];
} run_job;

static void run_blocks(void *context, size_t begin, size_t end, size_t member) {
    run_job *job = context;
    for (size_t first = begin * job->block;
         first < miniml_min(end * job->block, job->subset->count); first += job->block) {
        const miniml_batch batch = {job->subset, first,
                                    miniml_min(job->block, job->subset->count - first)};
        if (!run_block(job->way, batch, job->memory + member * job->bytes,
                       job->results + first * job->way->width)) {
            job->first_bad[member] = miniml_min(job->first_bad[member], first);
            return;
        }
    }
}

/* Each thread takes whole blocks of rows through every layer, and so never waits for another. */
static miniml_status run_route(const route *way, const miniml_subset *subset, float *results,
                               miniml_team *given, miniml_error *error) {
    const miniml_model *model = way->model;
    double work = 0;
    for (size_t i = way->first; i < way->end; i++)
        work += (double)way->members * miniml_layer_work(&model->network.layers[i], subset->count);
    miniml_team *team =
        given || subset->count < 8 ? given : miniml_runtime_team(&model->runtime, work);
    const size_t members = miniml_team_size(team);

    pass measured;
    run_job job = {way, subset, results, 0, 0, NULL, {0}};
    const size_t best =
        model->network.size > MINIML_CACHED_FLOATS ? MINIML_FAR_BLOCK : MINIML_NEAR_BLOCK;
    job.block = miniml_min(miniml_min(best, BLOCK_BYTES / lay_out(&measured, way, 1, NULL) + 1),
                           miniml_groups(subset->count, members));
    job.bytes = lay_out(&measured, way, job.block, NULL);
    job.memory = miniml_allocate(&model->runtime.allocator, members, job.bytes);
    size_t first_bad = SIZE_MAX;
    if (job.memory) {
        for (size_t m = 0; m < members; m++)
            job.first_bad[m] = SIZE_MAX;
        miniml_team_run(team, miniml_groups(subset->count, job.block), run_blocks, &job);
        for (size_t m = 0; m < members; m++)
            first_bad = miniml_min(first_bad, job.first_bad[m]);
    }
    miniml_team_stop(given ? NULL : team);
    miniml_status status = job.memory ? MINIML_OK : MINIML_NO_MEMORY(error);
    if (first_bad != SIZE_MAX)
        status = blame(way, subset, first_bad, job.memory, results, error);
    miniml_release(job.memory);
    return status;
}

miniml_status miniml_model_run_subset(const miniml_model *model, miniml_output output,
                                      size_t member, const miniml_subset *subset, float *results,
                                      miniml_team *team, miniml_error *error) {
    route way;
    MINIML_TRY(plan_route(&way, model, output, error));
    if (member != MINIML_ALL_MEMBERS) {
        way.member = member;
        way.members = 1;
    }
    return run_route(&way, subset, results, team, error);
}

static miniml_status run_matrix(miniml_matrix **result, const route *way, const miniml_matrix *x,
                                miniml_error *error) {
    const miniml_subset all = {x, NULL, x->rows, NULL};
    MINIML_TRY(miniml_matrix_new(result, &way->model->runtime, x->rows, way->width, error));
    const miniml_status status = run_route(way, &all, (*result)->values, NULL, error);
    if (status) {
        miniml_matrix_free(*result);
        *result = NULL;
    }
    return status;
}

miniml_status miniml_model_run(miniml_matrix **result, const miniml_model *model,
                               miniml_output output, const miniml_matrix *x, miniml_error *error) {
    MINIML_REQUIRE_OUT(result, error);
    route way;
    MINIML_TRY(miniml_check_inputs(model, x, error));
    MINIML_TRY(plan_route(&way, model, output, error));
    return run_matrix(result, &way, x, error);
}

miniml_status miniml_model_decode(miniml_matrix **decoded, const miniml_model *model,
                                  const miniml_matrix *codes, miniml_error *error) {
    MINIML_REQUIRE_OUT(decoded, error);
    route way;
    MINIML_TRY(plan_route(&way, model, MINIML_OUTPUT_RECONSTRUCTION, error));
    MINIML_REQUIRE(codes, error);
    if (miniml_model_detects(model))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, MINIML_NO_CODE);
    way.first = model->encoder_layers;
    const size_t width = model->network.layers[way.first].inputs;
    if (codes->columns != width)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE,
                           "codes has %zu columns, but the model's code has %zu", codes->columns,
                           width);
    return run_matrix(decoded, &way, codes, error);
}

size_t miniml_model_scratch_size(const miniml_model *model) {
    route way;
    pass measured;
    if (plan_route(&way, model, MINIML_OUTPUT_RAW, NULL))
        return 0;
    return lay_out(&measured, &way, 1, NULL) + MINIML_ALIGNMENT;
}

miniml_status miniml_model_run_one(const miniml_model *model, miniml_output output,
                                   const miniml_row *row, float *result, void *scratch,
                                   miniml_error *error) {
    route way;
    MINIML_TRY(plan_route(&way, model, output, error));
    MINIML_REQUIRE(result, error);
    MINIML_REQUIRE(scratch, error);
    if (row->sparse)
        MINIML_TRY(miniml_row_check_indexes(row, 0, model->input.width, error));
    size_t starts[2] = {0, row->count};
    const miniml_matrix x = {model->runtime,
                             1,
                             model->input.width,
                             miniml_unconst(row->values),
                             0,
                             row->sparse ? starts : NULL,
                             miniml_unconst(row->indexes),
                             false,
                             NULL};
    const miniml_subset one = {&x, NULL, 1, NULL};
    if (run_block(&way, (miniml_batch){&one, 0, 1}, miniml_align(scratch), result))
        return MINIML_OK;
    return blame(&way, &one, 0, miniml_align(scratch), result, error);
}

miniml_status miniml_model_run_row(const miniml_model *model, miniml_output output,
                                   const float *row, float *result, void *scratch,
                                   miniml_error *error) {
    MINIML_REQUIRE(row, error);
    return miniml_model_run_one(model, output, &(miniml_row){row, NULL, 0, false}, result, scratch,
                                error);
}

miniml_status miniml_model_run_sparse_row(const miniml_model *model, miniml_output output,
                                          const uint32_t *indexes, const float *values,
                                          size_t count, float *result, void *scratch,
                                          miniml_error *error) {
    const uint32_t no_index = 0;
    const float no_value = 0;
    miniml_row row = {&no_value, &no_index, 0, true};
    if (count > 0) {
        MINIML_REQUIRE(indexes, error);
        MINIML_REQUIRE(values, error);
        row = (miniml_row){values, indexes, count, true};
    }
    return miniml_model_run_one(model, output, &row, result, scratch, error);
}
