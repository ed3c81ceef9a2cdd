#include "models/fit.h"
#include "models/options.h"
#include "models/score.h"

miniml_status miniml_pca_fit(miniml_pca **pca, const miniml_matrix *x, size_t components,
                             const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(pca, error);
    miniml_options given;
    miniml_options own;
    MINIML_TRY(miniml_options_take(&given, options, MINIML_PRESET_PCA, error));
    miniml_options_init(&own, MINIML_PRESET_PCA);
    own.threads = given.threads;
    own.allocator = given.allocator;
    own.scale = given.scale;
    own.seed = given.seed;

    miniml_model *model = NULL;
    MINIML_TRY(miniml_model_create(&model, &own, error));
    model->options.layer_count = components > 0;
    model->options.layers[0] = components;
    const miniml_status status = miniml_model_fit_arrays(model, MINIML_FIT, x, NULL, NULL, error);
    if (status)
        miniml_model_free(model);
    else
        *pca = miniml_handle(model);
    return status;
}

void miniml_pca_free(miniml_pca *pca) {
    miniml_model_free(miniml_handle(pca));
}

miniml_model *miniml_pca_model(const miniml_pca *pca) {
    return miniml_handle(pca);
}

miniml_status miniml_pca_project(miniml_matrix **codes, const miniml_pca *pca,
                                 const miniml_matrix *x, miniml_error *error) {
    return miniml_model_run(codes, miniml_handle(pca), MINIML_OUTPUT_ANSWER, x, error);
}

miniml_status miniml_pca_reconstruct(miniml_matrix **reconstruction, const miniml_pca *pca,
                                     const miniml_matrix *x, miniml_error *error) {
    return miniml_model_run(reconstruction, miniml_handle(pca), MINIML_OUTPUT_RECONSTRUCTION, x,
                            error);
}

miniml_status miniml_pca_score(const miniml_pca *pca, const miniml_matrix *x, miniml_scores *scores,
                               miniml_error *error) {
    const miniml_contents data = {.inputs = x};
    return miniml_model_score_contents(miniml_handle(pca), &data, scores, error);
}
