/* The small dense linear algebra behind PCA. */
#ifndef MINIML_MATRIX_EIGEN_H
#define MINIML_MATRIX_EIGEN_H

#include "kernels/kernels.h"

/* Replaces the symmetric n x n `matrix` by its eigenvectors, one a row, with their `values` in
 * descending order. `spare` has room for n numbers. */
void miniml_eigen(double *matrix, size_t n, double *values, double *spare);

/* Makes the rows orthonormal, in order. A row that lies within the earlier ones is replaced by a
 * random one. There are no more rows than columns, and `spare` has room for a number a row. */
void miniml_orthonormalize(const miniml_kernels *kernels, const miniml_cells *rows, uint32_t key,
                           float *spare);

#endif
