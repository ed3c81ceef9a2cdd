#include "read/layout.h"

#include "text/date.h"

#include <math.h>

typedef enum cell_type { CELL_MISSING, CELL_NUMBER, CELL_WORD } cell_type;

/* The decimal mark is not known yet, so either will do. */
static cell_type type_of(miniml_text text, float *value) {
    if (miniml_spells_number(text, '.', value) ||
        (miniml_spells_number(text, ',', value) && text.at[text.length - 1] != ','))
        return CELL_NUMBER;
    miniml_dress dress;
    if ((miniml_spells_dressed(text, '.', &dress, value) ||
         miniml_spells_dressed(text, ',', &dress, value)) &&
        miniml_is_light_dress(&dress))
        return CELL_NUMBER;
    return miniml_spells_no_number(text) ? CELL_MISSING : CELL_WORD;
}

static bool is_date(miniml_text text) {
    int64_t seconds;
    return miniml_spells_date(text, 0, &seconds) || miniml_spells_date(text, 1, &seconds);
}

/* ---- The sample --------------------------------------------------------------------------------
 */

typedef struct sample_row {
    miniml_line line;
    size_t cells, filled, numbers;
    size_t reach;     /* cells up to the last that is filled */
    bool starts_word; /* the first filled cell is no number */
} sample_row;

typedef struct table_sample {
    char separator;
    sample_row comment; /* the last above the rows, without its "# " */
    sample_row rows[MINIML_SAMPLE_ROWS];
    size_t count, comment_count;
    size_t cells;          /* that most rows have */
    size_t agreeing;       /* the rows that have so many */
    size_t numbers, reach; /* among those rows */
} table_sample;

static sample_row measure(miniml_line line, char separator) {
    sample_row row = {.line = line};
    for (miniml_cell cell; miniml_next_cell(&line, separator, &cell); row.cells++) {
        if (!cell.text.length)
            continue;
        float value;
        const cell_type type = type_of(cell.text, &value);
        row.numbers += type == CELL_NUMBER;
        row.starts_word |= !row.filled && type == CELL_WORD;
        row.filled++;
        row.reach = row.cells + 1;
    }
    return row;
}

static bool starts_with(miniml_line line, const char *start) {
    return miniml_line_text(line).length >= strlen(start) && !memcmp(line.at, start, strlen(start));
}

static bool is_comment(miniml_line line) {
    return starts_with(line, "##") || (starts_with(line, "# ") && !starts_with(line, "# of "));
}

static void take_sample(table_sample *sample, miniml_lines lines, char separator) {
    memset(sample, 0, sizeof *sample);
    sample->separator = lines.separator = separator;
    for (miniml_line line;
         sample->count < MINIML_SAMPLE_ROWS && miniml_lines_next(&lines, &line);) {
        if (!sample->count && is_comment(line)) {
            line.at += 2;
            sample->comment = measure(line, separator);
            sample->comment_count++;
        } else {
            sample->rows[sample->count++] = measure(line, separator);
        }
    }
    for (size_t i = 0; i < sample->count; i++) {
        size_t agreeing = 0, numbers = 0, reach = 0;
        for (const sample_row *row = sample->rows; row < sample->rows + sample->count; row++) {
            if (row->cells != sample->rows[i].cells)
                continue;
            agreeing++;
            numbers += row->numbers;
            reach = miniml_max(reach, row->reach);
        }
        if (agreeing >= sample->agreeing) { /* in a tie, the later row is likelier to be data */
            sample->cells = sample->rows[i].cells;
            sample->agreeing = agreeing;
            sample->numbers = numbers;
            sample->reach = reach;
        }
    }
}

/* ---- The separator -----------------------------------------------------------------------------
 */

static miniml_status named_separator(char *separator, const char *name, miniml_error *error) {
    *separator = name[0];
    if (strcmp(name, "tab") == 0 || strcmp(name, "\\t") == 0)
        *separator = '\t';
    else if (strcmp(name, "space") == 0)
        *separator = ' ';
    else if (strlen(name) != 1 || !strchr(",;\t| ", name[0]))
        return MINIML_FAIL(
            error, MINIML_ERROR_ARGUMENT,
            "the option \"separator\" must be \",\", \";\", \"|\", \"tab\" or \"space\"");
    return MINIML_OK;
}

miniml_status miniml_find_separator(char *separator, miniml_lines lines,
                                    const miniml_reading *reading) {
    if (reading->options.separator)
        return named_separator(separator, reading->options.separator, reading->error);
    /* Commas also come as decimal marks, so they lose a tie. Spaces count only between numbers,
     * alone or mixed with tabs. */
    table_sample sample;
    size_t agreeing = 0, numbers = 0;
    *separator = ',';
    for (const char *next = "\t;,| "; *next && !(*next == ' ' && agreeing && *separator != '\t');
         next++) {
        if (!memchr(lines.at, *next, (size_t)(lines.end - lines.at)))
            continue;
        take_sample(&sample, lines, *next);
        if (sample.cells < 2 || sample.agreeing * 3 < sample.count ||
            (*next == ' ' && sample.numbers * 2 <= (sample.agreeing - 1) * sample.cells + 1))
            continue;
        if (sample.agreeing > agreeing ||
            (sample.agreeing == agreeing && sample.numbers > numbers)) {
            *separator = *next;
            agreeing = sample.agreeing;
            numbers = sample.numbers;
        }
    }
    return MINIML_OK;
}

/* ---- The header --------------------------------------------------------------------------------
 */

/* Whether a row is too narrow, empty or wide to belong to the table. */
static bool looks_like_title(const table_sample *sample, const sample_row *row) {
    const bool one_name = row->filled == 1 && row->reach == 2 && sample->reach == 2;
    return row->starts_word && !one_name &&
           (row->filled * 2 <= sample->reach || row->reach + 1 < sample->reach ||
            row->reach > sample->cells);
}

/* How the first cells below row `top` could serve as row names: as words, as whole numbers, which
 * may have to be `rising`, or, if they repeat or are anything else, not at all (CELL_MISSING). */
static cell_type row_names(const table_sample *sample, size_t top, bool rising) {
    miniml_text names[MINIML_SAMPLE_ROWS];
    cell_type type = CELL_MISSING;
    uint64_t least = 0;
    for (size_t i = top + 1; i < sample->count; i++) {
        miniml_line rest = sample->rows[i].line;
        miniml_cell cell;
        float value;
        uint64_t whole;
        if (!miniml_next_cell(&rest, sample->separator, &cell))
            return CELL_MISSING;
        names[i] = cell.text;
        for (size_t other = top + 1; other < i; other++)
            if (miniml_text_equal(names[other], cell.text))
                return CELL_MISSING;
        if (cell.quoted || type_of(cell.text, &value) == CELL_WORD) {
            type = CELL_WORD;
        } else if (miniml_spells_count(cell.text, &whole) && whole >= least) {
            type = type == CELL_WORD ? CELL_WORD : CELL_NUMBER;
            least = rising ? whole : 0;
        } else {
            return CELL_MISSING;
        }
    }
    return type;
}

/* Whether a header that is one name short lacks the first. Were it any other, all the columns would
 * shift, so a first file, an option or the cells themselves must vouch for it. */
static bool lacks_first(const table_sample *sample, size_t top, const miniml_reading *reading) {
    const sample_row *row = &sample->rows[top];
    const miniml_options *options = &reading->options;
    const miniml_text first = miniml_text_of("1");
    if (row->cells + 1 != sample->cells || row->reach + 1 != sample->reach)
        return false;
    if (reading->first_inputs && !reading->rows_wanted)
        return reading->first && miniml_schema_has_row_names(reading->first);
    return miniml_list_has(options->target, first) || miniml_list_has(options->id, first) ||
           miniml_list_has(options->ignore, first) || row_names(sample, top, true) != CELL_MISSING;
}

/* What the cells of a row that may be the header are, next to those below them. */
typedef struct evidence {
    size_t captions; /* words, or quoted numbers, over a column of plain numbers */
    size_t repeats;  /* words that come again below, or dates over dates */
    size_t numbers;
    size_t counted; /* of those, the ones that go 0, 1, 2, ... */
    size_t rising;  /* and those that are above the one before */
    float last;
    bool fractions; /* lie under the numbers */
    bool named;     /* an option names one of the words */
    bool blank_first;
    size_t known; /* words that named a column of the first file */
    size_t same;  /* cells that named this very column of the first file */
} evidence;

static void weigh_name(evidence *found, miniml_text text, size_t column, bool word,
                       const miniml_reading *reading) {
    const miniml_options *options = &reading->options;
    const char *const lists[] = {options->target,      options->id,   options->ignore,
                                 options->categorical, options->text, options->numeric,
                                 options->weight};
    for (size_t i = 0; word && i < MINIML_COUNT(lists); i++)
        found->named |= miniml_list_has(lists[i], text);
    if (!reading->first || reading->rows_wanted)
        return;
    found->known += word && miniml_find_word(&reading->first->names, text) != MINIML_NOWHERE;
    found->same += miniml_names_find(&reading->first->names, text) == column;
}

/* Takes one cell off each of the `count` rows `below`. */
static void weigh_column(evidence *found, const miniml_cell *top, miniml_line *below, size_t count,
                         char separator) {
    size_t numbers = 0, words = 0, dates = 0, quoted = 0;
    bool repeated = false, fractions = false;
    float value = 0;
    for (size_t i = 0; i < count; i++) {
        miniml_cell cell;
        if (!miniml_next_cell(&below[i], separator, &cell))
            continue;
        const cell_type type = type_of(cell.text, &value);
        dates += type == CELL_WORD && is_date(cell.text);
        numbers += type == CELL_NUMBER;
        words += type == CELL_WORD;
        quoted += cell.quoted;
        fractions |= type == CELL_NUMBER && value != floorf(value);
        repeated |= miniml_text_equal(cell.text, top->text);
    }
    const cell_type type = type_of(top->text, &value);
    const bool set_apart = top->quoted && !quoted && !memchr(top->text.at, ',', top->text.length);
    if (numbers > words && (type == CELL_WORD || (type == CELL_NUMBER && set_apart))) {
        found->captions++;
    } else if (type == CELL_WORD) {
        found->repeats += repeated || (dates && is_date(top->text));
    } else if (type == CELL_NUMBER) {
        uint64_t whole;
        found->counted += miniml_spells_count(top->text, &whole) && whole == found->numbers;
        found->rising += !found->numbers || value > found->last;
        found->numbers++;
        found->last = value;
        found->fractions |= fractions;
    }
}

/* `skip` is 1 if the rows below row `top` start with a cell that it lacks. */
static evidence weigh(const table_sample *sample, size_t top, size_t skip, size_t depth,
                      const miniml_reading *reading) {
    miniml_line below[MINIML_SAMPLE_ROWS], rest = sample->rows[top].line;
    const size_t count = miniml_min(sample->count - top - 1, depth);
    miniml_cell cell;
    for (size_t i = 0; i < count; i++) {
        below[i] = sample->rows[top + 1 + i].line;
        if (skip)
            miniml_next_cell(&below[i], sample->separator, &cell);
    }
    evidence found = {.blank_first = skip > 0};
    for (size_t column = skip; miniml_next_cell(&rest, sample->separator, &cell); column++) {
        float value;
        found.blank_first |= !column && !cell.text.length;
        weigh_name(&found, cell.text, column, type_of(cell.text, &value) == CELL_WORD, reading);
        weigh_column(&found, &cell, below, count, sample->separator);
    }
    return found;
}

/* Whether a row falls short of a next one that is plainly the header. */
static bool is_above_header(const table_sample *sample, size_t index,
                            const miniml_reading *reading) {
    if (!sample->rows[index].starts_word ||
        sample->rows[index].reach >= sample->rows[index + 1].reach)
        return false;
    const evidence next = weigh(sample, index + 1, 0, MINIML_SAMPLE_ROWS, reading);
    return next.captions > 1 && !next.numbers;
}

static size_t skip_titles(const table_sample *sample, const miniml_reading *reading) {
    size_t top = 0;
    while (top + 1 < sample->count &&
           (looks_like_title(sample, &sample->rows[top]) || is_above_header(sample, top, reading)))
        top++;
    return top;
}

size_t miniml_find_top(miniml_lines lines, size_t *cells, const miniml_reading *reading) {
    table_sample sample;
    take_sample(&sample, lines, lines.separator);
    *cells = sample.cells;
    return sample.rows[skip_titles(&sample, reading)].line.number;
}

typedef enum verdict { ROW_IS_DATA, ROW_IS_HEADER, ROW_IS_UNCLEAR } verdict;

/* Columns may be named by numbers: years, wavelengths, genes, or pandas' 0, 1, 2. */
static verdict judge_numbers(const evidence *found, const table_sample *sample, size_t top,
                             const miniml_reading *reading) {
    const size_t below = sample->count - top - 1, numbers = found->numbers;
    const cell_type names =
        found->blank_first && below > 1 ? row_names(sample, top, false) : CELL_MISSING;
    const bool counted = found->counted == numbers && numbers > 1;
    const bool rising = found->rising == numbers;
    if (found->repeats)
        return found->captions ? ROW_IS_UNCLEAR : ROW_IS_DATA;
    if (counted &&
        (numbers > 5 || found->captions || found->blank_first || (numbers > 2 && found->fractions)))
        return ROW_IS_HEADER;
    if (names == CELL_WORD ||
        (found->captions && (names != CELL_MISSING || (rising && numbers > 2))))
        return ROW_IS_HEADER;
    if (found->captions || (counted && (numbers > 2 || found->fractions)) ||
        (names != CELL_MISSING && below >= 8))
        return ROW_IS_UNCLEAR;
    if (!rising || numbers < 8 || !below)
        return ROW_IS_DATA;
    const evidence next = weigh(sample, top + 1, 0, 0, reading);
    return next.rising == next.numbers ? ROW_IS_DATA : ROW_IS_UNCLEAR;
}

/* `rows` counts the file's rows from `top` on. */
static verdict judge(const table_sample *sample, size_t top, size_t skip, size_t rows,
                     const miniml_reading *reading) {
    const evidence found = weigh(sample, top, skip, MINIML_SAMPLE_ROWS, reading);
    if (found.named || (found.captions && !found.numbers))
        return ROW_IS_HEADER;
    if (reading->rows_wanted) /* the count of rows tells */
        return rows > reading->rows_wanted && !found.repeats &&
                       (!found.numbers || found.blank_first)
                   ? ROW_IS_HEADER
                   : ROW_IS_DATA;
    const size_t inputs = reading->first ? reading->first->slot_count : 0;
    if (inputs && (found.known * 2 >= inputs || found.same >= miniml_max(inputs, 2)))
        return ROW_IS_HEADER;
    if (found.numbers)
        return judge_numbers(&found, sample, top, reading);
    const bool first_or_known = !reading->first_inputs || found.known;
    return !found.repeats && sample->rows[top].starts_word && first_or_known ? ROW_IS_HEADER
                                                                             : ROW_IS_DATA;
}

static void place_header(miniml_layout *layout, const sample_row *header, size_t skip) {
    layout->header = header->line;
    layout->lacks_first = skip > 0;
    layout->width = miniml_max(layout->width, header->reach + skip);
    layout->first_line = header->line.number + 1;
}

/* With no header below it, a sparse row may be data. It is a title only if it is one cell, a word
 * over a column of numbers, or the line that tells Excel the separator. */
static bool is_title(const table_sample *sample, size_t index, const miniml_reading *reading) {
    const sample_row *row = &sample->rows[index];
    return row->cells == 1 ||
           (row->reach == 1 && (weigh(sample, index, 0, MINIML_SAMPLE_ROWS, reading).captions ||
                                (row->cells == 2 && row->line.end[-2] == '=')));
}

static void place_data(miniml_layout *layout, const table_sample *sample, size_t top,
                       const miniml_reading *reading) {
    size_t first = 0;
    while (first < top && is_title(sample, first, reading))
        first++;
    layout->first_line = sample->rows[first].line.number;
    if (reading->first) /* empty last cells may be columns that the first file had */
        layout->width =
            miniml_max(layout->width, miniml_min(sample->cells, reading->first->column_count));
}

/* How many of a line's cells named a column of the first file. */
static size_t count_known(miniml_line line, char separator, const miniml_schema *first) {
    size_t known = 0;
    for (miniml_cell cell; miniml_next_cell(&line, separator, &cell);)
        known += miniml_find_word(&first->names, cell.text) != MINIML_NOWHERE;
    return known;
}

/* Whether the last comment could be a header, as numpy.savetxt writes one. Between spaces, any
 * remark of the right length could, so a later file's must have the first one's names. */
static bool comment_fits(const table_sample *sample, const miniml_reading *reading) {
    const miniml_schema *first = reading->rows_wanted ? NULL : reading->first;
    return sample->cells > 1 && sample->comment.filled == sample->reach &&
           !sample->comment.numbers &&
           (sample->separator != ' ' || !first || !first->names.count ||
            count_known(sample->comment.line, ' ', first) == sample->reach);
}

/* A later file's header that is not separated like its rows would pass for a title, and the columns
 * would then be taken by place, whatever it says of their order. */
static miniml_status check_title(miniml_line title, miniml_reading *reading) {
    for (const char *separator = "\t;,| "; *separator; separator++)
        if (count_known(title, *separator, reading->first) >=
            miniml_max(reading->first->slot_count, 2))
            return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, title.number,
                                 "these are the columns' names, but they are not separated as the "
                                 "rows' cells are; mend the line");
    return MINIML_OK;
}

static miniml_status check_titles(const miniml_layout *layout, const table_sample *sample,
                                  miniml_reading *reading) {
    if (!reading->first || reading->rows_wanted || reading->options.header != MINIML_AUTO)
        return MINIML_OK;
    if (sample->comment_count)
        MINIML_TRY(check_title(sample->comment.line, reading));
    for (size_t i = 0; sample->rows[i].line.number < layout->first_line; i++)
        MINIML_TRY(check_title(sample->rows[i].line, reading));
    return MINIML_OK;
}

miniml_status miniml_find_layout(miniml_layout *layout, miniml_lines lines, size_t line_count,
                                 miniml_reading *reading) {
    table_sample sample;
    take_sample(&sample, lines, lines.separator);
    if (!sample.count)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0, "there are no rows of data");
    *layout = (miniml_layout){.width = miniml_max(sample.reach, 1)};

    const size_t top = skip_titles(&sample, reading);
    const sample_row *row = &sample.rows[top];
    const size_t skip = lacks_first(&sample, top, reading);
    const int header = reading->options.header;
    verdict found = judge(&sample, top, skip, line_count - sample.comment_count - top, reading);
    const bool commented = header && comment_fits(&sample, reading) &&
                           (found == ROW_IS_DATA || (found == ROW_IS_UNCLEAR && header == 1));
    if (header != MINIML_AUTO)
        found = header ? ROW_IS_HEADER : ROW_IS_DATA;
    if (found == ROW_IS_UNCLEAR)
        return MINIML_REFUSE(
            reading, MINIML_ERROR_DATA, row->line.number,
            "this row could be a header or data: \"%s\"; set the option \"header\" "
            "to yes or no",
            MINIML_SHOWN(miniml_line_text(row->line)));
    if (commented) {
        place_header(layout, &sample.comment, 0);
    } else if (found == ROW_IS_DATA) {
        place_data(layout, &sample, top, reading);
        MINIML_TRY(check_titles(layout, &sample, reading));
    } else if (row->cells + skip < sample.reach) {
        return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, row->line.number,
                             "the header has %zu names, but the rows have %zu cells; name every "
                             "column, or start the header with a separator if the first holds row "
                             "names",
                             row->cells, sample.reach);
    } else {
        place_header(layout, row, skip);
    }
    return miniml_find_point(reading, lines, layout->first_line);
}
