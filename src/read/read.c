/* The public calls that read a data file; reading.h has the steps. */
#include "read/lines.h"

#include "base/memory.h"
#include "models/model.h"
#include "models/options.h"

#include <math.h>

/* An ARFF file's first line, after its comments. */
static miniml_text skip_remarks(miniml_text start) {
    miniml_lines lines = miniml_lines_of(start, true, 0);
    for (miniml_line line; miniml_lines_next(&lines, &line);)
        if (*line.at != '%')
            return miniml_line_text(line);
    return start;
}

/* Names the files that are often mistaken for tables. */
static miniml_status refuse_foreign(const miniml_reading *reading, miniml_text start) {
    static const struct {
        char magic[16], advice[112];
    } kinds[] = {
        {"\xff\xfe", "UTF-16 text; save it as UTF-8"},
        {"\xfe\xff", "UTF-16 text; save it as UTF-8"},
        {"\x1f\x8b", "compressed with gzip; unpack it first"},
        {"PK\3\4", "a zip, .xlsx or .npz file; save the data as CSV or .npy"},
        {"\xd0\xcf\x11\xe0", "an .xls workbook; save the sheet as CSV"},
        {"%%MatrixMarket",
         "in Matrix Market format; read it with scipy.io.mmread, and save it as libsvm or .npy"}};
    const miniml_text first = skip_remarks(start), arff = miniml_text_of("@relation");
    if (first.length > arff.length && miniml_text_alike((miniml_text){first.at, arff.length}, arff))
        return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, 0,
                             "the file is ARFF; delete its lines up to and including @data, and "
                             "what is left is CSV");
    for (size_t i = 0; i < MINIML_COUNT(kinds); i++)
        if (start.length >= strlen(kinds[i].magic) &&
            memcmp(start.at, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, 0, "the file is %s",
                                 kinds[i].advice);
    return MINIML_OK;
}

static miniml_status find_format(miniml_reading *reading, miniml_text start, int *format) {
    const miniml_options *options = &reading->options;
    *format = options->format;
    if (*format != MINIML_AUTO)
        return MINIML_OK;
    *format = miniml_is_npy(start) ? MINIML_FORMAT_NPY : MINIML_FORMAT_TABLE;
    if (*format == MINIML_FORMAT_NPY || reading->rows_wanted || options->separator)
        return MINIML_OK;
    if (miniml_is_libsvm(start, reading->first && !reading->first->column_count)) {
        *format = MINIML_FORMAT_LIBSVM;
        return MINIML_OK;
    }
    bool fann;
    MINIML_TRY(miniml_find_fann(reading, start, &fann));
    *format = fann ? MINIML_FORMAT_FANN : MINIML_FORMAT_TABLE;
    return MINIML_OK;
}

static miniml_status read_format(miniml_reading *reading, int format) {
    if (reading->options.transpose && format != MINIML_FORMAT_TABLE && format != MINIML_FORMAT_NPY)
        return MINIML_REFUSE(reading, MINIML_ERROR_ARGUMENT, 0,
                             "the option \"transpose\" is for a table or an array");
    switch (format) {
    case MINIML_FORMAT_LIBSVM:
        return miniml_libsvm_read(reading);
    case MINIML_FORMAT_NPY:
        return miniml_npy_read(reading);
    case MINIML_FORMAT_FANN:
        return miniml_fann_read(reading);
    default:
        return miniml_table_read(reading);
    }
}

/* With no `path`, it is the reading's `memory`. Release the reading afterwards in any case. */
static miniml_status open_file(miniml_reading *reading, const char *path) {
    reading->transposed = miniml_buffer_start(&reading->runtime.allocator);
    if (path || !reading->memory.at)
        return miniml_input_open(&reading->input, path, &reading->runtime.allocator,
                                 reading->error);
    miniml_input_view(&reading->input, "the data", reading->memory.at, reading->memory.length);
    return MINIML_OK;
}

/* Reads the file's cells and targets, from its start. */
static miniml_status read_cells(miniml_reading *reading) {
    miniml_input *input = &reading->input;
    reading->unit = "line";
    reading->point = '.';
    reading->cells = (miniml_matrix){.runtime = reading->runtime, .owned = true};
    reading->dataset = miniml_dataset_new(&reading->runtime.allocator);
    if (!reading->dataset)
        return MINIML_NO_MEMORY(reading->error);
    MINIML_TRY(miniml_input_rewind(input, reading->error));
    MINIML_TRY(miniml_input_need(input, MINIML_BLOCK, reading->error));
    const miniml_text start = {input->at, miniml_input_held(input)};
    if (!start.length)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0, "the file is empty");
    MINIML_TRY(refuse_foreign(reading, start));
    int format;
    MINIML_TRY(find_format(reading, start, &format));
    MINIML_TRY(read_format(reading, format));
    if (!reading->cells.rows)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0, "there are no rows of data");
    return miniml_targets_finish(reading);
}

static void release_cells(miniml_reading *reading) {
    miniml_inputs_release(reading);
    miniml_targets_release(&reading->targets);
    miniml_dataset_free(reading->dataset);
    reading->held = NULL;
    reading->schema = NULL;
}

static void release(miniml_reading *reading) {
    release_cells(reading);
    miniml_input_close(&reading->input);
    miniml_buffer_release(&reading->transposed);
    miniml_release(reading->spelled);
}

static miniml_status check_rows(const miniml_reading *second, const miniml_reading *reading) {
    const size_t rows = second->cells.rows, columns = reading->schema->column_count;
    if (rows == reading->cells.rows)
        return MINIML_OK;
    return MINIML_REFUSE(second, MINIML_ERROR_SHAPE, 0, "there are %zu rows, but %s has %zu%s",
                         rows, reading->input.name, reading->cells.rows,
                         rows + 1 >= columns && rows <= columns + 1
                             ? "; if its columns are the samples, add the option \"transpose\" yes"
                             : "");
}

/* `plan` is the reading as it was before it started. */
static miniml_status read_labels_file(miniml_reading *reading, const miniml_reading *plan) {
    miniml_reading second = *plan;
    second.rows_wanted = reading->cells.rows;
    second.options.format = second.options.header = MINIML_AUTO;
    second.options.separator = reading->point == ',' ? ";" : NULL;
    second.options.transpose = 0;
    miniml_status status = open_file(&second, reading->options.labels);
    if (!status)
        status = read_cells(&second);
    if (!status)
        status = check_rows(&second, reading);
    const miniml_targets own = reading->targets;
    reading->targets = second.targets;
    second.targets = own;
    release(&second);
    return status;
}

/* ---- Rows with no target -----------------------------------------------------------------------
 */

static bool has_target(const miniml_targets *targets, size_t row) {
    for (size_t i = 0; targets->values && i < targets->width; i++)
        if (isnan(targets->values[row * targets->width + i]))
            return false;
    return !targets->labels || targets->labels[row] != MINIML_NO_LABEL;
}

static void move_row(miniml_reading *reading, size_t to, size_t from) {
    miniml_matrix *cells = &reading->cells;
    miniml_targets *targets = &reading->targets;
    const miniml_row row = miniml_row_of(cells, from);
    const size_t start = row.sparse ? cells->starts[to] : to * cells->stride;
    memmove(cells->values + start, row.values, row.count * sizeof *row.values);
    if (row.sparse) {
        memmove(cells->indexes + start, row.indexes, row.count * sizeof *row.indexes);
        cells->starts[to + 1] = start + row.count;
    }
    if (reading->dataset->weights)
        reading->dataset->weights[to] = reading->dataset->weights[from];
    if (targets->labels)
        targets->labels[to] = targets->labels[from];
    else
        memcpy(targets->values + to * targets->width, targets->values + from * targets->width,
               targets->width * sizeof *targets->values);
}

static bool keep_ids(miniml_reading *reading) {
    miniml_names all = reading->dataset->ids, *kept = &reading->dataset->ids;
    bool fine = true;
    memset(kept, 0, sizeof *kept);
    for (size_t row = 0; fine && row < all.count; row++)
        if (has_target(&reading->targets, row))
            fine =
                miniml_names_append(kept, miniml_names_get(&all, row), &reading->runtime.allocator);
    miniml_names_release(&all);
    return fine;
}

static miniml_status drop_unlabelled(miniml_reading *reading) {
    const size_t rows = reading->cells.rows;
    size_t kept = 0;
    for (size_t row = 0; row < rows; row++)
        kept += has_target(&reading->targets, row);
    if (kept == rows)
        return MINIML_OK;
    const bool one_column = reading->targets.width == 1 && !reading->options.labels;
    if (!kept && (!reading->first_inputs || reading->new_target))
        return MINIML_REFUSE_CELL(
            reading, 0, one_column ? reading->targets.column : MINIML_NOWHERE,
            "no row has a target; choose its column with the option \"target\"");
    if (!kept) { /* a column left empty, to be predicted */
        miniml_targets_release(&reading->targets);
        return MINIML_OK;
    }
    if (!keep_ids(reading))
        return MINIML_NO_MEMORY(reading->error);
    for (size_t row = 0, to = 0; row < rows; row++)
        if (has_target(&reading->targets, row) && to++ < row)
            move_row(reading, to - 1, row);
    reading->dataset->contents.unlabelled_rows = rows - kept;
    reading->cells.rows = kept;
    return MINIML_OK;
}

/* ---- The dataset -------------------------------------------------------------------------------
 */

static void move_names(miniml_names *to, miniml_names *from) {
    *to = *from;
    memset(from, 0, sizeof *from);
}

static miniml_status hand_over_targets(miniml_reading *reading) {
    miniml_dataset *dataset = reading->dataset;
    miniml_schema *schema = reading->schema;
    miniml_targets *targets = &reading->targets;
    move_names(&schema->target_names, &targets->names);
    move_names(&schema->labels, &targets->classes);
    move_names(&dataset->target_texts, &targets->texts);
    schema->number_labels = targets->labels && !targets->as_text;
    dataset->contents.labels = dataset->labels = targets->labels;
    targets->labels = NULL;
    if (targets->values) {
        const miniml_matrix parts = {.runtime = reading->runtime,
                                     .rows = reading->cells.rows,
                                     .columns = targets->width,
                                     .values = targets->values,
                                     .stride = targets->width,
                                     .owned = true};
        targets->values = NULL;
        MINIML_TRY(miniml_matrix_wrap(&dataset->targets, &parts, reading->error));
        dataset->contents.targets = dataset->targets;
    }
    if (dataset->labels || !reading->first || reading->new_target)
        return MINIML_OK;
    /* Predictions for this file are still in the first one's labels. */
    schema->number_labels = reading->first->number_labels;
    return miniml_names_copy(&schema->labels, &reading->first->labels, &reading->runtime.allocator)
               ? MINIML_OK
               : MINIML_NO_MEMORY(reading->error);
}

static miniml_status read_rows(miniml_reading *reading, const miniml_reading *plan) {
    MINIML_TRY(read_cells(reading));
    if (reading->options.labels)
        MINIML_TRY(read_labels_file(reading, plan));
    MINIML_TRY(drop_unlabelled(reading));
    miniml_undress_inputs(reading);
    return MINIML_OK;
}

static miniml_status make_dataset(miniml_reading *reading, const miniml_reading *plan,
                                  const char *path) {
    bool again;
    MINIML_TRY(open_file(reading, path));
    MINIML_TRY(read_rows(reading, plan));
    MINIML_TRY(miniml_types_respell(reading, &again));
    if (again) {
        release_cells(reading);
        MINIML_TRY(read_rows(reading, plan));
    }
    miniml_input_close(&reading->input);
    if (reading->schema->column_count) {
        MINIML_TRY(miniml_types_settle(reading));
        MINIML_TRY(miniml_inputs_finish(reading));
        MINIML_TRY(miniml_give_account(reading));
    }
    MINIML_TRY(hand_over_targets(reading));

    miniml_dataset *dataset = reading->dataset;
    const miniml_matrix parts = reading->cells;
    reading->cells = (miniml_matrix){0};
    MINIML_TRY(miniml_matrix_wrap(&dataset->inputs, &parts, reading->error));
    miniml_dataset_adopt(dataset);
    dataset->kind = reading->kind;
    return MINIML_OK;
}

/* `plan` says what a first file had, if there was one, and what kind of model it was for. */
static miniml_status read_file(miniml_dataset **dataset, const char *path, miniml_reading *plan,
                               const miniml_options *options) {
    MINIML_TRY(miniml_options_take(&plan->options, options, MINIML_PRESET_CLASSIFIER, plan->error));
    if (options || !plan->first_inputs)
        MINIML_TRY(miniml_runtime_init(&plan->runtime, options, plan->error));
    const miniml_kind asked = miniml_options_kind(&plan->options);
    plan->new_target = plan->first_inputs && options && miniml_is_supervised(asked) &&
                       !miniml_is_supervised(plan->kind);
    if (!plan->first_inputs || plan->new_target)
        plan->kind = asked;

    miniml_reading reading = *plan;
    const miniml_status status = make_dataset(&reading, plan, path);
    if (!status) {
        *dataset = reading.dataset;
        reading.dataset = NULL;
    }
    release(&reading);
    return status;
}

miniml_status miniml_dataset_read(miniml_dataset **dataset, const char *path,
                                  const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(dataset, error);
    miniml_reading plan = {.error = error};
    return read_file(dataset, path, &plan, options);
}

miniml_status miniml_dataset_read_like(miniml_dataset **dataset, const char *path,
                                       const miniml_dataset *first, const miniml_options *options,
                                       miniml_error *error) {
    MINIML_REQUIRE_OUT(dataset, error);
    MINIML_REQUIRE(first, error);
    const miniml_contents *contents = &first->contents;
    miniml_reading plan = {.runtime = contents->inputs->runtime,
                           .error = error,
                           .kind = first->kind,
                           .first_inputs = contents->inputs->columns,
                           .first_targets = contents->targets ? contents->targets->columns : 1,
                           .first = first->schema};
    return read_file(dataset, path, &plan, options);
}

static miniml_status plan_for(miniml_reading *plan, const miniml_model *model) {
    MINIML_TRY(miniml_model_check_fitted(model, plan->error));
    const miniml_summary *summary = miniml_model_summary(model);
    plan->runtime = model->runtime;
    plan->kind = (miniml_kind)summary->kind;
    plan->first_inputs = summary->inputs;
    plan->first_targets =
        miniml_model_regressor(model) ? miniml_model_width(model, MINIML_OUTPUT_ANSWER) : 1;
    plan->first = model->schema;
    return MINIML_OK;
}

miniml_status miniml_dataset_read_for(miniml_dataset **dataset, const char *path,
                                      const miniml_model *model, const miniml_options *options,
                                      miniml_error *error) {
    MINIML_REQUIRE_OUT(dataset, error);
    miniml_reading plan = {.error = error};
    MINIML_TRY(plan_for(&plan, model));
    return read_file(dataset, path, &plan, options);
}

miniml_status miniml_dataset_read_memory(miniml_dataset **dataset, const void *memory, size_t size,
                                         const miniml_model *model, const miniml_options *options,
                                         miniml_error *error) {
    MINIML_REQUIRE_OUT(dataset, error);
    MINIML_REQUIRE(memory, error);
    miniml_reading plan = {.error = error, .memory = {memory, size}};
    if (model)
        MINIML_TRY(plan_for(&plan, model));
    return read_file(dataset, NULL, &plan, options);
}
