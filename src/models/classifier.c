#include "models/fit.h"
#include "models/score.h"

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
    return miniml_model_fit_arrays(miniml_handle(classifier), MINIML_FIT, x, labels, NULL, error);
}

miniml_status miniml_classifier_prepare(miniml_classifier *classifier, const miniml_matrix *x,
                                        const int *labels, miniml_error *error) {
    return miniml_model_fit_arrays(miniml_handle(classifier), MINIML_PREPARE, x, labels, NULL,
                                   error);
}

miniml_status miniml_classifier_partial_fit(miniml_classifier *classifier, const miniml_matrix *x,
                                            const int *labels, miniml_error *error) {
    return miniml_model_fit_arrays(miniml_handle(classifier), MINIML_FIT_PARTLY, x, labels, NULL,
                                   error);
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
    const miniml_contents data = {.inputs = x, .labels = labels};
    return miniml_model_score_contents(miniml_handle(classifier), &data, scores, error);
}

/* A new array of each row's predicted class, as its place among the classes. */
static miniml_status classify(float **places, const miniml_model *model, const miniml_matrix *x,
                              const int *labels, miniml_error *error) {
    MINIML_TRY(miniml_model_check_input(model, x, error));
    MINIML_REQUIRE(labels, error);
    const miniml_subset all = {x, NULL, x->rows, NULL};
    return miniml_model_run_into_new(places, model, MINIML_OUTPUT_CLASS, &all, NULL, error);
}

miniml_status miniml_classifier_predict(const miniml_classifier *classifier, const miniml_matrix *x,
                                        int *labels, miniml_error *error) {
    const miniml_model *model = miniml_handle(classifier);
    float *places = NULL;
    MINIML_TRY(classify(&places, model, x, labels, error));
    for (size_t r = 0; r < x->rows; r++)
        labels[r] = model->summary.classes[(size_t)places[r]];
    miniml_release(places);
    return MINIML_OK;
}

miniml_status miniml_classifier_predict_row(const miniml_classifier *classifier, const float *row,
                                            int *label, void *scratch, miniml_error *error) {
    const miniml_model *model = miniml_handle(classifier);
    float place = 0;
    MINIML_REQUIRE(label, error);
    MINIML_TRY(miniml_model_run_row(model, MINIML_OUTPUT_CLASS, row, &place, scratch, error));
    *label = model->summary.classes[(int)place];
    return MINIML_OK;
}

miniml_status miniml_classifier_confusion(const miniml_classifier *classifier,
                                          const miniml_matrix *x, const int *labels, size_t *counts,
                                          miniml_error *error) {
    const miniml_model *model = miniml_handle(classifier);
    float *places = NULL;
    MINIML_REQUIRE(counts, error);
    MINIML_TRY(classify(&places, model, x, labels, error));
    const size_t classes = model->summary.class_count;
    miniml_status status = MINIML_OK;
    for (size_t r = 0; r < x->rows && !status; r++)
        status = miniml_model_check_label(model, labels[r], r, error);
    for (size_t i = 0; i < classes * classes && !status; i++)
        counts[i] = 0;
    for (size_t r = 0; r < x->rows && !status; r++)
        counts[miniml_model_class_of(model, labels[r]) * classes + (size_t)places[r]]++;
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
            if ((model->summary.classes[(size_t)places[r]] != labels[r]) == wrong)
                rows[listed++] = r;
    }
    miniml_release(places);
    return MINIML_OK;
}
