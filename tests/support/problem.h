/* Seeded data to learn from, and models made in one line. What these calls return is held for the
 * test: it lasts until release_held or the test's end, and is never freed by the caller. */
#ifndef MINIML_TESTS_PROBLEM_H
#define MINIML_TESTS_PROBLEM_H

#include "support/support.h"

#define ASSERT_NAMES_NULL(call, name) ASSERT_FAILS(call, MINIML_ERROR_ARGUMENT, name " is NULL")

/* ---- Held objects ---------------------------------------------------------------------------- */

void *held_memory(size_t count, size_t size); /* zeroed */
miniml_matrix *hold_matrix(miniml_matrix *matrix);
miniml_model *hold_model(miniml_model *model);
miniml_dataset *hold_dataset(miniml_dataset *dataset);
void release_held(void);

/* Views of rows x columns cells, as they are and as CSR, and of a dataset's parts. */
miniml_matrix *held_matrix(const float *cells, size_t rows, size_t columns);
miniml_matrix *held_sparse(const float *cells, size_t rows, size_t columns);
miniml_dataset *held_dataset(const miniml_matrix *x, const int *labels, const miniml_matrix *y,
                             const float *weights);

/* ---- Data ------------------------------------------------------------------------------------ */

#define PROBLEM_OUTPUTS 2

/* Cells from 0 to 1 that are a curved function of three hidden numbers a row, as are its targets
 * and its label. Class c has the label 3c - 2. Every kind of model can learn from `data`. */
typedef struct problem {
    size_t rows, columns;
    float *cells, *targets;
    int *labels;
    miniml_matrix *x, *sparse, *y;
    miniml_dataset *data, *sparse_data;
} problem;

problem new_problem(size_t rows, size_t columns, size_t classes, float zero_share, uint64_t seed);

/* Some rows of a problem, which share its cells. */
problem problem_rows(const problem *whole, size_t first, size_t count);

/* ---- Models ---------------------------------------------------------------------------------- */

/* `settings` is a preset and then options by name: "classifier layers=8,4 epochs=3". */
miniml_options parsed_options(const char *settings);
miniml_model *model_with(const miniml_options *options);
miniml_model *new_model(const char *settings);
miniml_model *fitted_model(const char *settings, const miniml_dataset *data);

/* `settings` has no preset here. */
void change_options(miniml_model *model, const char *settings);

/* The typed call that suits the model's kind. */
miniml_status prepare_model(miniml_model *model, const problem *data, miniml_error *error);
miniml_status fit_partly(miniml_model *model, const problem *data, miniml_error *error);

/* A layer's weights, followed by its biases. `count` may be NULL. */
float *layer_of(const miniml_model *model, size_t layer, size_t *count);

/* The cells of miniml_model_run. */
const float *results_of(const miniml_model *model, miniml_output output, const miniml_matrix *x);

miniml_scores scores_of(const miniml_model *model, const miniml_dataset *data);

/* A copy that has been through a checkpoint file, and is set to go on. */
miniml_model *reloaded(const miniml_model *model);

/* The largest difference between two models' parameters. */
double weight_distance(const miniml_model *a, const miniml_model *b);

/* Whether two models save as the same bytes. */
bool same_file(const miniml_model *a, const miniml_model *b);

/* A progress callback that cancels at its call number `*(size_t *)context`, counting it down. */
int cancel_at_zero(void *context, const miniml_progress *progress);

/* One that notes there how many threads the process has, or SIZE_MAX if the system does not say. */
int count_threads(void *context, const miniml_progress *progress);

#endif
