/* Which of the data's rows a fit learns from, and with what in their missing cells. */
#include "models/fit.h"

#include "base/random.h"
#include "base/sort.h"
#include "data/spread.h"

/* `spreads` are the targets', or NULL. */
static bool counts(const miniml_fit *fit, size_t i, const miniml_spread *spreads) {
    const miniml_matrix *y = fit->data->contents.targets;
    for (size_t c = 0; spreads && c < y->columns; c++) {
        const miniml_row targets = miniml_row_of(y, miniml_subset_row(&fit->rows, i));
        if (miniml_is_far_target(&spreads[c], miniml_row_cell(&targets, c)))
            return false;
    }
    return miniml_subset_weight(&fit->rows, i) > 0;
}

static bool keep_rows(miniml_fit *fit, const miniml_spread *spreads) {
    size_t kept = 0;
    for (size_t i = 0; i < fit->rows.count; i++)
        kept += counts(fit, i, spreads);
    if (kept == fit->rows.count || kept == 0)
        return true;
    size_t *rows = miniml_fit_allocate(fit, kept, sizeof *rows);
    for (size_t i = 0, at = 0; rows && i < fit->rows.count; i++)
        if (counts(fit, i, spreads))
            rows[at++] = miniml_subset_row(&fit->rows, i);
    fit->rows.rows = rows;
    fit->rows.count = kept;
    return rows != NULL;
}

miniml_status miniml_fit_choose_rows(miniml_fit *fit, miniml_error *error) {
    if (!keep_rows(fit, NULL))
        return MINIML_NO_MEMORY(error);
    if (!miniml_model_screens_targets(fit->model))
        return MINIML_OK;
    miniml_subset targets = fit->rows;
    targets.matrix = fit->data->contents.targets;
    miniml_spread *spreads =
        miniml_spreads_find(&targets, targets.matrix->columns, &fit->model->runtime.allocator);
    const bool allocated = spreads && keep_rows(fit, spreads);
    miniml_release(spreads);
    return allocated ? MINIML_OK : MINIML_NO_MEMORY(error);
}

bool miniml_fit_lacks_cells(const miniml_fit *fit) {
    for (size_t i = 0; i < fit->rows.count; i++) {
        const miniml_row row = miniml_row_of(fit->rows.matrix, miniml_subset_row(&fit->rows, i));
        if (!fit->model->runtime.kernels->finite(row.values, row.count))
            return true;
    }
    return false;
}

miniml_status miniml_fit_fill(miniml_fit *fit, miniml_error *error) {
    const miniml_matrix *x = fit->rows.matrix;
    const size_t size = x->starts ? x->starts[x->rows] : x->rows * x->columns;
    fit->filled = *x;
    fit->filled.stride = x->columns;
    fit->filled.values = miniml_fit_allocate(fit, size, sizeof(float));
    if (!fit->filled.values)
        return MINIML_NO_MEMORY(error);
    for (size_t r = 0; r < x->rows; r++) {
        const miniml_row row = miniml_row_of(x, r);
        float *cells = miniml_unconst(miniml_row_of(&fit->filled, r).values);
        for (size_t i = 0; i < row.count; i++)
            cells[i] = isnan(row.values[i]) ? fit->model->input.fills[miniml_row_column(&row, i)]
                                            : row.values[i];
    }
    fit->rows.matrix = &fit->filled;
    return MINIML_OK;
}

static uint64_t hash_row(uint64_t hash, const miniml_matrix *matrix, size_t number) {
    const miniml_row row = miniml_row_of(matrix, number);
    uint64_t sum = 0;
    for (size_t i = 0; i < row.count; i++)
        if (row.values[i] != 0)
            sum += miniml_random(miniml_float_rank(row.values[i]), miniml_row_column(&row, i));
    return miniml_random(hash, sum);
}

static uint64_t hash_examples(uint64_t hash, const miniml_examples *examples) {
    for (size_t i = 0; i < examples->x.count; i++) {
        const size_t row = miniml_subset_row(&examples->x, i);
        hash = miniml_random(hash, miniml_float_rank(miniml_subset_weight(&examples->x, i)));
        hash = hash_row(hash, examples->x.matrix, row);
        hash = examples->y ? hash_row(hash, examples->y, row) : hash;
        hash = examples->classes ? miniml_random(hash, examples->classes[row]) : hash;
    }
    return hash;
}

uint64_t miniml_fit_fingerprint(const miniml_fit *fit) {
    const miniml_split *split = fit->trainer.splits;
    return hash_examples(hash_examples(0, &split->training), &split->validation) | 1;
}
