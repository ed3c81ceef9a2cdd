/* The presets, and the one table of options that drives checking, naming and saving. */
#ifndef MINIML_MODELS_OPTIONS_H
#define MINIML_MODELS_OPTIONS_H

#include "base/base.h"

#define MINIML_OPTION_TEXT_SIZE 192 /* holds any saved option's value */

/* Makes whole, checked options from the caller's, which may be of an older size, or NULL for those
 * of `preset`. */
miniml_status miniml_options_take(miniml_options *options, const miniml_options *given,
                                  miniml_preset preset, miniml_error *error);

/* Writes option `index` as miniml_options_set reads it; false if a model does not save it. */
bool miniml_options_text(const miniml_options *options, size_t index,
                         char text[MINIML_OPTION_TEXT_SIZE]);

/* Whether the layers are left to the fit. */
static inline bool miniml_options_choose_layers(const miniml_options *options) {
    return options->layer_count == 1 && options->layers[0] == 0;
}

miniml_kind miniml_options_kind(const miniml_options *options);

#endif
