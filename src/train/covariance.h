/* The covariance of scaled rows, from whichever side is smaller.
 *
 * Let X be the rows, centred, and each times the root of its share of the weight. The covariance is
 * X'X. With fewer rows than columns, the Gram matrix X X' stands in for it: it has the same
 * eigenvalues, and X' turns its eigenvectors into the covariance's.
 *
 * Rows that are mostly zeros are held as sparse, and any others are taken as dense, whichever way
 * the user stores them. That is why both ways give the same bits. */
#ifndef MINIML_TRAIN_COVARIANCE_H
#define MINIML_TRAIN_COVARIANCE_H

#include "data/transform.h"
#include "matrix/solver.h"

typedef struct miniml_covariance miniml_covariance;

/* What dense and sparse rows each do in their own way. */
typedef struct miniml_covariance_methods {
    void (*apply)(miniml_covariance *covariance, miniml_doubles image, miniml_doubles vectors);
    /* Writes the lower triangle into a zeroed matrix. `in_floats` allows their rounding. */
    void (*form)(miniml_covariance *covariance, miniml_doubles matrix, bool in_floats);
    /* axes = X' vectors, to a factor; for the Gram matrix only. */
    void (*to_axes)(miniml_covariance *covariance, miniml_doubles axes, miniml_doubles vectors);
    void (*release)(miniml_covariance *covariance);
    bool has_floats; /* `form` makes use of them */
} miniml_covariance_methods;

/* The matrix is worked out `subset->count` times too large, as are its eigenvalues and `trace`. */
struct miniml_covariance {
    miniml_solver *solver;
    const miniml_subset *subset;
    const miniml_transform *transform;
    bool gram;
    size_t side, length; /* the smaller and the larger side of X */
    float *roots;        /* for each row: the root of its weight over the mean weight */
    double *mean;        /* for each column. This and `trace` are known after an apply or a form */
    double trace;
    double apply_work, form_work; /* multiply-adds; the first is for each vector */
    const miniml_covariance_methods *methods;
    void *rows; /* the methods' own */
};

/* Whether the rows are mostly zeros. It needs only the first three fields. */
bool miniml_covariance_is_sparse(const miniml_covariance *covariance);

/* Each takes a covariance that is filled in as far as `mean`'s memory. A row that cannot be scaled
 * to finite numbers fails the solver with MINIML_ERROR_DATA, here or later. */
void miniml_covariance_of_dense(miniml_covariance *covariance);
void miniml_covariance_of_sparse(miniml_covariance *covariance);

#endif
