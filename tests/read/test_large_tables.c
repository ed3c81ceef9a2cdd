/* Tables of many blocks, and at the limits. */
#include "support/datasets.h"

#include "data/medians.h"
#include "read/lines.h"
#include "text/buffer.h"

#include <math.h>
#include <stdlib.h>

static const miniml_allocator standard = {NULL, NULL, NULL};

static const char *save(miniml_buffer *text) {
    const char *path = scratch_bytes("table", text->bytes, text->size);
    miniml_buffer_release(text);
    return path;
}

enum { ROWS = 40000, COLUMNS = 12 };

/* Its rows are numbered, and every seventh has a line break in its quoted id. */
static const char *save_random_table(const float *cells, const char *line_end) {
    miniml_buffer text = miniml_buffer_start(&standard);
    for (size_t row = 0; row < ROWS; row++) {
        if (row % 7)
            miniml_buffer_format(&text, "r%zu,", row);
        else
            miniml_buffer_format(&text, "\"r%zu,%s\"\"\",", row, line_end);
        for (size_t column = 0; column < COLUMNS; column++) {
            miniml_buffer_float(&text, cells[row * COLUMNS + column]);
            miniml_buffer_char(&text, ',');
        }
        miniml_buffer_format(&text, "%zu%s", row % 5, line_end);
    }
    ck_assert_uint_gt(text.size, 4 * MINIML_BLOCK);
    return save(&text);
}

START_TEST(round_trips_on_any_threads) {
    const char *const line_ends[] = {"\n", "\r\n", "\r"};
    const size_t threads[] = {1, 2, 7};
    static float cells[ROWS * COLUMNS];
    uint64_t state = (uint64_t)_i;
    random_fill(&state, cells, MINIML_COUNT(cells), 0.1F);
    miniml_options options = options_from("id=1");
    options.threads = threads[_i];

    miniml_dataset *data;
    ASSERT_OK(
        miniml_dataset_read(&data, save_random_table(cells, line_ends[_i]), &options, &error));
    ck_assert_uint_eq(data->contents.rows, ROWS);
    ck_assert_mem_eq(miniml_matrix_row(data->contents.inputs, 0), cells, sizeof cells);
    for (size_t row = 0; row < ROWS; row++)
        if (data->contents.labels[row] != (int)(row % 5) ||
            strtoul(miniml_dataset_id(data, row) + 1, NULL, 10) != row)
            ck_abort_msg("row %zu has the wrong label or id", row);
    miniml_dataset_free(data);
}
END_TEST

/* Saves `count` lines, each with its index modulo `period` in the middle, and then `last`. */
static const char *save_lines(const char *before, const char *after, size_t count, size_t period,
                              const char *last) {
    miniml_buffer text = miniml_buffer_start(&standard);
    for (size_t i = 0; i < count; i++)
        miniml_buffer_format(&text, "%s%zu%s", before, i % period, after);
    miniml_buffer_text(&text, last);
    return save(&text);
}

static void check_refusal(const char *path, const char *settings, miniml_status status,
                          const char *text) {
    const miniml_options options = options_from(settings);
    miniml_dataset *data;
    ASSERT_FAILS(miniml_dataset_read(&data, path, &options, &error), status, text);
}

START_TEST(counts_lines_across_blocks) {
    check_refusal(save_lines("7,", "\r\n", 600000, 2, "x,1\r\n"), "", MINIML_ERROR_DATA,
                  "line 600001, column 1");
}
END_TEST

START_TEST(needs_little_more_memory_than_the_matrix) {
    enum { LINES = 150000, WIDTH = 16 };
    allocation_counter counter = {0};
    miniml_options options = options_from("threads=2");
    options.allocator = counting_allocator(&counter);
    miniml_dataset *data;
    const char *path = save_lines("1.25,2.25,3.25,4,5,6,7,8,9,8,7,6,5,4,3,2,", "\n", LINES, 3, "");
    ASSERT_OK(miniml_dataset_read(&data, path, &options, &error));
    ck_assert_uint_lt(counter.peak_bytes, sizeof(float) * LINES * WIDTH * 3 / 2);
    miniml_dataset_free(data);
}
END_TEST

START_TEST(keeps_many_categories_sparse) {
    miniml_dataset *data;
    float value;
    ASSERT_OK(miniml_dataset_read(&data, save_lines("c", ",2.5,1\n", 300, 100, ""), NULL, &error));
    ck_assert_ptr_null(miniml_matrix_row(data->contents.inputs, 0));
    for (size_t column = 0; column <= 100; column++) {
        ASSERT_OK(miniml_matrix_get(data->contents.inputs, 110, column, &value, &error));
        ck_assert_float_eq(value, column == 100 ? 2.5F : (float)(column == 2)); /* c0, c1, c10 */
    }
    miniml_dataset_free(data);
}
END_TEST

START_TEST(refuses_what_is_past_a_limit) {
    const size_t many = MINIML_MAX_CATEGORIES + 1;
    check_refusal(save_lines("", ",", MINIML_MAX_COLUMNS, 1, "1"), "separator=,&header=0",
                  MINIML_ERROR_LIMIT, "more columns");
    check_refusal(save_lines("n", "", 3000, 1, ",y\n1,2\n"), "", MINIML_ERROR_LIMIT,
                  "the name of column 1");
    check_refusal(save_lines("1,", "\n", many, many, ""), "", MINIML_ERROR_LIMIT,
                  "different labels");
    check_refusal(save_lines("1,w", "\n", 50, 50, ""), "", MINIML_ERROR_DATA, "ids or free text");
    const char *path = save_lines("w", ",1\n", many, many, "");
    check_refusal(path, "categorical=1", MINIML_ERROR_LIMIT, "more categories");

    char *line = malloc(MINIML_MAX_LINE + 1);
    ck_assert_ptr_nonnull(line);
    memset(line, 'x', MINIML_MAX_LINE + 1);
    check_refusal(scratch_bytes("table", line, MINIML_MAX_LINE + 1), "", MINIML_ERROR_LIMIT,
                  "64 MiB");
    free(line);
}
END_TEST

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Spread out, tied, sorted, mostly missing, and tied right up to the middle. */
static float cell_of(size_t row, size_t rows, size_t column, uint64_t *state) {
    const float value = random_between(state, -1, 1);
    const float kinds[] = {value, floorf(value * 3), (float)row, value < 0.99F ? NAN : value,
                           row < rows / 2 ? -5 : value};
    return kinds[column % MINIML_COUNT(kinds)];
}

static void check_medians(const miniml_matrix *cells) {
    static float sorted[20000];
    float medians[70];
    ck_assert(miniml_find_medians(&(miniml_subset){cells, NULL, cells->rows, NULL}, medians));
    for (size_t column = 0; column < cells->columns; column++) {
        size_t count = 0;
        for (size_t row = 0; row < cells->rows; row++)
            if (!isnan(miniml_matrix_row(cells, row)[column]))
                sorted[count++] = miniml_matrix_row(cells, row)[column];
        qsort(sorted, count, sizeof *sorted, compare_floats);
        const double wanted = count ? ((double)sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : 0;
        ck_assert_float_eq(medians[column], (float)wanted);
    }
}

START_TEST(finds_exact_medians) {
    const size_t row_counts[] = {1, 2, 3, 64, 65, 4095, 4096, 20000};
    const size_t rows = row_counts[_i];
    uint64_t state = rows;
    miniml_matrix *cells;
    ASSERT_OK(miniml_matrix_create(&cells, rows, 70, NULL, &error));
    for (size_t i = 0; i < rows * cells->columns; i++)
        cells->values[i] = cell_of(i / cells->columns, rows, i % cells->columns, &state);
    check_medians(cells);
    miniml_matrix_free(cells);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("large tables", counts_lines_across_blocks, needs_little_more_memory_than_the_matrix,
              keeps_many_categories_sparse, refuses_what_is_past_a_limit);
    suite_add_loop(suite, round_trips_on_any_threads, 3);
    suite_add_loop(suite, finds_exact_medians, 8);
    return suite;
}
