/* FANN's training files: the counts of rows, inputs and outputs, and then each row's inputs and
 * outputs, all between spaces or line ends. */
#include "read/lines.h"

#include "text/spelling.h"

#include <math.h>

enum { ROWS, INPUTS, OUTPUTS, COUNTS };

typedef struct fann_reader {
    miniml_reading *reading;
    size_t rows, inputs, outputs;
    bool one_hot;       /* a classifier's several outputs stand for one label */
    size_t place;       /* of the next number in its row */
    size_t high, highs; /* the row's last output above one half, and how many were */
} fann_reader;

static bool read_counts(miniml_line line, uint64_t counts[COUNTS]) {
    miniml_text word;
    for (size_t i = 0; i < COUNTS; i++)
        if (!miniml_next_word(&line, &word) || !miniml_spells_count(word, &counts[i]))
            return false;
    return !miniml_next_word(&line, &word);
}

static miniml_status count_words(void *count, const miniml_line *line) {
    miniml_line rest = *line;
    for (miniml_text word; miniml_next_word(&rest, &word);)
        ++*(uint64_t *)count;
    return MINIML_OK;
}

/* A table of three whole numbers a row starts the same way. So where the lines go on in threes, or
 * have tabs, only the count of all the numbers can tell. */
miniml_status miniml_find_fann(miniml_reading *reading, miniml_text start, bool *found) {
    miniml_lines lines = miniml_lines_of(start, true, 0);
    miniml_line line;
    uint64_t counts[COUNTS], words[2] = {0, 0}, all = 0;
    *found = false;
    if (!miniml_lines_next(&lines, &line) || !read_counts(line, counts))
        return MINIML_OK;
    const bool tabs = memchr(line.at, '\t', (size_t)(line.end - line.at)) != NULL;
    for (size_t i = 0; i < 2 && miniml_lines_next(&lines, &line); i++)
        count_words(&words[i], &line);
    if (words[0] == counts[INPUTS] && words[1] == counts[OUTPUTS])
        *found = words[0] && (words[0] != COUNTS || words[1] != COUNTS || !tabs);
    else
        *found = !tabs && words[0] != COUNTS && (words[0] || counts[INPUTS] > MINIML_MAX_COLUMNS);
    if (*found || !counts[ROWS] || !counts[INPUTS] || !counts[OUTPUTS] ||
        (counts[ROWS] | counts[INPUTS] | counts[OUTPUTS]) > MINIML_MAX_SIDE)
        return MINIML_OK;
    MINIML_TRY(miniml_lines_start(&lines, reading, 0));
    MINIML_TRY(miniml_lines_visit(&lines, reading, count_words, &all));
    *found = all == COUNTS + counts[ROWS] * (counts[INPUTS] + counts[OUTPUTS]);
    return miniml_input_rewind(&reading->input, reading->error);
}

static miniml_status put_output(fann_reader *fann, float value, size_t line) {
    miniml_reading *reading = fann->reading;
    if (value > 0.5F) {
        fann->high = fann->place - fann->inputs;
        fann->highs++;
    }
    if (fann->place + 1 < fann->inputs + fann->outputs)
        return MINIML_OK;
    if (fann->highs != 1 && reading->kind == MINIML_KIND_CLASSIFIER && reading->targets.width)
        return MINIML_REFUSE_CELL(reading, line, MINIML_NOWHERE,
                                  "%zu outputs are above 0.5, and a classifier needs exactly one; "
                                  "train a regressor",
                                  fann->highs);
    char label[MINIML_NUMBER_SIZE] = "";
    if (fann->highs == 1)
        (void)snprintf(label, sizeof label, "%d", (int)fann->high);
    fann->highs = 0;
    return miniml_inputs_put(reading, reading->cells.rows, fann->inputs, miniml_text_of(label),
                             line);
}

static miniml_status read_line(void *context, const miniml_line *line) {
    fann_reader *fann = context;
    miniml_reading *reading = fann->reading;
    miniml_line rest = *line;
    for (miniml_text word; miniml_next_word(&rest, &word);) {
        float value;
        if (reading->cells.rows == fann->rows)
            return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, line->number,
                                 "there is more than the %zu rows that the first line promises",
                                 fann->rows);
        if (!miniml_spells_number(word, '.', &value) || !isfinite(value))
            return MINIML_REFUSE_CELL(reading, line->number, MINIML_NOWHERE,
                                      "\"%s\" is not a finite float32", MINIML_SHOWN(word));
        if (fann->one_hot && fann->place >= fann->inputs)
            MINIML_TRY(put_output(fann, value, line->number));
        else
            MINIML_TRY(
                miniml_inputs_put(reading, reading->cells.rows, fann->place, word, line->number));
        if (++fann->place == fann->inputs + fann->outputs) {
            fann->place = 0;
            reading->cells.rows++;
        }
    }
    return MINIML_OK;
}

static miniml_status read_header(fann_reader *fann, miniml_lines *lines) {
    miniml_reading *reading = fann->reading;
    miniml_line line;
    uint64_t counts[COUNTS], bytes;
    MINIML_TRY(miniml_input_left(&reading->input, &bytes, reading->error));
    MINIML_TRY(miniml_lines_start(lines, reading, 0));
    if (!miniml_lines_next(lines, &line) || !read_counts(line, counts) || !counts[INPUTS])
        return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, 1,
                             "a FANN file starts with its counts of rows, inputs and outputs");
    if (counts[ROWS] > MINIML_MAX_SIDE || counts[INPUTS] > MINIML_MAX_COLUMNS ||
        counts[OUTPUTS] > MINIML_MAX_COLUMNS)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, line.number,
                             "the limits are %zu rows and %zu columns", MINIML_MAX_SIDE,
                             MINIML_MAX_COLUMNS);
    if (!counts[ROWS] || counts[ROWS] * (counts[INPUTS] + counts[OUTPUTS]) > bytes / 2)
        return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, line.number,
                             "these FANN counts promise no rows, or more than the file can hold");
    fann->rows = (size_t)counts[ROWS];
    fann->inputs = (size_t)counts[INPUTS];
    fann->outputs = (size_t)counts[OUTPUTS];
    return MINIML_OK;
}

miniml_status miniml_fann_read(miniml_reading *reading) {
    fann_reader fann = {.reading = reading};
    miniml_lines lines;
    MINIML_TRY(read_header(&fann, &lines));
    fann.one_hot = fann.outputs > 1 && reading->kind != MINIML_KIND_REGRESSOR;
    const size_t targets = fann.one_hot ? 1 : fann.outputs;
    MINIML_TRY(miniml_columns_start(reading, fann.inputs + targets));
    MINIML_TRY(miniml_columns_assign(reading, targets));
    for (size_t i = fann.inputs; i < fann.inputs + targets; i++)
        if (miniml_is_input(&reading->schema->columns[i]))
            return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 1,
                                 "the file has %zu inputs, and its outputs cannot serve as more",
                                 fann.inputs);
    MINIML_TRY(miniml_inputs_start(reading, fann.rows));
    MINIML_TRY(miniml_lines_visit(&lines, reading, read_line, &fann));
    if (reading->cells.rows < fann.rows)
        return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, 0,
                             "the file ends after %zu of the %zu rows that its first line promises",
                             reading->cells.rows, fann.rows);
    return MINIML_OK;
}
