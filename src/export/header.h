/* What header.c, which lays out an exported header, asks of the files beside it. */
#ifndef MINIML_EXPORT_HEADER_H
#define MINIML_EXPORT_HEADER_H

#include "export/fold.h"
#include "export/source.h"

typedef struct miniml_header {
    miniml_source source;
    const miniml_model *model;
    float *cells; /* room for the model's largest tensor */

    /* Both are NULL for a header of floats. */
    const int8_t *decimals; /* of each input */
    int8_t *bytes;          /* room for the largest layer */
} miniml_header;

static inline void miniml_header_text(miniml_header *h, const char *text) {
    miniml_source_text(&h->source, text);
}

static inline void miniml_header_define(miniml_header *h, const char *name, size_t number) {
    miniml_source_format(&h->source, "#define @_%s %zu\n", name, number);
}

/* Whether the header has calls for a code. */
static inline bool miniml_header_encodes(const miniml_model *model) {
    return miniml_model_has_code(model) && !miniml_model_detects(model);
}

/* Writes all that the user calls and reads. */
miniml_status miniml_header_interface(miniml_header *h, miniml_error *error);

/* The functions that a header may need, in an order in which each follows those that it calls. */
typedef enum miniml_routine {
    MINIML_ROUTINE_BASICS,
    MINIML_ROUTINE_DECAY,
    MINIML_ROUTINE_ROOT,
    MINIML_ROUTINE_LOG,
    MINIML_ROUTINE_WORDS,
    MINIML_ROUTINE_SQUASH,
    MINIML_ROUTINE_SIGMOID,
    MINIML_ROUTINE_TANH,
    MINIML_ROUTINE_EXP,
    MINIML_ROUTINE_SHARE,
    MINIML_ROUTINES
} miniml_routine;

/* Each writes a part of the header in floats: a routine's text; $_scale; $_unscale and, for a model
 * with a code, $_add_squares; $_dense and the layers' arrays; $_knot and $_between.
 */
void miniml_floats_routine(miniml_header *header, miniml_routine routine);
void miniml_floats_scale(miniml_header *header);
void miniml_floats_unscale(miniml_header *header);
void miniml_floats_layers(miniml_header *header);
void miniml_floats_curves(miniml_header *header);

/* The same in integers, where a model with a code has no $_unscale. */
void miniml_integers_routine(miniml_header *header, miniml_routine routine);
void miniml_integers_scale(miniml_header *header);
void miniml_integers_unscale(miniml_header *header);
void miniml_integers_layers(miniml_header *header);
void miniml_integers_curves(miniml_header *header);

#endif
