/* Householder's reflections make the matrix tridiagonal, and the QR method's rotations make that
 * diagonal. Undoing them all, on columns of the identity, gives just the eigenvectors that are
 * wanted, which are orthogonal however close their values lie. */
#include "matrix/eigen.h"

#include "base/memory.h"

#include <float.h>
#include <string.h>

#define MOST_SHARES 8        /* of a pass over the matrix, each with its own sums */
#define SHARE_ROWS 192       /* the fewest that are worth a share */
#define LEAST_LOG 65536      /* rotations: a small matrix has room for all of its own */
#define UNDONE_AT_ONCE 16384 /* rotations, which stay in the cache from strip to strip */
#define REFLECTED_AT_ONCE 64
#define ROTATION_WORK 900 /* the multiply-adds that fit the time of a root and a division */

typedef struct decomposition {
    miniml_solver *solver;
    const miniml_double_kernels *kernels;
    miniml_doubles matrix; /* row i ends up with the u of its reflection I - u u' */
    size_t n, wanted;
    double negligible;
    miniml_symmetric_pass pass;
    miniml_doubles images; /* one row for each share of the pass */
    size_t active;         /* the rows that the pass covers */
    miniml_rotation *log;
    size_t log_size;
    size_t first, count; /* the rotations or reflections that are being undone */
    double *strips;      /* of the eigenvectors, each n x MINIML_DOUBLE_STRIP */
    double *values;
} decomposition;

/* The cell left of diagonal[i] is beside[i]. Rows past `last` are already diagonal. */
typedef struct tridiagonal {
    double *diagonal, *beside; /* one block of 2 n */
    size_t last, sweeps;
} tridiagonal;

static double dot_doubles(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Fills the squares on the diagonal, as the pass needs, and returns the longest row's length. */
static double prepare_matrix(miniml_doubles matrix) {
    double longest = 0;
    for (size_t i = 0; i < matrix.rows; i++) {
        const double *row = miniml_doubles_row(matrix, i);
        for (size_t j = i - i % MINIML_DOUBLE_LINE; j < i; j++)
            miniml_doubles_row(matrix, j)[i] = row[j];
        longest = fmax(longest, dot_doubles(row, row, i + 1));
    }
    return sqrt(longest);
}

static void pass_shares(void *context, size_t begin, size_t end, size_t member) {
    const decomposition *job = context;
    miniml_symmetric_pass pass = job->pass;
    (void)member;
    for (size_t share = begin; share < end; share++) {
        pass.image = miniml_doubles_row(job->images, share);
        memset(pass.image, 0, miniml_double_padded(job->active) * sizeof(double));
        for (size_t row = share * MINIML_DOUBLE_LINE; row < job->active;
             row += job->images.rows * MINIML_DOUBLE_LINE)
            job->kernels->pass_symmetric(&pass, row);
    }
}

/* Replaces `count` cells by the u that reflects them onto the last, and returns that cell. */
static double make_reflection(double *cells, size_t count, double negligible) {
    const double length = sqrt(dot_doubles(cells, cells, count));
    if (length <= negligible) {
        memset(cells, 0, count * sizeof *cells);
        return 0;
    }
    const double reflected = cells[count - 1] > 0 ? -length : length;
    const double scale = 1 / sqrt(length * (length + fabs(cells[count - 1])));
    cells[count - 1] -= reflected;
    for (size_t j = 0; j < count; j++)
        cells[j] *= scale;
    return reflected;
}

/* From the last row up. A reflection changes the rows above by v w' + w v', which is put off until
 * the next one's product, so that each takes one pass over the matrix. */
static void tridiagonalize(decomposition *job, miniml_doubles room, const tridiagonal *result) {
    double *v = miniml_doubles_row(room, MOST_SHARES);
    double *w = miniml_doubles_row(room, MOST_SHARES + 1);
    double *u = miniml_doubles_row(room, MOST_SHARES + 2);
    for (size_t i = job->n; i-- > 0 && !job->solver->status;) {
        double *row = miniml_doubles_row(job->matrix, i);
        for (size_t j = 0; j <= i; j++)
            row[j] -= v[i] * w[j] + w[i] * v[j];
        result->diagonal[i] = row[i];
        result->beside[i] = make_reflection(row, i, job->negligible);
        memcpy(u, row, i * sizeof *u);
        v[i] = w[i] = u[i] = 0;

        size_t shares = 1;
        while (shares < MOST_SHARES && 2 * shares * SHARE_ROWS <= i)
            shares *= 2;
        job->pass = (miniml_symmetric_pass){job->matrix, v, w, u, NULL};
        job->images = miniml_doubles_rows(room, 0, shares);
        job->active = i;
        miniml_solver_run(job->solver, shares, 4 * (double)i * (double)i / (double)shares,
                          pass_shares, job);
        const miniml_doubles sum = {w, 1, i, 0};
        const double one = 1;
        job->kernels->multiply(&(miniml_double_product){sum, job->images, &one, 0, 0, 1, false});
        memset(w + i, 0, (miniml_double_padded(i) - i) * sizeof *w);
        const double half = dot_doubles(w, u, i) / 2;
        for (size_t j = 0; j < i; j++)
            w[j] -= half * u[j];
        memcpy(v, u, i * sizeof *v);
    }
}

/* One implicit QR step with Wilkinson's shift, on the rows from `first` to the last. */
static void chase_bulge(const tridiagonal *t, size_t first, miniml_rotation *log) {
    double *d = t->diagonal;
    double *e = t->beside;
    const size_t last = t->last;
    const double gap = (d[last - 1] - d[last]) / 2;
    const double root = sqrt(gap * gap + e[last] * e[last]);
    double x = d[first] - d[last] + e[last] * e[last] / (gap < 0 ? gap - root : gap + root);
    double bulge = e[first + 1];
    for (size_t i = first; i < last; i++) {
        const double length = sqrt(x * x + bulge * bulge);
        const double c = length > 0 ? x / length : 1;
        const double s = length > 0 ? bulge / length : 0;
        if (i > first)
            e[i] = length;
        const double mixed = s * (d[i + 1] - d[i]) + 2 * c * e[i + 1];
        d[i] += s * mixed;
        d[i + 1] -= s * mixed;
        x = e[i + 1] = c * mixed - e[i + 1];
        if (i + 1 < last) {
            bulge = s * e[i + 2];
            e[i + 2] *= c;
        }
        *log++ = (miniml_rotation){c, s, i};
    }
}

/* Takes steps until the matrix is diagonal or the log is full, and returns the log's length. */
static size_t fill_log(const decomposition *job, tridiagonal *t) {
    size_t logged = 0;
    while (t->last > 0 && logged + t->last <= job->log_size) {
        size_t first = t->last;
        while (first > 0 && fabs(t->beside[first]) > job->negligible)
            first--;
        if (!miniml_solver_continues(job->solver, ROTATION_WORK * (double)(t->last - first)))
            break;
        if (first == t->last || t->sweeps++ == 30 * job->n) { /* two a row is usual */
            t->last--;
            t->sweeps = 0;
        } else {
            chase_bulge(t, first, job->log + logged);
            logged += t->last - first;
        }
    }
    return logged;
}

static double *strip_cell(const decomposition *job, size_t row, size_t column) {
    return job->strips + (column / MINIML_DOUBLE_STRIP * job->n + row) * MINIML_DOUBLE_STRIP +
           column % MINIML_DOUBLE_STRIP;
}

/* The other cells are not quite 0, so that no run of small sines makes them subnormal, and slow. */
static void choose_largest(const decomposition *job, double *diagonal) {
    for (size_t j = 0; j < job->wanted && miniml_solver_continues(job->solver, 64 * (double)job->n);
         j++) {
        size_t largest = 0;
        for (size_t i = 0; i < job->n; i++) {
            largest = diagonal[i] > diagonal[largest] ? i : largest;
            *strip_cell(job, i, j) = 1e-100;
        }
        job->values[j] = diagonal[largest];
        diagonal[largest] = -DBL_MAX;
        *strip_cell(job, largest, j) = 1;
    }
}

static void rotate_strips(void *context, size_t begin, size_t end, size_t member) {
    const decomposition *job = context;
    (void)member;
    for (size_t strip = begin; strip < end; strip++)
        job->kernels->rotate(strip_cell(job, 0, strip * MINIML_DOUBLE_STRIP), job->log + job->first,
                             job->count);
}

static void reflect_strips(void *context, size_t begin, size_t end, size_t member) {
    const decomposition *job = context;
    (void)member;
    for (size_t strip = begin; strip < end; strip++)
        for (size_t i = job->first; i < job->first + job->count; i++)
            job->kernels->reflect(strip_cell(job, 0, strip * MINIML_DOUBLE_STRIP),
                                  miniml_doubles_row(job->matrix, i), i);
}

static void run_on_strips(decomposition *job, double work_per_column, miniml_task *task) {
    miniml_solver_run(job->solver, miniml_groups(job->wanted, MINIML_DOUBLE_STRIP),
                      work_per_column * MINIML_DOUBLE_STRIP, task, job);
}

/* Leaves the tridiagonal matrix's eigenvectors in the strips. The rotations are undone last first,
 * and would take several times the matrix's memory. So if the log fills, the later ones are dealt
 * with, and these are then worked out again. That goes about five calls deep. */
static void diagonalize(decomposition *job, tridiagonal *t) {
    double *block = miniml_solver_allocate(job->solver, job->n, 2 * sizeof *block);
    if (!block)
        return;
    memcpy(block, t->diagonal, 2 * job->n * sizeof *block);
    tridiagonal later = {block, block + job->n, t->last, t->sweeps};
    job->first = fill_log(job, &later);
    if (later.last == 0) {
        choose_largest(job, later.diagonal);
    } else {
        diagonalize(job, &later);
        job->first = fill_log(job, t);
    }
    miniml_release(block);
    while (job->first > 0) {
        job->count = miniml_min(UNDONE_AT_ONCE, job->first);
        job->first -= job->count;
        run_on_strips(job, 4 * (double)job->count, rotate_strips);
    }
}

double miniml_eigen_work(size_t side, size_t wanted) {
    const double n = (double)side;
    return n * n * (4 * n / 3 + 2 * ROTATION_WORK + 6 * (double)wanted);
}

void miniml_eigen(miniml_solver *solver, miniml_doubles matrix, double *values,
                  miniml_doubles vectors) {
    const size_t n = matrix.rows;
    decomposition job = {.solver = solver, .matrix = matrix, .n = n, .wanted = vectors.width};
    job.kernels = &solver->runtime->kernels->doubles;
    job.values = values;
    job.log_size = miniml_min(n * n / 4 + LEAST_LOG, 2 * n * n);
    job.log = miniml_solver_allocate(solver, job.log_size, sizeof *job.log);
    job.strips = miniml_solver_allocate(solver, n * miniml_groups(job.wanted, MINIML_DOUBLE_STRIP),
                                        MINIML_DOUBLE_STRIP * sizeof(double));
    const miniml_doubles room = miniml_doubles_new(solver, MOST_SHARES + 3, n);
    double *block = miniml_solver_allocate(solver, n, 2 * sizeof *block);
    if (block) {
        tridiagonal t = {block, block + n, n - 1, 0};
        job.negligible = DBL_EPSILON / 2 * prepare_matrix(matrix);
        tridiagonalize(&job, room, &t);
        diagonalize(&job, &t);
    }
    for (job.first = 0; job.first < n; job.first += job.count) {
        job.count = miniml_min(REFLECTED_AT_ONCE, n - job.first);
        run_on_strips(&job, 4 * (double)job.count * (double)(job.first + job.count),
                      reflect_strips);
    }
    for (size_t j = 0; j < job.wanted && miniml_solver_continues(solver, 512 * (double)n);
         j += MINIML_DOUBLE_STRIP)
        miniml_doubles_copy(
            miniml_doubles_columns(vectors, j, miniml_min(MINIML_DOUBLE_STRIP, job.wanted - j)),
            (miniml_doubles){strip_cell(&job, 0, j), n, MINIML_DOUBLE_STRIP, MINIML_DOUBLE_STRIP});
    miniml_release(job.log);
    miniml_release(job.strips);
    miniml_release(room.values);
    miniml_release(block);
}
