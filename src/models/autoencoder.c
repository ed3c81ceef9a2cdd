#include "models/fit.h"
#include "models/score.h"

miniml_status miniml_autoencoder_create(miniml_autoencoder **autoencoder,
                                        const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(autoencoder, error);
    miniml_model *model = NULL;
    const miniml_status status =
        miniml_model_create_as(&model, MINIML_KIND_AUTOENCODER, options, error);
    *autoencoder = miniml_handle(model);
    return status;
}

void miniml_autoencoder_free(miniml_autoencoder *autoencoder) {
    miniml_model_free(miniml_handle(autoencoder));
}

miniml_model *miniml_autoencoder_model(const miniml_autoencoder *autoencoder) {
    return miniml_handle(autoencoder);
}

miniml_status miniml_autoencoder_fit(miniml_autoencoder *autoencoder, const miniml_matrix *x,
                                     miniml_error *error) {
    return miniml_model_fit_arrays(miniml_handle(autoencoder), MINIML_FIT, x, NULL, NULL, error);
}

miniml_status miniml_autoencoder_prepare(miniml_autoencoder *autoencoder, const miniml_matrix *x,
                                         miniml_error *error) {
    return miniml_model_fit_arrays(miniml_handle(autoencoder), MINIML_PREPARE, x, NULL, NULL,
                                   error);
}

miniml_status miniml_autoencoder_partial_fit(miniml_autoencoder *autoencoder,
                                             const miniml_matrix *x, miniml_error *error) {
    return miniml_model_fit_arrays(miniml_handle(autoencoder), MINIML_FIT_PARTLY, x, NULL, NULL,
                                   error);
}

miniml_status miniml_autoencoder_encode(miniml_matrix **codes,
                                        const miniml_autoencoder *autoencoder,
                                        const miniml_matrix *x, miniml_error *error) {
    return miniml_model_run(codes, miniml_handle(autoencoder), MINIML_OUTPUT_ANSWER, x, error);
}

miniml_status miniml_autoencoder_reconstruct(miniml_matrix **reconstruction,
                                             const miniml_autoencoder *autoencoder,
                                             const miniml_matrix *x, miniml_error *error) {
    return miniml_model_run(reconstruction, miniml_handle(autoencoder),
                            MINIML_OUTPUT_RECONSTRUCTION, x, error);
}

miniml_status miniml_autoencoder_decode(miniml_matrix **decoded,
                                        const miniml_autoencoder *autoencoder,
                                        const miniml_matrix *codes, miniml_error *error) {
    return miniml_model_decode(decoded, miniml_handle(autoencoder), codes, error);
}

miniml_status miniml_autoencoder_errors(const miniml_autoencoder *autoencoder,
                                        const miniml_matrix *x, float *errors,
                                        miniml_error *error) {
    const miniml_model *model = miniml_handle(autoencoder);
    MINIML_TRY(miniml_model_check_input(model, x, error));
    MINIML_REQUIRE(errors, error);
    const miniml_subset all = {x, NULL, x->rows, NULL};
    return miniml_model_run_subset(model, MINIML_OUTPUT_ERROR, &all, errors, NULL, error);
}

miniml_status miniml_autoencoder_score(const miniml_autoencoder *autoencoder,
                                       const miniml_matrix *x, miniml_scores *scores,
                                       miniml_error *error) {
    const miniml_contents data = {.inputs = x};
    return miniml_model_score_contents(miniml_handle(autoencoder), &data, scores, error);
}
