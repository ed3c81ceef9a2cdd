/* Each allocation of each call fails in turn. The call must say so and change nothing, or else
 * carry on to the same result, and must leak nothing either way. */
#include "support/numbers.h"
#include "support/problem.h"

#define LARGE_SIDE 100

/* What a call has to work with. All of it but `rows` uses the failing allocator. */
typedef struct scene {
    miniml_options options;
    problem rows;
    const miniml_dataset *data;
    const miniml_model *encoder;
    miniml_model *model;
    miniml_matrix *x, *sparse, *result;
    miniml_matrix *made;
    union {
        miniml_scores scores;
        size_t sizes[LARGE_SIDE + 1];
        float floats[2 * LARGE_SIDE];
        int labels[LARGE_SIDE];
    } out;
} scene;

typedef miniml_status call(scene *s, int variant, miniml_error *error);

static miniml_status call_matrix(scene *s, int variant, miniml_error *error) {
    static const size_t starts[] = {0, 1, 3};
    static const uint32_t indexes[] = {1, 0, 1};
    static const double doubles[] = {1, 2};
    const miniml_matrix *x = variant % 2 ? s->sparse : s->x;
    const float *cells = s->rows.cells;
    switch (variant / 2) {
    case 0:
        return variant % 2 ? miniml_matrix_view_sparse(&s->made, starts, indexes, cells, 2, 2,
                                                       &s->options, error)
                           : miniml_matrix_view(&s->made, cells, 2, 2, 3, &s->options, error);
    case 1:
        return variant % 2 ? miniml_matrix_from_doubles(&s->made, doubles, 1, 2, &s->options, error)
                           : miniml_matrix_from_floats(&s->made, cells, 2, 2, &s->options, error);
    case 2:
        return miniml_matrix_create(&s->made, 2, 2, &s->options, error);
    case 3:
        return miniml_matrix_select(&s->made, x, starts, 3, error);
    case 4:
        return miniml_matrix_transpose(&s->made, x, error);
    case 5:
        return miniml_matrix_product(s->result, x, x, MINIML_TRANSPOSE_A | MINIML_TRANSPOSE_B,
                                     error);
    case 6:
        return miniml_matrix_subtract(s->result, s->result, s->sparse, error);
    case 7:
        return miniml_matrix_moments(x, s->out.floats, s->out.floats + LARGE_SIDE, error);
    default:
        return miniml_matrix_split(x, variant % 2 ? s->rows.labels : NULL, 0.3, 1, s->out.sizes + 1,
                                   s->out.sizes, error);
    }
}

#define MATRIX_CALLS 18

enum {
    FIT,
    FIT_VALIDATED,
    PREPARE,
    PARTLY,
    FOLD,
    STACK,
    RUN,
    SCORE,
    PREDICT,
    CONFUSE,
    REVIEW,
    DECODE,
    ERRORS,
    CREATE,
    FIT_PCA
};

static miniml_status create_model(scene *s, bool pca, miniml_error *error) {
    miniml_model *model = NULL;
    miniml_pca *fitted = NULL;
    const miniml_status status = pca ? miniml_pca_fit(&fitted, s->x, 2, &s->options, error)
                                     : miniml_model_create(&model, &s->options, error);
    ASSERT_THAT(!status == (model || fitted));
    if (fitted)
        s->model = hold_model(miniml_pca_model(fitted));
    miniml_model_free(model);
    return status;
}

static miniml_status call_model(scene *s, int variant, miniml_error *error) {
    const miniml_classifier *classifier = miniml_model_classifier(s->model);
    const miniml_autoencoder *autoencoder = miniml_model_autoencoder(s->model);
    const int *labels = s->rows.labels;
    switch (variant) {
    case FIT:
    case FIT_VALIDATED:
        return miniml_model_fit(s->model, s->data, variant == FIT ? NULL : s->data, error);
    case PREPARE:
        return prepare_model(s->model, &s->rows, error);
    case PARTLY:
        return fit_partly(s->model, &s->rows, error);
    case FOLD:
        return miniml_model_cross_validate(s->model, s->data, 2, &s->out.scores, error);
    case STACK:
        return miniml_model_set_encoder(s->model, miniml_model_autoencoder(s->encoder), error);
    case RUN:
        return miniml_model_run(&s->made, s->model, MINIML_OUTPUT_ANSWER, s->x, error);
    case SCORE:
        return miniml_model_score(s->model, s->data, &s->out.scores, error);
    case PREDICT:
        return miniml_classifier_predict(classifier, s->x, s->out.labels, error);
    case CONFUSE:
        return miniml_classifier_confusion(classifier, s->x, labels, s->out.sizes, error);
    case REVIEW:
        return miniml_classifier_review(classifier, s->x, labels, s->out.sizes + 1, s->out.sizes,
                                        error);
    case DECODE:
        return miniml_autoencoder_decode(&s->made, autoencoder, s->rows.y, error);
    case ERRORS:
        return miniml_autoencoder_errors(autoencoder, s->x, s->out.floats, error);
    default:
        return create_model(s, variant == FIT_PCA, error);
    }
}

/* What has been done to the model before the call. */
enum { FITTED = 1, CANCELLED = 2, STREAMED = 4, STACKED = 8, NAMED = 16, LARGE = 32 };

typedef struct trial {
    int variant, history;
    const char *settings;
} trial;

#define CLASSIFIER "classifier layers=5 epochs=2"
#define REGRESSOR "regressor layers=5 epochs=2"
#define AUTOENCODER "autoencoder layers=5,2 epochs=2"
#define DETECTOR "detector layers=5 members=2 epochs=2"

static const trial trials[] = {
    {CREATE, 0, CLASSIFIER},
    {FIT_PCA, 0, "pca"},
    {FIT, 0, CLASSIFIER " validation=0.3 balanced=yes"},
    {FIT, FITTED, "classifier epochs=2 members=2 validation=0.3"},
    {FIT, CANCELLED, "regressor epochs=2 members=2 validation=0.3 warm_start=yes"},
    {RUN, FITTED, "regressor epochs=1"},
    {FIT_VALIDATED, FITTED | NAMED, CLASSIFIER " balanced=yes"},
    {FIT, FITTED | NAMED, CLASSIFIER " warm_start=yes"},
    {FIT, FITTED, REGRESSOR " warm_start=yes"},
    {FIT, FITTED | STACKED, REGRESSOR},
    {FIT, FITTED, AUTOENCODER " rate=1e-9"},
    {FIT, CANCELLED, AUTOENCODER " warm_start=yes"},
    {FIT, FITTED, AUTOENCODER " pretrain=layerwise scale=tfidf"},
    {FIT, CANCELLED, "classic-autoencoder layers=5,2 epochs=1 pretrain_epochs=1 warm_start=yes"},
    {FIT, LARGE, "classifier layers=300,300 epochs=2 threads=2"},
    {FIT, FITTED, DETECTOR " warm_start=yes"},
    {FIT, 0, DETECTOR},
    {PARTLY, FITTED, DETECTOR},
    {PREPARE, FITTED, REGRESSOR},
    {PARTLY, 0, AUTOENCODER},
    {PARTLY, STREAMED, CLASSIFIER " balanced=yes"},
    {PARTLY, CANCELLED, REGRESSOR},
    {FOLD, STACKED, CLASSIFIER},
    {STACK, STACKED | NAMED, CLASSIFIER},
    {RUN, FITTED, REGRESSOR},
    {SCORE, FITTED, CLASSIFIER},
    {SCORE, FITTED, REGRESSOR},
    {SCORE, FITTED, AUTOENCODER},
    {PREDICT, FITTED, CLASSIFIER},
    {CONFUSE, FITTED, CLASSIFIER},
    {REVIEW, FITTED, CLASSIFIER},
    {DECODE, FITTED, AUTOENCODER},
    {ERRORS, FITTED, AUTOENCODER},
};

static const miniml_dataset *named_data(void) {
    miniml_dataset *data = NULL;
    const char *path = scratch_text("named.csv", "a,b,kind\n1,2,x\n3,5,y\n2,2,x\n4,4,y\n");
    ASSERT_OK(miniml_dataset_read(&data, path, NULL, &error));
    return hold_dataset(data);
}

static void live_through(scene *s, int history) {
    size_t calls = 1;
    if (history & STACKED) {
        s->encoder = fitted_model(AUTOENCODER, s->data);
        ASSERT_OK(call_model(s, STACK, &error));
    }
    if (history & (FITTED | STREAMED))
        ASSERT_OK(call_model(s, history & FITTED ? FIT : PARTLY, &error));
    if (history & CANCELLED) {
        miniml_options options = s->options;
        options.progress = cancel_at_zero;
        options.progress_context = &calls;
        ASSERT_OK(miniml_model_set_options(s->model, &options, &error));
        ASSERT_FAILS(call_model(s, FIT, &error), MINIML_CANCELLED, "");
        ASSERT_OK(miniml_model_set_options(s->model, &s->options, &error));
    }
}

static scene new_scene(const trial *t, allocation_counter *counter) {
    const size_t side = t->history & LARGE ? LARGE_SIDE : 12;
    scene s = {.options = parsed_options(t->settings), .rows = new_problem(side, side, 3, 0.3F, 1)};
    memset(&s.out, 0, sizeof s.out);
    s.options.allocator = counting_allocator(counter);
    s.data = t->history & NAMED ? named_data() : s.rows.data;
    s.model = model_with(&s.options);
    size_t *starts = held_memory(side + 1, sizeof *starts);
    uint32_t *indexes = held_memory(side, sizeof *indexes);
    for (size_t r = 0; r < side; r++)
        starts[r + 1] = (indexes[r] = (uint32_t)r) + 1;
    const float *cells = s.rows.cells;
    ASSERT_OK(miniml_matrix_view(&s.x, cells, side, side, side, &s.options, &error));
    ASSERT_OK(miniml_matrix_view_sparse(&s.sparse, starts, indexes, cells, side, side, &s.options,
                                        &error));
    ASSERT_OK(miniml_matrix_from_floats(&s.result, cells, side, side, &s.options, &error));
    hold_matrix(s.x);
    hold_matrix(s.sparse);
    hold_matrix(s.result);
    live_through(&s, t->history);
    return s;
}

static void check_same_matrix(const miniml_matrix *got, const miniml_matrix *wanted) {
    float rows[2][LARGE_SIDE];
    ASSERT_THAT(miniml_matrix_rows(got) == miniml_matrix_rows(wanted));
    for (size_t r = 0; r < miniml_matrix_rows(got); r++) {
        ASSERT_OK(miniml_matrix_get_row(got, r, rows[0], &error));
        ASSERT_OK(miniml_matrix_get_row(wanted, r, rows[1], &error));
        ASSERT_SAME_BITS(rows[0], rows[1], miniml_matrix_columns(got));
    }
}

static void check_same_objects(const scene *got, const scene *wanted) {
    const bool fitted = miniml_model_summary(got->model)->layer_count > 0;
    ASSERT_THAT(fitted == (miniml_model_summary(wanted->model)->layer_count > 0));
    ASSERT_THAT(!fitted || same_file(got->model, wanted->model));
    check_same_matrix(got->made, wanted->made);
    check_same_matrix(got->result, wanted->result);
}

/* After a failure, the call is made again, and must give what it would have given at first. */
static void fail_each_allocation(call *make, const trial *t) {
    bool reached = true;
    size_t failures = 0;
    for (size_t turn = 1; reached; turn++) {
        allocation_counter counters[2] = {{0}};
        scene s = new_scene(t, &counters[0]);
        scene twin = new_scene(t, &counters[1]);
        miniml_error failure = {0};
        counters[0].fail_at = counters[0].calls + turn;
        describe_case("Allocation %zu failed.", turn);
        const miniml_status status = make(&s, t->variant, &failure);
        reached = counters[0].calls >= counters[0].fail_at;
        if (status) {
            ck_assert_msg(reached && status == MINIML_ERROR_MEMORY &&
                              failure.status == MINIML_ERROR_MEMORY &&
                              strstr(failure.message, "memory"),
                          "allocation %zu gave %d: %s", turn, status, failure.message);
            failures++;
            check_same_objects(&s, &twin);
            ASSERT_OK(make(&s, t->variant, &error));
        }
        counters[0].fail_at = 0;
        ASSERT_OK(make(&twin, t->variant, &error));
        check_same_objects(&s, &twin);
        ASSERT_THAT(memcmp(&s.out, &twin.out, sizeof s.out) == 0);
        hold_matrix(s.made);
        hold_matrix(twin.made);
        release_held();
        ASSERT_NO_LEAKS(&counters[0]);
    }
    ck_assert_uint_gt(failures, 0);
}

START_TEST(every_matrix_call_survives) {
    fail_each_allocation(call_matrix, &(trial){_i, LARGE, CLASSIFIER});
}
END_TEST

START_TEST(every_model_call_survives) {
    fail_each_allocation(call_model, &trials[_i]);
}
END_TEST

START_TEST(single_rows_and_weights_need_no_memory) {
    static const char *const kinds[] = {CLASSIFIER, REGRESSOR, AUTOENCODER " scale=tfidf"};
    allocation_counter counter = {0};
    scene s = new_scene(&(trial){FIT, FITTED, kinds[_i]}, &counter);
    void *scratch = held_memory(miniml_model_scratch_size(s.model), 1);
    const size_t calls = counter.calls;
    for (int kind = 0; kind <= MINIML_OUTPUT_SCALED; kind++) {
        const miniml_output output = (miniml_output)kind;
        if (miniml_model_width(s.model, output) == 0)
            continue;
        ASSERT_OK(
            miniml_model_run_row(s.model, output, s.rows.cells, s.out.floats, scratch, &error));
        ASSERT_OK(miniml_model_run_sparse_row(s.model, output, (const uint32_t[]){1, 7},
                                              s.rows.cells, 2, s.out.floats, scratch, &error));
    }
    ASSERT_OK(miniml_model_set_layer(s.model, 0, layer_of(s.model, 0, NULL), NULL, &error));
    ck_assert_uint_eq(counter.calls, calls);
    release_held();
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("no memory");
    suite_add_loop(suite, every_matrix_call_survives, MATRIX_CALLS);
    suite_add_loop(suite, every_model_call_survives, MINIML_COUNT(trials));
    suite_add_loop(suite, single_rows_and_weights_need_no_memory, 3);
    return suite;
}
