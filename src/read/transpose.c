/* A table whose columns are the samples is rewritten in memory, and then read like any other. */
#include "read/layout.h"

#include "base/memory.h"

/* Lists the lines from `top` on, if `rows` is not NULL, and counts them. */
static size_t list_rows(miniml_lines lines, size_t top, miniml_line *rows) {
    size_t count = 0;
    for (miniml_line line; miniml_lines_next(&lines, &line);) {
        if (line.number >= top && rows)
            rows[count] = line;
        count += line.number >= top;
    }
    return count;
}

static size_t count_cells(miniml_line line, char separator) {
    size_t count = 0;
    for (miniml_cell cell; miniml_next_cell(&line, separator, &cell);)
        count++;
    return count;
}

/* Each line takes the next cell off every row. Only the first row may lack one, over row names. */
static miniml_status write_lines(miniml_reading *reading, miniml_line *rows, size_t count,
                                 size_t width, char separator) {
    miniml_buffer *out = &reading->transposed;
    const bool lacks_first = count_cells(rows[0], separator) + 1 == width;
    for (size_t i = lacks_first; i < count; i++)
        if (count_cells(rows[i], separator) != width)
            return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, rows[i].number,
                                 "the row does not have the %zu cells of the others", width);
    for (size_t column = 0; column < width; column++) {
        for (size_t i = 0; i < count; i++) {
            miniml_cell cell = {{"", 0}, false, false};
            if (column || i || !lacks_first)
                miniml_next_cell(&rows[i], separator, &cell);
            const char *quote = cell.quoted || !cell.text.length ? "\"" : "";
            miniml_buffer_text(out, quote);
            miniml_buffer_add(out, cell.text.at, cell.text.length);
            miniml_buffer_text(out, quote);
            miniml_buffer_char(out, (char)(i + 1 < count ? separator : '\n'));
        }
    }
    return out->failure ? MINIML_NO_MEMORY(reading->error) : MINIML_OK;
}

miniml_status miniml_transpose_table(miniml_reading *reading, char separator) {
    miniml_input *input = &reading->input;
    miniml_lines lines;
    size_t width;
    MINIML_TRY(miniml_input_need(input, SIZE_MAX, reading->error));
    MINIML_TRY(miniml_lines_start(&lines, reading, separator));
    const size_t top = miniml_find_top(lines, &width, reading), count = list_rows(lines, top, NULL);
    if (!top)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0, "there are no rows of data");
    miniml_line *rows = miniml_allocate_zeros(&reading->runtime.allocator, count, sizeof *rows);
    if (!rows)
        return MINIML_NO_MEMORY(reading->error);
    list_rows(lines, top, rows);
    const miniml_status status = write_lines(reading, rows, count, width, separator);
    miniml_release(rows);
    MINIML_TRY(status);

    char name[sizeof input->name + 16];
    (void)snprintf(name, sizeof name, "%s (transposed)", input->name);
    miniml_input_close(input);
    miniml_input_view(input, name, reading->transposed.bytes, reading->transposed.size);
    reading->options.transpose = 0;
    return MINIML_OK;
}
