/* A text file as lines, and a line as cells or words. */
#ifndef MINIML_READ_LINES_H
#define MINIML_READ_LINES_H

#include "read/reading.h"
#include "text/spelling.h"

#define MINIML_BLOCK ((size_t)1 << 20)    /* bytes read at a time; they stay in the cache */
#define MINIML_MAX_LINE ((size_t)1 << 26) /* bytes */

/* Without its line end, which is LF, CRLF or CR. In a table, a line runs on through quotes. */
typedef struct miniml_line {
    const char *at, *end;
    size_t number; /* from 1 */
} miniml_line;

static inline miniml_text miniml_line_text(miniml_line line) {
    return (miniml_text){line.at, (size_t)(line.end - line.at)};
}

/* A place among the bytes at hand. Copy it to look ahead. */
typedef struct miniml_lines {
    const char *at, *end;
    bool finished;    /* `end` is the end of the file */
    char separator;   /* of a table; otherwise 0, and quotes mean nothing */
    bool keeps_empty; /* a row of bare separators or quotes is not blank */
    size_t tabs;      /* in the first row that has any, if they are the separator */
    size_t number;    /* of the lines before `at` */
    const char *feed, *carriage, *quote; /* the next of each that was found, or `end` */
} miniml_lines;

/* The lines of `text`, which starts a file and may have a byte order mark. */
miniml_lines miniml_lines_of(miniml_text text, bool finished, char separator);

/* The next whole line at hand that is not blank. */
bool miniml_lines_next(miniml_lines *lines, miniml_line *line);

/* Goes to the start of the file. */
miniml_status miniml_lines_start(miniml_lines *lines, miniml_reading *reading, char separator);

/* Reads on. Lines that were handed out before are then gone. */
miniml_status miniml_lines_fill(miniml_lines *lines, miniml_reading *reading);

/* Calls `visit` for each line that is left, until one fails. */
typedef miniml_status miniml_visitor(void *context, const miniml_line *line);
miniml_status miniml_lines_visit(miniml_lines *lines, miniml_reading *reading,
                                 miniml_visitor *visit, void *context);

typedef struct miniml_cell {
    miniml_text text; /* without padding or outer quotes; inner quotes are still doubled */
    bool quoted;
    bool broken; /* it opens a quote that does not close at its end */
} miniml_cell;

/* Takes the next cell off `rest`, whose `at` becomes NULL after the last. A separator that is a
 * space stands for any run of them. */
bool miniml_next_cell(miniml_line *rest, char separator, miniml_cell *cell);

/* Takes the next word off `rest`. */
bool miniml_next_word(miniml_line *rest, miniml_text *word);

/* Whether there is nothing but separators, padding and quotes. */
bool miniml_is_blank(const char *at, const char *end, char separator);

#endif
