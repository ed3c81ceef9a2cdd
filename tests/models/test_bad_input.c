/* Bad input gives a status and a sentence, leaks nothing, and leaves the model as it was. */
#include "support/numbers.h"
#include "support/problem.h"

static const char *const kinds[] = {"classifier layers=6 epochs=2", "regressor layers=6 epochs=2",
                                    "autoencoder layers=6,2 epochs=2", "pca layers=2"};

static problem good_rows(void) {
    return new_problem(30, 4, 2, 0, 1);
}

static problem rows_with(float cell) {
    const problem p = good_rows();
    p.cells[17 * 4 + 2] = cell;
    return problem_rows(&p, 0, p.rows);
}

/* Every call that takes rows must refuse these. */
static void check_refused(miniml_model *model, const problem *p, miniml_status status,
                          const char *text) {
    miniml_matrix *results = NULL;
    miniml_scores scores;
    const miniml_dataset *good = good_rows().data;
    ASSERT_FAILS(miniml_model_run(&results, model, MINIML_OUTPUT_ANSWER, p->x, &error), status,
                 text);
    ASSERT_FAILS(miniml_model_run(&results, model, MINIML_OUTPUT_SCALED, p->sparse, &error), status,
                 text);
    ASSERT_FAILS(miniml_model_score(model, p->sparse_data, &scores, &error), status, text);
    ASSERT_FAILS(miniml_model_fit(model, good, p->data, &error), status, text);
    ck_assert_ptr_null(results);
    if (miniml_model_pca(model))
        return;
    ASSERT_FAILS(fit_partly(model, p, &error), status, text);
    change_options(model, "warm_start=yes");
    ASSERT_FAILS(miniml_model_fit(model, p->data, NULL, &error), status, text);
    change_options(model, "warm_start=no");
}

START_TEST(bad_rows_are_named_and_change_nothing) {
    allocation_counter counter = {0};
    miniml_options options = parsed_options(kinds[_i]);
    options.allocator = counting_allocator(&counter);
    miniml_model *model = model_with(&options);
    const problem with_nan = rows_with(NAN);
    const problem with_infinity = rows_with(-INFINITY);
    const problem wider = new_problem(30, 5, 2, 0, 1);
    miniml_scores scores;
    ASSERT_OK(miniml_model_fit(model, good_rows().data, NULL, &error));

    check_refused(model, &with_nan, MINIML_ERROR_DATA, "NaN at row 17, column 2");
    check_refused(model, &with_infinity, MINIML_ERROR_DATA, "infinity at row 17, column 2");
    check_refused(model, &wider, MINIML_ERROR_SHAPE, "5 columns");
    ASSERT_FAILS(miniml_model_fit(model, with_infinity.sparse_data, NULL, &error),
                 MINIML_ERROR_DATA, "infinity at row 17, column 2");
    ASSERT_FAILS(miniml_model_cross_validate(model, with_infinity.data, 3, &scores, &error),
                 MINIML_ERROR_DATA, "infinity at row 17, column 2");
    ck_assert(same_file(model, fitted_model(kinds[_i], good_rows().data)));
    release_held();
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

START_TEST(an_unfitted_model_says_so) {
    const problem p = good_rows();
    miniml_model *model = new_model(kinds[_i]);
    miniml_matrix *results = NULL;
    miniml_scores scores;
    float cells[4];
    ASSERT_FAILS(miniml_model_fit(model, rows_with(INFINITY).data, NULL, &error), MINIML_ERROR_DATA,
                 "");
    ASSERT_FAILS(miniml_model_run(&results, model, MINIML_OUTPUT_RAW, p.x, &error),
                 MINIML_ERROR_UNFITTED, "not fitted");
    ASSERT_FAILS(miniml_model_run_row(model, MINIML_OUTPUT_RAW, p.cells, cells, cells, &error),
                 MINIML_ERROR_UNFITTED, "not fitted");
    ASSERT_FAILS(miniml_model_score(model, p.data, &scores, &error), MINIML_ERROR_UNFITTED, "");
    ASSERT_FAILS(miniml_model_get_layer(model, 0, cells, NULL, &error), MINIML_ERROR_UNFITTED, "");
    ASSERT_FAILS(miniml_model_set_layer(model, 0, cells, NULL, &error), MINIML_ERROR_UNFITTED, "");
    ck_assert(!miniml_model_scratch_size(model) && !miniml_model_width(model, MINIML_OUTPUT_RAW));
    const miniml_summary *summary = miniml_model_summary(model);
    ck_assert(summary->kind == _i && !summary->inputs && !summary->layers && !summary->history);
}
END_TEST

static const struct {
    const char *settings;
    miniml_status status;
    const char *text;
} conflicts[] = {
    {"autoencoder", MINIML_ERROR_ARGUMENT, "layers"},
    {"autoencoder layers=6,2 activation=tanh pretrain=pca", MINIML_ERROR_ARGUMENT, "relu"},
    {"autoencoder layers=2 output_activation=sigmoid scale=standard", MINIML_ERROR_ARGUMENT,
     "scale"},
    {"autoencoder layers=2 loss=cross-entropy", MINIML_ERROR_DATA, "x has -2 at row 17, column 2"},
    {"autoencoder layers=2 scale=tfidf", MINIML_ERROR_DATA, "negative at row 17, column 2"},
    {"pca", MINIML_ERROR_ARGUMENT, "components"},
    {"classifier output_activation=relu", MINIML_ERROR_ARGUMENT, "output_activation"},
    {"classifier output_activation=tanh", MINIML_ERROR_ARGUMENT, "cross-entropy"},
    {"classifier output_activation=softmax loss=squared", MINIML_ERROR_ARGUMENT, "cross-entropy"},
    {"regressor output_activation=softmax", MINIML_ERROR_ARGUMENT, "softmax"},
    {"regressor loss=cross-entropy", MINIML_ERROR_DATA, "y has"},
    {"regressor layers=16777216,16777216", MINIML_ERROR_MEMORY, "memory"},
};

START_TEST(options_that_do_not_suit_each_other_or_the_data_are_refused) {
    allocation_counter counter = {0};
    miniml_options options = parsed_options(conflicts[_i].settings);
    options.allocator = counting_allocator(&counter);
    miniml_model *model = model_with(&options);
    ASSERT_FAILS(miniml_model_fit(model, rows_with(-2).data, NULL, &error), conflicts[_i].status,
                 conflicts[_i].text);
    ck_assert_uint_eq(miniml_model_summary(model)->layer_count, 0);
    release_held();
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

START_TEST(bad_labels_are_refused) {
    const problem p = good_rows();
    const problem three = new_problem(30, 4, 3, 0, 1);
    miniml_model *model = fitted_model(kinds[0], p.data);
    miniml_classifier *classifier = miniml_model_classifier(model);
    size_t counts[4];
    ASSERT_FAILS(miniml_classifier_fit(classifier, p.x, held_memory(30, sizeof(int)), &error),
                 MINIML_ERROR_DATA, "one class");
    ASSERT_FAILS(miniml_model_fit(model, held_dataset(p.x, NULL, NULL, NULL), NULL, &error),
                 MINIML_ERROR_ARGUMENT, "no labels");
    ASSERT_FAILS(fit_partly(model, &three, &error), MINIML_ERROR_DATA, "row 2 has the label 4");
    ASSERT_FAILS(miniml_model_fit(model, p.data, three.data, &error), MINIML_ERROR_DATA, "label 4");
    ASSERT_FAILS(miniml_classifier_confusion(classifier, p.x, three.labels, counts, &error),
                 MINIML_ERROR_DATA, "label 4");
    ck_assert(same_file(model, fitted_model(kinds[0], p.data)));
}
END_TEST

START_TEST(bad_targets_are_refused) {
    const problem p = good_rows();
    miniml_model *model = fitted_model(kinds[1], p.data);
    miniml_regressor *regressor = miniml_model_regressor(model);
    miniml_scores scores;
    ASSERT_FAILS(miniml_regressor_fit(regressor, p.x, problem_rows(&p, 0, 29).y, &error),
                 MINIML_ERROR_SHAPE, "y has 29");
    ASSERT_FAILS(miniml_regressor_fit(regressor, p.x, rows_with(NAN).x, &error), MINIML_ERROR_DATA,
                 "y has NaN at row 17");
    ASSERT_FAILS(miniml_regressor_partial_fit(regressor, p.x, p.x, &error), MINIML_ERROR_SHAPE,
                 "y has 4 columns");
    ASSERT_FAILS(miniml_regressor_score(regressor, p.x, p.x, &scores, &error), MINIML_ERROR_SHAPE,
                 "y has 4 columns");
    ASSERT_FAILS(miniml_regressor_score(regressor, p.x, NULL, &scores, &error),
                 MINIML_ERROR_ARGUMENT, "");
    ck_assert(same_file(model, fitted_model(kinds[1], p.data)));
}
END_TEST

START_TEST(bad_row_weights_and_folds_are_refused) {
    const problem p = good_rows();
    float weights[30] = {0};
    const miniml_dataset *data = held_dataset(p.x, p.labels, p.y, weights);
    miniml_model *model = new_model("regressor validation=0.5");
    miniml_scores scores;
    ASSERT_FAILS(miniml_model_fit(model, data, NULL, &error), MINIML_ERROR_DATA, "weight is 0");
    weights[3] = 1;
    ASSERT_FAILS(miniml_model_cross_validate(model, data, 3, &scores, &error), MINIML_ERROR_DATA,
                 "too few rows");
    weights[5] = -1;
    ASSERT_FAILS(miniml_model_fit(model, data, NULL, &error), MINIML_ERROR_DATA, "row 5");
    weights[5] = NAN;
    ASSERT_FAILS(miniml_model_fit(model, p.data, data, &error), MINIML_ERROR_DATA, "row 5");
    for (size_t folds = 1; folds < 32; folds += 30)
        ASSERT_FAILS(miniml_model_cross_validate(model, p.data, folds, &scores, &error),
                     MINIML_ERROR_ARGUMENT, "folds");
}
END_TEST

START_TEST(options_that_could_do_nothing_or_only_harm_are_refused) {
    static const char *const cases[][2] = {{"classifier patience=3 validation=0", "\"patience\""},
                                           {"regressor balanced=yes", "\"balanced\""},
                                           {"regressor output_activation=sigmoid", "sigmoid"}};
    const miniml_options options = parsed_options(cases[_i][0]);
    miniml_model *model = NULL;
    miniml_error error = {MINIML_OK, ""};
    if (!miniml_model_create(&model, &options, &error))
        ck_assert(miniml_model_fit(hold_model(model), good_rows().data, NULL, &error));
    ck_assert_ptr_nonnull(strstr(error.message, cases[_i][1]));
}
END_TEST

START_TEST(bad_weights_are_refused_whole) {
    const problem p = good_rows();
    miniml_model *model = fitted_model(kinds[0], p.data);
    float weights[6 * 4] = {0};
    const float biases[6] = {0, 0, INFINITY};
    ASSERT_FAILS(miniml_model_get_layer(model, 2, weights, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "layer 2");
    ASSERT_FAILS(miniml_model_set_layer(model, 0, weights, biases, &error), MINIML_ERROR_DATA,
                 "biases");
    weights[9] = NAN;
    ASSERT_FAILS(miniml_model_set_layer(model, 0, weights, NULL, &error), MINIML_ERROR_DATA,
                 "weights has NaN at row 2, column 1");
    ck_assert(same_file(model, fitted_model(kinds[0], p.data)));
}
END_TEST

START_TEST(bad_single_rows_and_codes_are_refused) {
    const problem p = good_rows();
    const miniml_model *model = fitted_model("autoencoder layers=6,2 epochs=1 scale=tfidf", p.data);
    void *scratch = held_memory(miniml_model_scratch_size(model), 1);
    const miniml_output output = MINIML_OUTPUT_ANSWER;
    const float row[] = {1, 2, -1, NAN};
    float result[4];
    ASSERT_FAILS(
        miniml_model_run_row(model, output, (const float[]){1, 2, 0, NAN}, result, scratch, &error),
        MINIML_ERROR_DATA, "NaN at row 0, column 3");
    ASSERT_FAILS(miniml_model_run_sparse_row(model, output, (const uint32_t[]){0, 1, 3}, row, 3,
                                             result, scratch, &error),
                 MINIML_ERROR_DATA, "negative at row 0, column 3");
    ASSERT_FAILS(miniml_model_run_sparse_row(model, output, (const uint32_t[]){1, 0}, row, 2,
                                             result, scratch, &error),
                 MINIML_ERROR_DATA, "ascend");
    ASSERT_FAILS(miniml_model_run_sparse_row(model, output, (const uint32_t[]){4}, row, 1, result,
                                             scratch, &error),
                 MINIML_ERROR_SHAPE, "index 4");
    ASSERT_OK(miniml_model_run_sparse_row(model, output, NULL, NULL, 0, result, scratch, &error));
    ASSERT_FAILS(miniml_model_run_row(model, MINIML_OUTPUT_CLASS, p.cells, result, scratch, &error),
                 MINIML_ERROR_ARGUMENT, "does not give");
    ASSERT_FAILS(miniml_model_run_row(model, (miniml_output)99, p.cells, result, scratch, &error),
                 MINIML_ERROR_ARGUMENT, "does not give");

    const miniml_autoencoder *autoencoder = miniml_model_autoencoder(model);
    miniml_matrix *decoded = NULL;
    ASSERT_FAILS(miniml_autoencoder_decode(&decoded, autoencoder, p.x, &error), MINIML_ERROR_SHAPE,
                 "codes has 4 columns");
    ASSERT_FAILS(miniml_autoencoder_decode(&decoded, autoencoder, held_matrix(row, 2, 2), &error),
                 MINIML_ERROR_DATA, "codes has NaN at row 1, column 1");
}
END_TEST

START_TEST(a_model_keeps_its_kind) {
    const miniml_options options = parsed_options("regressor");
    miniml_classifier *classifier = NULL;
    miniml_model *model = new_model("classifier");
    miniml_model *encoder = new_model(kinds[2]);
    ASSERT_FAILS(miniml_classifier_create(&classifier, &options, &error), MINIML_ERROR_ARGUMENT,
                 "regressor");
    ASSERT_FAILS(miniml_model_set_options(model, &options, &error), MINIML_ERROR_ARGUMENT, "kind");
    ASSERT_FAILS(miniml_model_set_encoder(model, miniml_model_autoencoder(encoder), &error),
                 MINIML_ERROR_UNFITTED, "autoencoder");
    ASSERT_FAILS(miniml_model_set_encoder(encoder, miniml_model_autoencoder(encoder), &error),
                 MINIML_ERROR_ARGUMENT, "stacked");
    ck_assert(!classifier && miniml_model_classifier(model) && !miniml_model_regressor(model));
    ck_assert(!miniml_model_autoencoder(model) && !miniml_model_pca(model));
}
END_TEST

START_TEST(a_null_model_is_refused_or_answered_with_nothing) {
    const problem p = good_rows();
    miniml_matrix *results = NULL;
    miniml_scores scores;
    float cells[4];
    size_t rows[30];
    ASSERT_NAMES_NULL(miniml_model_create(NULL, NULL, &error), "model");
    ASSERT_NAMES_NULL(miniml_classifier_create(NULL, NULL, &error), "classifier");
    ASSERT_NAMES_NULL(miniml_regressor_create(NULL, NULL, &error), "regressor");
    ASSERT_NAMES_NULL(miniml_autoencoder_create(NULL, NULL, &error), "autoencoder");
    ASSERT_NAMES_NULL(miniml_pca_fit(NULL, p.x, 1, NULL, &error), "pca");
    ASSERT_NAMES_NULL(miniml_classifier_fit(NULL, p.x, p.labels, &error), "");
    ASSERT_NAMES_NULL(miniml_classifier_predict(NULL, p.x, p.labels, &error), "");
    ASSERT_NAMES_NULL(miniml_classifier_predict_row(NULL, cells, p.labels, cells, &error), "");
    ASSERT_NAMES_NULL(miniml_classifier_confusion(NULL, p.x, p.labels, rows, &error), "");
    ASSERT_NAMES_NULL(miniml_classifier_review(NULL, p.x, p.labels, rows, rows, &error), "");
    ASSERT_NAMES_NULL(miniml_regressor_predict(&results, NULL, p.x, &error), "");
    ASSERT_NAMES_NULL(miniml_regressor_score(NULL, p.x, p.y, &scores, &error), "");
    ASSERT_NAMES_NULL(miniml_autoencoder_decode(&results, NULL, p.x, &error), "");
    ASSERT_NAMES_NULL(miniml_autoencoder_errors(NULL, p.x, cells, &error), "");
    ASSERT_NAMES_NULL(miniml_model_fit(NULL, p.data, NULL, &error), "model");
    ASSERT_NAMES_NULL(miniml_model_score(NULL, p.data, &scores, &error), "model");
    ASSERT_NAMES_NULL(miniml_model_cross_validate(NULL, p.data, 2, &scores, &error), "model");
    ASSERT_NAMES_NULL(miniml_model_set_options(NULL, NULL, &error), "model");
    ASSERT_NAMES_NULL(miniml_model_set_encoder(NULL, NULL, &error), "model");
    ASSERT_NAMES_NULL(miniml_model_get_layer(NULL, 0, cells, cells, &error), "model");
    ck_assert(!miniml_model_summary(NULL) && !miniml_model_scratch_size(NULL));
    ck_assert(!miniml_model_input_name(NULL, 0) && !miniml_model_label_name(NULL, 0));
    ck_assert(!miniml_model_classifier(NULL) && !miniml_classifier_model(NULL));
    miniml_model_free(NULL);
    miniml_pca_free(NULL);
}
END_TEST

START_TEST(any_other_null_argument_is_named) {
    const problem p = good_rows();
    miniml_model *model = fitted_model(kinds[0], p.data);
    miniml_classifier *classifier = miniml_model_classifier(model);
    miniml_regressor *regressor = miniml_model_regressor(new_model(kinds[1]));
    const miniml_autoencoder *autoencoder =
        miniml_model_autoencoder(fitted_model(kinds[2], p.data));
    const miniml_output raw = MINIML_OUTPUT_RAW;
    miniml_matrix *results = NULL;
    miniml_pca *pca = NULL;
    miniml_scores scores;
    float cells[4];
    size_t rows[30];
    ASSERT_NAMES_NULL(miniml_classifier_fit(classifier, NULL, p.labels, &error), "x");
    ASSERT_NAMES_NULL(miniml_classifier_fit(classifier, p.x, NULL, &error), "labels");
    ASSERT_NAMES_NULL(miniml_classifier_predict(classifier, p.x, NULL, &error), "labels");
    ASSERT_NAMES_NULL(miniml_classifier_predict_row(classifier, cells, NULL, cells, &error),
                      "label");
    ASSERT_NAMES_NULL(miniml_classifier_score(classifier, NULL, p.labels, &scores, &error), "x");
    ASSERT_NAMES_NULL(miniml_classifier_score(classifier, p.x, p.labels, NULL, &error), "scores");
    ASSERT_NAMES_NULL(miniml_classifier_confusion(classifier, p.x, p.labels, NULL, &error),
                      "counts");
    ASSERT_NAMES_NULL(miniml_classifier_review(classifier, p.x, p.labels, NULL, rows, &error),
                      "rows");
    ASSERT_NAMES_NULL(miniml_classifier_review(classifier, p.x, p.labels, rows, NULL, &error),
                      "right_count");
    ASSERT_NAMES_NULL(miniml_regressor_fit(regressor, p.x, NULL, &error), "y");
    ASSERT_NAMES_NULL(miniml_autoencoder_decode(NULL, autoencoder, p.y, &error), "decoded");
    ASSERT_NAMES_NULL(miniml_autoencoder_decode(&results, autoencoder, NULL, &error), "codes");
    ASSERT_NAMES_NULL(miniml_autoencoder_errors(autoencoder, p.x, NULL, &error), "errors");
    ASSERT_NAMES_NULL(miniml_pca_fit(&pca, NULL, 1, NULL, &error), "x");
    ASSERT_NAMES_NULL(miniml_model_fit(model, NULL, NULL, &error), "training");
    ASSERT_NAMES_NULL(miniml_model_score(model, NULL, &scores, &error), "data");
    ASSERT_NAMES_NULL(miniml_model_cross_validate(model, NULL, 2, &scores, &error), "data");
    ASSERT_NAMES_NULL(miniml_model_cross_validate(model, p.data, 2, NULL, &error), "scores");
    ASSERT_NAMES_NULL(miniml_model_set_encoder(model, NULL, &error), "encoder");
    ASSERT_NAMES_NULL(miniml_model_run(NULL, model, raw, p.x, &error), "result");
    ASSERT_NAMES_NULL(miniml_model_run(&results, model, raw, NULL, &error), "x");
    ASSERT_NAMES_NULL(miniml_model_run_row(model, raw, NULL, cells, cells, &error), "row");
    ASSERT_NAMES_NULL(miniml_model_run_row(model, raw, p.cells, NULL, cells, &error), "result");
    ASSERT_NAMES_NULL(miniml_model_run_row(model, raw, p.cells, cells, NULL, &error), "scratch");
    ASSERT_NAMES_NULL(miniml_model_run_sparse_row(model, raw, NULL, cells, 1, cells, cells, &error),
                      "indexes");
}
END_TEST

/* ---- Extreme but finite numbers ---- */

static void check_finite_or_refused(const miniml_model *model, const miniml_matrix *x) {
    for (int kind = 0; kind <= MINIML_OUTPUT_SCALED; kind++) {
        const size_t width = miniml_model_width(model, (miniml_output)kind);
        miniml_matrix *results = NULL;
        if (width == 0)
            continue;
        if (miniml_model_run(&results, model, (miniml_output)kind, x, NULL))
            ASSERT_FAILS(miniml_model_run(&results, model, (miniml_output)kind, x, &error),
                         MINIML_ERROR_DATA, "too large");
        for (size_t at = 0; at < miniml_matrix_rows(results) * width; at++)
            ASSERT_THAT(isfinite(miniml_matrix_row(results, 0)[at]));
        miniml_matrix_free(results);
    }
}

START_TEST(huge_and_tiny_inputs_give_finite_results_or_an_error) {
    static const float sizes[] = {1e30F, 3.4e38F, 1e15F, 1e-30F, 1e-44F};
    static const char *const scales[] = {"scale=auto", "scale=none", "scale=standard"};
    const problem ordinary = good_rows();
    const problem extreme = good_rows();
    for (size_t at = 0; at < extreme.rows * extreme.columns; at++)
        extreme.cells[at] *= at % 7 < 2 ? -sizes[_i / 4] : sizes[_i / 4];
    for (size_t i = 0; i < 2 * MINIML_COUNT(scales); i++) {
        miniml_model *model = new_model(kinds[_i % 4]);
        change_options(model, scales[i / 2]);
        const miniml_status status =
            miniml_model_fit(model, i % 2 ? extreme.data : ordinary.data, NULL, NULL);
        ck_assert(!status || (i % 2 && (status == MINIML_DIVERGED || status == MINIML_ERROR_DATA)));
        if (status == MINIML_ERROR_DATA)
            continue;
        ck_assert(weight_distance(model, reloaded(model)) == 0);
        check_finite_or_refused(model, extreme.x);
        check_finite_or_refused(model, ordinary.x);
    }
}
END_TEST

START_TEST(a_constant_column_is_harmless_even_if_it_varies_later) {
    const problem p = good_rows();
    for (size_t at = 0; at < p.rows * 4; at += 4) {
        p.cells[at] = 0.1F;
        p.cells[at + 1] = 0;
    }
    miniml_model *model = new_model(kinds[_i]);
    change_options(model, "scale=standard");
    ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));
    const float *outputs = results_of(model, MINIML_OUTPUT_RAW, good_rows().x);
    for (size_t at = 0; at < p.rows * miniml_model_width(model, MINIML_OUTPUT_RAW); at++)
        ASSERT_NEAR(outputs[at], 0, 100);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("bad input", bad_labels_are_refused, bad_targets_are_refused,
              bad_row_weights_and_folds_are_refused, bad_weights_are_refused_whole,
              bad_single_rows_and_codes_are_refused, a_model_keeps_its_kind,
              a_null_model_is_refused_or_answered_with_nothing, any_other_null_argument_is_named);
    suite_add_loop(suite, bad_rows_are_named_and_change_nothing, MINIML_COUNT(kinds));
    suite_add_loop(suite, an_unfitted_model_says_so, MINIML_COUNT(kinds));
    suite_add_loop(suite, options_that_do_not_suit_each_other_or_the_data_are_refused,
                   MINIML_COUNT(conflicts));
    suite_add_loop(suite, huge_and_tiny_inputs_give_finite_results_or_an_error, 4 * 5);
    suite_add_loop(suite, a_constant_column_is_harmless_even_if_it_varies_later, 4);
    suite_add_loop(suite, options_that_could_do_nothing_or_only_harm_are_refused, 3);
    return suite;
}
