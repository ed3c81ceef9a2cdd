/* Turning options and data into an untrained model. */
#include "models/fit.h"

#include "base/random.h"
#include "models/words.h"

#include <string.h>

#define PLAIN_WIDTH 100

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
    if (miniml_model_detects(model))
        return MINIML_PRETRAIN_NONE;
    if (model->options.pretrain != MINIML_AUTO)
        return model->options.pretrain;
    return can_start_as_pca(model) ? MINIML_PRETRAIN_PCA : MINIML_PRETRAIN_LAYERWISE;
}

typedef struct blueprint {
    miniml_layer layers[MINIML_MAX_DEPTH + MINIML_MAX_LAYERS + 1];
    size_t depth, code, width; /* `width` is of the last layer so far */
    bool is_table;             /* the fit has chosen a table's design */
    miniml_curves curves;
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
    if (model->head.kind == MINIML_KIND_PCA &&
        (plan->code != 1 || options->layers[0] - 1 >= inputs))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "PCA needs one number of components, from 1 to the %zu columns of x",
                           inputs);
    if (plan->code == 0 || miniml_options_choose_layers(options))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "an autoencoder needs the option \"layers\", such as 1000,500,50");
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

/* Noise, and no bottleneck, is what keeps it from copying its input. */
static void draft_detector(blueprint *plan, const miniml_model *model) {
    const miniml_options *options = &model->options;
    const size_t inputs = plan->width;
    const bool chooses = miniml_options_choose_layers(options);
    for (size_t i = 0; i < (chooses ? MINIML_DETECTOR_LAYERS : options->layer_count); i++)
        add_layer(plan, chooses ? MINIML_DETECTOR_WIDTH : options->layers[i], options->activation);
    plan->code = plan->depth;
    add_layer(plan, inputs, output_activation(model, 0));
}

static void draft_predictor(blueprint *plan, const miniml_fit *fit, size_t answers, int last) {
    const miniml_model *encoder = fit->original->encoder;
    const miniml_options *options = &fit->model->options;
    plan->code = encoder ? encoder->network.depth : 0;
    for (size_t i = 0; i < plan->code; i++)
        add_layer(plan, encoder->network.layers[i].outputs, encoder->network.layers[i].activation);
    if (!miniml_options_choose_layers(options))
        for (size_t i = 0; i < options->layer_count; i++)
            add_layer(plan, options->layers[i], options->activation);
    else if (plan->is_table || plan->curves.inputs)
        for (size_t i = 0; i < MINIML_TABLE_LAYERS; i++)
            add_layer(plan, MINIML_TABLE_WIDTH, options->activation);
    else if (fit->model->input.words == 0 || encoder)
        add_layer(plan, PLAIN_WIDTH, options->activation);
    else if (miniml_words_width(&fit->model->input, answers) > 0)
        add_layer(plan, miniml_words_width(&fit->model->input, answers), options->activation);
    add_layer(plan, miniml_head_units(fit->model->head.kind, answers, last), last);
}

/* Whether every target is an amount with a long tail: never negative, and skewed to the right. */
static bool are_amounts(const miniml_fit *fit) {
    const miniml_matrix *y = fit->data->contents.targets;
    const double total = miniml_subset_total_weight(&fit->rows);
    for (size_t c = 0; c < y->columns; c++) {
        double mean = 0, square = 0, cube = 0;
        for (size_t i = 0; i < fit->rows.count; i++) {
            const miniml_row row = miniml_row_of(y, miniml_subset_row(&fit->rows, i));
            const double cell = (double)miniml_row_cell(&row, c);
            const double share = (double)miniml_subset_weight(&fit->rows, i) / total;
            if (cell < 0)
                return false;
            mean += share * cell;
            square += share * cell * cell;
            cube += share * cell * cell * cell;
        }
        const double variance = square - mean * mean;
        const double skew = cube - 3 * mean * variance - mean * mean * mean;
        if (!(variance > 0.25 * mean * mean && skew > variance * sqrt(variance)))
            return false;
    }
    return true;
}

static miniml_status shape(miniml_fit *fit, blueprint *plan, miniml_error *error) {
    miniml_model *model = fit->model;
    const miniml_contents *data = &fit->data->contents;
    size_t class_count = 0;
    int *classes = NULL;
    miniml_status status = MINIML_OK;
    if (model->head.kind == MINIML_KIND_CLASSIFIER) {
        classes = miniml_classes_find(data->labels, &fit->rows, &model->head,
                                      &model->runtime.allocator, &class_count);
        if (!classes)
            return MINIML_NO_MEMORY(error);
        if (class_count < 2)
            status = MINIML_FAIL(error, MINIML_ERROR_DATA,
                                 "the labels hold one class only, and a classifier needs two");
        draft_predictor(plan, fit, class_count, output_activation(model, class_count));
    } else if (model->head.kind == MINIML_KIND_REGRESSOR) {
        const bool positive = plan->is_table && model->options.output_activation == MINIML_AUTO &&
                              model->options.loss == MINIML_LOSS_SQUARED && are_amounts(fit);
        draft_predictor(plan, fit, data->targets->columns,
                        positive ? MINIML_ACTIVATION_EXP : output_activation(model, 0));
    } else if (miniml_model_detects(model)) {
        draft_detector(plan, model);
    } else {
        status = draft_autoencoder(plan, model, error);
    }
    const size_t usual_members = plan->is_table                ? MINIML_TABLE_MEMBERS
                                 : miniml_model_detects(model) ? MINIML_DETECTOR_MEMBERS
                                                               : 1;
    const miniml_architecture architecture = {
        .layers = plan->layers,
        .depth = plan->depth,
        .encoder_layers = plan->code,
        .class_count = class_count,
        .members = model->options.members ? model->options.members : usual_members,
        .curves = &plan->curves};
    if (!status)
        status = miniml_model_shape(model, &architecture, error);
    miniml_release(model->head.classes);
    model->head.classes = classes;
    return status;
}

/* Only a linear output can reconstruct centred inputs. PCA always centres: where it is not to
 * scale, it shares a factor of 1. */
static miniml_status choose_scale(const miniml_model *model, int *kind, miniml_error *error) {
    *kind = model->options.scale;
    if (model->head.kind == MINIML_KIND_PCA && *kind == MINIML_SCALE_NONE)
        *kind = MINIML_SCALE_SHARED;
    if (!miniml_model_has_code(model) || output_activation(model, 0) == MINIML_ACTIVATION_LINEAR)
        return MINIML_OK;
    if (*kind == MINIML_SCALE_STANDARD || *kind == MINIML_SCALE_SHARED)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "only a linear output can reconstruct centred inputs; set the option "
                           "\"scale\" to none or tfidf");
    *kind = *kind == MINIML_AUTO ? MINIML_SCALE_NONE : *kind;
    return MINIML_OK;
}

/* A PCA's biases make up for whatever these offsets miss. */
static miniml_status centre_roughly(miniml_fit *fit, miniml_error *error) {
    miniml_transform *input = &fit->model->input;
    size_t some_rows[MINIML_ROUGH_ROWS];
    const miniml_subset some = miniml_subset_thin(&fit->rows, MINIML_ROUGH_ROWS, some_rows);
    MINIML_TRY(miniml_transform_fit(input, &some, false, false, &fit->model->runtime, error));
    for (size_t c = 0; c < miniml_transform_numbers(input); c++)
        input->factors[c] = 1;
    miniml_transform_index(input);
    return MINIML_OK;
}

static miniml_status fit_transform(miniml_fit *fit, bool squashed, miniml_error *error) {
    miniml_model *model = fit->model;
    const miniml_model *encoder = fit->original->encoder;
    const miniml_allocator *allocator = &model->runtime.allocator;
    const miniml_contents *data = &fit->data->contents;
    int kind = MINIML_AUTO;
    MINIML_TRY(choose_scale(model, &kind, error));
    miniml_transform_release(&model->input);
    MINIML_TRY(encoder ? miniml_transform_copy(&model->input, &encoder->input, allocator, error)
                       : miniml_transform_init(&model->input, allocator, kind,
                                               data->inputs->columns, error));
    miniml_transform_adopt(&model->input, model->schema);
    if (miniml_fit_lacks_cells(fit)) {
        if (!model->input.fills)
            MINIML_TRY(miniml_transform_fit_fills(&model->input, &fit->rows, allocator, error));
        MINIML_TRY(miniml_fit_fill(fit, error));
    }
    if (encoder)
        return MINIML_OK;
    if (model->head.kind == MINIML_KIND_PCA && model->options.scale == MINIML_SCALE_NONE)
        return centre_roughly(fit, error);
    return miniml_transform_fit(&model->input, &fit->rows, data->text_columns > 0, squashed,
                                &model->runtime, error);
}

/* Whether the data is a table shows once it is scaled, and curves then want another scaling. */
static miniml_status design_inputs(miniml_fit *fit, blueprint *plan, bool whole,
                                   miniml_error *error) {
    miniml_model *model = fit->model;
    const miniml_subset raw = fit->rows;
    const bool chooses = whole && miniml_options_choose_layers(&model->options) &&
                         !fit->original->encoder && !miniml_model_has_code(model);
    MINIML_TRY(fit_transform(fit, false, error));
    if (chooses)
        MINIML_TRY(miniml_is_table(model, &fit->rows, &plan->is_table, error));
    plan->width = model->input.width;
    if (model->options.curves == MINIML_AUTO ? !plan->is_table : !model->options.curves)
        return MINIML_OK;
    if (model->options.scale == MINIML_AUTO) {
        fit->rows = raw;
        MINIML_TRY(fit_transform(fit, true, error));
    }
    MINIML_TRY(miniml_curves_fit(&plan->curves, &fit->rows, &model->input, &model->runtime, error));
    plan->width = miniml_curves_features(&plan->curves);
    return MINIML_OK;
}

/* A table's last layer stays at zero. */
static void draw_member(const miniml_fit *fit, size_t member) {
    const miniml_model *encoder = fit->original->encoder;
    const miniml_options *options = &fit->model->options;
    const miniml_network network = miniml_network_member(&fit->model->network, member);
    const uint64_t seed = miniml_member_seed(options->seed, member);
    const bool is_table = miniml_model_follows_table_plan(fit->model);
    for (size_t i = 0; i < network.depth - is_table; i++) {
        double deviation = options->initial_deviation;
        if (is_table)
            miniml_settle(&deviation, miniml_table_deviation(&network, i));
        if (encoder && i < encoder->network.depth)
            miniml_network_copy_layer(&network, i, &encoder->network, i);
        else if (i > 0 || !miniml_start_asleep(fit, &network))
            miniml_network_draw(&network, i, deviation, seed);
    }
    if (network.curves.inputs)
        miniml_curves_draw(&network, seed);
}

miniml_status miniml_fit_design(miniml_fit *fit, bool whole, miniml_error *error) {
    miniml_model *model = fit->model;
    MINIML_TRY(miniml_fit_choose_rows(fit, error));
    MINIML_TRY(
        miniml_schema_copy(&model->schema, fit->data->schema, &model->runtime.allocator, error));
    blueprint plan = {.depth = 0};
    miniml_status status = design_inputs(fit, &plan, whole, error);
    if (!status)
        status = shape(fit, &plan, error);
    miniml_release(plan.curves.knots);
    MINIML_TRY(status);
    for (size_t m = 0; m < model->network.members; m++)
        draw_member(fit, m);
    miniml_subset targets = fit->rows;
    targets.matrix = fit->data->contents.targets;
    return miniml_head_fit(&model->head, &targets, &model->runtime, error);
}

miniml_status miniml_fit_start_at_base(miniml_fit *fit, miniml_error *error) {
    const miniml_network *network = &fit->model->network;
    if (!miniml_model_follows_table_plan(fit->model))
        return MINIML_OK;
    float *spare = miniml_fit_allocate(fit, miniml_padded(fit->model->head.units), sizeof *spare);
    if (!spare)
        return MINIML_NO_MEMORY(error);
    float *biases = miniml_network_biases(network, network->depth - 1);
    miniml_head_base(&fit->model->head, network->kernels, &fit->examples, biases, spare);
    for (size_t m = 1; m < network->members; m++)
        memcpy(biases + m * network->size, biases, fit->model->head.units * sizeof *biases);
    return MINIML_OK;
}

static miniml_status design_shape(miniml_model *model, size_t inputs, size_t outputs,
                                  miniml_error *error) {
    const miniml_options *options = &model->options;
    const int scale = options->scale == MINIML_AUTO ? MINIML_SCALE_NONE : options->scale;
    if ((scale != MINIML_SCALE_NONE && scale != MINIML_SCALE_TFIDF) || options->curves > 0 ||
        model->head.kind == MINIML_KIND_PCA)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "a PCA, curves and any scaling but none or tfidf need data; fit or "
                           "prepare the model instead");
    if (inputs - 1 >= MINIML_MAX_SIDE || (miniml_model_has_code(model) && outputs != inputs))
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE,
                           "this %s cannot have %zu inputs and %zu outputs",
                           miniml_kind_name((int)model->head.kind), inputs, outputs);
    MINIML_TRY(
        miniml_transform_init(&model->input, &model->runtime.allocator, scale, inputs, error));
    const miniml_fit fit = {.model = model, .original = model};
    const size_t classes = model->head.kind == MINIML_KIND_CLASSIFIER ? outputs : 0;
    blueprint plan = {.width = inputs};
    if (miniml_model_has_code(model))
        MINIML_TRY(draft_autoencoder(&plan, model, error));
    else
        draft_predictor(&plan, &fit, outputs, output_activation(model, classes));
    const miniml_architecture architecture = {.layers = plan.layers,
                                              .depth = plan.depth,
                                              .encoder_layers = plan.code,
                                              .class_count = classes,
                                              .members = options->members};
    MINIML_TRY(miniml_model_shape(model, &architecture, error));
    for (size_t m = 0; m < model->network.members; m++)
        draw_member(&fit, m);
    return MINIML_OK;
}

miniml_status miniml_model_create_shaped(miniml_model **model, size_t inputs, size_t outputs,
                                         const miniml_options *options, miniml_error *error) {
    MINIML_TRY(miniml_model_create(model, options, error));
    const miniml_status status = design_shape(*model, inputs, outputs, error);
    if (status) {
        miniml_model_free(*model);
        *model = NULL;
    }
    return status;
}
