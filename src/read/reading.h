/* One data file on its way to becoming a dataset. read.c runs the steps:
 *
 * 1. A format's reader finds the file's columns, has columns.c give each a role, and hands the
 *    cells to inputs.c and targets.c. libsvm has no columns, and makes its sparse matrix itself.
 * 2. targets.c numbers the labels, and rows with no target are left out.
 * 3. types.c settles what each column holds, which may take one more reading of the cells.
 * 4. inputs.c makes the matrix, through data/values.c, and account.c says what was done. */
#ifndef MINIML_READ_READING_H
#define MINIML_READ_READING_H

#include "data/dataset.h"
#include "text/buffer.h"
#include "text/input.h"

#include <limits.h>

#define MINIML_NO_LABEL INT_MIN
#define MINIML_MAX_CATEGORIES ((size_t)1 << 16) /* also of labels */

/* The numbers that a first file's labels allow in a later file's target. */
typedef enum miniml_allowed {
    MINIML_ANY_NUMBER,
    MINIML_WHOLE_NUMBERS,
    MINIML_NO_NUMBERS
} miniml_allowed;

typedef struct miniml_targets {
    miniml_allowed allowed; /* in a column that is the target only by its place */
    size_t width;           /* targets in a row; 0 if none are kept */
    miniml_names names;     /* one for each target, or none */
    float *values;          /* a regressor's, rows x width; NaN where missing */
    int *labels;            /* indexes in `spellings`, until miniml_targets_finish */
    miniml_names spellings; /* each noted with the line that first had it */
    miniml_names texts;     /* an autoencoder's, one for each row */
    size_t column;          /* where the labels are, for messages */
    bool as_text;           /* even labels that look like numbers are text */
    miniml_names classes;   /* the text of labels 0, 1, ...; empty if they are numbers */
} miniml_targets;

typedef struct miniml_reading {
    miniml_options options;
    miniml_runtime runtime;
    miniml_error *error;
    miniml_kind kind; /* of the model that the targets are for */

    /* For a later file, what the first one had. */
    size_t first_inputs;        /* 0 if this is a first file */
    size_t first_targets;       /* how many targets a row may have */
    const miniml_schema *first; /* NULL if that data came from no file */
    bool new_target;            /* only the inputs are the first file's */
    bool by_place;              /* one of the two has no header to match the columns by */
    bool target_by_place;       /* nor does an option say where the target is */

    size_t rows_wanted; /* if not 0, this file holds only the targets of so many rows */

    miniml_text memory; /* the file's bytes, if they do not come from a path */
    miniml_input input;
    miniml_buffer transposed;
    bool is_table;
    bool *spelled; /* for each column, whether this second reading takes its numbers as text */
    size_t spelled_count;
    const char *unit;    /* what messages count: "line" or "row" */
    size_t under_header; /* the line that follows a table's header, or 0 */
    char point;          /* the decimal mark */

    miniml_dataset *dataset;
    miniml_schema *schema;
    miniml_matrix cells; /* dense ones have a column for each slot, until miniml_inputs_finish */
    struct miniml_held *held; /* the rest of each column; see inputs.h */
    bool has_texts;           /* some cell is not a number */
    miniml_targets targets;
} miniml_reading;

/* ---- reading.c: messages ---- */

/* Starts the error's message with the file's name, the line unless it is 0, and the column unless
 * its index is MINIML_NOWHERE. */
void miniml_reading_locate(const miniml_reading *reading, size_t line, size_t column);

/* As MINIML_FAIL, with the place. */
#define MINIML_REFUSE_AT(reading, status, line, column, ...)                                       \
    (miniml_describe((reading)->error, status, __VA_ARGS__),                                       \
     miniml_reading_locate(reading, line, column), (status))
#define MINIML_REFUSE(reading, status, line, ...)                                                  \
    MINIML_REFUSE_AT(reading, status, line, MINIML_NOWHERE, __VA_ARGS__)
#define MINIML_REFUSE_CELL(reading, line, column, ...)                                             \
    MINIML_REFUSE_AT(reading, MINIML_ERROR_DATA, line, column, __VA_ARGS__)

/* The way out for a stray word on the line under a header. */
#define MINIML_ONE_HEADER                                                                          \
    " or, if this row holds names or units, leave just one row of names above the data"

/* A libsvm file with no index 0 may still have counted from 0, and then gave one input too few. */
#define MINIML_OTHER_BASE                                                                          \
    "; if the training file counted its columns from 0, train with the option \"index_base\" set " \
    "to 0"

static inline bool miniml_first_counted_from_1(const miniml_reading *reading) {
    return reading->first && reading->first->index_base == 1;
}

/* The start of a file's text, fit to print. It lasts until the end of the enclosing block. */
#define MINIML_SHOWN_SIZE 64
#define MINIML_SHOWN(text) miniml_show((char[MINIML_SHOWN_SIZE]){0}, text)
const char *miniml_show(char shown[MINIML_SHOWN_SIZE], miniml_text text);

/* ---- The formats ---- */

miniml_status miniml_table_read(miniml_reading *reading);
miniml_status miniml_libsvm_read(miniml_reading *reading);
miniml_status miniml_npy_read(miniml_reading *reading);
miniml_status miniml_fann_read(miniml_reading *reading);

/* Whether a file that starts with `start` is of this format. Labels with no entries pass for libsvm
 * only if that is `expected`. */
bool miniml_is_libsvm(miniml_text start, bool expected);
bool miniml_is_npy(miniml_text start); /* or IDX, which has the same reader */

/* The same for FANN, which may take reading the whole file. */
miniml_status miniml_find_fann(miniml_reading *reading, miniml_text start, bool *found);

/* ---- columns.c ---- */

/* Makes the schema. If the file has a header, name every column next, in order. */
miniml_status miniml_columns_start(miniml_reading *reading, uint64_t count);
miniml_status miniml_columns_name(miniml_reading *reading, miniml_text name);

/* Gives each column its role. The last `usual_targets` are the targets if nothing says otherwise.
 */
miniml_status miniml_columns_assign(miniml_reading *reading, size_t usual_targets);

/* ---- inputs.c ---- */

/* Makes room for the cells and targets of `rows` rows. The reader sets `cells.rows`. */
miniml_status miniml_inputs_start(miniml_reading *reading, uint64_t rows);

/* Takes a cell of any column. Each column's cells must come in order. */
miniml_status miniml_inputs_put(miniml_reading *reading, size_t row, size_t column,
                                miniml_text text, size_t line);

miniml_status miniml_inputs_finish(miniml_reading *reading);
void miniml_inputs_release(miniml_reading *reading);

/* ---- dressed.c ---- */

/* Makes numbers of the input cells that are numbers but for their column's unit or separators. */
void miniml_undress_inputs(miniml_reading *reading);

/* Whether a table's cell of a regressor's target is a number, in the dress of those above it. */
bool miniml_read_target(miniml_reading *reading, size_t column, miniml_text text, float *value);

/* ---- types.c and account.c ---- */

/* Finds the columns of a first file whose numbers are text after all. If there are any, their
 * spelling is needed, so the cells must be read `again`. */
miniml_status miniml_types_respell(miniml_reading *reading, bool *again);

miniml_status miniml_types_settle(miniml_reading *reading);
miniml_status miniml_give_account(miniml_reading *reading);

/* ---- targets.c ---- */

miniml_status miniml_targets_start(miniml_reading *reading, size_t rows, size_t width);
miniml_status miniml_targets_put(miniml_reading *reading, size_t row, size_t slot, miniml_text text,
                                 size_t line, size_t column);
miniml_status miniml_targets_finish(miniml_reading *reading);
void miniml_targets_release(miniml_targets *targets);

#endif
