/* Seeded, stratified splits of rows. */
#include "matrix/subset.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/sort.h"

miniml_subset miniml_subset_thin(const miniml_subset *subset, size_t count, size_t *rows) {
    if (subset->count / 2 < count || subset->weights)
        return *subset;
    for (size_t i = 0; i < count; i++) { /* one from each stretch, at random in case rows repeat */
        const uint64_t place =
            (uint64_t)i * subset->count + miniml_random(count, i) % subset->count;
        rows[i] = miniml_subset_row(subset, (size_t)(place / count));
    }
    return (miniml_subset){subset->matrix, rows, count, NULL};
}

bool miniml_rows_deal(size_t *rows, size_t count, const int *labels, uint64_t seed,
                      const miniml_allocator *allocator) {
    uint64_t *keys = miniml_allocate(allocator, count, 2 * sizeof *keys);
    if (!keys)
        return false;
    miniml_shuffle(rows, count, miniml_key(seed, MINIML_FOR_SPLIT, 0));
    for (size_t i = 0; i < count; i++)
        keys[i] = miniml_sort_item(labels ? miniml_int_rank(labels[rows[i]]) : 0, rows[i]);
    miniml_sort(keys, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = miniml_item_index(keys[i]);
    miniml_release(keys);
    return true;
}

size_t miniml_rows_split(size_t *rows, size_t count, const int *labels, double test_share,
                         uint64_t seed, size_t turn, const miniml_allocator *allocator) {
    const uint32_t test_side = UINT32_C(1) << 31; /* above every row's index */
    uint64_t *keys = miniml_allocate(allocator, count, 2 * sizeof *keys);
    if (!keys || !miniml_rows_deal(rows, count, labels, seed, allocator)) {
        miniml_release(keys);
        return 0;
    }
    /* Each class takes what rounding has left owing, so that the total comes out right. */
    size_t tests = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && (!labels || labels[rows[end]] == labels[rows[first]]))
            end++;
        const size_t due = miniml_max((size_t)((double)end * test_share + 0.5), end == count);
        const size_t fair = (size_t)((double)(end - first) * test_share) + 1;
        const size_t taken =
            miniml_min(miniml_min(due - miniml_min(due, tests), fair), end - first - 1);
        for (size_t i = 0; i < end - first; i++) {
            const size_t row = rows[first + (i + turn * taken) % (end - first)];
            keys[first + i] = miniml_sort_item((uint32_t)row | (i < taken ? test_side : 0), row);
        }
        tests += taken;
    }
    miniml_sort(keys, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = miniml_item_index(keys[i]);
    miniml_release(keys);
    return count - tests;
}

miniml_status miniml_matrix_split(const miniml_matrix *matrix, const int *labels, double test_share,
                                  uint64_t seed, size_t *rows, size_t *train_count,
                                  miniml_error *error) {
    MINIML_REQUIRE(matrix, error);
    MINIML_REQUIRE(rows, error);
    MINIML_REQUIRE(train_count, error);
    if (!(test_share > 0 && test_share < 1))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "test_share must be above 0 and below 1, not %g", test_share);
    for (size_t r = 0; r < matrix->rows; r++)
        rows[r] = r;
    const size_t count = miniml_rows_split(rows, matrix->rows, labels, test_share, seed, 0,
                                           &matrix->runtime.allocator);
    if (count == 0)
        return MINIML_NO_MEMORY(error);
    if (count == matrix->rows)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE,
                           "%zu rows are too few to split: none can be spared for testing", count);
    *train_count = count;
    return MINIML_OK;
}
