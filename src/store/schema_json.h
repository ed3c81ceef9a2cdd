/* A schema's saved form; docs/data-files.md lists its members. */
#ifndef MINIML_STORE_SCHEMA_JSON_H
#define MINIML_STORE_SCHEMA_JSON_H

#include "data/schema.h"
#include "text/json.h"

void miniml_schema_write(miniml_json_writer *json, const char *key, const miniml_schema *schema);

/* Fails with MINIML_ERROR_FORMAT unless `value` is a sound schema that makes `inputs` inputs. */
miniml_status miniml_schema_read(miniml_schema **schema, const miniml_json *value, size_t inputs,
                                 const miniml_allocator *allocator, miniml_error *error);

#endif
