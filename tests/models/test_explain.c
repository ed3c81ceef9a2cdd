/* What holds of the shares of any model. */
#include "support/sample_models.h"

#include "models/explain.h"

#include <stdlib.h>

static miniml_explainer *explainer_of(const miniml_model *model) {
    miniml_explainer *explainer;
    ASSERT_OK(miniml_explainer_create(&explainer, model, &error));
    return explainer;
}

static miniml_output explained(const miniml_model *model) {
    return miniml_is_supervised(model->head.kind) ? MINIML_OUTPUT_ANSWER : MINIML_OUTPUT_ERROR;
}

static double share_of(const miniml_explanation *why, size_t column) {
    for (size_t i = 0; i < why->count; i++)
        if (why->shares[i].column == column)
            return why->shares[i].value;
    return 0;
}

/* Every answer of every row has the bits of a prediction, and shares that add up to its gap. */
static void check_sums(const miniml_model *model, const miniml_matrix *x) {
    miniml_explainer *explainer = explainer_of(model);
    miniml_matrix *answers;
    ASSERT_OK(miniml_model_run(&answers, model, explained(model), x, &error));
    for (size_t i = 0; i < x->rows * answers->columns; i++) {
        const miniml_explanation *why;
        ASSERT_OK(miniml_explain_row(explainer, x, i / answers->columns,
                                     (int)(i % answers->columns), &why, &error));
        double sum = 0, size = fabs((double)why->answer) + fabs((double)why->typical);
        for (size_t j = 0; j < why->count; j++) {
            sum += why->shares[j].value;
            size += fabs(why->shares[j].value);
            if (j > 0)
                ck_assert(fabs(why->shares[j].value) <=
                          fabs(why->shares[miniml_min(j, MINIML_RANKED) - 1].value));
        }
        ck_assert_float_eq(why->answer, answers->values[i]);
        ck_assert_double_eq_tol(sum, (double)why->answer - (double)why->typical, 2e-6 * (size + 1));
    }
    miniml_matrix_free(answers);
    miniml_explainer_free(explainer);
}

START_TEST(shares_add_up_for_every_shape) {
    miniml_model *model = sample_model((size_t)_i);
    miniml_matrix *x = sample_rows(20);
    check_sums(model, x);
    miniml_matrix_free(x);
    miniml_model_free(model);
}
END_TEST

START_TEST(the_first_release_s_models_are_explained) {
    static const char *const names[] = {"classifier", "regressor", "autoencoder", "pca"};
    miniml_model *model = golden_model(names[_i], NULL);
    miniml_dataset *data = golden_rows(model);
    check_sums(model, data->contents.inputs);
    miniml_dataset_free(data);
    miniml_model_free(model);
}
END_TEST

/* ---- Wide rows, both dense and sparse ---- */

enum { ROWS = 24, WIDTH = 150, WIDE_MODELS = 6 };

typedef struct wide {
    float cells[ROWS * WIDTH], values[ROWS * WIDTH], targets[ROWS];
    uint32_t indexes[ROWS * WIDTH];
    size_t starts[ROWS + 1];
    int labels[ROWS];
    miniml_matrix *dense, *sparse, *y;
    miniml_model *model;
    allocation_counter counter;
} wide;

/* The first columns are mostly filled, and the rest mostly not. */
static void make_wide_rows(wide *w) {
    uint64_t state = 5;
    size_t count = 0;
    for (size_t i = 0; i < (size_t)ROWS * WIDTH; i++) {
        if (random_below(&state, 10) < (i % WIDTH < 40 ? 9 : 1)) {
            w->values[count] = w->cells[i] = random_between(&state, 0.5F, 3);
            w->indexes[count++] = (uint32_t)(i % WIDTH);
        }
        w->starts[i / WIDTH + 1] = count;
        w->labels[i / WIDTH] = (int)(i / WIDTH % 7);
        w->targets[i / WIDTH] = 1 + w->cells[i - i % WIDTH];
    }
    ASSERT_OK(miniml_matrix_view(&w->dense, w->cells, ROWS, WIDTH, WIDTH, NULL, &error));
    ASSERT_OK(miniml_matrix_view(&w->y, w->targets, ROWS, 1, 1, NULL, &error));
    ASSERT_OK(miniml_matrix_view_sparse(&w->sparse, w->starts, w->indexes, w->values, ROWS, WIDTH,
                                        NULL, &error));
}

static wide *make_wide(int which) {
    static const char *const layers[WIDE_MODELS] = {"200,140", "70", "none", "20,20", "9", "none"};
    wide *w = calloc(1, sizeof *w);
    miniml_options options;
    make_wide_rows(w);
    miniml_options_init(&options, which < 4 ? MINIML_PRESET_CLASSIFIER : MINIML_PRESET_REGRESSOR);
    ASSERT_OK(miniml_options_set(&options, "layers", layers[which], &error));
    options.allocator = counting_allocator(&w->counter);
    options.epochs = 5;
    options.validation = 0;
    options.scale = which == 1 ? MINIML_SCALE_TFIDF : MINIML_SCALE_STANDARD;
    options.curves = which == 3;
    options.members = which == 1 || which == 3 ? 3 : 1;
    options.output_activation = which == 4 ? MINIML_ACTIVATION_EXP : MINIML_AUTO;
    ASSERT_OK(miniml_model_create(&w->model, &options, &error));
    miniml_dataset *data;
    ASSERT_OK(miniml_dataset_view(&data, w->dense, w->labels, w->y, NULL, &error));
    ASSERT_OK(miniml_model_fit(w->model, data, NULL, &error));
    miniml_dataset_free(data);
    return w;
}

static void release(wide *w) {
    miniml_model_free(w->model);
    ASSERT_NO_LEAKS(&w->counter);
    miniml_matrix_free(w->dense);
    miniml_matrix_free(w->sparse);
    miniml_matrix_free(w->y);
    free(w);
}

static void assert_same(const miniml_explanation *a, const miniml_explanation *b) {
    ck_assert_uint_gt(a->count, MINIML_RANKED);
    ck_assert_uint_eq(a->count, b->count);
    for (size_t i = 0; i < a->count; i++)
        ck_assert(a->shares[i].column == b->shares[i].column &&
                  a->shares[i].value == b->shares[i].value);
}

START_TEST(sparse_rows_give_the_same_bits_with_no_allocation) {
    wide *w = make_wide(_i);
    check_sums(w->model, w->sparse);
    miniml_explainer *first = explainer_of(w->model), *second = explainer_of(w->model);
    const size_t calls = w->counter.calls;
    for (size_t row = 0; row < ROWS; row++) {
        const miniml_explanation *a, *b;
        ASSERT_OK(miniml_explain_row(first, w->dense, row, MINIML_AUTO, &a, &error));
        ASSERT_OK(miniml_explain_row(second, w->sparse, row, MINIML_AUTO, &b, &error));
        assert_same(a, b);
    }
    ck_assert_uint_eq(w->counter.calls, calls);
    miniml_explainer_free(first);
    miniml_explainer_free(second);
    release(w);
}
END_TEST

START_TEST(every_vector_isa_gives_the_same_bits) {
    wide *w = make_wide(_i);
    miniml_explainer *first = explainer_of(w->model);
    const miniml_explanation *a, *b;
    size_t size;
    unsigned char *bytes = saved_bytes(w->model, &size);
    const bool fused = w->model->network.kernels != &miniml_kernels_portable;
    ASSERT_OK(miniml_explain_row(first, w->dense, 3, 0, &a, &error));
    for (size_t i = 0; miniml_kernels_usable(i); i++) {
        if (fused != (miniml_kernels_usable(i) != &miniml_kernels_portable))
            continue;
        miniml_model *loaded;
        setenv("MINIML_ISA", miniml_kernels_usable(i)->name, 1);
        ASSERT_OK(miniml_model_load_memory(&loaded, bytes, size, NULL, &error));
        miniml_explainer *second = explainer_of(loaded);
        ASSERT_OK(miniml_explain_row(second, w->dense, 3, 0, &b, &error));
        assert_same(a, b);
        miniml_explainer_free(second);
        miniml_model_free(loaded);
    }
    free(bytes);
    miniml_explainer_free(first);
    release(w);
}
END_TEST

START_TEST(a_linear_model_s_shares_are_its_terms) {
    wide *w = make_wide(5);
    miniml_explainer *explainer = explainer_of(w->model);
    const miniml_explanation *why;
    float row[WIDTH], answer;
    void *scratch = malloc(miniml_model_scratch_size(w->model));
    ASSERT_OK(miniml_explain_row(explainer, w->dense, 0, 0, &why, &error));
    for (size_t c = 0; c < WIDTH; c++) {
        memcpy(row, w->cells, sizeof row);
        row[c] = explainer->typical_cells[c];
        ASSERT_OK(
            miniml_model_run_row(w->model, MINIML_OUTPUT_ANSWER, row, &answer, scratch, &error));
        ck_assert_double_eq_tol(share_of(why, c), (double)(why->answer - answer), 1e-5);
    }
    free(scratch);
    miniml_explainer_free(explainer);
    release(w);
}
END_TEST

START_TEST(importance_is_the_weighted_mean_size_of_a_share) {
    wide *w = make_wide(0);
    miniml_explainer *rows = explainer_of(w->model), *whole = explainer_of(w->model);
    const miniml_explanation *why, *ranking;
    float weights[ROWS] = {3, 0, 1};
    miniml_dataset *data;
    ASSERT_OK(miniml_dataset_view(&data, w->sparse, NULL, NULL, weights, &error));
    ASSERT_OK(miniml_explain_dataset(whole, data, NULL, &ranking, &error));
    double wanted[WIDTH] = {0};
    for (size_t row = 0; row < 3; row++) {
        ASSERT_OK(miniml_explain_row(rows, w->dense, row, MINIML_AUTO, &why, &error));
        for (size_t c = 0; c < WIDTH; c++)
            wanted[c] += fabs(share_of(why, c)) * (double)weights[row] / 4;
    }
    ck_assert_uint_eq(ranking->count, WIDTH);
    for (size_t c = 0; c < WIDTH; c++) {
        ck_assert_double_eq_tol(share_of(ranking, c), wanted[c], 1e-12);
        ck_assert(c == 0 || ranking->shares[c].value <= ranking->shares[c - 1].value);
    }
    weights[1] = -1;
    ASSERT_FAILS(miniml_explain_dataset(whole, data, NULL, NULL, &error), MINIML_ERROR_DATA,
                 "weight of row 1");
    miniml_dataset_free(data);
    miniml_explainer_free(rows);
    miniml_explainer_free(whole);
    release(w);
}
END_TEST

/* ---- Failures ---- */

START_TEST(bad_arguments_are_named) {
    wide *w = make_wide(0);
    miniml_explainer *e = explainer_of(w->model), *none;
    miniml_model *blank;
    ASSERT_OK(miniml_model_create(&blank, NULL, &error));
    ASSERT_FAILS(miniml_explainer_create(&none, blank, &error), MINIML_ERROR_UNFITTED, "");
    ASSERT_FAILS(miniml_explainer_print(e, stdout, &error), MINIML_ERROR_ARGUMENT, "nothing yet");
    ASSERT_FAILS(miniml_explain_row(NULL, w->dense, 0, 0, NULL, &error), MINIML_ERROR_ARGUMENT, "");
    ASSERT_FAILS(miniml_explain_row(e, w->y, 0, 0, NULL, &error), MINIML_ERROR_SHAPE, "takes 150");
    ASSERT_FAILS(miniml_explain_row(e, w->dense, ROWS, 0, NULL, &error), MINIML_ERROR_ARGUMENT, "");
    ASSERT_FAILS(miniml_explain_row(e, w->dense, 0, 7, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "from 0 to 6");
    w->cells[2 * WIDTH + 5] = INFINITY;
    ASSERT_FAILS(miniml_explain_row(e, w->dense, 2, 0, NULL, &error), MINIML_ERROR_DATA,
                 "infinity at row 2, column 5");
    ASSERT_OK(miniml_explain_row(e, w->dense, 1, 0, NULL, &error));
    miniml_model_free(blank);
    miniml_explainer_free(e);
    release(w);
}
END_TEST

START_TEST(each_allocation_may_fail) {
    wide *w = make_wide(5);
    miniml_dataset *data;
    FILE *stream = fopen(scratch_path("rows.csv"), "w");
    ASSERT_OK(miniml_dataset_view(&data, w->sparse, NULL, NULL, NULL, &error));
    miniml_status status = MINIML_ERROR_MEMORY;
    for (size_t failing = 1; status; failing++) {
        miniml_explainer *e;
        w->counter.fail_at = w->counter.calls + failing;
        status = miniml_explainer_create(&e, w->model, NULL);
        status = status ? status : miniml_explain_dataset(e, data, stream, NULL, NULL);
        status = status ? status : miniml_explainer_print(e, stream, NULL);
        status = status ? status : miniml_explainer_plot(e, scratch_path("bars.svg"), NULL);
        ck_assert_int_eq(status,
                         w->counter.calls < w->counter.fail_at ? MINIML_OK : MINIML_ERROR_MEMORY);
        miniml_explainer_free(e);
    }
    ck_assert_int_eq(fclose(stream), 0);
    miniml_dataset_free(data);
    release(w);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("explain", a_linear_model_s_shares_are_its_terms,
                         importance_is_the_weighted_mean_size_of_a_share, bad_arguments_are_named,
                         each_allocation_may_fail);
    suite_add_loop(suite, shares_add_up_for_every_shape, SAMPLE_MODELS);
    suite_add_loop(suite, the_first_release_s_models_are_explained, 4);
    suite_add_loop(suite, sparse_rows_give_the_same_bits_with_no_allocation, WIDE_MODELS);
    suite_add_loop(suite, every_vector_isa_gives_the_same_bits, WIDE_MODELS);
    return suite;
}
