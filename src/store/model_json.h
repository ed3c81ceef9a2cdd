/* A model's summary, options and checkpoint as JSON objects, out and back in. */
#ifndef MINIML_STORE_MODEL_JSON_H
#define MINIML_STORE_MODEL_JSON_H

#include "models/model.h"
#include "text/json.h"

/* Each writes members into an object that is already open. */
typedef void miniml_members(miniml_json_writer *json, const miniml_model *model);
void miniml_summary_write(miniml_json_writer *json, const miniml_model *model);
void miniml_options_write(miniml_json_writer *json, const miniml_model *model);
void miniml_checkpoint_write(miniml_json_writer *json, const miniml_model *model);

/* The whole object of miniml_model_print_json. */
void miniml_model_describe(miniml_buffer *out, const miniml_model *model);

/* Sets every saved field, and leaves the others at their defaults. */
miniml_status miniml_options_read(miniml_options *options, const miniml_json *object,
                                  miniml_error *error);

/* Shapes a new model, unless that takes more than `most_weights`, and fills its summary. */
miniml_status miniml_summary_read(miniml_model *model, const miniml_json *object,
                                  size_t most_weights, miniml_error *error);

/* Gives a shaped model its checkpoint, with zeroed arrays: the weights' mean too, if it `averages`.
 */
miniml_status miniml_checkpoint_read(miniml_model *model, const miniml_json *object, bool averages,
                                     miniml_error *error);

#endif
