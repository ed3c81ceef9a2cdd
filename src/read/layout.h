/* Works out from a table's first rows how it was written. docs/data-files.md has the rules. */
#ifndef MINIML_READ_LAYOUT_H
#define MINIML_READ_LAYOUT_H

#include "read/lines.h"

#define MINIML_SAMPLE_ROWS 64

typedef struct miniml_layout {
    size_t width;
    miniml_line header; /* `at` is NULL if there is none */
    bool lacks_first;   /* the header has no cell over the row names */
    size_t first_line;  /* the number of the first row of data */
} miniml_layout;

/* Both look ahead from `lines`, which must be at the start of the file. The second also sets the
 * reading's decimal mark, and needs the count of lines that are not blank. */
miniml_status miniml_find_separator(char *separator, miniml_lines lines,
                                    const miniml_reading *reading);
miniml_status miniml_find_layout(miniml_layout *layout, miniml_lines lines, size_t line_count,
                                 miniml_reading *reading);

miniml_status miniml_find_point(miniml_reading *reading, miniml_lines lines, size_t first_line);

/* The number of the first line that is no title, and the cells that most lines have. */
size_t miniml_find_top(miniml_lines lines, size_t *cells, const miniml_reading *reading);

/* Makes the reading's input a copy of the table with its rows and columns exchanged. */
miniml_status miniml_transpose_table(miniml_reading *reading, char separator);

#endif
