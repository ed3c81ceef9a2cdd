#include "read/lines.h"

static const char *find(const char *at, const char *end, char wanted) {
    const char *found = at < end ? memchr(at, wanted, (size_t)(end - at)) : NULL;
    return found ? found : end;
}

/* ---- Cells and words ---------------------------------------------------------------------------
 */

/* A space stands for any run of spaces and tabs. */
static const char *find_separator(const char *at, const char *end, char separator) {
    const char *found = find(at, end, separator);
    return separator == ' ' ? find(at, found, '\t') : found;
}

static const char *skip_padding(const char *at, const char *end, char separator) {
    while (at < end && miniml_is_space(*at) && (*at != separator || separator == ' '))
        at++;
    return at;
}

/* The quote that closes the one at `at`, or `end`. */
static const char *closing_quote(const char *at, const char *end) {
    at = find(at + 1, end, '"');
    while (end - at > 1 && at[1] == '"')
        at = find(at + 2, end, '"');
    return at;
}

/* Where the cell that `quote` closes ends; NULL if more text follows, so that it closes nothing. */
static const char *after_quote(const char *quote, const char *end, char separator) {
    if (quote == end)
        return NULL;
    const char *at = separator == ' ' ? quote + 1 : skip_padding(quote + 1, end, separator);
    return at == end || *at == separator || miniml_is_space(*at) || *at == '\n' || *at == '\r'
               ? at
               : NULL;
}

bool miniml_next_cell(miniml_line *rest, char separator, miniml_cell *cell) {
    if (!rest->at)
        return false;
    const char *at = skip_padding(rest->at, rest->end, separator), *after = NULL;
    if (at == rest->end && separator == ' ')
        return false;
    *cell = (miniml_cell){{at, 0}, false, false};
    if (at < rest->end && *at == '"') {
        const char *quote = closing_quote(at, rest->end);
        after = after_quote(quote, rest->end, separator);
        *cell = (miniml_cell){miniml_trim(at + 1, quote), after != NULL, after == NULL};
    }
    if (!after) {
        after = find_separator(at, rest->end, separator);
        cell->text = miniml_trim(at, after);
    }
    rest->at = after < rest->end ? after + 1 : NULL;
    return true;
}

bool miniml_next_word(miniml_line *rest, miniml_text *word) {
    const char *start = miniml_skip_spaces(rest->at, rest->end), *at = start;
    while (at < rest->end && !miniml_is_space(*at))
        at++;
    rest->at = at;
    *word = (miniml_text){start, (size_t)(at - start)};
    return at > start;
}

bool miniml_is_blank(const char *at, const char *end, char separator) {
    while (at < end && (miniml_is_space(*at) || (separator && (*at == separator || *at == '"'))))
        at++;
    return at == end;
}

/* ---- Lines -------------------------------------------------------------------------------------
 */

static void hold(miniml_lines *lines, const char *at, const char *end) {
    lines->at = at;
    lines->end = end;
    lines->feed = find(at, end, '\n');
    lines->carriage = find(at, end, '\r');
    lines->quote = find(at, end, '"');
}

miniml_lines miniml_lines_of(miniml_text text, bool finished, char separator) {
    const bool marked = text.length >= 3 && memcmp(text.at, "\xef\xbb\xbf", 3) == 0;
    miniml_lines lines = {.finished = finished, .separator = separator};
    hold(&lines, text.at + (marked ? 3 : 0), text.at + text.length);
    return lines;
}

/* The first line end from `at` on. Each kind is searched for only once it has been passed. */
static const char *line_end(miniml_lines *lines, const char *at) {
    if (lines->feed < at)
        lines->feed = find(at, lines->end, '\n');
    if (lines->carriage < at)
        lines->carriage = find(at, lines->end, '\r');
    return lines->feed < lines->carriage ? lines->feed : lines->carriage;
}

static const char *after_line_end(const char *at, const char *end) {
    return at + (at < end) + (end - at > 1 && at[0] == '\r' && at[1] == '\n');
}

static size_t count_tabs(const char *at, const char *end) {
    size_t tabs = 0;
    for (; (at = find(at, end, '\t')) < end; at++)
        tabs++;
    return tabs;
}

/* Many writers of tabs quote nothing. So where this line and the next are each a whole row, a quote
 * that is open at the `end` of this one is only text. */
static bool is_whole_row(miniml_lines lines, const char *end) {
    const char *next = after_line_end(end, lines.end);
    return lines.separator == '\t' && lines.tabs && count_tabs(lines.at, end) == lines.tabs &&
           count_tabs(next, line_end(&lines, next)) == lines.tabs;
}

/* The first line end that is outside quotes. Counts those that are inside. */
static const char *row_end(miniml_lines *lines) {
    const char *at = lines->at, *end = line_end(lines, at);
    if (lines->quote < at)
        lines->quote = find(at, lines->end, '"');
    if (!lines->separator || lines->quote >= end)
        return end;
    for (const char *first_end = end;; at++) {
        at = skip_padding(at, end, lines->separator);
        if (at < end && *at == '"') {
            const char *quote = closing_quote(at, lines->end);
            if (quote >= first_end && end == first_end && is_whole_row(*lines, end))
                return end;
            if (quote == lines->end && !lines->finished)
                return lines->end;
            const char *after = after_quote(quote, lines->end, lines->separator);
            for (at = after ? after : at; end < at; lines->number++)
                end = line_end(lines, after_line_end(end, lines->end));
        }
        at = find_separator(at, end, lines->separator);
        if (at == end)
            return end;
    }
}

bool miniml_lines_next(miniml_lines *lines, miniml_line *line) {
    while (lines->at < lines->end) {
        const miniml_lines before = *lines;
        const char *end = row_end(lines);
        if (!lines->finished && lines->end - end < 2) { /* a last CR may be half of a CRLF */
            *lines = before;
            return false;
        }
        *line = (miniml_line){lines->at, end, before.number + 1};
        lines->at = after_line_end(end, lines->end);
        lines->number++;
        if (!lines->tabs && lines->separator == '\t')
            lines->tabs = count_tabs(line->at, end);
        if (lines->keeps_empty ? skip_padding(line->at, end, lines->separator) < end
                               : !miniml_is_blank(line->at, end, lines->separator))
            return true;
    }
    return false;
}

/* No text holds a NUL, and names could not keep one. */
static miniml_status check_text(miniml_lines lines, const miniml_reading *reading) {
    const char *zero = find(lines.at, lines.end, '\0');
    if (zero == lines.end)
        return MINIML_OK;
    lines.finished = true;
    miniml_line line = {lines.at, lines.at, 0};
    while (line.end <= zero && miniml_lines_next(&lines, &line))
        continue;
    return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, line.number,
                         "a NUL byte shows that this is not plain text; save it as CSV in UTF-8");
}

miniml_status miniml_lines_start(miniml_lines *lines, miniml_reading *reading, char separator) {
    miniml_input *input = &reading->input;
    MINIML_TRY(miniml_input_rewind(input, reading->error));
    MINIML_TRY(miniml_input_need(input, MINIML_BLOCK, reading->error));
    const miniml_text held = {input->at, miniml_input_held(input)};
    *lines = miniml_lines_of(held, input->finished, separator);
    return check_text(*lines, reading);
}

miniml_status miniml_lines_fill(miniml_lines *lines, miniml_reading *reading) {
    miniml_input *input = &reading->input;
    input->at = lines->at;
    const size_t held = miniml_input_held(input);
    if (held >= MINIML_MAX_LINE)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, lines->number + 1,
                             "the line is past the limit of 64 MiB, or opens a quote that is never "
                             "closed");
    const size_t wanted = miniml_min(miniml_max(2 * held, MINIML_BLOCK), MINIML_MAX_LINE);
    MINIML_TRY(miniml_input_need(input, wanted, reading->error));
    lines->finished = input->finished;
    hold(lines, input->at, input->end);
    return check_text(*lines, reading);
}

miniml_status miniml_lines_visit(miniml_lines *lines, miniml_reading *reading,
                                 miniml_visitor *visit, void *context) {
    for (;;) {
        for (miniml_line line; miniml_lines_next(lines, &line);)
            MINIML_TRY(visit(context, &line));
        if (lines->finished)
            return MINIML_OK;
        MINIML_TRY(miniml_lines_fill(lines, reading));
    }
}
