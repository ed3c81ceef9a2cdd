/* From a cell to a model's inputs, for files and for records alike: first to its value, and then to
 * entries of a raw row. Nothing here allocates. */
#ifndef MINIML_DATA_VALUES_H
#define MINIML_DATA_VALUES_H

#include "data/schema.h"

typedef enum miniml_value_state {
    MINIML_VALUE_MISSING = 0,
    MINIML_VALUE_KNOWN,
    MINIML_VALUE_UNSEEN, /* a category that training did not have */
    MINIML_VALUE_BAD     /* no number or no date, in a column of those */
} miniml_value_state;

typedef struct miniml_value {
    miniml_value_state state;
    union {
        float number;
        size_t category;
        int64_t seconds;
        miniml_text words; /* the cell itself */
    } as;
} miniml_value;

/* `text` is a cell of an input column, without padding or quotes. */
void miniml_value_read(miniml_value *value, const miniml_column *column, miniml_text text,
                       char point);

/* A raw row in the making. */
typedef struct miniml_raw_row {
    float *values;     /* zeroed, if the row is dense */
    uint32_t *indexes; /* NULL if it is dense, which a row with words never is */
    size_t count;      /* of a sparse row's entries so far */
    uint32_t *tally;   /* of miniml_tally_length(schema->word_inputs) */
} miniml_raw_row;

/* Whether a schema's rows are better kept sparse. */
bool miniml_schema_is_sparse(const miniml_schema *schema);

/* The most entries that a value can add to a sparse row. */
size_t miniml_value_room(const miniml_column *column, const miniml_value *value);

/* Write a row's columns in the schema's `order`. */
void miniml_value_write(const miniml_column *column, const miniml_value *value,
                        miniml_raw_row *row);

#endif
