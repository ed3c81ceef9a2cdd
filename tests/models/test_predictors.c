/* What classifiers and regressors learn and answer, alone and stacked on an encoder. */
#include "support/numbers.h"
#include "support/problem.h"

#include <limits.h>

START_TEST(the_defaults_learn_exclusive_or_and_answer_in_the_callers_labels) {
    const float cells[] = {0, 0, 0, 1, 1, 0, 1, 1};
    const int labels[] = {INT_MAX, INT_MIN, INT_MIN, INT_MAX};
    const miniml_matrix *x = held_matrix(cells, 4, 2);
    miniml_classifier *classifier = NULL;
    int predicted[4];
    ASSERT_OK(miniml_classifier_create(&classifier, NULL, &error));
    ASSERT_OK(miniml_classifier_fit(classifier, x, labels, &error));
    ASSERT_OK(miniml_classifier_predict(classifier, x, predicted, &error));
    ck_assert_mem_eq(predicted, labels, sizeof labels);
    const miniml_summary *summary = miniml_model_summary(miniml_classifier_model(classifier));
    ck_assert(summary->class_count == 2 && summary->classes[0] == INT_MIN && summary->score == 1);
    miniml_classifier_free(classifier);
}
END_TEST

static const struct {
    size_t classes, outputs;
    const char *settings;
} classifiers[] = {
    {2, 1, "classifier"},
    {2, 2, "classifier output_activation=softmax"},
    {2, 1, "classifier loss=squared activation=tanh"},
    {5, 5, "classifier layers=30,20,20"},
    {3, 3, "classifier layers=none"},
    {3, 3, "classifier activation=sigmoid output_activation=sigmoid"},
    {3, 3, "classic-classifier activation=tanh scale=standard rate=0.1"},
};

START_TEST(a_classifier_learns_and_its_answers_agree) {
    const size_t classes = classifiers[_i].classes;
    const problem all = new_problem(500, 12, classes, 0, 1);
    const problem test = problem_rows(&all, 400, 100);
    const miniml_model *model =
        fitted_model(classifiers[_i].settings, problem_rows(&all, 0, 400).data);
    const miniml_classifier *classifier = miniml_model_classifier(model);
    ck_assert_uint_eq(miniml_model_width(model, MINIML_OUTPUT_RAW), classifiers[_i].outputs);
    ck_assert_double_gt(scores_of(model, test.data).accuracy, 0.85);

    int predicted[100];
    miniml_matrix *probabilities = NULL;
    void *scratch = held_memory(miniml_model_scratch_size(model), 1);
    ASSERT_OK(miniml_classifier_predict(classifier, test.x, predicted, &error));
    ASSERT_OK(miniml_classifier_probabilities(&probabilities, classifier, test.x, &error));
    ck_assert_uint_eq(miniml_matrix_columns(hold_matrix(probabilities)), classes);
    for (size_t r = 0; r < test.rows; r++) {
        const float *row = miniml_matrix_row(probabilities, r);
        double total = 0;
        int label = 0;
        for (size_t c = 0; c < classes; c++) {
            ASSERT_THAT(row[c] >= 0 && row[c] <= row[(predicted[r] + 2) / 3]);
            total += (double)row[c];
        }
        ASSERT_NEAR(total, 1, 1e-6);
        ASSERT_OK(miniml_classifier_predict_row(classifier, test.cells + r * test.columns, &label,
                                                scratch, &error));
        ASSERT_THAT(label == predicted[r]);
    }
}
END_TEST

/* The layout is PyTorch's: a row of weights for each unit. */
START_TEST(weights_that_are_set_give_the_outputs_of_a_direct_calculation) {
    const float row[] = {1, 2};
    const float hidden[] = {1, 1, -1, 0, 0, 2, 3, -1, 0.5F, 0.5F}; /* 3, -1, 4, 1, 1.5 */
    const float biases[] = {0, 0, -1, 0, 0.5F};                    /* 3, 0, 3, 1, 2 after ReLU */
    const float last[] = {1, 9, 0, 0, 0, 0, 9, 1, -1, 0, 0, 9, 0, 0, 1};
    const problem p = new_problem(3, 2, 3, 0, 1);
    miniml_model *model = new_model("classifier layers=5 scale=none");
    ASSERT_OK(prepare_model(model, &p, &error));
    ASSERT_OK(miniml_model_set_layer(model, 0, hidden, NULL, &error));
    ASSERT_OK(miniml_model_set_layer(model, 0, NULL, biases, &error));
    ASSERT_OK(miniml_model_set_layer(model, 1, last, (const float[]){0, 0, -1}, &error));
    ASSERT_SAME_BITS(layer_of(model, 0, NULL), hidden, 10);
    ASSERT_SAME_BITS(layer_of(model, 1, NULL), last, 15);
    const float *answers = results_of(model, MINIML_OUTPUT_ANSWER, held_matrix(row, 1, 2));
    for (size_t c = 0; c < 3; c++)
        ASSERT_NEAR(answers[c], exp(3 - (double)c) / (exp(3) + exp(2) + exp(1)), 1e-6);
}
END_TEST

/* One target is in the thousands, and the other in thousandths. */
START_TEST(a_regressor_learns_targets_of_any_size_with_the_defaults) {
    const problem all = new_problem(500, 12, 2, 0, 1);
    const problem training = problem_rows(&all, 0, 400);
    const problem test = problem_rows(&all, 400, 100);
    miniml_regressor *regressor = NULL;
    miniml_matrix *y = NULL;
    ASSERT_OK(miniml_regressor_create(&regressor, NULL, &error));
    ASSERT_OK(miniml_regressor_fit(regressor, training.x, training.y, &error));
    ASSERT_OK(miniml_regressor_predict(&y, regressor, test.x, &error));
    double misses[2] = {0, 0};
    for (size_t at = 0; at < 200; at++)
        misses[at % 2] += fabs((double)(miniml_matrix_row(y, 0)[at] - test.targets[at])) / 100;
    ASSERT_NEAR(misses[0], 0, 30);
    ASSERT_NEAR(misses[1], 0, 0.001);
    ASSERT_NEAR(miniml_model_summary(miniml_regressor_model(regressor))->score,
                scores_of(miniml_regressor_model(regressor), test.data).r2, 0.01);
    miniml_matrix_free(y);
    miniml_regressor_free(regressor);
}
END_TEST

START_TEST(a_regressor_with_cross_entropy_learns_several_labels_a_row) {
    const problem p = new_problem(300, 12, 2, 0, 1);
    for (size_t at = 0; at < 600; at++)
        p.targets[at] = p.targets[at] > (at % 2 ? 0.0F : 5000.0F) ? 1.0F : 0.0F;
    const float *chances =
        results_of(fitted_model("regressor loss=cross-entropy", p.data), MINIML_OUTPUT_ANSWER, p.x);
    size_t right = 0;
    for (size_t at = 0; at < 600; at++) {
        ASSERT_NEAR(chances[at], 0.5, 0.5);
        right += fabsf(chances[at] - p.targets[at]) < 0.5F;
    }
    ck_assert_uint_gt(right, 540);
}
END_TEST

/* ---- Weights of rows ---- */

#define NO_CHANCE                                                                                  \
    " batch=full epochs=20 rate=0.01 validation=0 dropout=0 gaussian_noise=0 masking_noise=0"

static const char *const weighable[] = {
    "classifier layers=100" NO_CHANCE,
    "classifier balanced=yes scale=tfidf" NO_CHANCE,
    "regressor layers=100 optimizer=sgd l2=5" NO_CHANCE,
    "autoencoder layers=9,2 pretrain=none" NO_CHANCE,
    "pca layers=2 scale=standard",
};

START_TEST(at_full_batch_a_rows_weight_counts_as_that_many_copies) {
    const problem p = new_problem(30, 6, 3, 0.2F, 1);
    float weights[30];
    size_t rows[90];
    int labels[90];
    size_t count = 0;
    for (size_t r = 0; r < p.rows; r++) {
        weights[r] = (float)(r % 4);
        for (size_t copy = 0; copy < r % 4; copy++) {
            labels[count] = p.labels[r];
            rows[count++] = r;
        }
    }
    miniml_matrix *x = NULL;
    miniml_matrix *y = NULL;
    ASSERT_OK(miniml_matrix_select(&x, p.x, rows, count, &error));
    ASSERT_OK(miniml_matrix_select(&y, p.y, rows, count, &error));
    const miniml_model *repeated =
        fitted_model(weighable[_i], held_dataset(hold_matrix(x), labels, hold_matrix(y), NULL));
    const miniml_model *weighted =
        fitted_model(weighable[_i], held_dataset(p.x, p.labels, p.y, weights));
    ASSERT_NEAR(weight_distance(weighted, repeated), 0, 1e-4);
    ASSERT_NEAR(miniml_model_summary(weighted)->score, miniml_model_summary(repeated)->score, 1e-4);
}
END_TEST

START_TEST(weights_that_add_up_to_one_as_in_boosting_do_not_flatten_the_default_model) {
    const problem p = new_problem(200, 12, 2, 0, 1);
    float weights[200];
    for (size_t r = 0; r < p.rows; r++)
        weights[r] = 1.0F / 200;
    const miniml_model *model =
        fitted_model("classifier", held_dataset(p.x, p.labels, NULL, weights));
    ck_assert_double_lt(scores_of(model, p.data).log_loss, 0.3);
}
END_TEST

/* With no inputs to go by, a classifier learns each class's share of the weight. */
START_TEST(balancing_makes_a_rare_class_count_as_much_as_a_common_one) {
    const int labels[10] = {1};
    const miniml_matrix *x = held_matrix(held_memory(10, sizeof(float)), 10, 1);
    miniml_model *model = new_model("classifier layers=none optimizer=sgd rate=1 epochs=300");
    change_options(model, _i ? "balanced=yes" : "balanced=no");
    ASSERT_OK(miniml_model_fit(model, held_dataset(x, labels, NULL, NULL), NULL, &error));
    ASSERT_NEAR(results_of(model, MINIML_OUTPUT_ANSWER, x)[1], _i ? 0.5 : 0.1, 0.01);
}
END_TEST

/* ---- Stacking ---- */

#define ENCODER "autoencoder layers=70,4 epochs=5 scale=standard"

static miniml_model *stacked_on(const miniml_model *encoder, const char *settings) {
    miniml_model *model = new_model(settings);
    ASSERT_OK(miniml_model_set_encoder(model, miniml_model_autoencoder(encoder), &error));
    return model;
}

START_TEST(a_stack_is_one_model_whose_encoder_is_frozen_or_fine_tuned) {
    const bool frozen = _i % 2;
    const problem all = new_problem(300, 20, 3, 0, 1);
    const miniml_model *encoder = fitted_model(ENCODER, all.data);
    miniml_model *model = stacked_on(encoder, _i / 2 ? "regressor layers=30" : "classifier");
    change_options(model, frozen ? "freeze_encoder=yes weight_decay=0.01" : "freeze_encoder=no");
    ASSERT_OK(miniml_model_fit(model, problem_rows(&all, 0, 150).data, NULL, &error));
    ASSERT_OK(fit_partly(model, &all, &error));

    const miniml_summary *summary = miniml_model_summary(model);
    ck_assert(summary->layer_count == 4 && summary->encoder_layers == 2 && summary->inputs == 20);
    for (size_t i = 0; i < 2; i++) {
        size_t count = 0;
        const float *original = layer_of(encoder, i, &count);
        ck_assert((memcmp(layer_of(model, i, NULL), original, count * sizeof(float)) == 0) ==
                  frozen);
    }
    ASSERT_SAME_BITS(results_of(model, MINIML_OUTPUT_SCALED, all.x),
                     results_of(encoder, MINIML_OUTPUT_SCALED, all.x), all.rows * all.columns);
    const miniml_scores scores = scores_of(reloaded(model), problem_rows(&all, 150, 150).data);
    ck_assert_double_gt(_i / 2 ? scores.r2 : scores.accuracy, 0.6);
    ck_assert(same_file(encoder, fitted_model(ENCODER, all.data)));
}
END_TEST

/* The head's weights start at 0, so in the first step the encoder has no gradient. */
START_TEST(weight_decay_is_as_gentle_on_a_fine_tuned_encoder_as_learning_is) {
    const problem p = new_problem(50, 20, 2, 0, 1);
    const miniml_model *encoder = fitted_model(ENCODER, p.data);
    miniml_model *model = stacked_on(
        encoder,
        "classifier layers=none freeze_encoder=no batch=full rate=0.1 weight_decay=5 l2=0");
    ASSERT_OK(prepare_model(model, &p, &error));
    ASSERT_OK(miniml_model_set_layer(model, 2, held_memory(4, sizeof(float)), NULL, &error));
    ASSERT_OK(fit_partly(model, &p, &error));
    const float kept = layer_of(model, 0, NULL)[0] / layer_of(encoder, 0, NULL)[0];
    ck_assert(kept > 0.7F && kept <= 1); /* the head keeps a half */
}
END_TEST

/* Kernels differ in how they lay weights out. */
START_TEST(a_stack_keeps_its_own_copy_of_an_encoder_from_any_kernels) {
    const problem p = new_problem(50, 20, 3, 0, 1);
    miniml_model *encoder = fitted_model("autoencoder layers=140,4 epochs=1", p.data);
    const float *weights = layer_of(encoder, 0, NULL);
    setenv("MINIML_ISA", "portable", 1);
    miniml_model *model = stacked_on(encoder, "classifier freeze_encoder=yes epochs=1");
    ASSERT_OK(fit_partly(encoder, &p, &error));
    for (size_t fits = 0; fits < 2; fits++) {
        ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));
        ASSERT_SAME_BITS(layer_of(model, 0, NULL), weights, 21 * 140);
    }
    ASSERT_FAILS(miniml_model_fit(model, new_problem(50, 21, 3, 0, 1).data, NULL, &error),
                 MINIML_ERROR_SHAPE, "21 columns");
}
END_TEST

START_TEST(a_model_keeps_the_names_of_the_file_that_it_was_fitted_on) {
    const char *path = scratch_text("fruit.csv", "mass,width,fruit\n1,2,fig\n9,7,pear\n2,2,fig\n");
    miniml_dataset *data = NULL;
    ASSERT_OK(miniml_dataset_read(&data, path, NULL, &error));
    const miniml_model *model = fitted_model("classifier epochs=1", data);
    miniml_dataset_free(data);
    ck_assert_str_eq(miniml_model_input_name(model, 1), "width");
    ck_assert_str_eq(miniml_model_label_name(model, 1), "pear");
}
END_TEST

START_TEST(one_wild_cell_does_not_blind_the_default_classifier_to_its_column) {
    enum { ROWS = 200 };
    float cells[2 * ROWS];
    int labels[ROWS];
    uint64_t state = 5;
    random_fill(&state, cells, MINIML_COUNT(cells), 0);
    for (size_t r = 0; r < ROWS; r++)
        labels[r] = cells[2 * r] > cells[2 * r + 1];
    const float tame = cells[0];
    cells[0] = -9999;
    const miniml_dataset *data = held_dataset(held_matrix(cells, ROWS, 2), labels, NULL, NULL);
    const miniml_model *model = fitted_model("classifier", data);
    cells[0] = tame;
    miniml_scores scores;
    ASSERT_OK(miniml_model_score(model, data, &scores, &error));
    ck_assert_double_gt(scores.accuracy, 0.93);
}
END_TEST

START_TEST(a_partial_fit_will_not_fix_the_scaling_from_one_row) {
    const problem one = new_problem(1, 4, 2, 0, 3);
    miniml_model *model = new_model("regressor");
    ASSERT_FAILS(fit_partly(model, &one, &error), MINIML_ERROR_UNFITTED, "prepare it");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("predictors", the_defaults_learn_exclusive_or_and_answer_in_the_callers_labels,
              weights_that_are_set_give_the_outputs_of_a_direct_calculation,
              a_regressor_learns_targets_of_any_size_with_the_defaults,
              a_regressor_with_cross_entropy_learns_several_labels_a_row,
              weight_decay_is_as_gentle_on_a_fine_tuned_encoder_as_learning_is,
              weights_that_add_up_to_one_as_in_boosting_do_not_flatten_the_default_model,
              a_stack_keeps_its_own_copy_of_an_encoder_from_any_kernels,
              one_wild_cell_does_not_blind_the_default_classifier_to_its_column,
              a_partial_fit_will_not_fix_the_scaling_from_one_row,
              a_model_keeps_the_names_of_the_file_that_it_was_fitted_on);
    suite_add_loop(suite, a_classifier_learns_and_its_answers_agree, MINIML_COUNT(classifiers));
    suite_add_loop(suite, at_full_batch_a_rows_weight_counts_as_that_many_copies,
                   MINIML_COUNT(weighable));
    suite_add_loop(suite, balancing_makes_a_rare_class_count_as_much_as_a_common_one, 2);
    suite_add_loop(suite, a_stack_is_one_model_whose_encoder_is_frozen_or_fine_tuned, 4);
    return suite;
}
