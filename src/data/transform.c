/* Making and applying a transform. */
#include "data/transform.h"

#include "base/maths.h"
#include "base/memory.h"

#include <float.h>
#include <string.h>

/* ---- Making one ---- */

enum { OFFSETS, FACTORS, CENTRED, LOWS, HIGHS, FILLS, ARRAYS }; /* in the order of the block */

miniml_status miniml_transform_init(miniml_transform *transform, const miniml_allocator *allocator,
                                    int kind, size_t width, miniml_error *error) {
    const size_t padded = miniml_padded(width);
    float *block = miniml_allocate_zeros(allocator, padded, ARRAYS * sizeof(float));
    if (!block)
        return MINIML_NO_MEMORY(error);
    *transform = (miniml_transform){.kind = kind,
                                    .width = width,
                                    .words = kind == MINIML_SCALE_TFIDF ? width : 0,
                                    .offsets = block,
                                    .factors = block + FACTORS * padded,
                                    .centred = (void *)(block + CENTRED * padded)};
    for (size_t c = 0; c < width; c++)
        transform->factors[c] = 1;
    return MINIML_OK;
}

void miniml_transform_index(miniml_transform *transform) {
    transform->centred_count = 0;
    for (size_t c = 0; c < miniml_transform_numbers(transform); c++)
        if (miniml_transform_cell(transform, c, 0) != 0)
            transform->centred[transform->centred_count++] = (uint32_t)c;
}

void miniml_transform_add_bounds(miniml_transform *transform) {
    const size_t padded = miniml_padded(transform->width);
    if (transform->lows)
        return;
    transform->lows = transform->offsets + LOWS * padded;
    transform->highs = transform->offsets + HIGHS * padded;
    for (size_t c = 0; c < padded; c++) {
        transform->lows[c] = -FLT_MAX;
        transform->highs[c] = FLT_MAX;
    }
}

void miniml_transform_add_fills(miniml_transform *transform) {
    transform->fills = transform->offsets + FILLS * miniml_padded(transform->width);
}

void miniml_transform_adopt(miniml_transform *transform, const miniml_schema *schema) {
    if (!schema || schema->column_count == 0)
        return;
    if (transform->kind != MINIML_SCALE_NONE && transform->kind != MINIML_SCALE_TFIDF)
        transform->words = schema->word_inputs;
    if (transform->kind == MINIML_AUTO && transform->words == transform->width)
        transform->kind = MINIML_SCALE_TFIDF;
    miniml_transform_add_fills(transform);
    for (size_t c = 0; c < miniml_transform_numbers(transform); c++)
        transform->fills[c] = miniml_schema_fill(schema, c);
}

miniml_status miniml_transform_copy(miniml_transform *copy, const miniml_transform *transform,
                                    const miniml_allocator *allocator, miniml_error *error) {
    MINIML_TRY(miniml_transform_init(copy, allocator, transform->kind, transform->width, error));
    copy->words = transform->words;
    copy->centred_count = transform->centred_count;
    if (transform->lows)
        miniml_transform_add_bounds(copy);
    if (transform->fills)
        miniml_transform_add_fills(copy);
    const size_t used = transform->fills ? ARRAYS : transform->lows ? FILLS : LOWS;
    memcpy(copy->offsets, transform->offsets, used * miniml_padded(copy->width) * sizeof(float));
    return MINIML_OK;
}

void miniml_transform_release(miniml_transform *transform) {
    miniml_release(transform->offsets);
    *transform = (miniml_transform){0};
}

/* ---- Using one ---- */

double miniml_transform_error_unit(const miniml_transform *transform) {
    const double factor =
        transform->kind == MINIML_SCALE_SHARED ? (double)transform->factors[0] : 1;
    return 1 / (factor * factor);
}

/* Where scaled cells go: to their columns of `cells`, perhaps with a mask, or onto a list. */
typedef struct destination {
    float *cells;
    const miniml_mask *mask;
    uint32_t *columns; /* the list's, or NULL */
    size_t count;
} destination;

static inline void put(destination *to, size_t column, float value, bool present) {
    if (to->columns) {
        to->columns[to->count] = (uint32_t)column;
        to->cells[to->count] = value;
        to->count += present;
        return;
    }
    to->cells[column] = value;
    if (to->mask)
        miniml_mask_put(*to->mask, column, present);
}

/* log(1 + count), from a table for the counts that most words have. */
static float damped(float count) {
    static const float logs[] = {0,           0.69314718F, 1.09861229F, 1.38629436F,
                                 1.60943791F, 1.79175947F, 1.94591015F, 2.07944154F};
    const int whole = count < 8 ? (int)count : 0;
    return (float)whole == count ? logs[whole] : (float)miniml_log(1 + (double)count);
}

/* The row's entries from `first` on are words. */
static bool apply_tfidf(const miniml_transform *transform, const miniml_row *given, size_t first,
                        destination *place) {
    const miniml_row row = *given;
    const float *factors = transform->factors;
    destination to = *place;
    double square = 0;
    for (size_t i = first; row.sparse && i < row.count; i++)
        miniml_prefetch(factors, row.indexes[i]);
    for (size_t i = first; i < row.count; i++) {
        const float count = row.values[i];
        if (count == 0)
            continue;
        if (!(count > 0 && count <= FLT_MAX))
            return false;
        const size_t c = miniml_row_column(&row, i);
        const float cell = damped(count) * factors[c];
        square += (double)cell * (double)cell;
        put(&to, c, cell, true);
    }
    const float inverse = square > 1e-60 ? (float)(1 / sqrt(square)) : 0;
    for (size_t i = place->count; i < to.count; i++)
        to.cells[i] *= inverse;
    for (size_t i = first; !to.columns && i < row.count; i++)
        if (row.values[i] != 0)
            to.cells[miniml_row_column(&row, i)] *= inverse;
    *place = to;
    return isfinite(square);
}

/* Visits the row's first `count` entries and the centred columns together, in order. */
static bool apply_numbers(const miniml_transform *transform, const miniml_row *row, size_t count,
                          destination *to) {
    bool finite = true;
    for (size_t i = 0, j = 0; i < count || j < transform->centred_count;) {
        const size_t entry = i < count ? miniml_row_column(row, i) : SIZE_MAX;
        const size_t centred = j < transform->centred_count ? transform->centred[j] : SIZE_MAX;
        const size_t c = miniml_min(entry, centred);
        j += c == centred;
        const float cell = miniml_transform_cell(transform, c, c == entry ? row->values[i++] : 0);
        put(to, c, cell, cell != 0);
        finite = finite && isfinite(cell);
    }
    return finite;
}

static bool apply_entries(const miniml_transform *transform, const miniml_row *row,
                          destination *to) {
    size_t numbers = transform->words ? 0 : row->count;
    while (numbers < row->count &&
           miniml_row_column(row, numbers) < miniml_transform_numbers(transform))
        numbers++;
    return apply_numbers(transform, row, numbers, to) && apply_tfidf(transform, row, numbers, to);
}

/* Most rows have no missing cell, and most transforms no bounds. */
static bool apply_dense(const miniml_transform *transform, const miniml_kernels *kernels,
                        const float *row, float *cells) {
    const size_t width = transform->width;
    if (!transform->lows &&
        kernels->scale(cells, row, transform->offsets, transform->factors, width))
        return true;
    return kernels->mend(cells, row, transform->fills, transform->lows, transform->highs, width) &&
           kernels->scale(cells, cells, transform->offsets, transform->factors, width);
}

bool miniml_transform_apply(const miniml_transform *transform, const miniml_kernels *kernels,
                            const miniml_row *row, float *cells, const miniml_mask *mask) {
    if (!row->sparse && transform->words == 0)
        return apply_dense(transform, kernels, row->values, cells);
    if (!mask)
        memset(cells, 0, miniml_padded(transform->width) * sizeof *cells);
    for (size_t w = 0; mask && w * MINIML_WORD < transform->width; w++)
        mask->words[w * mask->step] = 0;
    return apply_entries(transform, row, &(destination){cells, mask, NULL, 0});
}

size_t miniml_transform_list(const miniml_transform *transform, const miniml_row *row,
                             uint32_t *columns, float *values) {
    destination to = {NULL, NULL, NULL, 0};
    to.cells = values;
    to.columns = columns;
    return apply_entries(transform, row, &to) ? to.count : SIZE_MAX;
}

void miniml_transform_undo(const miniml_transform *transform, const float *restrict cells,
                           float *restrict row) {
    const size_t numbers = miniml_transform_numbers(transform);
    if (transform->words)
        memcpy(row + numbers, cells + numbers, transform->words * sizeof *row);
    const float *factors = transform->factors;
    const float *offsets = transform->offsets;
    size_t c = 0;
    for (; c + MINIML_LINE <= numbers; c += MINIML_LINE) /* a length that compilers vectorise */
        for (size_t j = 0; j < MINIML_LINE; j++)
            row[c + j] = cells[c + j] / factors[c + j] + offsets[c + j];
    for (; c < numbers; c++)
        row[c] = cells[c] / factors[c] + offsets[c];
}

miniml_status miniml_cells_check_row(miniml_cell_rules rules, const miniml_row *row,
                                     const char *name, size_t number, miniml_error *error) {
    for (size_t i = 0; i < row->count; i++) {
        const size_t column = miniml_row_column(row, i);
        const bool is_word = column >= rules.first_word;
        const float cell = row->values[i];
        if (isinf(cell) || (isnan(cell) && (is_word || !rules.may_be_missing)))
            return MINIML_FAIL(error, MINIML_ERROR_DATA, "%s has %s at row %zu, column %zu", name,
                               isnan(cell) ? "NaN" : "infinity", number, column);
        if (is_word && cell < 0)
            return MINIML_FAIL(
                error, MINIML_ERROR_DATA,
                "tf-idf scaling needs counts, but %s is negative at row %zu, column %zu", name,
                number, column);
    }
    return MINIML_OK;
}

miniml_status miniml_cells_check(miniml_cell_rules rules, const miniml_matrix *matrix,
                                 const char *name, miniml_error *error) {
    for (size_t r = 0; r < matrix->rows; r++) {
        const miniml_row row = miniml_row_of(matrix, r);
        if (rules.first_word < matrix->columns ||
            !matrix->runtime.kernels->finite(row.values, row.count))
            MINIML_TRY(miniml_cells_check_row(rules, &row, name, r, error));
    }
    return MINIML_OK;
}
