/* The cells of a dataset that lie far from what is usual. */
#include "models/check.h"

#include "base/memory.h"
#include "data/spread.h"

#define FAR_DEVIATIONS 100

typedef struct finding {
    miniml_far_cell *cells;
    size_t capacity, count;
} finding;

static void note(finding *found, size_t row, size_t column, int is_target, float value) {
    if (found->count++ < found->capacity)
        found->cells[found->count - 1] = (miniml_far_cell){row, column, is_target, value};
}

/* A column that is held at one value has no bounds to speak of. */
static bool is_far_input(const miniml_transform *input, size_t column, float cell) {
    if (input->lows && input->lows[column] < input->highs[column])
        if (cell < input->lows[column] || cell > input->highs[column])
            return true;
    /* Under a shared factor, one column may hold the variance of them all. */
    const float most_variance = input->kind == MINIML_SCALE_SHARED ? (float)input->width : 1;
    const float scaled = (cell - input->offsets[column]) * input->factors[column];
    return scaled * scaled > FAR_DEVIATIONS * FAR_DEVIATIONS * most_variance;
}

static void check_inputs(finding *found, const miniml_transform *input, const miniml_row *row,
                         size_t number) {
    const size_t end = input->kind == MINIML_SCALE_NONE ? 0 : miniml_transform_numbers(input);
    for (size_t i = 0; i < row->count && miniml_row_column(row, i) < end; i++)
        if (is_far_input(input, miniml_row_column(row, i), row->values[i]))
            note(found, number, miniml_row_column(row, i), 0, row->values[i]);
}

miniml_status miniml_model_far_cells(const miniml_model *model, const miniml_dataset *data,
                                     miniml_far_cell *cells, size_t capacity, size_t *count,
                                     miniml_error *error) {
    MINIML_REQUIRE(data, error);
    MINIML_TRY(miniml_check_inputs(model, data->contents.inputs, error));
    MINIML_REQUIRE(count, error);
    const miniml_matrix *y = miniml_model_screens_targets(model) ? data->contents.targets : NULL;
    miniml_spread *spreads = NULL;
    if (y) {
        const miniml_subset targets = {y, NULL, y->rows, data->contents.weights};
        spreads = miniml_spreads_find(&targets, y->columns, &model->runtime.allocator);
        if (!spreads)
            return MINIML_NO_MEMORY(error);
    }
    finding found = {cells, cells ? capacity : 0, 0};
    for (size_t r = 0; r < data->contents.inputs->rows; r++) {
        const miniml_row row = miniml_row_of(data->contents.inputs, r);
        check_inputs(&found, &model->input, &row, r);
        for (size_t c = 0; y && c < y->columns; c++) {
            const miniml_row targets = miniml_row_of(y, r);
            if (miniml_is_far_target(&spreads[c], miniml_row_cell(&targets, c)))
                note(&found, r, c, 1, miniml_row_cell(&targets, c));
        }
    }
    miniml_release(spreads);
    *count = found.count;
    return MINIML_OK;
}
