/* Whether a table's decimal mark is a point or a comma. */
#include "read/layout.h"

typedef struct mark_votes {
    size_t numbers; /* that need this mark */
    size_t sure;    /* of those, the ones in which it cannot stand between thousands */
    miniml_text example;
    size_t line;
} mark_votes;

static void vote(mark_votes *votes, miniml_text text, char mark, size_t line) {
    const char *at = memchr(text.at, mark, text.length), *end = text.at + text.length;
    float value;
    uint64_t digits;
    if (!at || !miniml_spells_number(text, mark, &value))
        return;
    const char *first = text.at + (*text.at == '-' || *text.at == '+');
    const bool grouped = at > first && at - first <= 3 && *first != '0' && end - at == 4 &&
                         miniml_parse_count(at + 1, end, &digits) == end;
    votes->sure += !grouped;
    if (!votes->numbers++) {
        votes->example = text;
        votes->line = line;
    }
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
    if (votes->numbers && !votes->sure && (comma || lines.separator == ';'))
        return MINIML_REFUSE(
            reading, MINIML_ERROR_DATA, votes->line,
            "\"%s\" may have a decimal mark or a thousands separator; for thousands, "
            "save the numbers without it, and for decimals, set the option \"decimal\" to \"%c\"",
            MINIML_SHOWN(votes->example), reading->point);
    return MINIML_OK;
}
