/* CSV and its kin. One pass counts the rows, so that the matrix is allocated once. In the second, a
 * team converts the numbers in a block of rows, and then the caller takes the other cells, in
 * order, since they may allocate or fail. */
#include "read/layout.h"

#include "base/memory.h"
#include "text/buffer.h"
#include "text/spelling.h"

#include <math.h>

#define BATCH_ROWS ((size_t)8192)
#define WORK_A_BYTE 16 /* parsing, in the multiply-adds that take as long */
#define NOTED_CELLS 4

typedef struct table_row {
    miniml_line line;
    bool ragged;
    size_t left; /* cells left to the caller. The last note also stands for all that follow it. */
    struct {
        const char *at;
        size_t column;
    } notes[NOTED_CELLS];
} table_row;

typedef struct table_reader {
    miniml_reading *reading;
    miniml_lines lines;
    char separator;
    size_t line_count, byte_count;    /* of the lines that may be rows */
    size_t empty_count;               /* of those, the ones whose cells are all empty */
    size_t first_filled, last_filled; /* the numbers of the first and last of the others */
    size_t passed;                    /* the number of the line on which the last row ended */
    size_t width, capacity;
    miniml_team *team;
    table_row *batch;
    size_t *runs; /* for each column, how many from there on are numbers in adjacent slots */
    miniml_buffer unquoted;
    size_t totals, total_line; /* rows that start with "Total", and the last line if it is one */
} table_reader;

static miniml_status count_line(void *context, const miniml_line *line) {
    table_reader *table = context;
    table->byte_count = miniml_plus(table->byte_count, (size_t)(line->end - line->at) + 1);
    if (miniml_is_blank(line->at, line->end, table->separator)) {
        table->empty_count++;
    } else {
        table->first_filled = table->first_filled ? table->first_filled : line->number;
        table->last_filled = line->number;
    }
    if (++table->line_count > MINIML_MAX_SIDE)
        return MINIML_REFUSE(table->reading, MINIML_ERROR_LIMIT, line->number,
                             "the limit is %zu rows", MINIML_MAX_SIDE);
    return MINIML_OK;
}

/* Makes a cell's doubled quotes single. The text lasts until the next call. */
static miniml_status unquote(table_reader *table, miniml_cell *cell, size_t line, size_t column,
                             bool ragged) {
    const miniml_schema *schema = table->reading->schema;
    if (cell->broken && (ragged || !miniml_is_input(&schema->columns[column]))) /* or it is text */
        return MINIML_REFUSE_CELL(table->reading, line, column,
                                  "the quote that opens %s does not close at the end of the cell",
                                  MINIML_SHOWN(cell->text));
    if (!cell->quoted || !memchr(cell->text.at, '"', cell->text.length))
        return MINIML_OK;
    table->unquoted.size = 0;
    for (size_t i = 0; i < cell->text.length; i += cell->text.at[i] == '"' ? 2 : 1)
        miniml_buffer_char(&table->unquoted, cell->text.at[i]);
    cell->text = (miniml_text){table->unquoted.bytes, table->unquoted.size};
    return table->unquoted.failure ? MINIML_NO_MEMORY(table->reading->error) : MINIML_OK;
}

static miniml_status name_columns(table_reader *table, const miniml_layout *layout) {
    miniml_line rest = layout->header;
    for (size_t column = 0; column < layout->width; column++) {
        miniml_cell cell = {{"", 0}, false, false};
        if (column || !layout->lacks_first)
            miniml_next_cell(&rest, table->separator, &cell);
        MINIML_TRY(unquote(table, &cell, rest.number, column, false));
        MINIML_TRY(miniml_columns_name(table->reading, cell.text));
    }
    return MINIML_OK;
}

/* Stores a row's plain numbers, and notes where its other cells are. */
static void convert_row(const table_reader *table, table_row *row, float *values) {
    const miniml_column *columns = table->reading->schema->columns;
    const char separator = table->separator, point = table->reading->point;
    const char *at = row->line.at, *end = row->line.end;
    const size_t width = table->width;
    size_t column = 0;
    for (row->left = 0; at && column < width; column++) {
        /* A line end stops any number, so this may look past it and spare itself care there. */
        if (table->runs[column])
            column += miniml_parse_floats(&at, table->lines.end, point, separator,
                                          &values[columns[column].slot], table->runs[column]);
        if (column == width)
            break;
        const bool number = columns[column].role == MINIML_ROLE_NUMBER;
        float *value = number ? &values[columns[column].slot] : NULL;
        miniml_line rest = {at, end, 0};
        miniml_cell cell;
        if (!miniml_next_cell(&rest, separator, &cell))
            break;
        const bool done = number ? miniml_spells_number(cell.text, point, value) && isfinite(*value)
                                 : columns[column].role == MINIML_ROLE_IGNORED;
        if (!done && row->left++ < NOTED_CELLS) {
            row->notes[row->left - 1].at = at;
            row->notes[row->left - 1].column = column;
        }
        at = rest.at;
    }
    row->ragged = column < width || (at && !miniml_is_blank(at, end, separator));
}

static void convert_rows(void *context, size_t begin, size_t end, size_t member) {
    const table_reader *table = context;
    const miniml_matrix *cells = &table->reading->cells;
    (void)member;
    for (size_t i = begin; i < end; i++)
        convert_row(table, &table->batch[i], cells->values + (cells->rows + i) * cells->stride);
}

static miniml_status refuse_ragged(table_reader *table, miniml_line line) {
    size_t count = 0;
    for (miniml_cell cell; miniml_next_cell(&line, table->separator, &cell); count++)
        MINIML_TRY(unquote(table, &cell, line.number, count, true));
    return MINIML_REFUSE(table->reading, MINIML_ERROR_FORMAT, line.number,
                         "the row has %zu cell%s, but the table has %zu column%s", count,
                         count == 1 ? "" : "s", table->width, table->width == 1 ? "" : "s");
}

static void note_total(table_reader *table, miniml_line line) {
    static const char words[][12] = {"total", "totals", "sum", "grand total"};
    miniml_cell cell;
    table->total_line = 0;
    if (miniml_is_digit(*line.at) || *line.at == '-' ||
        !miniml_next_cell(&line, table->separator, &cell))
        return;
    for (size_t i = 0; i < MINIML_COUNT(words); i++) {
        if (miniml_text_alike(cell.text, miniml_text_of(words[i]))) {
            table->totals++;
            table->total_line = line.number;
        }
    }
}

static miniml_status finish_row(table_reader *table, const table_row *row) {
    miniml_reading *reading = table->reading;
    if (row->ragged)
        return refuse_ragged(table, row->line);
    note_total(table, row->line);
    for (size_t i = 0; i < miniml_min(row->left, NOTED_CELLS); i++) {
        miniml_line rest = {row->notes[i].at, row->line.end, row->line.number};
        size_t column = row->notes[i].column;
        const size_t stop =
            i + 1 == NOTED_CELLS && row->left > NOTED_CELLS ? table->width : column + 1;
        for (miniml_cell cell; column < stop && miniml_next_cell(&rest, table->separator, &cell);
             column++) {
            if (reading->schema->columns[column].role == MINIML_ROLE_IGNORED)
                continue;
            MINIML_TRY(unquote(table, &cell, rest.number, column, false));
            MINIML_TRY(
                miniml_inputs_put(reading, reading->cells.rows, column, cell.text, rest.number));
        }
    }
    reading->cells.rows++;
    return MINIML_OK;
}

/* Spreadsheets leave empty rows at the end, and in one column a blank line may be an empty cell.
 * Neither gets an answer, so both are counted. */
static bool is_row(table_reader *table, const miniml_line *line, size_t first_line) {
    size_t *skipped = &table->reading->dataset->contents.empty_rows;
    const size_t blank_lines = line->number - table->passed - 1;
    table->passed = table->lines.number;
    if (line->number < first_line)
        return false;
    if (line->number > table->last_filled &&
        miniml_is_blank(line->at, line->end, table->separator)) {
        ++*skipped;
        return false;
    }
    if (table->lines.keeps_empty && table->width == 1)
        *skipped += blank_lines;
    return true;
}

/* Takes as many of the rows at hand as the batch and the matrix have room for. */
static miniml_status read_batch(table_reader *table, size_t first_line, bool *more) {
    const size_t room = miniml_min(BATCH_ROWS, table->capacity - table->reading->cells.rows);
    size_t count = 0;
    miniml_line line;
    while (count < miniml_max(room, 1) && (*more = miniml_lines_next(&table->lines, &line))) {
        if (!is_row(table, &line, first_line))
            continue;
        if (!room)
            return MINIML_REFUSE(table->reading, MINIML_ERROR_FILE, line.number,
                                 "the file changed while it was being read");
        table->batch[count++].line = line;
    }
    miniml_team_run(table->team, count, convert_rows, table);
    for (size_t i = 0; i < count; i++)
        MINIML_TRY(finish_row(table, &table->batch[i]));
    return MINIML_OK;
}

static void measure_runs(table_reader *table) {
    const miniml_column *columns = table->reading->schema->columns;
    for (size_t i = table->width; table->reading->point != table->separator && i-- > 0;) {
        const bool goes_on = i + 1 < table->width && columns[i + 1].slot == columns[i].slot + 1;
        if (columns[i].role == MINIML_ROLE_NUMBER)
            table->runs[i] = 1 + (goes_on ? table->runs[i + 1] : 0);
    }
}

static miniml_status read_rows(table_reader *table, size_t first_line) {
    miniml_reading *reading = table->reading;
    /* A row takes a byte a cell, so short lines under a wide header cannot claim much memory. */
    table->capacity = miniml_min(table->line_count, table->byte_count / table->width + 1);
    MINIML_TRY(miniml_inputs_start(reading, table->capacity));
    table->batch = miniml_allocate(&reading->runtime.allocator,
                                   miniml_min(BATCH_ROWS, table->capacity), sizeof *table->batch);
    table->runs =
        miniml_allocate_zeros(&reading->runtime.allocator, table->width, sizeof *table->runs);
    if (!table->batch || !table->runs)
        return MINIML_NO_MEMORY(reading->error);
    measure_runs(table);
    table->team = miniml_runtime_team(&reading->runtime, (double)table->byte_count * WORK_A_BYTE);
    for (;;) {
        for (bool more = true; more;)
            MINIML_TRY(read_batch(table, first_line, &more));
        if (table->lines.finished)
            break;
        MINIML_TRY(miniml_lines_fill(&table->lines, reading));
    }
    if (table->totals == 1 && table->total_line && reading->cells.rows > 2 && table->width > 1)
        return MINIML_REFUSE(
            reading, MINIML_ERROR_DATA, table->total_line,
            "the last row looks like a total of the others; delete it or, if it is "
            "data, move it up");
    return MINIML_OK;
}

/* Goes to the start, with enough lines at hand to judge the table by even if they are very long. */
static miniml_status look_ahead(table_reader *table) {
    enum { ENOUGH_LINES = 8 };
    MINIML_TRY(miniml_lines_start(&table->lines, table->reading, table->separator));
    for (;;) {
        miniml_lines ahead = table->lines;
        size_t count = 0;
        for (miniml_line line; count < ENOUGH_LINES && miniml_lines_next(&ahead, &line);)
            count++;
        const size_t held = (size_t)(ahead.end - table->lines.at);
        if (count == ENOUGH_LINES || ahead.finished || (count && held >= MINIML_MAX_LINE / 2))
            return MINIML_OK;
        MINIML_TRY(miniml_lines_fill(&table->lines, table->reading));
    }
}

static miniml_status read_table(table_reader *table) {
    miniml_reading *reading = table->reading;
    reading->is_table = true;
    MINIML_TRY(look_ahead(table));
    MINIML_TRY(miniml_find_separator(&table->separator, table->lines, reading));
    if (reading->options.transpose) {
        MINIML_TRY(miniml_transpose_table(reading, table->separator));
        MINIML_TRY(look_ahead(table));
    }
    table->lines.separator = table->separator;
    table->lines.keeps_empty = reading->options.keep_unlabelled != 0;
    MINIML_TRY(miniml_lines_visit(&table->lines, reading, count_line, table));

    miniml_layout layout;
    MINIML_TRY(look_ahead(table));
    MINIML_TRY(
        miniml_find_layout(&layout, table->lines, table->line_count - table->empty_count, reading));
    table->lines.keeps_empty = reading->options.keep_unlabelled != 0;
    table->width = layout.width;
    reading->under_header = layout.header.at ? layout.first_line : 0;
    reading->dataset->contents.found_no_header =
        !layout.header.at && reading->options.header == MINIML_AUTO;
    MINIML_TRY(miniml_columns_start(reading, layout.width));
    if (layout.header.at)
        MINIML_TRY(name_columns(table, &layout));
    MINIML_TRY(miniml_columns_assign(reading, miniml_is_supervised(reading->kind)));
    /* With no title or header, the data starts at the top, even if its first rows are empty. */
    return read_rows(table, layout.first_line == table->first_filled ? 1 : layout.first_line);
}

miniml_status miniml_table_read(miniml_reading *reading) {
    table_reader table = {.reading = reading,
                          .unquoted = miniml_buffer_start(&reading->runtime.allocator)};
    const miniml_status status = read_table(&table);
    miniml_team_stop(table.team);
    miniml_release(table.batch);
    miniml_release(table.runs);
    miniml_buffer_release(&table.unquoted);
    return status;
}
