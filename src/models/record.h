/* One row that was given by its columns' names. */
#ifndef MINIML_MODELS_RECORD_H
#define MINIML_MODELS_RECORD_H

#include "data/values.h"
#include "models/model.h"

struct miniml_record {
    const miniml_model *model;
    size_t columns, inputs; /* of the model's schema, when the record was made */
    bool has_row;
    miniml_value *values; /* for each column; one of words points to the caller's text */
    const char **names;   /* for each column, its field's, as the caller gave it; or NULL */
    size_t *guesses;      /* for each field, the column that was in its place the last time */
    miniml_raw_row raw;
    void *scratch;
    void *memory; /* that all of those are in */
};

/* The raw row, for any call that takes one. Fails unless the last miniml_record_set succeeded. */
miniml_status miniml_record_row(const miniml_record *record, miniml_row *row, miniml_error *error);

#endif
