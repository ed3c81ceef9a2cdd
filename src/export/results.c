/* Matrices and a model's results, as CSV or .npy. */
#include "export/results.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "text/number.h"
#include "text/sink.h"

/* ---- .npy ---- */

/* For an array of [rows, columns], or of [rows] if `columns` is 0. The data starts at byte 128. */
static void put_npy_header(miniml_buffer *out, const char *type, size_t rows, size_t columns) {
    static const char start[] = "\x93NUMPY\1\0\x76\0"; /* version 1.0; 118 more bytes */
    char width[24] = "", text[118];
    if (columns)
        (void)snprintf(width, sizeof width, " %zu", columns);
    (void)snprintf(text, sizeof text,
                   "{'descr': '%s', 'fortran_order': False, 'shape': (%zu,%s), }", type, rows,
                   width);
    miniml_buffer_add(out, start, sizeof start - 1);
    miniml_buffer_format(out, "%-117s\n", text);
}

static void put_words(miniml_buffer *out, const void *words, size_t count) {
    uint32_t piece[256];
    for (size_t at = 0; at < count; at += MINIML_COUNT(piece)) {
        const size_t size = miniml_min(count - at, MINIML_COUNT(piece));
        memcpy(piece, (const char *)words + at * sizeof *piece, size * sizeof *piece);
        miniml_order_words(piece, size);
        miniml_buffer_add(out, piece, size * sizeof *piece);
    }
}

/* ---- CSV ---- */

static bool is_number(const char *text) {
    const char *end = text + strlen(text);
    double number;
    return miniml_parse_double(text, end, '.', &number) == end ||
           miniml_parse_double(text, end, ',', &number) == end;
}

/* Whether a spreadsheet would run it. A number or a lone sign is safe. */
static bool is_formula(const char *text) {
    if (*text == '\t' || *text == '\r')
        return true;
    text += strspn(text, " \t\r\n");
    return *text == '=' || *text == '@' ||
           ((*text == '+' || *text == '-') && text[1] && !is_number(text));
}

void miniml_csv_text(miniml_buffer *out, const char *prefix, const char *text) {
    const size_t length = strlen(text);
    const bool quoted =
        strpbrk(text, ",;\"\t\r\n") || (length && (text[0] == ' ' || text[length - 1] == ' '));
    miniml_buffer_text(out, quoted ? "\"" : "");
    miniml_buffer_text(out, !*prefix && is_formula(text) ? "'" : prefix);
    for (; *text; text++) {
        if (*text == '"')
            miniml_buffer_char(out, '"');
        miniml_buffer_char(out, *text);
    }
    miniml_buffer_text(out, quoted ? "\"" : "");
}

/* Is given the numbers of each row in order, as CSV, until it answers false. */
typedef bool line_taker(void *context, size_t row, const char *numbers, size_t length);

/* Rows that are being printed, each into its own `room` bytes of `text`. */
typedef struct printing {
    const miniml_matrix *matrix;
    size_t first, room;
    char *text;
    size_t *lengths;
} printing;

static void print_rows(void *context, size_t begin, size_t end, size_t member) {
    const printing *job = context;
    const size_t columns = job->matrix->columns;
    (void)member;
    for (size_t r = begin; r < end; r++) {
        const miniml_row row = miniml_row_of(job->matrix, job->first + r);
        char *const start = job->text + r * job->room, *at = start;
        for (size_t column = 0, entry = 0; column < columns; column++) {
            if (entry < row.count && miniml_row_column(&row, entry) == column)
                at += miniml_print_float(at, row.values[entry++]);
            else
                *at++ = '0';
            *at++ = ',';
        }
        job->lengths[r] = (size_t)(at - start) - 1;
    }
}

/* A team prints a batch of rows that stays in the cache, and the caller then takes them in order.
 */
static miniml_status print_lines(const miniml_matrix *matrix, line_taker *take, void *context,
                                 miniml_error *error) {
    enum { BATCH_BYTES = 512 * 1024 };
    const miniml_allocator *allocator = &matrix->runtime.allocator;
    miniml_team *team = miniml_runtime_team(
        &matrix->runtime, MINIML_PRINTING_WORK * (double)miniml_matrix_entries(matrix));
    printing job = {.matrix = matrix};
    job.room =
        miniml_plus(miniml_times(matrix->columns, MINIML_FLOAT_LENGTH + 1), MINIML_NUMBER_SIZE);
    const size_t members = miniml_team_size(team);
    const size_t batch = miniml_min(matrix->rows, miniml_max(1, members * BATCH_BYTES / job.room));
    job.text = miniml_allocate(allocator, batch, job.room);
    job.lengths = miniml_allocate(allocator, batch, sizeof *job.lengths);
    const miniml_status status = job.text && job.lengths ? MINIML_OK : MINIML_NO_MEMORY(error);

    for (bool going = !status; going && job.first < matrix->rows; job.first += batch) {
        const size_t count = miniml_min(batch, matrix->rows - job.first);
        miniml_team_run(team, count, print_rows, &job);
        for (size_t r = 0; going && r < count; r++)
            going = take(context, job.first + r, job.text + r * job.room, job.lengths[r]);
    }
    miniml_team_stop(team);
    miniml_release(job.text);
    miniml_release(job.lengths);
    return status;
}

/* ---- Matrices ---- */

static bool put_plain_line(void *context, size_t row, const char *numbers, size_t length) {
    miniml_buffer *out = context;
    (void)row;
    miniml_buffer_add(out, numbers, length);
    miniml_buffer_char(out, '\n');
    return !out->failure;
}

static miniml_status put_npy_matrix(miniml_buffer *out, const miniml_matrix *matrix,
                                    miniml_error *error) {
    float *cells = miniml_allocate(&out->allocator, matrix->columns, sizeof *cells);
    if (!cells)
        return MINIML_NO_MEMORY(error);
    put_npy_header(out, "<f4", matrix->rows, matrix->columns);
    for (size_t i = 0; i < matrix->rows && !out->failure; i++) {
        const miniml_row row = miniml_row_of(matrix, i);
        miniml_row_expand(&row, matrix->columns, cells);
        put_words(out, cells, matrix->columns);
    }
    miniml_release(cells);
    return MINIML_OK;
}

miniml_status miniml_matrix_write(const miniml_matrix *matrix, const char *path,
                                  miniml_error *error) {
    MINIML_REQUIRE(matrix, error);
    MINIML_TRY(miniml_matrix_check(matrix, "matrix", error));
    miniml_sink sink;
    MINIML_TRY(miniml_sink_open(&sink, path, &matrix->runtime.allocator, error));
    const miniml_status status = miniml_path_ends(path, ".npy")
                                     ? put_npy_matrix(&sink.out, matrix, error)
                                     : print_lines(matrix, put_plain_line, &sink.out, error);
    return miniml_sink_close(&sink, status, error);
}

/* ---- Results ---- */

/* Results are made this many cells at a time, since all of them may dwarf a sparse input. */
enum { BLOCK_CELLS = 4 * 1024 * 1024 };

/* Who gets each row of results: as cells, or as CSV. */
typedef struct receiver {
    miniml_result_taker *take_cells;
    line_taker *take_line;
    void *context;
    size_t first; /* the row that the block in hand starts at */
    bool going;
} receiver;

static bool pass_line(void *context, size_t row, const char *numbers, size_t length) {
    receiver *to = context;
    to->going = to->take_line(to->context, to->first + row, numbers, length);
    return to->going;
}

static miniml_status pass_block(receiver *to, const miniml_matrix *results, miniml_error *error) {
    if (!to->take_cells)
        return print_lines(results, pass_line, to, error);
    for (size_t i = 0; to->going && i < results->rows; i++)
        to->going = to->take_cells(to->context, to->first + i, miniml_matrix_row(results, i));
    return MINIML_OK;
}

static miniml_status pass_results(const miniml_model *model, miniml_output output,
                                  const miniml_dataset *data, receiver to, miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    MINIML_REQUIRE(data, error);
    MINIML_TRY(miniml_schema_agree(model->schema, data->schema, false, error));
    const miniml_matrix *x = data->contents.inputs;
    const size_t width = miniml_max(miniml_model_width(model, output), 1);
    const size_t step = miniml_groups(BLOCK_CELLS, width);

    to.going = true;
    for (size_t first = 0; to.going && first < x->rows; first += step) {
        miniml_matrix block = *x, *results;
        block.rows = miniml_min(step, x->rows - first);
        if (x->starts)
            block.starts += first;
        else
            block.values += first * x->stride;
        miniml_error reason;
        miniml_status status = miniml_model_run(&results, model, output, &block, &reason);
        if (status && first == 0)
            return MINIML_FAIL(error, status, "%s", reason.message);
        if (status)
            return MINIML_FAIL(error, status, "%s, counting from row %zu", reason.message, first);
        to.first = first;
        status = pass_block(&to, results, error);
        miniml_matrix_free(results);
        MINIML_TRY(status);
    }
    return MINIML_OK;
}

miniml_status miniml_results_each(const miniml_model *model, miniml_output output,
                                  const miniml_dataset *data, miniml_result_taker *take,
                                  void *context, miniml_error *error) {
    const receiver to = {.take_cells = take, .context = context};
    return pass_results(model, output, data, to, error);
}

typedef struct report {
    miniml_buffer *out;
    const miniml_model *model;
    miniml_output output;
    const miniml_dataset *data;
    size_t width;
} report;

static bool is_codes(const report *r) {
    const int kind = r->model->summary.kind;
    return r->output == MINIML_OUTPUT_ANSWER &&
           (kind == MINIML_KIND_AUTOENCODER || kind == MINIML_KIND_PCA);
}

static void put_label(const report *r, const char *prefix, size_t class_index) {
    const int label = r->model->summary.classes[class_index];
    const char *name = miniml_model_label_name(r->model, label);
    miniml_csv_text(r->out, prefix, name ? name : "");
    if (!name)
        miniml_buffer_signed(r->out, label);
}

static void put_column_name(const report *r, size_t column) {
    const bool answer = r->output == MINIML_OUTPUT_ANSWER, label = r->output == MINIML_OUTPUT_CLASS;
    if (answer && r->model->summary.kind == MINIML_KIND_CLASSIFIER) {
        put_label(r, "probability_", column);
        return;
    }
    const char *name = NULL, *stem = "output";
    if (is_codes(r)) {
        stem = "code";
    } else if (answer || label) {
        name = miniml_schema_target_name(r->model->schema, column);
        stem = label ? "label" : "value";
    } else if (r->output == MINIML_OUTPUT_ERROR) {
        stem = "error";
    } else if (r->output != MINIML_OUTPUT_RAW) {
        name = miniml_model_input_name(r->model, column);
        stem = "input";
    }
    miniml_csv_text(r->out, "", name && *name ? name : stem);
    if (!(name && *name) && (r->width > 1 || is_codes(r)))
        miniml_buffer_format(r->out, "_%zu", column + 1);
}

/* Each line may start with the row's id, and codes may end with its target. */
static void start_line(const report *r, const char *id) {
    if (!miniml_dataset_id_name(r->data))
        return;
    miniml_csv_text(r->out, "", id);
    miniml_buffer_char(r->out, ',');
}

static bool copies_target(const report *r) {
    return is_codes(r) && miniml_dataset_target_text_name(r->data);
}

static void put_csv_header(const report *r) {
    start_line(r, miniml_dataset_id_name(r->data));
    for (size_t column = 0; column < r->width; column++) {
        miniml_buffer_text(r->out, column ? "," : "");
        put_column_name(r, column);
    }
    if (copies_target(r)) {
        miniml_buffer_char(r->out, ',');
        miniml_csv_text(r->out, "", miniml_dataset_target_text_name(r->data));
    }
    miniml_buffer_char(r->out, '\n');
}

static void start_row(const report *r, size_t row) {
    if (row == 0)
        put_csv_header(r);
    start_line(r, miniml_dataset_id(r->data, row));
}

static bool put_label_line(void *context, size_t row, const float *cells) {
    const report *r = context;
    start_row(r, row);
    put_label(r, "", (size_t)cells[0]);
    miniml_buffer_char(r->out, '\n');
    return !r->out->failure;
}

static bool put_number_line(void *context, size_t row, const char *numbers, size_t length) {
    const report *r = context;
    start_row(r, row);
    miniml_buffer_add(r->out, numbers, length);
    if (copies_target(r)) {
        miniml_buffer_char(r->out, ',');
        miniml_csv_text(r->out, "", miniml_dataset_target_text(r->data, row));
    }
    miniml_buffer_char(r->out, '\n');
    return !r->out->failure;
}

static bool put_npy_line(void *context, size_t row, const float *cells) {
    const report *r = context;
    const bool label = r->output == MINIML_OUTPUT_CLASS;
    if (row == 0)
        put_npy_header(r->out, label ? "<i4" : "<f4", r->data->contents.inputs->rows,
                       label || r->output == MINIML_OUTPUT_ERROR ? 0 : r->width);
    if (label)
        put_words(r->out, &(int32_t){r->model->summary.classes[(size_t)cells[0]]}, 1);
    else
        put_words(r->out, cells, r->width);
    return !r->out->failure;
}

static miniml_status put_results(miniml_sink *sink, const miniml_model *model, miniml_output output,
                                 const miniml_dataset *data, miniml_error *error) {
    report r = {&sink->out, model, output, data, miniml_model_width(model, output)};
    receiver to = {.take_line = put_number_line, .context = &r};
    if (sink->path && miniml_path_ends(sink->path, ".npy"))
        to.take_cells = put_npy_line;
    else if (output == MINIML_OUTPUT_CLASS)
        to.take_cells = put_label_line;
    return miniml_sink_close(sink, pass_results(model, output, data, to, error), error);
}

miniml_status miniml_model_write_results(const miniml_model *model, miniml_output output,
                                         const miniml_dataset *data, const char *path,
                                         miniml_error *error) {
    MINIML_REQUIRE(model, error);
    miniml_sink sink;
    MINIML_TRY(miniml_sink_open(&sink, path, &model->runtime.allocator, error));
    return put_results(&sink, model, output, data, error);
}

miniml_status miniml_model_print_results(const miniml_model *model, miniml_output output,
                                         const miniml_dataset *data, FILE *stream,
                                         miniml_error *error) {
    MINIML_REQUIRE(model, error);
    MINIML_REQUIRE(stream, error);
    miniml_sink sink;
    miniml_sink_attach(&sink, stream, &model->runtime.allocator);
    return put_results(&sink, model, output, data, error);
}
