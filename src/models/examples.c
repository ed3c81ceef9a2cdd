/* Checking a user's data, and putting it in the form that the training loop takes. */
#include "models/fit.h"

#include "models/score.h"

miniml_status miniml_model_check_data(const miniml_model *model, const miniml_model *encoder,
                                      const miniml_dataset *data, miniml_error *error) {
    const miniml_matrix *x = data->contents.inputs;
    const miniml_model *known = model->network.depth > 0 ? model : encoder;
    if (known) {
        MINIML_TRY(miniml_model_check_input(known, x, error));
        MINIML_TRY(miniml_schema_agree(known->schema, data->schema,
                                       known->summary.kind == MINIML_KIND_CLASSIFIER, error));
    }
    MINIML_TRY(miniml_model_check_targets(model, &data->contents, error));
    return miniml_transform_check(known ? known->input.kind : model->options.scale, x, "x", error);
}

/* Cross-entropy needs an output that is a probability, and targets that could be. */
static miniml_status check_loss(const miniml_model *model, const miniml_contents *data,
                                miniml_error *error) {
    const int activation = model->network.layers[model->network.depth - 1].activation;
    if (model->options.loss == MINIML_LOSS_SQUARED || model->summary.kind == MINIML_KIND_PCA)
        return activation != MINIML_ACTIVATION_SOFTMAX
                   ? MINIML_OK
                   : MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                                 "a softmax output needs the loss cross-entropy");
    if (activation != MINIML_ACTIVATION_SIGMOID && activation != MINIML_ACTIVATION_SOFTMAX)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the loss cross-entropy needs a sigmoid or softmax output");
    const bool regresses = model->summary.kind == MINIML_KIND_REGRESSOR;
    if (model->summary.class_count > 0 || (!regresses && model->input.kind == MINIML_SCALE_TFIDF))
        return MINIML_OK;
    const miniml_matrix *targets = regresses ? data->targets : data->inputs;
    for (size_t r = 0; r < targets->rows; r++) {
        const miniml_row row = miniml_row_of(targets, r);
        for (size_t i = 0; i < row.count; i++)
            if (row.values[i] < 0 || row.values[i] > 1)
                return MINIML_FAIL(error, MINIML_ERROR_DATA,
                                   "cross-entropy needs values from 0 to 1, but %s has %g at row "
                                   "%zu, column %zu",
                                   regresses ? "y" : "x", (double)row.values[i], r,
                                   miniml_row_column(&row, i));
    }
    return MINIML_OK;
}

static miniml_status number_classes(miniml_material *material, const miniml_model *model,
                                    const int *labels, miniml_error *error) {
    const miniml_subset *rows = &material->examples.x;
    material->classes =
        miniml_allocate(&model->runtime.allocator, rows->matrix->rows, sizeof *material->classes);
    if (!material->classes)
        return MINIML_NO_MEMORY(error);
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = miniml_subset_row(rows, i);
        material->classes[row] = (uint32_t)miniml_model_class_of(model, labels[row]);
        if (material->classes[row] == model->summary.class_count)
            return miniml_model_check_label(model, labels[row], row, error);
    }
    material->examples.classes = material->classes;
    return MINIML_OK;
}

/* Each class that is present gets the same share of the total weight. */
static miniml_status balance(miniml_material *material, const miniml_model *model,
                             miniml_error *error) {
    const miniml_allocator *allocator = &model->runtime.allocator;
    const miniml_subset *rows = &material->examples.x;
    double *totals = miniml_allocate_zeros(allocator, model->summary.class_count, sizeof *totals);
    material->weights = miniml_allocate(allocator, rows->matrix->rows, sizeof *material->weights);
    if (!totals || !material->weights) {
        miniml_release(totals);
        return MINIML_NO_MEMORY(error);
    }
    double present = 0;
    for (size_t i = 0; i < rows->count; i++)
        totals[material->classes[miniml_subset_row(rows, i)]] +=
            (double)miniml_subset_weight(rows, i);
    for (size_t c = 0; c < model->summary.class_count; c++)
        present += totals[c] > 0;
    const double each = miniml_subset_total_weight(rows) / present;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = miniml_subset_row(rows, i);
        const double weight = (double)miniml_subset_weight(rows, i);
        material->weights[row] =
            weight > 0 ? (float)(weight * each / totals[material->classes[row]]) : 0;
    }
    material->examples.x.weights = material->weights;
    miniml_release(totals);
    return MINIML_OK;
}

miniml_status miniml_material_init(miniml_material *material, const miniml_model *model,
                                   const miniml_contents *data, const miniml_subset *rows,
                                   miniml_error *error) {
    const bool regresses = model->summary.kind == MINIML_KIND_REGRESSOR;
    *material = (miniml_material){{*rows, NULL, regresses ? data->targets : NULL}, NULL, NULL};
    MINIML_TRY(check_loss(model, data, error));
    if (model->summary.class_count == 0)
        return MINIML_OK;
    MINIML_TRY(number_classes(material, model, data->labels, error));
    return model->options.balanced ? balance(material, model, error) : MINIML_OK;
}

void miniml_material_clear(miniml_material *material) {
    miniml_release(material->classes);
    miniml_release(material->weights);
}
