/* Turning options and data into an untrained model. */
#include "models/fit.h"

#include "base/sort.h"

/* A new array of the distinct labels, ascending; NULL if memory runs out. */
static int *find_classes(const int *labels, const miniml_subset *rows,
                         const miniml_allocator *allocator, size_t *count) {
    uint64_t *items = miniml_allocate(allocator, rows->count, 2 * sizeof *items);
    if (!items)
        return NULL;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = miniml_subset_row(rows, i);
        items[i] = miniml_sort_item(miniml_int_rank(labels[row]), row);
    }
    miniml_sort(items, rows->count);
    *count = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (*count == 0 || miniml_item_rank(items[i]) != miniml_item_rank(items[*count - 1]))
            items[(*count)++] = items[i];
    int *classes = miniml_allocate(allocator, *count, sizeof *classes);
    for (size_t i = 0; classes && i < *count; i++)
        classes[i] = labels[miniml_item_index(items[i])];
    miniml_release(items);
    return classes;
}

static int output_activation(const miniml_model *model, size_t class_count) {
    const miniml_options *options = &model->options;
    if (model->head.kind == MINIML_KIND_PCA)
        return MINIML_ACTIVATION_LINEAR;
    if (options->output_activation != MINIML_AUTO)
        return options->output_activation;
    if (options->loss == MINIML_LOSS_CROSS_ENTROPY)
        return class_count > 2 ? MINIML_ACTIVATION_SOFTMAX : MINIML_ACTIVATION_SIGMOID;
    if (class_count == 0)
        return MINIML_ACTIVATION_LINEAR;
    return options->activation == MINIML_ACTIVATION_TANH ? MINIML_ACTIVATION_TANH
                                                         : MINIML_ACTIVATION_SIGMOID;
}

static bool can_start_as_pca(const miniml_model *model) {
    return (model->options.activation <= MINIML_ACTIVATION_RELU ||
            model->options.layer_count == 1) &&
           output_activation(model, 0) == MINIML_ACTIVATION_LINEAR;
}

int miniml_model_pretraining(const miniml_model *model) {
    if (model->head.kind != MINIML_KIND_AUTOENCODER)
        return model->head.kind == MINIML_KIND_PCA ? MINIML_PRETRAIN_PCA : MINIML_PRETRAIN_NONE;
    if (model->options.pretrain != MINIML_AUTO)
        return model->options.pretrain;
    return can_start_as_pca(model) ? MINIML_PRETRAIN_PCA : MINIML_PRETRAIN_LAYERWISE;
}

typedef struct blueprint {
    miniml_layer layers[MINIML_MAX_DEPTH + MINIML_MAX_LAYERS + 1];
    size_t depth, code, width; /* `width` is of the last layer so far */
} blueprint;

static void add_layer(blueprint *plan, size_t outputs, int activation) {
    plan->layers[plan->depth++] = (miniml_layer){plan->width, outputs, activation};
    plan->width = outputs;
}

static miniml_status draft_autoencoder(blueprint *plan, const miniml_model *model,
                                       miniml_error *error) {
    const miniml_options *options = &model->options;
    const size_t inputs = plan->width;
    plan->code = options->layer_count;
    if (model->head.kind == MINIML_KIND_PCA && (plan->code != 1 || options->layers[0] > inputs))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "PCA needs one number of components, from 1 to the %zu columns of x",
                           inputs);
    if (plan->code == 0)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "an autoencoder needs the option layers, such as 1000,500,50");
    if (miniml_model_pretraining(model) == MINIML_PRETRAIN_PCA && !can_start_as_pca(model))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "to pretrain by pca, the layers must be relu or linear, and the output "
                           "linear; pretrain layerwise instead");
    for (size_t i = 0; i < plan->code; i++)
        add_layer(plan, options->layers[i],
                  i + 1 < plan->code ? options->activation : MINIML_ACTIVATION_LINEAR);
    for (size_t i = plan->code - 1; i-- > 0;)
        add_layer(plan, options->layers[i], options->activation);
    add_layer(plan, inputs, output_activation(model, 0));
    return MINIML_OK;
}

static void draft_predictor(blueprint *plan, const miniml_model *model, const miniml_model *encoder,
                            size_t outputs, size_t class_count) {
    const int last = output_activation(model, class_count);
    plan->code = encoder ? encoder->network.depth : 0;
    for (size_t i = 0; i < plan->code; i++)
        add_layer(plan, encoder->network.layers[i].outputs, encoder->network.layers[i].activation);
    for (size_t i = 0; i < model->options.layer_count; i++)
        add_layer(plan, model->options.layers[i], model->options.activation);
    add_layer(plan, miniml_head_units(model->head.kind, outputs, last), last);
}

static miniml_status shape(miniml_model *model, const miniml_model *encoder,
                           const miniml_contents *data, const miniml_subset *rows,
                           miniml_error *error) {
    blueprint plan = {.width = data->inputs->columns};
    size_t class_count = 0;
    int *classes = NULL;
    miniml_status status = MINIML_OK;
    if (model->head.kind == MINIML_KIND_CLASSIFIER) {
        classes = find_classes(data->labels, rows, &model->runtime.allocator, &class_count);
        if (!classes)
            return MINIML_NO_MEMORY(error);
        if (class_count < 2)
            status = MINIML_FAIL(error, MINIML_ERROR_DATA,
                                 "the labels hold one class only, and a classifier needs two");
        draft_predictor(&plan, model, encoder, class_count, class_count);
    } else if (model->head.kind == MINIML_KIND_REGRESSOR) {
        draft_predictor(&plan, model, encoder, data->targets->columns, 0);
    } else {
        status = draft_autoencoder(&plan, model, error);
    }
    const miniml_architecture architecture = {plan.layers, plan.depth, plan.code, class_count,
                                              MINIML_SCALE_NONE};
    if (!status)
        status = miniml_model_shape(model, &architecture, error);
    miniml_release(model->head.classes);
    model->head.classes = classes;
    return status;
}

/* PCA always centres: where it is not to scale, it shares a factor of 1. Its biases make up for
 * whatever these offsets miss. */
static miniml_status fit_input_scaler(miniml_model *model, const miniml_contents *data,
                                      const miniml_subset *rows, miniml_error *error) {
    const miniml_layer *last = &model->network.layers[model->network.depth - 1];
    const bool only_centres =
        model->head.kind == MINIML_KIND_PCA && model->options.scale == MINIML_SCALE_NONE;
    int kind = only_centres ? MINIML_SCALE_SHARED : model->options.scale;
    if (model->head.kind == MINIML_KIND_AUTOENCODER &&
        last->activation != MINIML_ACTIVATION_LINEAR) {
        if (kind == MINIML_SCALE_STANDARD || kind == MINIML_SCALE_SHARED)
            return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                               "only a linear output can reconstruct centred inputs; set scale to "
                               "none or tfidf");
        kind = kind == MINIML_AUTO ? MINIML_SCALE_NONE : kind;
    }
    size_t some_rows[MINIML_ROUGH_ROWS];
    const miniml_subset some =
        only_centres ? miniml_subset_thin(rows, MINIML_ROUGH_ROWS, some_rows) : *rows;
    rows = &some;
    miniml_team *team = miniml_runtime_team(
        &model->runtime, kind == MINIML_SCALE_NONE || rows->matrix->starts
                             ? 0
                             : 16 * (double)rows->count * (double)rows->matrix->columns);
    const miniml_status status = miniml_transform_fit(
        &model->input, rows, kind, data->text_columns > 0, &model->runtime, team, error);
    miniml_team_stop(team);
    /* Only a classifier can bear the huge inputs that this leaves: its loss ignores a row that is
     * far on the right side. */
    if (!status && kind == MINIML_AUTO && model->input.kind == MINIML_SCALE_STANDARD &&
        model->head.class_count > 0)
        miniml_transform_resist_outliers(&model->input, rows);
    for (size_t c = 0; !status && only_centres && c < model->input.width; c++)
        model->input.factors[c] = 1;
    return status;
}

static miniml_status fit_scalers(miniml_model *model, const miniml_model *encoder,
                                 const miniml_contents *data, const miniml_subset *rows,
                                 miniml_error *error) {
    miniml_transform_release(&model->input);
    MINIML_TRY(encoder ? miniml_transform_copy(&model->input, &encoder->input,
                                               &model->runtime.allocator, error)
                       : fit_input_scaler(model, data, rows, error));

    const miniml_layer *last = &model->network.layers[model->network.depth - 1];
    if (model->head.target.width == 0 || last->activation != MINIML_ACTIVATION_LINEAR)
        return MINIML_OK;
    const miniml_subset targets = {data->targets, rows->rows, rows->count, rows->weights};
    miniml_transform_release(&model->head.target);
    return miniml_transform_fit(&model->head.target, &targets, MINIML_SCALE_STANDARD, true,
                                &model->runtime, NULL, error);
}

miniml_status miniml_fit_design(miniml_fit *fit, miniml_error *error) {
    miniml_model *blank = fit->model;
    const miniml_model *encoder = fit->original->encoder;
    const miniml_dataset *data = fit->data;
    const miniml_subset *rows = &fit->rows;
    MINIML_TRY(shape(blank, encoder, &data->contents, rows, error));
    MINIML_TRY(fit_scalers(blank, encoder, &data->contents, rows, error));
    MINIML_TRY(miniml_schema_copy(&blank->schema, data->schema, &blank->runtime.allocator, error));
    for (size_t i = 0; i < blank->network.depth; i++) {
        if (encoder && i < encoder->network.depth)
            miniml_network_copy_layer(&blank->network, i, &encoder->network, i);
        else
            miniml_network_draw(&blank->network, i, blank->options.initial_deviation,
                                blank->options.seed);
    }
    return MINIML_OK;
}
