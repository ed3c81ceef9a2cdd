/* A caller's pool, through the public calls. */
#include "support/numbers.h"
#include "support/problem.h"

#include "base/thread.h"
#include "matrix/matrix.h"
#include "models/model.h"

#include <pthread.h>

#define SETTINGS "regressor layers=100,40 epochs=1"
#define MIDDLING 4e6 /* multiply-adds: too few for a call to start its own threads */

static miniml_options pooled_options(miniml_preset preset, size_t threads) {
    miniml_options options;
    miniml_pool *pool = NULL;
    miniml_options_init(&options, preset);
    options.threads = threads;
    ASSERT_OK(miniml_pool_create(&pool, &options, &error));
    options.threads = 0;
    options.pool = pool;
    return options;
}

static void expect_members(const miniml_runtime *runtime, double work, size_t members) {
    miniml_team *team = miniml_runtime_team(runtime, work);
    ck_assert_uint_eq(miniml_team_size(team), MINIML_THREADS ? members : 1);
    miniml_team_stop(team);
}

START_TEST(lends_as_many_threads_as_the_work_and_the_limit_allow) {
    const miniml_options options = pooled_options(MINIML_PRESET_PCA, 4);
    miniml_runtime runtime;
    ASSERT_OK(miniml_runtime_init(&runtime, &options, &error));
    expect_members(&runtime, 1e3, 1);
    expect_members(&runtime, MIDDLING, 4);
    expect_members(&runtime, 1e12, 4);
    for (runtime.threads = 1; runtime.threads < 4; runtime.threads++)
        expect_members(&runtime, MIDDLING, runtime.threads);

    miniml_team *busy = miniml_runtime_team(&runtime, MIDDLING);
    expect_members(&runtime, MIDDLING, 1);
    expect_members(&runtime, 1e12, 4);
    miniml_team_stop(busy);
    runtime.pool = NULL;
    expect_members(&runtime, MIDDLING, 1);
    miniml_pool_free(options.pool);
}
END_TEST

START_TEST(reaches_every_object_that_is_made_with_it) {
    const problem p = new_problem(40, 6, 2, 0, 1);
    const miniml_matrix *x = miniml_dataset_contents(p.data)->inputs;
    miniml_options options = pooled_options(MINIML_PRESET_REGRESSOR, 2);
    miniml_pool *pool = options.pool;
    miniml_model *loaded = NULL;
    miniml_matrix *answers = NULL;
    miniml_pca *pca = NULL;
    ASSERT_OK(miniml_model_save(fitted_model(SETTINGS, p.data), scratch_path("m"), &error));
    ASSERT_OK(miniml_model_load(&loaded, scratch_path("m"), &options, &error));
    ASSERT_OK(miniml_model_run(&answers, loaded, MINIML_OUTPUT_ANSWER, x, &error));
    ASSERT_OK(miniml_pca_fit(&pca, x, 2, &options, &error));
    ck_assert_ptr_eq(answers->runtime.pool, pool);
    ck_assert_ptr_eq(miniml_pca_model(pca)->runtime.pool, pool);
    options.pool = NULL;
    ASSERT_OK(miniml_model_set_options(loaded, &options, &error));
    ck_assert_ptr_null(loaded->runtime.pool);
    miniml_pca_free(pca);
    miniml_matrix_free(answers);
    miniml_model_free(loaded);
    miniml_pool_free(pool);
}
END_TEST

typedef struct request {
    const miniml_model *model;
    const miniml_matrix *x, *wanted;
} request;

/* Returns NULL if any answer differs. */
static void *predict_often(void *context) {
    const request *asked = context;
    const size_t bytes = miniml_matrix_entries(asked->wanted) * sizeof(float);
    bool same = true;
    for (int call = 0; call < 20 && same; call++) {
        miniml_matrix *answers = NULL;
        same = !miniml_model_run(&answers, asked->model, MINIML_OUTPUT_ANSWER, asked->x, NULL) &&
               memcmp(answers->values, asked->wanted->values, bytes) == 0;
        miniml_matrix_free(answers);
    }
    return same ? context : NULL;
}

START_TEST(threads_share_a_pooled_model_and_get_the_same_bits) {
    const problem p = new_problem(300, 30, 2, 0, 1);
    const miniml_options options = pooled_options(MINIML_PRESET_REGRESSOR, 3);
    const miniml_model *plain = fitted_model(SETTINGS, p.data);
    const miniml_matrix *x = miniml_dataset_contents(p.data)->inputs;
    miniml_model *pooled = NULL;
    miniml_matrix *wanted = NULL;
    ASSERT_OK(miniml_model_run(&wanted, plain, MINIML_OUTPUT_ANSWER, x, &error));
    ASSERT_OK(miniml_model_save(plain, scratch_path("m"), &error));
    ASSERT_OK(miniml_model_load(&pooled, scratch_path("m"), &options, &error));

    request asked = {pooled, x, wanted};
    pthread_t threads[3];
    for (size_t i = 0; i < MINIML_COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, predict_often, &asked), 0);
    for (size_t i = 0; i < MINIML_COUNT(threads); i++) {
        void *agreed = NULL;
        pthread_join(threads[i], &agreed);
        ck_assert_ptr_nonnull(agreed);
    }
    miniml_matrix_free(wanted);
    miniml_model_free(pooled);
    miniml_pool_free(options.pool);
}
END_TEST

START_TEST(fails_or_makes_do_without_memory) {
    allocation_counter counter = {.fail_at = (size_t)_i + 1};
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_PCA);
    options.allocator = counting_allocator(&counter);
    options.threads = 2;
    miniml_pool *pool = NULL;
    ck_assert_int_eq(miniml_pool_create(&pool, &options, NULL),
                     _i ? MINIML_OK : MINIML_ERROR_MEMORY);
    expect_members(&(miniml_runtime){.pool = pool}, MIDDLING, _i == 3 ? 2 : 1);
    miniml_pool_free(pool);
    ASSERT_NO_LEAKS(&counter);
    ASSERT_FAILS(miniml_pool_create(NULL, NULL, &error), MINIML_ERROR_ARGUMENT, "pool is NULL");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("pool", lends_as_many_threads_as_the_work_and_the_limit_allow,
                         reaches_every_object_that_is_made_with_it,
                         threads_share_a_pooled_model_and_get_the_same_bits);
    suite_add_loop(suite, fails_or_makes_do_without_memory, 4);
    return suite;
}
