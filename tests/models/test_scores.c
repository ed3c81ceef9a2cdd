/* Each score against its definition, and cross-validation. */
#include "support/numbers.h"
#include "support/problem.h"

#define ROWS 90

/* Rows that repeat with different labels, so that some answers are wrong and some are tied. */
static problem muddled_problem(size_t classes) {
    const problem p = new_problem(ROWS, 6, classes, 0.3F, 1);
    memcpy(p.cells + 61 * 6, p.cells, (ROWS - 61) * 6 * sizeof *p.cells);
    return p;
}

static const float *row_weights(bool equal) {
    float *weights = held_memory(ROWS, sizeof *weights);
    for (size_t r = 0; r < ROWS; r++)
        weights[r] = equal ? 1 : (float)(r % 7) / 2;
    return weights;
}

/* Adds one class's share to the means. */
static void add_class(miniml_scores *sums, double share, int label, const problem *p,
                      const float *weights, const int *predicted, const float *chances,
                      size_t step) {
    double cases[2][2] = {{0}}; /* by truth and prediction */
    double pairs = 0;
    double ordered = 0;
    for (size_t r = 0; r < ROWS; r++) {
        cases[p->labels[r] == label][predicted[r] == label] += (double)weights[r];
        for (size_t other = 0; other < ROWS && p->labels[r] == label; other++) {
            const double pair =
                p->labels[other] != label ? (double)(weights[r] * weights[other]) : 0;
            const float lead = chances[r * step] - chances[other * step];
            pairs += pair;
            ordered += pair * (lead > 0 ? 1 : lead == 0 ? 0.5 : 0);
        }
    }
    const double precision = cases[1][1] / (cases[1][1] + cases[0][1]);
    const double recall = cases[1][1] / (cases[1][1] + cases[1][0]);
    sums->precision += share * precision;
    sums->recall += share * recall;
    sums->f1 += share * 2 * precision * recall / (precision + recall);
    sums->roc_auc += share * ordered / pairs;
}

START_TEST(a_classifiers_scores_match_their_definitions) {
    const size_t classes = _i % 2 ? 3 : 2;
    const problem p = muddled_problem(classes);
    const float *weights = row_weights(_i < 2);
    const miniml_model *model = fitted_model("classifier layers=100 epochs=20 rate=0.01", p.data);
    const float *chances = results_of(model, MINIML_OUTPUT_ANSWER, p.x);
    int predicted[ROWS];
    ASSERT_OK(miniml_classifier_predict(miniml_model_classifier(model), p.x, predicted, &error));

    miniml_scores wanted = {0};
    double total = 0;
    for (size_t r = 0; r < ROWS; r++) {
        const float chance = chances[r * classes + (size_t)(p.labels[r] + 2) / 3];
        total += (double)weights[r];
        wanted.accuracy += predicted[r] == p.labels[r] ? (double)weights[r] : 0;
        wanted.log_loss -= (double)weights[r] * log((double)chance);
    }
    for (size_t c = classes == 2; c < classes; c++)
        add_class(&wanted, classes == 2 ? 1 : 1.0 / 3, 3 * (int)c - 2, &p, weights, predicted,
                  chances + c, classes);

    miniml_scores got = scores_of(model, held_dataset(p.x, p.labels, NULL, weights));
    if (_i < 2)
        ASSERT_OK(
            miniml_classifier_score(miniml_model_classifier(model), p.x, p.labels, &got, &error));
    ck_assert(got.accuracy > 0.4 && got.accuracy < 0.9);
    ASSERT_NEAR(got.accuracy, wanted.accuracy / total, 1e-12);
    ASSERT_NEAR(got.log_loss, wanted.log_loss / total, 1e-9);
    ASSERT_NEAR(got.precision, wanted.precision, 1e-12);
    ASSERT_NEAR(got.recall, wanted.recall, 1e-12);
    ASSERT_NEAR(got.f1, wanted.f1, 1e-12);
    ASSERT_NEAR(got.roc_auc, wanted.roc_auc, 1e-12);
    ck_assert(isnan(got.r2) && isnan(got.rmse) && isnan(got.reconstruction_error));
}
END_TEST

START_TEST(the_confusion_matrix_and_the_review_list_every_row) {
    const problem p = muddled_problem(3);
    const miniml_classifier *classifier =
        miniml_model_classifier(fitted_model("classifier epochs=20", p.data));
    int predicted[ROWS];
    size_t counts[9];
    size_t wanted[9] = {0};
    size_t rows[ROWS];
    size_t right = 0;
    ASSERT_OK(miniml_classifier_predict(classifier, p.x, predicted, &error));
    ASSERT_OK(miniml_classifier_confusion(classifier, p.x, p.labels, counts, &error));
    ASSERT_OK(miniml_classifier_review(classifier, p.x, p.labels, rows, &right, &error));
    for (size_t i = 0; i < ROWS; i++) {
        wanted[p.labels[i] + 2 + (predicted[i] + 2) / 3]++;
        ASSERT_THAT((predicted[rows[i]] == p.labels[rows[i]]) == (i < right));
        ASSERT_THAT(i == 0 || i == right || rows[i - 1] < rows[i]);
    }
    ck_assert_mem_eq(counts, wanted, sizeof counts);
    ck_assert(right == counts[0] + counts[4] + counts[8] && right > 0 && right < ROWS);
}
END_TEST

START_TEST(unknown_labels_are_wrong_and_absent_classes_are_left_out) {
    const problem p = new_problem(ROWS, 6, 3, 0, 1);
    const miniml_model *model = fitted_model("classifier", p.data);
    const problem first = problem_rows(&p, 0, 1);
    miniml_scores scores = scores_of(model, first.data);
    ck_assert(scores.accuracy == 1 && scores.f1 == 1 && isnan(scores.roc_auc));
    p.labels[0] = 99;
    scores = scores_of(model, first.data);
    ck_assert(scores.accuracy == 0 && scores.precision == 0 && scores.f1 == 0);
    ck_assert(isfinite(scores.log_loss) && scores.log_loss > 10);
}
END_TEST

START_TEST(a_regressors_scores_match_their_definitions) {
    const problem p = muddled_problem(2);
    const float *weights = row_weights(_i == 0);
    const miniml_model *model = fitted_model("regressor epochs=10", p.data);
    const float *answers = results_of(model, MINIML_OUTPUT_ANSWER, p.x);
    double r2 = 0;
    double mean_square = 0;
    for (size_t c = 0; c < 2; c++) {
        double total = 0;
        double sum = 0;
        double spread = 0;
        double missed = 0;
        for (size_t r = 0; r < ROWS; r++) {
            total += (double)weights[r];
            sum += (double)weights[r] * (double)p.targets[2 * r + c];
        }
        for (size_t r = 0; r < ROWS; r++) {
            const double target = (double)p.targets[2 * r + c];
            spread += (double)weights[r] * pow(target - sum / total, 2);
            missed += (double)weights[r] * pow(target - (double)answers[2 * r + c], 2);
        }
        r2 += (1 - missed / spread) / 2;
        mean_square += missed / total / 2;
    }
    miniml_scores got = scores_of(model, held_dataset(p.x, NULL, p.y, weights));
    if (_i == 0)
        ASSERT_OK(miniml_regressor_score(miniml_model_regressor(model), p.x, p.y, &got, &error));
    ASSERT_NEAR(got.r2, r2, 1e-9);
    ASSERT_NEAR(got.rmse, sqrt(mean_square), 1e-9);
    ck_assert(isnan(got.accuracy) && isnan(got.roc_auc));
    ck_assert(scores_of(model, problem_rows(&p, 0, 1).data).r2 == 0); /* nothing to explain */
}
END_TEST

/* A model whose one input is its logit. */
static const miniml_model *logit_model(void) {
    const float x[] = {0, 1};
    const problem p = {.x = held_matrix(x, 2, 1), .labels = (int[]){0, 1}};
    miniml_model *model = new_model("classifier layers=none scale=none");
    ASSERT_OK(prepare_model(model, &p, &error));
    ASSERT_OK(miniml_model_set_layer(model, 0, (const float[]){1}, (const float[]){0}, &error));
    return model;
}

START_TEST(sure_answers_score_the_same_for_either_class) {
    const float logits[2][4] = {{17, 18, 19, 20}, {-17, -18, -19, -20}};
    const int labels[2][4] = {{0, 0, 1, 1}, {1, 1, 0, 0}};
    const miniml_scores scores = scores_of(
        logit_model(), held_dataset(held_matrix(logits[_i], 4, 1), labels[_i], NULL, NULL));
    ASSERT_NEAR(scores.log_loss, 8.75, 1e-5);
    ASSERT_NEAR(scores.roc_auc, 1, 0);
}
END_TEST

START_TEST(a_label_that_training_never_saw_is_a_class_that_scores_zero) {
    const float logits[] = {-1, 1, 2, 3};
    const int labels[] = {0, 1, 1, 5};
    ASSERT_NEAR(
        scores_of(logit_model(), held_dataset(held_matrix(logits, 4, 1), labels, NULL, NULL))
            .recall,
        2.0 / 3, 1e-12);
}
END_TEST

START_TEST(average_precision_is_the_mean_precision_at_each_positive) {
    const float logits[] = {4, 3, 2, 1, 0};
    const int labels[] = {1, 0, 1, 0, 0};
    ASSERT_NEAR(
        scores_of(logit_model(), held_dataset(held_matrix(logits, 5, 1), labels, NULL, NULL))
            .average_precision,
        (1 + 2.0 / 3) / 2, 1e-12);
}
END_TEST

/* ---- Cross-validation ---- */

static miniml_scores folded(const miniml_model *model, const miniml_dataset *data, size_t folds) {
    miniml_scores scores;
    ASSERT_OK(miniml_model_cross_validate(model, data, folds, &scores, &error));
    return scores;
}

/* With no inputs to go by, each row is answered with the mean of the others. */
START_TEST(each_fold_is_scored_by_a_model_that_never_saw_it) {
    const float targets[] = {1, 2, 4, 8, 16, 32};
    const miniml_matrix *x = held_matrix(held_memory(6, sizeof(float)), 6, 1);
    const miniml_model *model =
        new_model("regressor layers=none optimizer=sgd epochs=200 rate=0.1 gaussian_noise=0");
    double wanted = 0;
    for (size_t r = 0; r < 6; r++)
        wanted += pow((double)targets[r] - (63 - (double)targets[r]) / 5, 2) / 6;
    ASSERT_NEAR(folded(model, held_dataset(x, NULL, held_matrix(targets, 6, 1), NULL), 6).rmse,
                sqrt(wanted), 1e-3);
    ck_assert_uint_eq(miniml_model_summary(model)->layer_count, 0);
}
END_TEST

START_TEST(folds_of_one_row_and_folds_with_no_positive_are_pooled) {
    const problem p = new_problem(30, 3, 2, 0, 1);
    for (size_t r = 0; r < p.rows; r++) {
        p.labels[r] = r < 4;
        p.cells[3 * r] += 5 * (float)p.labels[r];
        p.targets[2 * r] = p.targets[2 * r + 1] = p.cells[3 * r + 1];
    }
    ck_assert_double_gt(folded(new_model("regressor layers=none"), p.data, 30).r2, 0.9);
    ASSERT_NEAR(folded(new_model("classifier layers=none"), p.data, 10).f1, 1, 0);
}
END_TEST

START_TEST(a_classifiers_folds_are_stratified) {
    int labels[50] = {0};
    for (size_t r = 0; r < 10; r++)
        labels[r] = 1;
    const miniml_matrix *x = held_matrix(held_memory(50, sizeof(float)), 50, 1);
    const miniml_scores scores =
        folded(new_model("classifier layers=none optimizer=sgd batch=full epochs=200 rate=1 "
                         "gaussian_noise=0"),
               held_dataset(x, labels, NULL, NULL), 5);
    ASSERT_NEAR(scores.accuracy, 0.8, 1e-12);
    ASSERT_NEAR(scores.roc_auc, 0.5, 1e-12);
    ASSERT_NEAR(scores.log_loss, -0.8 * log(0.8) - 0.2 * log(0.2), 1e-4);
    ck_assert(isnan(scores.r2));
}
END_TEST

START_TEST(a_fitted_model_lends_its_folds_nothing_but_its_options_and_encoder) {
    const problem p = new_problem(ROWS, 6, 2, 0, 1);
    const char *settings = "classifier epochs=30 warm_start=yes freeze_encoder=yes";
    miniml_model *model = fitted_model(settings, p.data);
    const miniml_scores fresh = folded(new_model(settings), p.data, 3);
    ck_assert(fresh.accuracy > 0.8 && folded(model, p.data, 3).log_loss == fresh.log_loss);

    miniml_model *blind = fitted_model("autoencoder layers=1 epochs=1", p.data);
    ASSERT_OK(miniml_model_set_layer(blind, 0, held_memory(6, sizeof(float)), NULL, &error));
    ASSERT_OK(miniml_model_set_encoder(model, miniml_model_autoencoder(blind), &error));
    ASSERT_NEAR(folded(model, p.data, 3).roc_auc, 0.5, 1e-12);
}
END_TEST

START_TEST(cross_validation_covers_pca_and_can_be_cancelled) {
    const problem p = new_problem(ROWS, 6, 2, 0, 1);
    const miniml_model *pca = fitted_model("pca layers=2", p.data);
    const double seen = miniml_model_summary(pca)->score;
    const double unseen = folded(pca, p.data, 5).reconstruction_error;
    ck_assert(unseen > seen && unseen < 1.5 * seen);

    size_t calls = 5;
    miniml_scores scores;
    miniml_options options = parsed_options("classifier epochs=3");
    options.progress = cancel_at_zero;
    options.progress_context = &calls;
    ASSERT_FAILS(miniml_model_cross_validate(model_with(&options), p.data, 3, &scores, &error),
                 MINIML_CANCELLED, "cancelled");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("scores", a_label_that_training_never_saw_is_a_class_that_scores_zero,
              average_precision_is_the_mean_precision_at_each_positive,
              folds_of_one_row_and_folds_with_no_positive_are_pooled,
              the_confusion_matrix_and_the_review_list_every_row,
              unknown_labels_are_wrong_and_absent_classes_are_left_out,
              each_fold_is_scored_by_a_model_that_never_saw_it, a_classifiers_folds_are_stratified,
              a_fitted_model_lends_its_folds_nothing_but_its_options_and_encoder,
              cross_validation_covers_pca_and_can_be_cancelled);
    suite_add_loop(suite, a_classifiers_scores_match_their_definitions, 4);
    suite_add_loop(suite, a_regressors_scores_match_their_definitions, 2);
    suite_add_loop(suite, sure_answers_score_the_same_for_either_class, 2);
    return suite;
}
