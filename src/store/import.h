/* What the readers of other libraries' models share. Each leaves any model that it has made in
 * `model`, also when it fails. */
#ifndef MINIML_STORE_IMPORT_H
#define MINIML_STORE_IMPORT_H

#include "models/model.h"
#include "text/input.h"

/* A model with these layers, zeroed, of the kind that `options` give. The options come to describe
 * it, so that later fits can go on with it. */
miniml_status miniml_import_shape(miniml_model **model, const miniml_layer *layers, size_t depth,
                                  int scale, miniml_options *options, miniml_error *error);

miniml_status miniml_import_torch(miniml_model **model, miniml_input *input,
                                  const miniml_activation *activations, size_t count,
                                  miniml_options *options, miniml_error *error);

miniml_status miniml_import_fann(miniml_model **model, miniml_input *input, miniml_options *options,
                                 miniml_error *error);

#endif
