/* What the eigenvalue solvers share: memory, threads, a way to be stopped, and products of doubles.
 *
 * A solver keeps its first failure in `status`. After one, every call returns at once and what the
 * matrices hold means nothing, so a caller need look only before it uses new memory or loops. */
#ifndef MINIML_MATRIX_SOLVER_H
#define MINIML_MATRIX_SOLVER_H

#include "kernels/patches.h"

/* Asked on the calling thread, many times a second, whether to give up. `fraction` is a guess at
 * how much is done, which rises from 0 towards 1. */
typedef struct miniml_stop {
    bool (*wanted)(const void *context, double fraction); /* or NULL */
    const void *context;
} miniml_stop;

typedef struct miniml_solver {
    const miniml_runtime *runtime;
    miniml_team *team;
    miniml_stop stop;
    miniml_status status;
    double done, asked; /* the work so far, and when `stop` was last asked */
    double expected;    /* about the work in all, or 0 until that is known */
    uint64_t draws;     /* the random numbers used so far */
} miniml_solver;

/* Counts `work` multiply-adds towards asking whether to stop. False once the solver has failed. */
bool miniml_solver_continues(miniml_solver *solver, double work);

/* Shares `count` items, of about `work` each, among the team, in rounds that can be stopped. */
void miniml_solver_run(miniml_solver *solver, size_t count, double work, miniml_task *task,
                       void *context);

/* Zeroed memory, or NULL if the solver has failed. A matrix has room for whole lines of rows. */
void *miniml_solver_allocate(miniml_solver *solver, size_t count, size_t size);
miniml_doubles miniml_doubles_new(miniml_solver *solver, size_t rows, size_t width);

/* Copies as many rows and columns as `to` has. */
void miniml_doubles_copy(miniml_doubles to, miniml_doubles from);

/* How to multiply: any sum of these, or 0 for c = a b. */
enum {
    MINIML_PRODUCT_TRANSPOSED = 1, /* a' b */
    MINIML_PRODUCT_ADDED = 2,      /* to c */
    MINIML_PRODUCT_SUBTRACTED = 4, /* from c */
    MINIML_PRODUCT_LOWER = 8       /* c above its diagonal is not needed */
};

/* The shape of c and the rows of b, which has at least one, say how much of `a` is read. */
void miniml_doubles_multiply(miniml_solver *solver, miniml_doubles c, miniml_doubles a,
                             miniml_doubles b, int how);

/* vectors -= basis parts, where `parts` becomes basis' vectors. */
void miniml_doubles_reject(miniml_solver *solver, miniml_doubles vectors, miniml_doubles basis,
                           miniml_doubles parts);

/* Makes the columns from `first` on orthonormal, in order, as those before them already are. One
 * that lies within the earlier ones is replaced by a random one. `first` is at the start of a line,
 * and there are no more columns than rows. */
void miniml_orthonormalize(miniml_solver *solver, miniml_doubles vectors, size_t first);

#endif
