/* How a file's columns became a model's inputs, so that a later file is read as the first was. */
#ifndef MINIML_DATA_SCHEMA_H
#define MINIML_DATA_SCHEMA_H

#include "text/dress.h"
#include "text/names.h"

#define MINIML_MAX_COLUMNS ((size_t)1 << 20) /* of a table, .npy or FANN file */
#define MINIML_MAX_INPUTS ((size_t)1 << 22)  /* of a libsvm file, or a table made one-hot */
#define MINIML_MAX_NAME ((size_t)4096)       /* bytes in a column's name */

typedef enum miniml_role {
    MINIML_ROLE_IGNORED = 0,
    MINIML_ROLE_NUMBER = 1,   /* one input */
    MINIML_ROLE_CATEGORY = 2, /* one input for each category */
    MINIML_ROLE_TARGET = 3,
    MINIML_ROLE_ID = 4,
    MINIML_ROLE_WORDS = 5, /* one input for each bucket of hashed words */
    MINIML_ROLE_DATE = 6,  /* the inputs of each of its parts */
    MINIML_ROLE_WEIGHT = 7 /* saved as ignored, since a model needs none */
} miniml_role;

/* A date's parts, in the order of their inputs. */
enum {
    MINIML_DATE_TREND = 1, /* days since `earliest`, held within the training file's span */
    MINIML_DATE_YEAR = 2,  /* two waves */
    MINIML_DATE_WEEK = 4,  /* one input for each day */
    MINIML_DATE_DAY = 8,   /* two waves */
    MINIML_DATE_PARTS = 15
};

typedef struct miniml_dates {
    int parts;
    int day_first;            /* 1, 0, or MINIML_AUTO if no cell showed it */
    int64_t earliest, latest; /* seconds */
} miniml_dates;

typedef struct miniml_column {
    miniml_role role;
    float fill;          /* its first input in a missing cell: a median, or a date's mean; or 0 */
    size_t slot;         /* its place among the input columns, or among the targets */
    size_t input, width; /* the first input that it makes, and how many */
    bool lenient;        /* any word among its numbers is a missing cell */
    bool pooled;         /* one more input stands for every other category */
    miniml_names categories;
    miniml_dates dates;
    miniml_dress dress; /* of a number or a target */
} miniml_column;

typedef struct miniml_schema {
    size_t inputs;
    size_t word_inputs;  /* how many of the last inputs are counts of hashed words */
    int index_base;      /* of a libsvm file; otherwise MINIML_AUTO */
    size_t column_count; /* 0 for a libsvm file, whose indexes are the inputs */
    miniml_column *columns;
    miniml_names names;        /* one for each column, or none */
    miniml_names target_names; /* one for each target, or none */
    miniml_names labels;       /* the text of labels 0, 1, ... */
    bool number_labels;        /* the labels were whole numbers, and stand for themselves */

    /* From miniml_schema_order and miniml_schema_index. */
    size_t slot_count;
    size_t *slots; /* each input column's index in `columns` */
    size_t *order; /* the same, in the order of their inputs: the columns of words come last */
    miniml_names input_names; /* of all but the words, or none */
} miniml_schema;

static inline bool miniml_is_input(const miniml_column *column) {
    return column->role == MINIML_ROLE_NUMBER || column->role == MINIML_ROLE_CATEGORY ||
           column->role == MINIML_ROLE_WORDS || column->role == MINIML_ROLE_DATE;
}

static inline miniml_column *miniml_schema_slot(const miniml_schema *schema, size_t slot) {
    return &schema->columns[schema->slots[slot]];
}

/* R and pandas leave the column of row names unnamed. */
static inline bool miniml_schema_has_row_names(const miniml_schema *schema) {
    return schema->names.count && !miniml_names_get(&schema->names, 0).length;
}

/* A schema whose columns are all ignored; NULL if memory runs out. */
miniml_schema *miniml_schema_new(size_t column_count, const miniml_allocator *allocator);

/* False if memory runs out. */
bool miniml_column_copy(miniml_column *copy, const miniml_column *column,
                        const miniml_allocator *allocator);

/* Lists the input columns, once each has its slot. Fails unless the slots count up from 0. */
miniml_status miniml_schema_order(miniml_schema *schema, miniml_error *error);

/* Then counts and names the inputs, once the columns have their categories, parts or buckets. */
miniml_status miniml_schema_index(miniml_schema *schema, const miniml_allocator *allocator,
                                  miniml_error *error);

/* Forgets the names of the targets and labels, for `count` that did not come from the file. A later
 * file may still hold them in the same columns, as numbers, if those are as many. */
void miniml_schema_retarget(miniml_schema *schema, size_t count, bool labels);

/* The column that has this name or number from 1, or else a name alike it; or MINIML_NOWHERE. */
size_t miniml_schema_find(const miniml_schema *schema, miniml_text name);

size_t miniml_schema_count(const miniml_schema *schema, miniml_role role);

/* Every call below accepts a NULL schema, which is that of data that came from no file. */
miniml_status miniml_schema_copy(miniml_schema **copy, const miniml_schema *schema,
                                 const miniml_allocator *allocator, miniml_error *error);
void miniml_schema_free(miniml_schema *schema);

/* The lowest version of the model format that holds the schema. */
int miniml_schema_version(const miniml_schema *schema);

/* Each is NULL where there is no such name. A one-hot input is named "column=category". */
const char *miniml_schema_input_name(const miniml_schema *schema, size_t input);
const char *miniml_schema_label_name(const miniml_schema *schema, int label);
const char *miniml_schema_target_name(const miniml_schema *schema, size_t target);

/* The index in `columns` of the one that an input comes from; MINIML_NOWHERE if it has none. */
size_t miniml_schema_column_of(const miniml_schema *schema, size_t input);

/* The median that stands in for an input's missing cells; 0 if it is one-hot or there is none. */
float miniml_schema_fill(const miniml_schema *schema, size_t input);

/* Fails if data with schema `found` would mean something else to a model that has `expected`: other
 * inputs or, if `labels` is set, labels numbered otherwise. A NULL schema agrees with any. */
miniml_status miniml_schema_agree(const miniml_schema *expected, const miniml_schema *found,
                                  bool labels, miniml_error *error);

#endif
