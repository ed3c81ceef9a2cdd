/* Applying a transform. */
#include "data/transform.h"

#include "base/maths.h"
#include "base/memory.h"

#include <string.h>

miniml_status miniml_transform_init(miniml_transform *transform, const miniml_allocator *allocator,
                                    int kind, size_t width, miniml_error *error) {
    const size_t padded = miniml_padded(width);
    float *block = miniml_allocate_zeros(allocator, padded, 2 * sizeof(float) + sizeof(uint32_t));
    if (!block)
        return MINIML_NO_MEMORY(error);
    *transform =
        (miniml_transform){kind, width, block, block + padded, (void *)(block + 2 * padded), 0};
    for (size_t c = 0; c < width; c++)
        transform->factors[c] = 1;
    return MINIML_OK;
}

void miniml_transform_release(miniml_transform *transform) {
    miniml_release(transform->offsets);
    *transform = (miniml_transform){0};
}

void miniml_transform_index(miniml_transform *transform) {
    transform->centred_count = 0;
    for (size_t c = 0; c < transform->width; c++)
        if (transform->offsets[c] != 0)
            transform->centred[transform->centred_count++] = (uint32_t)c;
}

miniml_status miniml_transform_copy(miniml_transform *copy, const miniml_transform *transform,
                                    const miniml_allocator *allocator, miniml_error *error) {
    MINIML_TRY(miniml_transform_init(copy, allocator, transform->kind, transform->width, error));
    memcpy(copy->offsets, transform->offsets, transform->width * sizeof(float));
    memcpy(copy->factors, transform->factors, transform->width * sizeof(float));
    miniml_transform_index(copy);
    return MINIML_OK;
}

double miniml_transform_error_unit(const miniml_transform *transform) {
    const double factor =
        transform->kind == MINIML_SCALE_SHARED ? (double)transform->factors[0] : 1;
    return 1 / (factor * factor);
}

static void put(float *cells, const miniml_mask *mask, size_t column, float value) {
    cells[column] = value;
    if (mask)
        mask->words[column / MINIML_WORD * mask->step] |= (uint64_t)(value != 0)
                                                          << column % MINIML_WORD;
}

/* log(1 + count), from a table for the counts that most words have. */
static float damped(float count) {
    static const float logs[] = {0,           0.69314718F, 1.09861229F, 1.38629436F,
                                 1.60943791F, 1.79175947F, 1.94591015F, 2.07944154F};
    const int whole = count < 8 ? (int)count : 0;
    return (float)whole == count ? logs[whole] : (float)miniml_log(1 + (double)count);
}

static bool apply_tfidf(const miniml_transform *transform, const miniml_row *row, float *cells,
                        const miniml_mask *mask) {
    double square = 0;
    for (size_t i = 0; i < row->count; i++) {
        const float count = row->values[i];
        if (count == 0)
            continue;
        if (!(count > 0 && isfinite(count)))
            return false;
        const size_t c = miniml_row_column(row, i);
        cells[c] = damped(count) * transform->factors[c];
        square += (double)cells[c] * (double)cells[c];
    }
    const float inverse = square > 1e-60 ? (float)(1 / sqrt(square)) : 0;
    for (size_t i = 0; i < row->count; i++) {
        const size_t c = miniml_row_column(row, i);
        if (row->values[i] != 0)
            put(cells, mask, c, cells[c] * inverse);
    }
    return true;
}

/* Visits the row's entries and the centred columns together, in order. */
static bool apply_sparse(const miniml_transform *transform, const miniml_row *row, float *cells,
                         const miniml_mask *mask) {
    bool finite = true;
    for (size_t i = 0, j = 0; i < row->count || j < transform->centred_count;) {
        const size_t entry = i < row->count ? row->indexes[i] : SIZE_MAX;
        const size_t centred = j < transform->centred_count ? transform->centred[j] : SIZE_MAX;
        const size_t c = miniml_min(entry, centred);
        const float centred_value = (c == entry ? row->values[i++] : 0) - transform->offsets[c];
        j += c == centred;
        put(cells, mask, c, centred_value * transform->factors[c]);
        finite = finite && isfinite(cells[c]);
    }
    return finite;
}

bool miniml_transform_apply(const miniml_transform *transform, const miniml_kernels *kernels,
                            const miniml_row *row, float *cells, const miniml_mask *mask) {
    if (!row->sparse && transform->kind != MINIML_SCALE_TFIDF)
        return kernels->scale(cells, row->values, transform->offsets, transform->factors,
                              transform->width);
    if (!mask)
        memset(cells, 0, miniml_padded(transform->width) * sizeof *cells);
    for (size_t w = 0; mask && w * MINIML_WORD < transform->width; w++)
        mask->words[w * mask->step] = 0;
    return transform->kind == MINIML_SCALE_TFIDF ? apply_tfidf(transform, row, cells, mask)
                                                 : apply_sparse(transform, row, cells, mask);
}

void miniml_transform_undo(const miniml_transform *transform, const float *restrict cells,
                           float *restrict row) {
    if (transform->kind == MINIML_SCALE_TFIDF) {
        memcpy(row, cells, transform->width * sizeof *row);
        return;
    }
    const float *factors = transform->factors;
    const float *offsets = transform->offsets;
    size_t c = 0;
    for (; c + MINIML_LINE <= transform->width;
         c += MINIML_LINE) /* a length that compilers vectorise */
        for (size_t j = 0; j < MINIML_LINE; j++)
            row[c + j] = cells[c + j] / factors[c + j] + offsets[c + j];
    for (; c < transform->width; c++)
        row[c] = cells[c] / factors[c] + offsets[c];
}

miniml_status miniml_transform_check_row(int kind, const miniml_row *row, const char *name,
                                         size_t number, miniml_error *error) {
    MINIML_TRY(miniml_row_check(row, name, number, error));
    for (size_t i = 0; kind == MINIML_SCALE_TFIDF && i < row->count; i++)
        if (row->values[i] < 0)
            return MINIML_FAIL(
                error, MINIML_ERROR_DATA,
                "tf-idf scaling needs counts, but %s is negative at row %zu, column %zu", name,
                number, miniml_row_column(row, i));
    return MINIML_OK;
}

miniml_status miniml_transform_check(int kind, const miniml_matrix *matrix, const char *name,
                                     miniml_error *error) {
    if (kind != MINIML_SCALE_TFIDF)
        return miniml_matrix_check(matrix, name, error);
    for (size_t r = 0; r < matrix->rows; r++) {
        const miniml_row row = miniml_row_of(matrix, r);
        MINIML_TRY(miniml_transform_check_row(kind, &row, name, r, error));
    }
    return MINIML_OK;
}
