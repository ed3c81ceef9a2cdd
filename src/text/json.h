/* JSON in and out. Two conventions let every C value make the round trip:
 *
 * - NaN is null, and the infinities are the strings "Infinity" and "-Infinity".
 * - A byte that is not part of any UTF-8 character is one of the escapes \udc80 to \udcff, as in
 *   Python's "surrogateescape". */
#ifndef MINIML_TEXT_JSON_H
#define MINIML_TEXT_JSON_H

#include "text/buffer.h"

/* ---- Writing: `key` is NULL for an array's item and for the outermost value ---- */

typedef struct miniml_json_writer {
    miniml_buffer *out;
    bool comma; /* the next value follows another; starts false */
} miniml_json_writer;

void miniml_json_open(miniml_json_writer *json, const char *key, char bracket); /* '{' or '[' */
void miniml_json_close(miniml_json_writer *json, char bracket);                 /* '}' or ']' */

void miniml_json_put_string(miniml_json_writer *json, const char *key, const char *text_or_null);
void miniml_json_put_bool(miniml_json_writer *json, const char *key, bool value);
void miniml_json_put_unsigned(miniml_json_writer *json, const char *key, uint64_t value);
void miniml_json_put_int(miniml_json_writer *json, const char *key, int value);
void miniml_json_put_float(miniml_json_writer *json, const char *key, float value);
void miniml_json_put_double(miniml_json_writer *json, const char *key, double value);

/* A value that is JSON already. */
void miniml_json_put_raw(miniml_json_writer *json, const char *key, const char *text);

/* ---- Reading ---- */

typedef enum miniml_json_type {
    MINIML_JSON_NULL,
    MINIML_JSON_BOOL,
    MINIML_JSON_NUMBER,
    MINIML_JSON_STRING,
    MINIML_JSON_ARRAY,
    MINIML_JSON_OBJECT
} miniml_json_type;

typedef struct miniml_json {
    miniml_json_type type;
    const char *key;  /* of an object's member; otherwise NULL */
    const char *text; /* a string, decoded and terminated; another scalar, as it was spelled */
    size_t count;     /* the bytes of `text`, or the children of an array or object */
    const struct miniml_json *first, *next; /* the first child; the next sibling */
} miniml_json;

/* Makes a tree in one block, to be given to miniml_release. Text that is not strict JSON in UTF-8,
 * nests deeper than 32 or has a NUL in a string fails with MINIML_ERROR_FORMAT. */
miniml_status miniml_json_parse(miniml_json **root, const char *text, size_t size,
                                const miniml_allocator *allocator, miniml_error *error);

/* All that follow accept a NULL value, so look-ups can be chained. Each gives NULL or false if the
 * value is missing, is of another type, or does not fit. */
const miniml_json *miniml_json_member(const miniml_json *object, const char *key);
const miniml_json *miniml_json_array(const miniml_json *value);
const char *miniml_json_string(const miniml_json *value);
bool miniml_json_bool(const miniml_json *value, bool *result);
bool miniml_json_unsigned(const miniml_json *value, uint64_t *result);
bool miniml_json_size(const miniml_json *value, size_t *result);
bool miniml_json_int(const miniml_json *value, int *result);
bool miniml_json_float(const miniml_json *value, float *result);   /* finite numbers only */
bool miniml_json_double(const miniml_json *value, double *result); /* also NaN and infinity */

#endif
