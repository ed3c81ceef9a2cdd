/* Works out from a table's first rows how it was written. docs/data-files.md has the rules. */
#ifndef MINIML_READ_LAYOUT_H
#define MINIML_READ_LAYOUT_H

#include "read/lines.h"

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

#endif
