/* Column statistics. */
#include "matrix/subset.h"

#include "base/memory.h"
#include "kernels/product.h"

#define ROWS_AT_ONCE 16

double miniml_subset_total_weight(const miniml_subset *subset) {
    if (!subset->weights)
        return (double)subset->count;
    double total = 0;
    for (size_t i = 0; i < subset->count; i++)
        total += (double)miniml_subset_weight(subset, i);
    return total;
}

typedef struct survey {
    const miniml_subset *subset;
    const miniml_kernels *kernels;
    miniml_totals *totals; /* one for each line of columns */
    size_t lines, parts;
} survey;

static void tally_dense(void *context, size_t begin, size_t end, size_t member) {
    const survey *job = context;
    const miniml_subset *subset = job->subset;
    const size_t line = job->lines * begin / job->parts;
    const size_t last_column =
        miniml_min(job->lines * end / job->parts * MINIML_LINE, subset->matrix->columns);
    (void)member;
    for (size_t first = 0; first < subset->count; first += ROWS_AT_ONCE) {
        const float *rows[ROWS_AT_ONCE];
        float weights[ROWS_AT_ONCE];
        const size_t count = miniml_min(ROWS_AT_ONCE, subset->count - first);
        for (size_t i = 0; i < count; i++) {
            rows[i] = miniml_row_of(subset->matrix, miniml_subset_row(subset, first + i)).values;
            weights[i] = miniml_subset_weight(subset, first + i);
        }
        job->kernels->tally(job->totals + line, rows, weights, count, line * MINIML_LINE,
                            last_column);
    }
}

static void tally_sparse(const miniml_subset *subset, miniml_totals *totals) {
    for (size_t i = 0; i < subset->count; i++) {
        const miniml_row row = miniml_row_of(subset->matrix, miniml_subset_row(subset, i));
        for (size_t e = 0; e < row.count; e++)
            if (row.values[e] != 0)
                miniml_totals_add(&totals[row.indexes[e] / MINIML_LINE],
                                  row.indexes[e] % MINIML_LINE, row.values[e],
                                  miniml_subset_weight(subset, i));
    }
}

/* For a column whose spread is lost beside its mean. A constant one comes out exactly 0. */
static double variance_about(const miniml_subset *subset, size_t column, float pivot,
                             double weight) {
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < subset->count; i++) {
        const miniml_row row = miniml_row_of(subset->matrix, miniml_subset_row(subset, i));
        const double distance = (double)miniml_row_cell(&row, column) - (double)pivot;
        sum += (double)miniml_subset_weight(subset, i) * distance;
        squares += (double)miniml_subset_weight(subset, i) * distance * distance;
    }
    const double variance = squares / weight - (sum / weight) * (sum / weight);
    return variance > 0 ? variance : 0;
}

miniml_profile *miniml_subset_profile(const miniml_subset *subset, const miniml_runtime *runtime,
                                      miniml_team *team) {
    const size_t columns = subset->matrix->columns;
    survey job = {subset, runtime->kernels, NULL, miniml_groups(columns, MINIML_LINE), 0};
    job.totals = miniml_allocate_zeros(&runtime->allocator, job.lines, sizeof *job.totals);
    miniml_profile *profiles =
        job.totals ? miniml_allocate(&runtime->allocator, columns, sizeof *profiles) : NULL;
    if (!profiles) {
        miniml_release(job.totals);
        return NULL;
    }
    team = miniml_team_for(team, (double)subset->count * (double)columns);
    job.parts = miniml_min(miniml_team_size(team), job.lines);
    if (subset->matrix->starts)
        tally_sparse(subset, job.totals);
    else
        miniml_team_run(team, job.parts, tally_dense, &job);

    const double weight = miniml_subset_total_weight(subset);
    for (size_t c = 0; c < columns; c++) {
        const miniml_totals *line = &job.totals[c / MINIML_LINE];
        const size_t lane = c % MINIML_LINE;
        miniml_profile *profile = &profiles[c];
        profile->mean = line->sum[lane] / weight;
        profile->variance = line->squares[lane] / weight - profile->mean * profile->mean;
        if (profile->variance < 1e-6 * profile->mean * profile->mean)
            profile->variance = variance_about(subset, c, (float)profile->mean, weight);
        profile->presence = line->nonzero[lane] / weight;
        profile->magnitude =
            profile->presence > 0 ? line->magnitude[lane] / line->nonzero[lane] : 0;
    }
    miniml_release(job.totals);
    return profiles;
}

miniml_status miniml_matrix_moments(const miniml_matrix *matrix, float *means, float *deviations,
                                    miniml_error *error) {
    MINIML_REQUIRE(matrix, error);
    const miniml_subset all = {matrix, NULL, matrix->rows, NULL};
    miniml_team *team = miniml_runtime_team(
        &matrix->runtime, matrix->starts ? 0 : 16 * (double)miniml_matrix_entries(matrix));
    miniml_profile *profiles = miniml_subset_profile(&all, &matrix->runtime, team);
    miniml_team_stop(team);
    if (!profiles)
        return MINIML_NO_MEMORY(error);
    miniml_status status = MINIML_OK;
    for (size_t c = 0; c < matrix->columns && !status; c++)
        if (!isfinite(profiles[c].mean))
            status = miniml_matrix_check(matrix, "matrix", error);
    for (size_t c = 0; c < matrix->columns && !status; c++) {
        if (means)
            means[c] = (float)profiles[c].mean;
        if (deviations)
            deviations[c] = (float)sqrt(profiles[c].variance);
    }
    miniml_release(profiles);
    return status;
}
