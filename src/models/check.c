#include "models/check.h"

miniml_status miniml_check_inputs(const miniml_model *model, const miniml_matrix *x,
                                  miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    MINIML_REQUIRE(x, error);
    if (x->columns != model->input.width)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "x has %zu columns, but the model takes %zu",
                           x->columns, model->input.width);
    return MINIML_OK;
}

miniml_status miniml_check_weights(const miniml_contents *data, miniml_error *error) {
    bool any = !data->weights;
    for (size_t r = 0; data->weights && r < data->inputs->rows; r++) {
        if (!(data->weights[r] >= 0 && isfinite(data->weights[r])))
            return MINIML_FAIL(error, MINIML_ERROR_DATA,
                               "the weight of row %zu is negative, NaN or infinite", r);
        any = any || data->weights[r] > 0;
    }
    return any ? MINIML_OK : MINIML_FAIL(error, MINIML_ERROR_DATA, "every row's weight is 0");
}

static miniml_status check_targets(const miniml_model *model, const miniml_contents *data,
                                   miniml_error *error) {
    const miniml_matrix *y = data->targets;
    MINIML_TRY(miniml_check_weights(data, error));
    if (model->head.kind == MINIML_KIND_CLASSIFIER && !data->labels)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "the data has no labels");
    if (model->head.kind != MINIML_KIND_REGRESSOR)
        return MINIML_OK;
    if (!y)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "the data has no targets");
    if (y->rows != data->inputs->rows)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "x has %zu rows, but y has %zu",
                           data->inputs->rows, y->rows);
    if (model->head.target.width > 0 && y->columns != model->head.target.width)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "y has %zu columns, but the model gives %zu",
                           y->columns, model->head.target.width);
    return miniml_matrix_check(y, "y", error);
}

static miniml_status check_columns(const miniml_model *model, const miniml_dataset *data,
                                   miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    MINIML_TRY(
        miniml_schema_agree(model->schema, data->schema, model->head.class_count > 0, error));
    return miniml_check_inputs(model, data->contents.inputs, error);
}

miniml_status miniml_check_scored(const miniml_model *model, const miniml_dataset *data,
                                  miniml_error *error) {
    MINIML_TRY(check_columns(model, data, error));
    return check_targets(model, &data->contents, error);
}

/* An option that could do nothing is a mistake. */
static miniml_status check_options(const miniml_model *model, miniml_error *error) {
    if (model->options.balanced && model->head.kind != MINIML_KIND_CLASSIFIER)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the option \"balanced\" weights classes, which only a classifier has");
    if (model->options.false_alarms > 0 && model->head.kind != MINIML_KIND_AUTOENCODER)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the option \"false_alarms\" is for a detector or an autoencoder");
    if (model->options.pretrain > MINIML_PRETRAIN_NONE && miniml_model_detects(model))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the option \"pretrain\" is for an autoencoder with a code");
    return MINIML_OK;
}

miniml_status miniml_check_training(const miniml_model *model, const miniml_model *encoder,
                                    const miniml_dataset *data, miniml_error *error) {
    const miniml_model *known = model->network.depth > 0 ? model : encoder;
    MINIML_TRY(check_options(model, error));
    if (known)
        MINIML_TRY(check_columns(known, data, error));
    MINIML_TRY(check_targets(model, &data->contents, error));
    const miniml_matrix *x = data->contents.inputs;
    const miniml_cell_rules open = {model->options.scale == MINIML_SCALE_TFIDF ? 0 : x->columns,
                                    true};
    return miniml_cells_check(known ? miniml_transform_rules(&known->input) : open, x, "x", error);
}
