/* Whether a table's decimal mark is a point or a comma. */
#include "read/layout.h"

typedef struct mark_votes {
    size_t numbers; /* that need this mark */
    size_t sure;    /* of those, the ones in which it cannot stand between thousands */
    miniml_text example;
    size_t line;
} mark_votes;

static bool reads_with(miniml_text text, char mark, miniml_dress *dress) {
    float value;
    return miniml_spells_dressed(text, mark, dress, &value) ||
           miniml_spells_number(text, mark, &value);
}

/* A cell that reads both ways counts for the mark that it has. Dollars and pounds have a point. */
static void vote(mark_votes *votes, miniml_text text, char mark, size_t line) {
    const char other = mark == '.' ? ',' : '.';
    const bool has_mark = memchr(text.at, mark, text.length) != NULL;
    miniml_dress dress = {0};
    if ((!has_mark && !memchr(text.at, other, text.length)) || !reads_with(text, mark, &dress))
        return;
    const bool both = reads_with(text, other, &dress);
    const bool pointed = strcmp(dress.unit, "$") == 0 || strcmp(dress.unit, "\xc2\xa3") == 0;
    if (both && (pointed ? mark != '.' : !has_mark))
        return;
    votes->sure += !both || pointed;
    if (!votes->numbers++) {
        votes->example = text;
        votes->line = line;
    }
}

/* The mark of a first file that had units or thousands separators; otherwise 0. */
static char first_point(const miniml_schema *first) {
    for (size_t i = 0; first && i < first->column_count; i++)
        if (first->columns[i].dress.point)
            return first->columns[i].dress.point;
    return 0;
}

miniml_status miniml_find_point(miniml_reading *reading, miniml_lines lines, size_t first_line) {
    const char *named = reading->options.decimal;
    if (named && strcmp(named, ".") != 0 && strcmp(named, ",") != 0)
        return MINIML_FAIL(reading->error, MINIML_ERROR_ARGUMENT,
                           "the option \"decimal\" must be \".\" or \",\"");
    if (named) {
        reading->point = named[0];
        return MINIML_OK;
    }
    mark_votes points = {0}, commas = {0};
    size_t rows = 0;
    for (miniml_line line; miniml_lines_next(&lines, &line);) {
        if (line.number < first_line)
            continue;
        for (miniml_cell cell; miniml_next_cell(&line, lines.separator, &cell);) {
            vote(&points, cell.text, '.', line.number);
            vote(&commas, cell.text, ',', line.number);
        }
        if (++rows >= MINIML_SAMPLE_ROWS &&
            (points.sure || commas.sure || (lines.separator == ',' && !commas.numbers)))
            break;
    }
    const bool comma =
        commas.sure != points.sure ? commas.sure > points.sure : commas.numbers > points.numbers;
    const mark_votes *votes = comma ? &commas : &points;
    reading->point = comma ? ',' : '.';
    if (!votes->numbers || votes->sure || (!comma && lines.separator != ';'))
        return MINIML_OK;
    if (first_point(reading->first))
        reading->point = first_point(reading->first);
    else
        return MINIML_REFUSE(
            reading, MINIML_ERROR_DATA, votes->line,
            "\"%s\" may have a decimal mark or a thousands separator; "
            "set the option \"decimal\" to \"%c\" for decimals, or to \"%c\" for thousands",
            MINIML_SHOWN(votes->example), reading->point, comma ? '.' : ',');
    return MINIML_OK;
}
