/* The largest eigenvalues of a symmetric matrix, in descending order, with their eigenvectors as
 * the columns of `vectors`. Its width says how many are wanted. */
#ifndef MINIML_MATRIX_EIGEN_H
#define MINIML_MATRIX_EIGEN_H

#include "matrix/solver.h"

/* For a matrix from miniml_doubles_new. It reads the lower triangle, and overwrites it. */
void miniml_eigen(miniml_solver *solver, miniml_doubles matrix, double *values,
                  miniml_doubles vectors);

/* About how many multiply-adds that takes. */
double miniml_eigen_work(size_t side, size_t wanted);

/* What Lanczos's method makes of a matrix so far. Both are 0 until it can tell. */
typedef struct miniml_outlook {
    double products; /* about how many more vectors it will apply the matrix to */
    double spread;   /* about the largest eigenvalue over the smallest that is wanted */
} miniml_outlook;

/* A matrix with no negative eigenvalue, which is known only by its products. */
typedef struct miniml_operator {
    void (*apply)(void *context, miniml_doubles image, miniml_doubles vectors,
                  const miniml_outlook *outlook);
    void *context;
    double work; /* about how many multiply-adds that takes for each vector */
} miniml_operator;

/* Whether so few are wanted that miniml_lanczos can find them, and sooner than miniml_eigen. */
bool miniml_lanczos_suits(size_t side, size_t wanted);

/* About the fewest vectors that it applies the matrix to. */
size_t miniml_lanczos_products(size_t wanted);

/* Stops when each residual is within `tolerance` times its eigenvalue, or is lost in rounding. */
void miniml_lanczos(miniml_solver *solver, const miniml_operator *matrix, double tolerance,
                    double *values, miniml_doubles vectors);

#endif
