/* The one struct behind every kind of model. */
#ifndef MINIML_MODELS_MODEL_H
#define MINIML_MODELS_MODEL_H

#include "data/schema.h"
#include "data/transform.h"
#include "network/network.h"
#include "train/checkpoint.h"

/* Every pointer is NULL or a block from the runtime's allocator, which miniml_model_free releases.
 *
 * A classifier of two classes has one output unit, high for the larger label, or two with softmax.
 * Otherwise it has one a class. Its probabilities are its outputs, mapped from [-1, 1] to [0, 1] if
 * they are tanh, with a single p read as (1 - p, p), and several that are not softmax divided by
 * their sum (or all equal if that is 0). The first largest probability wins. */
struct miniml_model {
    miniml_runtime runtime;
    miniml_options options; /* whole and checked, with no pointers to text */
    miniml_summary summary; /* owns `classes`, `history` and `stages` */
    miniml_network network; /* of depth 0 until fitted */
    miniml_transform input;
    miniml_transform target; /* a regressor's; of width 0 otherwise */
    miniml_schema *schema;
    miniml_checkpoint checkpoint;
    miniml_model *encoder; /* what new fits are stacked on; not saved */
};

/* Gives a new model zeroed layers, transforms that change nothing (the target's is of kind
 * standard) and, for a classifier, room for `class_count` labels, numbered from 0. It sets the
 * summary's shape, and fails if that shape does not suit the model's kind. */
miniml_status miniml_model_shape(miniml_model *model, const miniml_layer *layers, size_t depth,
                                 size_t encoder_layers, int scale, size_t class_count,
                                 miniml_error *error);

/* Fails unless `model` is non-NULL and has weights. */
miniml_status miniml_model_check_fitted(const miniml_model *model, miniml_error *error);

/* Each kind's handle is the model itself, under another name. */
static inline void *miniml_handle(const void *model) {
    return miniml_unconst(model);
}

/* As miniml_model_create, with `options` that must be NULL or of this kind. */
miniml_status miniml_model_create_as(miniml_model **model, miniml_kind kind,
                                     const miniml_options *options, miniml_error *error);

/* An unfitted model with the runtime and options of `model`, and no encoder. */
miniml_status miniml_model_blank(miniml_model **blank, const miniml_model *model,
                                 miniml_error *error);

/* Gives a blank model copies of the first `depth` layers, transforms, classes and schema of
 * another.
 */
miniml_status miniml_model_copy_layers(miniml_model *copy, const miniml_model *model, size_t depth,
                                       miniml_error *error);

/* The place of a label among a classifier's classes; class_count if it has none. */
size_t miniml_model_class_of(const miniml_model *model, int label);
miniml_status miniml_model_check_label(const miniml_model *model, int label, size_t row,
                                       miniml_error *error);

/* "classifier", "regressor", "autoencoder" or "pca". */
const char *miniml_kind_name(int kind);

#endif
