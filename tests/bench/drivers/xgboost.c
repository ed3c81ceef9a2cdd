/* Single rows through XGBoost's in-place prediction, which makes no DMatrix for a row. Each row's
 * description and the proxy are made beforehand. It serves one short-lived process, so a failure
 * ends that process and nothing is freed. */
#include <stdio.h>
#include <stdlib.h>
#include <xgboost/c_api.h>

#define DESCRIPTION "{\"data\":[%zu,true],\"shape\":[1,%zu],\"typestr\":\"<f4\",\"version\":3}"
#define REQUEST                                                                                    \
    "{\"type\":0,\"training\":false,\"iteration_begin\":0,\"iteration_end\":0,"                    \
    "\"strict_shape\":false,\"missing\":NaN}"

typedef struct runner {
    BoosterHandle booster;
    DMatrixHandle proxy;
    size_t rows, outputs;
    double *y;
    char descriptions[][128];
} runner;

static void check(int status) {
    if (status) {
        fprintf(stderr, "XGBoost: %s\n", XGBGetLastError());
        exit(EXIT_FAILURE);
    }
}

/* x is rows x inputs, and y is rows x outputs. */
runner *create(const void *model, size_t bytes, size_t rows, size_t inputs, size_t outputs,
               const float *x, double *y) {
    runner *made = malloc(sizeof *made + rows * sizeof *made->descriptions);
    if (!made)
        exit(EXIT_FAILURE);
    *made = (runner){NULL, NULL, rows, outputs, y};
    check(XGBoosterCreate(NULL, 0, &made->booster));
    check(XGBoosterLoadModelFromBuffer(made->booster, model, bytes));
    check(XGBoosterSetParam(made->booster, "nthread", "1"));
    check(XGProxyDMatrixCreate(&made->proxy));
    for (size_t row = 0; row < rows; row++)
        snprintf(made->descriptions[row], sizeof *made->descriptions, DESCRIPTION,
                 (size_t)(x + row * inputs), inputs);
    return made;
}

/* Makes `count` passes over the rows. */
int run(size_t count, const runner *made) {
    const bst_ulong *shape;
    bst_ulong dimensions;
    const float *answer;
    while (count--)
        for (size_t row = 0; row < made->rows; row++) {
            check(XGBoosterPredictFromDense(made->booster, made->descriptions[row], REQUEST,
                                            made->proxy, &shape, &dimensions, &answer));
            for (size_t i = 0; i < made->outputs; i++)
                made->y[row * made->outputs + i] = answer[i];
        }
    return 0;
}
