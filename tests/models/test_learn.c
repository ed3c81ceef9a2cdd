/* One row at a time, and the calls that serve it: a model from its shape, a copy, a new class. */
#include "support/numbers.h"
#include "support/problem.h"

static miniml_model *shaped(const char *settings, size_t inputs, size_t outputs) {
    const miniml_options options = parsed_options(settings);
    miniml_model *model = NULL;
    ASSERT_OK(miniml_model_create_shaped(&model, inputs, outputs, &options, &error));
    return hold_model(model);
}

static miniml_model *copy_of(const miniml_model *model) {
    miniml_model *copy = NULL;
    ASSERT_OK(miniml_model_copy(&copy, model, &error));
    return hold_model(copy);
}

static void learn_rows(miniml_model *model, const problem *p, bool as_sparse) {
    uint32_t *indexes = held_memory(p->columns, sizeof *indexes);
    float *values = held_memory(p->columns, sizeof *values);
    for (size_t r = 0; r < p->rows; r++) {
        const float *row = p->cells + r * p->columns;
        const float place = (float)(p->labels[r] + 2) / 3;
        const float *targets =
            miniml_model_classifier(model) ? &place : p->targets + r * PROBLEM_OUTPUTS;
        size_t count = 0;
        for (size_t c = 0; c < p->columns; c++) {
            indexes[count] = (uint32_t)c;
            values[count] = row[c];
            count += row[c] != 0;
        }
        ASSERT_THAT(!(
            as_sparse ? miniml_model_learn_sparse_row(model, indexes, values, count, targets, NULL)
                      : miniml_model_learn_row(model, row, targets, NULL)));
    }
}

static double loss_of(const miniml_model *model, const problem *p) {
    const miniml_scores scores = scores_of(model, p->data);
    return miniml_model_classifier(model)  ? scores.log_loss
           : miniml_model_regressor(model) ? scores.rmse
                                           : scores.reconstruction_error;
}

static const struct {
    size_t columns;
    const char *settings;
} cases[] = {{8, "classifier epochs=1 members=2"},
             {8, "regressor epochs=1 members=2"},
             {8, "classifier layers=9 epochs=1 dropout=0.1 momentum=0.9"},
             {300, "classifier layers=none epochs=1 weight_decay=0.01"},
             {300, "regressor layers=20 epochs=1 scale=tfidf"},
             {8, "autoencoder layers=6,3 epochs=1 pretrain=none"}};

START_TEST(any_fitted_model_learns_with_no_allocation_and_across_a_checkpoint) {
    const problem all = new_problem(440, cases[_i].columns, 3, _i / 2 ? 0.2F : 0, 1);
    const problem start = problem_rows(&all, 0, 40), first = problem_rows(&all, 40, 1);
    const problem early = problem_rows(&all, 41, 199), late = problem_rows(&all, 240, 200);
    allocation_counter counter = {0};
    miniml_options options = parsed_options(cases[_i].settings);
    options.allocator = counting_allocator(&counter);
    miniml_model *model = model_with(&options);
    ASSERT_OK(miniml_model_fit(model, start.data, NULL, &error));
    miniml_model *twin = copy_of(model);
    ck_assert(same_file(model, twin));
    const double before = loss_of(model, &all);

    learn_rows(model, &first, false);
    const size_t calls = counter.calls;
    learn_rows(model, &early, false);
    learn_rows(model, &late, false);
    ck_assert_uint_eq(counter.calls, calls);
    ck_assert_double_lt(loss_of(model, &all), 0.98 * before);
    ck_assert(isnan(miniml_model_summary(model)->score));
    ck_assert(loss_of(twin, &all) == before);

    learn_rows(twin, &first, true);
    learn_rows(twin, &early, true);
    twin = reloaded(twin);
    learn_rows(twin, &late, true);
    ck_assert(same_file(model, twin));
    release_held();
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

START_TEST(a_nan_target_leaves_its_output_alone) {
    miniml_model *model =
        shaped(_i ? "regressor layers=8 loss=cross-entropy" : "regressor layers=8", 3, 2);
    const float row[] = {1, -2, 0.5F};
    ASSERT_OK(miniml_model_learn_row(model, row, (const float[]){1, 0}, &error));
    const float *before = layer_of(model, 1, NULL);
    ASSERT_OK(miniml_model_learn_row(model, row, (const float[]){NAN, 1}, &error));
    const float *after = layer_of(model, 1, NULL);
    ASSERT_SAME_BITS(after, before, 8);
    ck_assert(after[16] == before[16] && after[17] > before[17]);
    const miniml_model *copy = copy_of(model);
    ASSERT_OK(miniml_model_learn_row(model, row, (const float[]){NAN, NAN}, &error));
    ck_assert(same_file(model, copy));
}
END_TEST

START_TEST(a_bad_row_is_refused_and_changes_nothing) {
    miniml_model *model = shaped("classifier layers=4", 2, 3);
    const miniml_model *copy = copy_of(model);
    const float row[] = {1, 2}, one = 1;
    ASSERT_FAILS(miniml_model_learn_row(model, (const float[]){1, NAN}, &one, &error),
                 MINIML_ERROR_DATA, "NaN");
    ASSERT_FAILS(miniml_model_learn_row(model, (const float[]){1, 1e30F}, &one, &error),
                 MINIML_DIVERGED, "too large");
    ASSERT_FAILS(miniml_model_learn_row(model, row, &(float){3}, &error), MINIML_ERROR_DATA,
                 "3 classes");
    ASSERT_FAILS(miniml_model_learn_row(model, row, &(float){0.5F}, &error), MINIML_ERROR_DATA,
                 "3 classes");
    ck_assert(miniml_model_learn_sparse_row(model, (const uint32_t[]){1, 0}, row, 2, &one, NULL));
    ASSERT_NAMES_NULL(miniml_model_learn_row(model, row, NULL, &error), "targets");
    ASSERT_NAMES_NULL(miniml_model_learn_row(NULL, row, &one, &error), "the model");
    ASSERT_FAILS(miniml_model_learn_row(new_model("regressor"), row, &one, &error),
                 MINIML_ERROR_UNFITTED, "not fitted");
    ck_assert(same_file(model, copy));
    ASSERT_OK(miniml_model_learn_sparse_row(model, NULL, NULL, 0, &one, &error));
}
END_TEST

START_TEST(new_options_apply_to_the_next_row) {
    miniml_model *model = shaped("regressor layers=none optimizer=sgd rate=0.5", 1, 1);
    const float zero = 0, target = 8;
    ASSERT_OK(miniml_model_learn_row(model, &zero, &target, &error));
    ASSERT_NEAR(layer_of(model, 0, NULL)[1], 4, 1e-6);
    change_options(model, "rate=0.25");
    ASSERT_OK(miniml_model_learn_row(model, &zero, &target, &error));
    ASSERT_NEAR(layer_of(model, 0, NULL)[1], 5, 1e-6);
}
END_TEST

START_TEST(a_shape_must_need_no_data) {
    static const char *const refused[] = {"classifier scale=standard", "regressor curves=yes",
                                          "pca layers=2", "autoencoder layers=2"};
    miniml_model *model = NULL;
    for (size_t i = 0; i < MINIML_COUNT(refused); i++) {
        const miniml_options options = parsed_options(refused[i]);
        ck_assert(miniml_model_create_shaped(&model, 4, 3, &options, NULL) && !model);
    }
    ck_assert(miniml_model_create_shaped(&model, 4, 1, NULL, NULL) && !model);
    ck_assert(miniml_model_create_shaped(&model, 0, 2, NULL, NULL) && !model);
    ck_assert(miniml_model_create_shaped(&model, SIZE_MAX, 2, NULL, NULL) && !model);
    model = shaped("autoencoder layers=3,2", 4, 4);
    ck_assert(same_file(model, reloaded(model)));
}
END_TEST

static const char *const classifiers[] = {"classifier epochs=10 members=2",
                                          "classifier layers=9 epochs=40",
                                          "classifier layers=none loss=squared epochs=40"};

START_TEST(a_new_class_changes_no_answer_and_is_then_learned) {
    const size_t count = _i % 2 ? 4 : 2; /* the fifth unit changes the layer's layout */
    const problem p = new_problem(120, 6, count, 0, 2);
    miniml_model *model = fitted_model(classifiers[_i / 2], p.data);
    miniml_classifier *classifier = miniml_model_classifier(model);
    int before[120], after[120];
    ASSERT_OK(miniml_classifier_predict(classifier, p.x, before, &error));
    ASSERT_FAILS(miniml_classifier_add_class(classifier, 1, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "already");
    ASSERT_FAILS(miniml_classifier_add_class(classifier, 0, "new", &error), MINIML_ERROR_ARGUMENT,
                 "numbers");
    ASSERT_OK(miniml_classifier_add_class(classifier, 0, NULL, &error));
    ck_assert_int_eq(miniml_model_summary(model)->classes[1], 0);
    ASSERT_OK(miniml_classifier_predict(classifier, p.x, after, &error));
    ck_assert_mem_eq(before, after, sizeof before);

    model = reloaded(model);
    change_options(model, _i < 2 ? "rate=0.002" : "rate=0.03");
    for (size_t i = 0; i < 300; i++)
        ASSERT_THAT(!miniml_model_learn_row(model, p.cells, &(float){1}, NULL));
    ck_assert(*results_of(model, MINIML_OUTPUT_CLASS, p.x) == 1);
}
END_TEST

START_TEST(each_allocation_may_fail) {
    static const float row[300] = {1};
    miniml_status status = MINIML_ERROR_MEMORY;
    for (size_t at = 1; status; at++) {
        allocation_counter counter = {.fail_at = at};
        miniml_options options = parsed_options("classifier layers=5 weight_decay=0.1");
        options.allocator = counting_allocator(&counter);
        miniml_model *model = NULL, *copy = NULL;
        status = miniml_model_create_shaped(&model, 300, 2, &options, NULL);
        status = status ? status : miniml_model_learn_row(model, row, row, NULL);
        status = status ? status : miniml_model_copy(&copy, model, NULL);
        if (!status)
            status = miniml_classifier_add_class(miniml_model_classifier(model), 2, NULL, NULL);
        ck_assert(status == (counter.calls >= at ? MINIML_ERROR_MEMORY : MINIML_OK));
        ck_assert(!status || !copy || same_file(model, copy));
        miniml_model_free(model);
        miniml_model_free(copy);
        ASSERT_NO_LEAKS(&counter);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("one row at a time", a_bad_row_is_refused_and_changes_nothing,
                         new_options_apply_to_the_next_row, a_shape_must_need_no_data,
                         each_allocation_may_fail);
    suite_add_loop(suite, any_fitted_model_learns_with_no_allocation_and_across_a_checkpoint,
                   MINIML_COUNT(cases));
    suite_add_loop(suite, a_nan_target_leaves_its_output_alone, 2);
    suite_add_loop(suite, a_new_class_changes_no_answer_and_is_then_learned, 6);
    return suite;
}
