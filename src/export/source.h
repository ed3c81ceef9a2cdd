/* Writing C source from templates. In a template,
 *
 *     $  is the header's name, and @ that name in capitals;
 *     ^  is the type of a number: float or, in integer arithmetic, int32_t;
 *     ^^ is the type of an error: float or int64_t;
 *     ~  ends a function's name: nothing or, in integer arithmetic, _int.
 *
 * Users' text goes only into string literals, never into templates or comments. */
#ifndef MINIML_EXPORT_SOURCE_H
#define MINIML_EXPORT_SOURCE_H

#include "text/buffer.h"

enum { MINIML_LONGEST_LITERAL = 4095 }; /* C99's limit */

typedef struct miniml_source {
    miniml_buffer *out;
    char name[96];
    bool integer;  /* the arithmetic of what is written next */
    bool overlong; /* a string was past MINIML_LONGEST_LITERAL */
    size_t column; /* of the open array's line */
} miniml_source;

miniml_source miniml_source_start(miniml_buffer *out, const char *file_name);

void miniml_source_text(miniml_source *source, const char *text);

/* A template of under 256 bytes, after printf. */
void miniml_source_format(miniml_source *source, const char *format, ...) MINIML_PRINTF(2, 3);

/* Opens the array $_<name>, which stays in flash. Its items follow, and then its end. */
void miniml_source_array(miniml_source *source, const char *type, const char *name);
void miniml_source_float(miniml_source *source, float value);
void miniml_source_number(miniml_source *source, float value); /* of the type ^ */
void miniml_source_wide(miniml_source *source, float value);   /* of the type ^^ */
void miniml_source_integer(miniml_source *source, int64_t value);
void miniml_source_string(miniml_source *source, const char *text);
void miniml_source_end(miniml_source *source);

/* A whole such array of numbers. */
void miniml_source_numbers(miniml_source *source, const char *name, const float *cells,
                           size_t count);

/* $_<name>, of the type ^^. */
void miniml_source_scalar(miniml_source *source, const char *name, float value);

/* Defines @_<name>. */
void miniml_source_constant(miniml_source *source, const char *name, float value);

#endif
