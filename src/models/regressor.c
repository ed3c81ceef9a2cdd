#include "models/fit.h"
#include "models/score.h"

miniml_status miniml_regressor_create(miniml_regressor **regressor, const miniml_options *options,
                                      miniml_error *error) {
    MINIML_REQUIRE_OUT(regressor, error);
    miniml_model *model = NULL;
    const miniml_status status =
        miniml_model_create_as(&model, MINIML_KIND_REGRESSOR, options, error);
    *regressor = miniml_handle(model);
    return status;
}

void miniml_regressor_free(miniml_regressor *regressor) {
    miniml_model_free(miniml_handle(regressor));
}

miniml_model *miniml_regressor_model(const miniml_regressor *regressor) {
    return miniml_handle(regressor);
}

miniml_status miniml_regressor_fit(miniml_regressor *regressor, const miniml_matrix *x,
                                   const miniml_matrix *y, miniml_error *error) {
    return miniml_model_fit_arrays(miniml_handle(regressor), MINIML_FIT, x, NULL, y, error);
}

miniml_status miniml_regressor_prepare(miniml_regressor *regressor, const miniml_matrix *x,
                                       const miniml_matrix *y, miniml_error *error) {
    return miniml_model_fit_arrays(miniml_handle(regressor), MINIML_PREPARE, x, NULL, y, error);
}

miniml_status miniml_regressor_partial_fit(miniml_regressor *regressor, const miniml_matrix *x,
                                           const miniml_matrix *y, miniml_error *error) {
    return miniml_model_fit_arrays(miniml_handle(regressor), MINIML_FIT_PARTLY, x, NULL, y, error);
}

miniml_status miniml_regressor_predict(miniml_matrix **y, const miniml_regressor *regressor,
                                       const miniml_matrix *x, miniml_error *error) {
    return miniml_model_run(y, miniml_handle(regressor), MINIML_OUTPUT_ANSWER, x, error);
}

miniml_status miniml_regressor_score(const miniml_regressor *regressor, const miniml_matrix *x,
                                     const miniml_matrix *y, miniml_scores *scores,
                                     miniml_error *error) {
    const miniml_contents data = {.inputs = x, .targets = y};
    return miniml_model_score_contents(miniml_handle(regressor), &data, scores, error);
}
