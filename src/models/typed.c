/* Each kind's own calls, which put its data in the form that any model takes. */
#include "base/memory.h"
#include "models/fit.h"
#include "models/options.h"
#include "models/run.h"

typedef miniml_status learning_call(miniml_model *model, const miniml_dataset *data,
                                    miniml_error *error);

static miniml_status fit_whole(miniml_model *model, const miniml_dataset *data,
                               miniml_error *error) {
    return miniml_model_fit(model, data, NULL, error);
}

/* `labels` or `y` or neither, as the model's kind needs. */
static miniml_status learn(void *handle, learning_call *call, const miniml_matrix *x,
                           const int *labels, const miniml_matrix *y, miniml_error *error) {
    miniml_model *model = handle;
    MINIML_REQUIRE(model, error);
    MINIML_REQUIRE(x, error);
    if (model->head.kind == MINIML_KIND_CLASSIFIER)
        MINIML_REQUIRE(labels, error);
    if (model->head.kind == MINIML_KIND_REGRESSOR)
        MINIML_REQUIRE(y, error);
    const miniml_dataset data = {
        .contents = {.inputs = x, .labels = labels, .targets = y, .rows = x->rows}};
    return call(model, &data, error);
}

static miniml_status score(const void *model, const miniml_matrix *x, const int *labels,
                           const miniml_matrix *y, miniml_scores *scores, miniml_error *error) {
    const miniml_dataset data = {.contents = {.inputs = x, .labels = labels, .targets = y}};
    return miniml_model_score(model, &data, scores, error);
}

/* ---- Classifier ---- */

miniml_status miniml_classifier_create(miniml_classifier **classifier,
                                       const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(classifier, error);
    miniml_model *model = NULL;
    const miniml_status status =
        miniml_model_create_as(&model, MINIML_KIND_CLASSIFIER, options, error);
    *classifier = miniml_handle(model);
    return status;
}

void miniml_classifier_free(miniml_classifier *classifier) {
    miniml_model_free(miniml_handle(classifier));
}

miniml_model *miniml_classifier_model(const miniml_classifier *classifier) {
    return miniml_handle(classifier);
}

miniml_status miniml_classifier_fit(miniml_classifier *classifier, const miniml_matrix *x,
                                    const int *labels, miniml_error *error) {
    return learn(classifier, fit_whole, x, labels, NULL, error);
}

miniml_status miniml_classifier_prepare(miniml_classifier *classifier, const miniml_matrix *x,
                                        const int *labels, miniml_error *error) {
    return learn(classifier, miniml_model_prepare, x, labels, NULL, error);
}

miniml_status miniml_classifier_partial_fit(miniml_classifier *classifier, const miniml_matrix *x,
                                            const int *labels, miniml_error *error) {
    return learn(classifier, miniml_model_fit_partly, x, labels, NULL, error);
}

miniml_status miniml_classifier_probabilities(miniml_matrix **probabilities,
                                              const miniml_classifier *classifier,
                                              const miniml_matrix *x, miniml_error *error) {
    return miniml_model_run(probabilities, miniml_handle(classifier), MINIML_OUTPUT_ANSWER, x,
                            error);
}

miniml_status miniml_classifier_score(const miniml_classifier *classifier, const miniml_matrix *x,
                                      const int *labels, miniml_scores *scores,
                                      miniml_error *error) {
    return score(classifier, x, labels, NULL, scores, error);
}

/* A new array of each row's predicted class, as its place among the classes. */
static miniml_status classify(float **places, const miniml_model *model, const miniml_matrix *x,
                              const int *labels, miniml_error *error) {
    MINIML_TRY(miniml_check_inputs(model, x, error));
    MINIML_REQUIRE(labels, error);
    const miniml_subset all = {x, NULL, x->rows, NULL};
    *places = miniml_allocate(&model->runtime.allocator, x->rows, sizeof **places);
    if (!*places)
        return MINIML_NO_MEMORY(error);
    const miniml_status status = miniml_model_run_subset(
        model, MINIML_OUTPUT_CLASS, MINIML_ALL_MEMBERS, &all, *places, NULL, error);
    if (status)
        miniml_release(*places);
    return status;
}

miniml_status miniml_classifier_predict(const miniml_classifier *classifier, const miniml_matrix *x,
                                        int *labels, miniml_error *error) {
    const miniml_model *model = miniml_handle(classifier);
    float *places = NULL;
    MINIML_TRY(classify(&places, model, x, labels, error));
    for (size_t r = 0; r < x->rows; r++)
        labels[r] = model->head.classes[(size_t)places[r]];
    miniml_release(places);
    return MINIML_OK;
}

miniml_status miniml_classifier_predict_row(const miniml_classifier *classifier, const float *row,
                                            int *label, void *scratch, miniml_error *error) {
    const miniml_model *model = miniml_handle(classifier);
    float place = 0;
    MINIML_REQUIRE(label, error);
    MINIML_TRY(miniml_model_run_row(model, MINIML_OUTPUT_CLASS, row, &place, scratch, error));
    *label = model->head.classes[(int)place];
    return MINIML_OK;
}

miniml_status miniml_classifier_confusion(const miniml_classifier *classifier,
                                          const miniml_matrix *x, const int *labels, size_t *counts,
                                          miniml_error *error) {
    const miniml_model *model = miniml_handle(classifier);
    float *places = NULL;
    MINIML_REQUIRE(counts, error);
    MINIML_TRY(classify(&places, model, x, labels, error));
    const size_t classes = model->head.class_count;
    miniml_status status = MINIML_OK;
    uint32_t truth = 0;
    for (size_t r = 0; r < x->rows && !status; r++)
        status = miniml_head_class_of(&model->head, labels[r], r, &truth, error);
    for (size_t i = 0; i < classes * classes && !status; i++)
        counts[i] = 0;
    for (size_t r = 0; r < x->rows && !status; r++)
        counts[miniml_class_of(model->head.classes, classes, labels[r]) * classes +
               (size_t)places[r]]++;
    miniml_release(places);
    return status;
}

miniml_status miniml_classifier_review(const miniml_classifier *classifier, const miniml_matrix *x,
                                       const int *labels, size_t *rows, size_t *right_count,
                                       miniml_error *error) {
    const miniml_model *model = miniml_handle(classifier);
    float *places = NULL;
    MINIML_REQUIRE(rows, error);
    MINIML_REQUIRE(right_count, error);
    MINIML_TRY(classify(&places, model, x, labels, error));
    size_t listed = 0;
    for (int wrong = 0; wrong < 2; wrong++) {
        *right_count = listed;
        for (size_t r = 0; r < x->rows; r++)
            if ((model->head.classes[(size_t)places[r]] != labels[r]) == wrong)
                rows[listed++] = r;
    }
    miniml_release(places);
    return MINIML_OK;
}

/* ---- Regressor ---- */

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
    return learn(regressor, fit_whole, x, NULL, y, error);
}

miniml_status miniml_regressor_prepare(miniml_regressor *regressor, const miniml_matrix *x,
                                       const miniml_matrix *y, miniml_error *error) {
    return learn(regressor, miniml_model_prepare, x, NULL, y, error);
}

miniml_status miniml_regressor_partial_fit(miniml_regressor *regressor, const miniml_matrix *x,
                                           const miniml_matrix *y, miniml_error *error) {
    return learn(regressor, miniml_model_fit_partly, x, NULL, y, error);
}

miniml_status miniml_regressor_predict(miniml_matrix **y, const miniml_regressor *regressor,
                                       const miniml_matrix *x, miniml_error *error) {
    return miniml_model_run(y, miniml_handle(regressor), MINIML_OUTPUT_ANSWER, x, error);
}

miniml_status miniml_regressor_score(const miniml_regressor *regressor, const miniml_matrix *x,
                                     const miniml_matrix *y, miniml_scores *scores,
                                     miniml_error *error) {
    return score(regressor, x, NULL, y, scores, error);
}

/* ---- Autoencoder ---- */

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
    return learn(autoencoder, fit_whole, x, NULL, NULL, error);
}

miniml_status miniml_autoencoder_prepare(miniml_autoencoder *autoencoder, const miniml_matrix *x,
                                         miniml_error *error) {
    return learn(autoencoder, miniml_model_prepare, x, NULL, NULL, error);
}

miniml_status miniml_autoencoder_partial_fit(miniml_autoencoder *autoencoder,
                                             const miniml_matrix *x, miniml_error *error) {
    return learn(autoencoder, miniml_model_fit_partly, x, NULL, NULL, error);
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
    MINIML_TRY(miniml_check_inputs(model, x, error));
    MINIML_REQUIRE(errors, error);
    const miniml_subset all = {x, NULL, x->rows, NULL};
    return miniml_model_run_subset(model, MINIML_OUTPUT_ERROR, MINIML_ALL_MEMBERS, &all, errors,
                                   NULL, error);
}

miniml_status miniml_autoencoder_score(const miniml_autoencoder *autoencoder,
                                       const miniml_matrix *x, miniml_scores *scores,
                                       miniml_error *error) {
    return score(autoencoder, x, NULL, NULL, scores, error);
}

/* ---- PCA ---- */

miniml_status miniml_pca_fit(miniml_pca **pca, const miniml_matrix *x, size_t components,
                             const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(pca, error);
    miniml_options given;
    miniml_options own;
    MINIML_TRY(miniml_options_take(&given, options, MINIML_PRESET_PCA, error));
    miniml_options_init(&own, MINIML_PRESET_PCA);
    own.threads = given.threads;
    own.pool = given.pool;
    own.allocator = given.allocator;
    own.scale = given.scale;
    own.progress = given.progress;
    own.progress_context = given.progress_context;

    miniml_model *model = NULL;
    MINIML_TRY(miniml_model_create(&model, &own, error));
    model->options.layer_count = components > 0;
    model->options.layers[0] = components;
    const miniml_status status = learn(model, fit_whole, x, NULL, NULL, error);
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

miniml_status miniml_pca_decode(miniml_matrix **decoded, const miniml_pca *pca,
                                const miniml_matrix *codes, miniml_error *error) {
    return miniml_model_decode(decoded, miniml_handle(pca), codes, error);
}

miniml_status miniml_pca_reconstruct(miniml_matrix **reconstruction, const miniml_pca *pca,
                                     const miniml_matrix *x, miniml_error *error) {
    return miniml_model_run(reconstruction, miniml_handle(pca), MINIML_OUTPUT_RECONSTRUCTION, x,
                            error);
}

miniml_status miniml_pca_score(const miniml_pca *pca, const miniml_matrix *x, miniml_scores *scores,
                               miniml_error *error) {
    return score(pca, x, NULL, NULL, scores, error);
}
