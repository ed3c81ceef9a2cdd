/* How a file's columns became a model's inputs, so that a later file is read as the first was. */
#ifndef MINIML_NETWORK_SCHEMA_H
#define MINIML_NETWORK_SCHEMA_H

#include "base/base.h"

typedef struct miniml_schema miniml_schema;

/* Every call accepts a NULL schema, which is that of data that came from no file. */
miniml_status miniml_schema_copy(miniml_schema **copy, const miniml_schema *schema,
                                 const miniml_allocator *allocator, miniml_error *error);
void miniml_schema_free(miniml_schema *schema);

/* Each is NULL where there is no such name. A one-hot input is named "column=category". */
const char *miniml_schema_input_name(const miniml_schema *schema, size_t input);
const char *miniml_schema_label_name(const miniml_schema *schema, int label);
const char *miniml_schema_target_name(const miniml_schema *schema, size_t target);

/* The median that stands in for an input's missing cells; 0 if it is one-hot or there is none. */
float miniml_schema_fill(const miniml_schema *schema, size_t input);

/* Fails if data with schema `found` would mean something else to a model that has `expected`: other
 * inputs or, if `labels` is set, labels numbered otherwise. A NULL schema agrees with any. */
miniml_status miniml_schema_agree(const miniml_schema *expected, const miniml_schema *found,
                                  bool labels, miniml_error *error);

#endif
