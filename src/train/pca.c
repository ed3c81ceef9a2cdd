/* The components are the eigenvectors of the covariance. Many come from the whole matrix. A few
 * come from Lanczos's method, which needs only products, so the matrix is formed only if that
 * saves time. */
#include "train/pca.h"

#include "base/memory.h"
#include "matrix/eigen.h"
#include "train/covariance.h"

#define EXACT_TOLERANCE 1e-7 /* of a residual, beside its eigenvalue */
#define ROUGH_TOLERANCE 0.15
#define SAMPLED_ROWS 300 /* of a rough search, for each component and a few more */

/* Sums in floats take half the time, which counts only for a long matrix that is not thin. Their
 * rounding is relative to the largest variance, so the result stands only if all are near that. */
#define FLOAT_LENGTH 16 /* sides */
#define FLOAT_SIDE 64
#define FLOAT_RANGE 1e20 /* of the total variance, either side of 1 */
#define EXACT_SPREAD 1e3 /* the largest wanted variance over the smallest */
#define ROUGH_SPREAD 1e5
#define FLAT_SPREAD 10 /* below this, they may even take over from sums in doubles halfway */

#define SIGN_TIE 1e-4 /* cells this close in size are equally large, and the first one counts */

typedef struct search {
    miniml_solver *solver;
    bool rough;
    miniml_subset rows;
    size_t *sample; /* lists them, if they are one */
    miniml_covariance covariance;
    miniml_doubles matrix; /* has values once it is formed */
    miniml_operator products;
    double spent; /* on products with the rows */
} search;

double miniml_components_work(const miniml_matrix *x, size_t count) {
    const double side = (double)miniml_min(x->rows, x->columns);
    return ((double)miniml_matrix_entries(x) + side * (double)count) *
           fmin(side + 64, 8 * (double)miniml_lanczos_products(count));
}

static miniml_status explain_status(const miniml_solver *solver, miniml_error *error) {
    if (solver->status == MINIML_ERROR_DATA)
        return MINIML_FAIL(error, MINIML_ERROR_DATA, "some rows of x are too large for PCA");
    if (solver->status == MINIML_CANCELLED)
        return MINIML_FAIL(error, MINIML_CANCELLED, "PCA was cancelled");
    return solver->status ? MINIML_NO_MEMORY(error) : MINIML_OK;
}

/* On Fashion-MNIST, such a sample leaves up to 0.4% more error than all the rows do. */
static void sample_rows(search *s, size_t count) {
    const size_t wanted = miniml_max(miniml_times(SAMPLED_ROWS, count + 8), s->rows.count / 8);
    if (wanted >= s->rows.count || s->covariance.transform->width < 4 * (count + 8))
        return;
    s->sample = miniml_solver_allocate(s->solver, wanted, sizeof *s->sample);
    if (s->sample)
        s->rows = miniml_subset_thin(&s->rows, wanted, s->sample);
}

static void open_covariance(search *s, size_t count) {
    miniml_covariance *covariance = &s->covariance;
    const miniml_subset *rows = covariance->subset = &s->rows;
    const bool sparse = miniml_covariance_is_sparse(covariance);
    if (!sparse && s->rough)
        sample_rows(s, count);
    const size_t width = covariance->transform->width;
    covariance->gram = rows->count < width;
    covariance->side = miniml_min(rows->count, width);
    covariance->length = miniml_max(rows->count, width);
    covariance->roots = miniml_solver_allocate(s->solver, rows->count, sizeof(float));
    covariance->mean = miniml_solver_allocate(s->solver, width, sizeof(double));
    if (!covariance->mean)
        return;
    const double mean_weight = miniml_subset_total_weight(rows) / (double)rows->count;
    for (size_t i = 0; i < rows->count; i++)
        covariance->roots[i] = (float)sqrt((double)miniml_subset_weight(rows, i) / mean_weight);
    if (sparse)
        miniml_covariance_of_sparse(covariance);
    else
        miniml_covariance_of_dense(covariance);
}

static void form_matrix(search *s, bool in_floats) {
    const size_t side = s->covariance.side;
    miniml_release(s->matrix.values);
    s->matrix = miniml_doubles_new(s->solver, side, side);
    if (s->matrix.values)
        s->covariance.methods->form(&s->covariance, s->matrix, in_floats);
    for (size_t first = 0; first < side; first += MINIML_DOUBLE_LINE) {
        if (!miniml_solver_continues(s->solver, 256 * (double)first))
            return;
        const size_t end = miniml_min(first + MINIML_DOUBLE_LINE, side);
        for (size_t j = 0; j < end; j++)
            for (size_t i = miniml_max(first, j); i < end; i++)
                miniml_doubles_row(s->matrix, j)[i] = miniml_doubles_row(s->matrix, i)[j];
    }
    s->products.work = (double)side * (double)side;
}

/* Whether the matrix is worth forming, if products with the rows would cost `work`. Where it has
 * more cells than those take, it never is, so it cannot outgrow the rows. */
static bool forming_pays(const miniml_covariance *covariance, double work) {
    const double cells = (double)covariance->side * (double)covariance->side;
    return work >= covariance->form_work && 4 * cells <= covariance->apply_work;
}

static bool is_within_floats(const search *s) {
    const double variance = s->covariance.trace / (double)s->covariance.subset->count;
    return variance < FLOAT_RANGE && variance > 1 / FLOAT_RANGE;
}

/* How many products are needed depends on the spectrum. So the matrix is formed as soon as those
 * ahead seem to cost more than that does, or those behind already have. */
static void apply_covariance(void *context, miniml_doubles image, miniml_doubles vectors,
                             const miniml_outlook *outlook) {
    search *s = context;
    if (!s->matrix.values &&
        forming_pays(&s->covariance, fmax(s->spent, outlook->products * s->covariance.apply_work)))
        form_matrix(s, outlook->spread > 0 && outlook->spread < FLAT_SPREAD && is_within_floats(s));
    if (s->solver->status)
        return;
    if (s->matrix.values)
        miniml_doubles_multiply(s->solver, image, s->matrix, vectors, 0);
    else
        s->covariance.methods->apply(&s->covariance, image, vectors);
    s->spent += s->covariance.apply_work * (double)vectors.width;
}

static void decompose(search *s, double *values, miniml_doubles vectors) {
    if (miniml_lanczos_suits(vectors.rows, vectors.width))
        miniml_lanczos(s->solver, &s->products, s->rough ? ROUGH_TOLERANCE : EXACT_TOLERANCE,
                       values, vectors);
    else
        miniml_eigen(s->solver, s->matrix, values, vectors);
}

/* An exact search first makes a rough one on a few rows, so as seldom to form the matrix twice. */
static bool floats_may_do(const search *s, size_t wanted) {
    const miniml_covariance *covariance = &s->covariance;
    if (!covariance->methods->has_floats || covariance->side < FLOAT_SIDE)
        return false;
    if (s->rough || covariance->gram || covariance->length / FLOAT_LENGTH < covariance->side)
        return s->rough;
    const size_t count = 2 * wanted + 32;
    size_t *rows = miniml_solver_allocate(s->solver, count, sizeof *rows);
    miniml_subset few = *covariance->subset;
    few.weights = NULL;
    miniml_components trial = {0};
    if (rows) {
        few = miniml_subset_thin(&few, count, rows);
        miniml_components_find(&trial, &few, covariance->transform, wanted, true, s->solver, NULL);
    }
    const bool narrow = trial.variances &&
                        trial.variances[0] <=
                            (s->rough ? ROUGH_SPREAD : EXACT_SPREAD) * trial.variances[wanted - 1];
    miniml_release(trial.variances);
    miniml_release(rows);
    return narrow;
}

static void find_eigenvectors(search *s, double *values, miniml_doubles vectors) {
    const miniml_covariance *covariance = &s->covariance;
    const size_t wanted = vectors.width;
    const double least_work = covariance->apply_work * (double)miniml_lanczos_products(wanted);
    const bool whole = !miniml_lanczos_suits(covariance->side, wanted);
    const bool forms = whole || forming_pays(covariance, least_work * (s->rough ? 2 : 1));
    if (s->solver->expected == 0) /* which it is not in a trial */
        s->solver->expected = s->solver->done + (forms ? covariance->form_work : 4 * least_work) +
                              (whole ? miniml_eigen_work(covariance->side, wanted) : 0);
    s->products = (miniml_operator){apply_covariance, s, covariance->apply_work};
    if (forms && floats_may_do(s, wanted)) {
        form_matrix(s, true);
        if (is_within_floats(s)) {
            decompose(s, values, vectors);
            if (values[0] <= (s->rough ? ROUGH_SPREAD : EXACT_SPREAD) * values[wanted - 1])
                return;
        }
    }
    if (forms)
        form_matrix(s, false);
    decompose(s, values, vectors);
}

/* The axes, as columns. Past the rank of the rows, any that are orthogonal to the others serve. */
static miniml_doubles find_axes(search *s, size_t count, double *values) {
    miniml_covariance *covariance = &s->covariance;
    const miniml_doubles vectors =
        miniml_doubles_new(s->solver, covariance->side, miniml_min(count, covariance->side));
    if (vectors.values)
        find_eigenvectors(s, values, vectors);
    miniml_release(s->matrix.values);
    if (!covariance->gram)
        return vectors;
    const miniml_doubles axes = miniml_doubles_new(s->solver, covariance->length, count);
    if (axes.values)
        covariance->methods->to_axes(covariance, axes, vectors);
    miniml_release(vectors.values);
    miniml_orthonormalize(s->solver, axes, 0);
    return axes;
}

static void fix_sign(float *axis, size_t width) {
    float largest = 0;
    for (size_t c = 0; c < width; c++)
        largest = fabsf(axis[c]) > largest ? fabsf(axis[c]) : largest;
    size_t first = 0;
    while ((double)fabsf(axis[first]) < (1 - SIGN_TIE) * (double)largest)
        first++;
    const float sign = axis[first] < 0 ? -1.0F : 1.0F;
    for (size_t c = 0; c < width; c++)
        axis[c] = sign * axis[c] + 0; /* which leaves no -0 */
}

static void report(const search *s, miniml_doubles axes, miniml_components *components) {
    const miniml_covariance *covariance = &s->covariance;
    const size_t width = components->width;
    const double rows = (double)covariance->subset->count;
    components->total_variance = fmax(covariance->trace, 0) / rows;
    for (size_t c = 0; c < width; c++)
        components->mean[c] = (float)covariance->mean[c];
    for (size_t first = 0; first < components->count; first += MINIML_DOUBLE_LINE) {
        if (!miniml_solver_continues(s->solver, 1024 * (double)width))
            return;
        const size_t end = miniml_min(first + MINIML_DOUBLE_LINE, components->count);
        for (size_t c = 0; c < width; c++)
            for (size_t i = first; i < end; i++)
                components->axes[i * width + c] = (float)miniml_doubles_row(axes, c)[i];
        for (size_t i = first; i < end; i++) {
            fix_sign(components->axes + i * width, width);
            double centre = 0;
            for (size_t c = 0; c < width; c++)
                centre += (double)components->axes[i * width + c] * covariance->mean[c];
            components->centres[i] = (float)centre;
            components->variances[i] =
                components->variances[i] > 0 ? components->variances[i] / rows : 0;
        }
    }
}

miniml_status miniml_components_find(miniml_components *components, const miniml_subset *subset,
                                     const miniml_transform *transform, size_t count, bool rough,
                                     miniml_solver *solver, miniml_error *error) {
    const size_t width = transform->width;
    search s = {.solver = solver,
                .rough = rough,
                .rows = *subset,
                .covariance = {.solver = solver, .transform = transform}};
    double *variances =
        miniml_solver_allocate(solver, miniml_times(count + 1, width + 3), sizeof(float));
    open_covariance(&s, count);
    miniml_doubles axes = {0};
    if (s.covariance.methods) {
        axes = find_axes(&s, count, variances);
        s.covariance.methods->release(&s.covariance);
    }
    if (!solver->status) {
        float *floats = (void *)(variances + count);
        *components = (miniml_components){count,
                                          width,
                                          variances,
                                          0,
                                          floats,
                                          floats + count * width,
                                          floats + (count + 1) * width};
        report(&s, axes, components);
    }
    miniml_release(s.sample);
    miniml_release(s.covariance.roots);
    miniml_release(s.covariance.mean);
    miniml_release(axes.values);
    if (solver->status) {
        miniml_release(variances);
        components->variances = NULL;
    }
    return explain_status(solver, error);
}

/* ---- How far the rows reach ---- */

#define REACH_ROWS 24

typedef struct reach_survey {
    const miniml_kernels *kernels;
    const miniml_components *components;
    const miniml_subset *subset;
    const miniml_transform *transform;
    miniml_cells axes; /* width x count */
    size_t stride;     /* of a scaled row */
    float *cells;      /* for each member: REACH_ROWS scaled rows, then their coordinates */
    uint64_t *marks;   /* for each member: those rows' mask */
    double *squares;   /* for each member: a line that starts with the largest so far */
} reach_survey;

static void survey_batch(const reach_survey *job, size_t first, size_t member) {
    const size_t width = job->transform->width;
    const size_t rows = miniml_min(REACH_ROWS, job->subset->count - first);
    float *cells = job->cells + member * REACH_ROWS * (job->stride + job->axes.stride);
    float *coordinates = cells + REACH_ROWS * job->stride;
    uint64_t *marks = job->marks + member * REACH_ROWS * miniml_groups(width, MINIML_WORD);
    const bool sparse = job->subset->matrix->starts != NULL;
    for (size_t r = 0; r < rows; r++) {
        const miniml_row row =
            miniml_row_of(job->subset->matrix, miniml_subset_row(job->subset, first + r));
        const miniml_mask mask = {marks + r, REACH_ROWS};
        miniml_transform_apply(job->transform, job->kernels, &row, cells + r * job->stride,
                               sparse ? &mask : NULL);
    }
    for (size_t column = 0; column < job->axes.width; column += job->kernels->panel) {
        miniml_block block =
            miniml_block_of(rows, width, miniml_min(job->kernels->panel, job->axes.width - column),
                            cells, job->stride, 1);
        block.mask = (miniml_mask){sparse ? marks : NULL, REACH_ROWS};
        block.b = job->axes.values + column;
        block.c = coordinates + column;
        block.b_step = block.c_step = job->axes.stride;
        job->kernels->multiply(&block);
    }
    double *largest = job->squares + member * MINIML_DOUBLE_LINE;
    for (size_t r = 0; r < rows; r++) {
        double square = 0;
        for (size_t i = 0; i < job->axes.width; i++) {
            const double along =
                (double)coordinates[r * job->axes.stride + i] - (double)job->components->centres[i];
            square += along * along;
        }
        *largest = square > *largest ? square : *largest;
    }
}

static void survey_batches(void *context, size_t begin, size_t end, size_t member) {
    for (size_t batch = begin; batch < end; batch++)
        survey_batch(context, batch * REACH_ROWS, member);
}

miniml_status miniml_components_reach(float *reach, const miniml_components *components,
                                      const miniml_subset *subset,
                                      const miniml_transform *transform, miniml_solver *solver,
                                      miniml_error *error) {
    const size_t width = components->width;
    const size_t members = miniml_team_size(solver->team);
    reach_survey job = {.kernels = solver->runtime->kernels,
                        .components = components,
                        .subset = subset,
                        .transform = transform,
                        .axes = {NULL, width, components->count, miniml_padded(components->count)},
                        .stride = miniml_stride(width)};
    job.axes.values = miniml_solver_allocate(solver, width, job.axes.stride * sizeof(float));
    job.cells = miniml_solver_allocate(solver, job.stride + job.axes.stride,
                                       members * REACH_ROWS * sizeof(float));
    job.marks = miniml_solver_allocate(solver, miniml_groups(width, MINIML_WORD),
                                       members * REACH_ROWS * sizeof(uint64_t));
    job.squares = miniml_solver_allocate(solver, members * MINIML_DOUBLE_LINE, sizeof(double));
    if (job.squares) {
        const double cells =
            (double)miniml_matrix_entries(subset->matrix) / (double)subset->matrix->rows +
            (double)transform->centred_count;
        job.kernels->transpose(&job.axes, components->axes, width);
        miniml_solver_run(solver, miniml_groups(subset->count, REACH_ROWS),
                          REACH_ROWS * (cells * (double)job.axes.stride + (double)width),
                          survey_batches, &job);
        double largest = 0;
        for (size_t m = 0; m < members; m++)
            largest = fmax(largest, job.squares[m * MINIML_DOUBLE_LINE]);
        *reach = (float)sqrt(largest);
    }
    miniml_release(job.axes.values);
    miniml_release(job.cells);
    miniml_release(job.marks);
    miniml_release(job.squares);
    return explain_status(solver, error);
}
