/* Single rows through LightGBM's fast call, which is set up once. It serves one short-lived
 * process, so a failure ends that process and nothing is freed. */
#include <LightGBM/c_api.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct runner {
    FastConfigHandle fast;
    size_t rows, inputs, outputs;
    const float *x;
    double *y;
} runner;

static void check(int status) {
    if (status) {
        fprintf(stderr, "LightGBM: %s\n", LGBM_GetLastError());
        exit(EXIT_FAILURE);
    }
}

/* x is rows x inputs, and y is rows x outputs. */
runner *create(const char *model, size_t bytes, size_t rows, size_t inputs, size_t outputs,
               const float *x, double *y) {
    BoosterHandle booster;
    int iterations;
    runner *made = malloc(sizeof *made);
    (void)bytes;
    if (!made)
        exit(EXIT_FAILURE);
    *made = (runner){NULL, rows, inputs, outputs, x, y};
    check(LGBM_BoosterLoadModelFromString(model, &iterations, &booster));
    check(LGBM_BoosterPredictForMatSingleRowFastInit(booster, C_API_PREDICT_NORMAL, 0, -1,
                                                     C_API_DTYPE_FLOAT32, (int32_t)inputs,
                                                     "num_threads=1", &made->fast));
    return made;
}

/* Makes `count` passes over the rows. */
int run(size_t count, const runner *made) {
    int64_t written;
    while (count--)
        for (size_t row = 0; row < made->rows; row++)
            check(LGBM_BoosterPredictForMatSingleRowFast(made->fast, made->x + row * made->inputs,
                                                         &written, made->y + row * made->outputs));
    return 0;
}
