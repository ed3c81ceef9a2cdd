/* The one struct behind every kind of model. */
#ifndef MINIML_MODELS_MODEL_H
#define MINIML_MODELS_MODEL_H

#include "data/dataset.h"
#include "models/precision.h"
#include "network/head.h"
#include "network/network.h"
#include "train/checkpoint.h"

/* Every pointer is NULL or a block from the runtime's allocator, which miniml_model_free releases.
 */
struct miniml_model {
    miniml_runtime runtime;
    miniml_options options; /* whole and checked, with no pointers to text */

    /* A row goes through these in turn. Until the model is fitted, only the head's kind is set. */
    miniml_schema *schema;
    miniml_transform input;
    miniml_network network;
    size_t encoder_layers; /* how many of the first layers make a code */
    miniml_head head;
    miniml_precision precision; /* a detector's */

    /* With a code, the errors that its thresholds come from; see thresholds.h. */
    float *held_out_errors;
    size_t held_out_count;

    size_t training_rows; /* that it was prepared or fitted on, which a stream's plan suits */
    miniml_checkpoint checkpoint;
    miniml_model *encoder; /* what new fits are stacked on; not saved */

    /* For the user, and never for an answer. It owns `history` and `stages`. */
    miniml_summary summary;
};

/* What it takes to allocate a model. */
typedef struct miniml_architecture {
    const miniml_layer *layers;
    size_t depth, encoder_layers;
    size_t class_count;
    int scale;                   /* a miniml_scale */
    size_t members;              /* 0 for 1 */
    const miniml_curves *curves; /* or NULL */
} miniml_architecture;

/* Gives a new model zeroed layers, a plain head and, unless it has one, a transform that changes
 * nothing. Fails if the architecture does not suit the model's kind. */
miniml_status miniml_model_shape(miniml_model *model, const miniml_architecture *architecture,
                                 miniml_error *error);

/* Brings the summary's account of the model's shape up to date. */
void miniml_model_summarize(miniml_model *model);

/* Strikes from the summary the figures that were measured on other weights. */
void miniml_model_forget_scores(miniml_model *model);

/* The same, but for an autoencoder's thresholds, which a partial fit keeps current. */
void miniml_model_forget_fit(miniml_model *model);

/* Whether it is an autoencoder that gives no code, and weighs its members' residuals. */
static inline bool miniml_model_detects(const miniml_model *model) {
    return model->options.preset == MINIML_PRESET_DETECTOR;
}

#define MINIML_NO_CODE                                                                             \
    "a detector has no code; for one, fit an autoencoder with the option \"layers\""

/* Whether its last layer rebuilds its inputs from a code. */
static inline bool miniml_model_has_code(const miniml_model *model) {
    return !miniml_is_supervised(model->head.kind);
}

/* Whether a fit leaves out the rows whose targets are far from the rest. */
static inline bool miniml_model_screens_targets(const miniml_model *model) {
    return model->head.kind == MINIML_KIND_REGRESSOR && model->options.scale == MINIML_AUTO;
}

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

/* Gives a blank model copies of all that another's answers come from, up to `depth` layers. */
miniml_status miniml_model_copy_layers(miniml_model *copy, const miniml_model *model, size_t depth,
                                       miniml_error *error);

/* "classifier", "regressor", "autoencoder" or "pca". */
const char *miniml_kind_name(int kind);

#endif
