/* How many predictions' CPU time one row's explanation takes, for models of many shapes. It fails
 * if any takes more than 50.
 *
 *   cc -O2 -Iinclude tests/bench/explain_cost.c lib/libminiml.a -lm -pthread && ./a.out
 */
#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROWS = 64, MOST_PREDICTIONS = 50 };

typedef struct shape {
    const char *layers, *activation;
    size_t columns, filled; /* cells of a row that are not 0 */
    int classes;            /* 0 for an autoencoder */
    int sparse, table;
} shape;

static const shape shapes[] = {
    {"none", "relu", 4, 4, 2, 0, 0},        {"none", "relu", 100, 100, 2, 0, 0},
    {"none", "relu", 2000, 2000, 2, 0, 0},  {"none", "relu", 20000, 20000, 2, 0, 0},
    {"none", "relu", 2000, 1000, 2, 0, 0},  {"none", "relu", 100, 100, 32, 0, 0},
    {"8", "relu", 2000, 2000, 2, 0, 0},     {"100", "relu", 30, 30, 2, 0, 0},
    {"100", "tanh", 30, 30, 3, 0, 0},       {"1000", "relu", 4, 4, 2, 0, 0},
    {"1000", "sigmoid", 4, 4, 2, 0, 0},     {"256,256,256", "relu", 784, 150, 10, 0, 0},
    {"64", "relu", 20000, 20, 2, 0, 0},     {"64", "relu", 200000, 20, 2, 1, 0},
    {"none", "relu", 200000, 20, 2, 1, 0},  {"64,64", "relu", 10, 10, 2, 0, 1},
    {"64,64", "relu", 1000, 1000, 5, 0, 1}, {"8,2", "relu", 2000, 2000, 0, 0, 0},
    {"64,16", "relu", 20000, 20, 0, 1, 0},
};

static miniml_error error;

static void require(int holds) {
    if (!holds) {
        (void)fprintf(stderr, "explain_cost: %s\n", error.message);
        exit(2);
    }
}

typedef struct trial {
    const shape *shape;
    size_t starts[ROWS + 1];
    uint32_t *indexes;
    float *values;
    miniml_matrix *x;
    miniml_model *model;
    miniml_explainer *explainer;
    void *scratch;
} trial;

static void make_rows(trial *t) {
    const shape *s = t->shape;
    const size_t gap = s->columns / s->filled;
    uint32_t state = 1;
    t->indexes = calloc(ROWS * s->filled, sizeof *t->indexes);
    t->values = calloc(ROWS * (s->sparse ? s->filled : s->columns), sizeof *t->values);
    require(t->indexes && t->values);
    for (size_t i = 0; i < ROWS * s->filled; i++) {
        state = state * 1664525 + 1013904223;
        t->indexes[i] = (uint32_t)(i % s->filled * gap + (state >> 8) % gap);
        t->values[s->sparse ? i : i / s->filled * s->columns + t->indexes[i]] =
            (float)(state >> 16) / 65536 + 1;
        t->starts[i / s->filled + 1] = i + 1;
    }
    require(!(s->sparse ? miniml_matrix_view_sparse(&t->x, t->starts, t->indexes, t->values, ROWS,
                                                    s->columns, NULL, &error)
                        : miniml_matrix_view(&t->x, t->values, ROWS, s->columns, s->columns, NULL,
                                             &error)));
}

static void make_model(trial *t) {
    const shape *s = t->shape;
    miniml_options options;
    int labels[ROWS];
    miniml_options_init(&options,
                        s->classes ? MINIML_PRESET_CLASSIFIER : MINIML_PRESET_AUTOENCODER);
    options.epochs = options.threads = 1;
    options.curves = s->table;
    options.members = s->table ? 5 : 1;
    options.validation = 0;
    for (int i = 0; i < ROWS; i++)
        labels[i] = s->classes ? i % s->classes : 0;
    require(!miniml_options_set(&options, "layers", s->layers, &error) &&
            !miniml_options_set(&options, "activation", s->activation, &error) &&
            !miniml_model_create(&t->model, &options, &error));
    require(!(s->classes
                  ? miniml_classifier_fit(miniml_model_classifier(t->model), t->x, labels, &error)
                  : miniml_autoencoder_prepare(miniml_model_autoencoder(t->model), t->x, &error)));
    t->scratch = malloc(miniml_model_scratch_size(t->model));
    require(t->scratch && !miniml_explainer_create(&t->explainer, t->model, &error));
}

static miniml_status predict(const trial *t, size_t row) {
    const miniml_output output = t->shape->classes ? MINIML_OUTPUT_ANSWER : MINIML_OUTPUT_ERROR;
    const size_t at = t->starts[row];
    float answer[ROWS];
    if (t->shape->sparse)
        return miniml_model_run_sparse_row(t->model, output, t->indexes + at, t->values + at,
                                           t->shape->filled, answer, t->scratch, &error);
    return miniml_model_run_row(t->model, output, miniml_matrix_row(t->x, row), answer, t->scratch,
                                &error);
}

static miniml_status explain(const trial *t, size_t row) {
    return miniml_explain_row(t->explainer, t->x, row, MINIML_AUTO, NULL, &error);
}

/* The least of a few rounds, in nanoseconds a row. */
static double cost(const trial *t, miniml_status (*call)(const trial *, size_t)) {
    double least = 1e30;
    for (int round = 0; round < 5; round++) {
        const clock_t start = clock();
        size_t rows = 0;
        for (; clock() - start < CLOCKS_PER_SEC / 100; rows += ROWS)
            for (size_t row = 0; row < ROWS; row++)
                require(!call(t, row));
        const double each = 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / (double)rows;
        least = each < least ? each : least;
    }
    return least;
}

int main(void) {
    int failed = 0;
    puts("layers       units   columns filled classes kind    predict ns  predictions");
    for (const shape *s = shapes; s < shapes + sizeof shapes / sizeof *shapes; s++) {
        trial t = {.shape = s};
        make_rows(&t);
        make_model(&t);
        const double prediction = cost(&t, predict), ratio = cost(&t, explain) / prediction;
        const char *plain = s->sparse ? "sparse" : "dense";
        printf("%-12s %-7s %7zu %6zu %7d %-7s %10.0f %12.1f\n", s->layers, s->activation,
               s->columns, s->filled, s->classes, s->table ? "table" : plain, prediction, ratio);
        failed |= ratio > MOST_PREDICTIONS;
        miniml_explainer_free(t.explainer);
        miniml_model_free(t.model);
        miniml_matrix_free(t.x);
        free(t.scratch);
        free(t.values);
        free(t.indexes);
    }
    return failed;
}
