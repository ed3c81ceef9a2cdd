/* A model as one C header: after its interface, a row's way from its scaling, through the
 * members, to the head. */
#include "export/header.h"

#include "export/export.h"
#include "export/header_text.h"
#include "export/quantize.h"
#include "models/options.h"

/* Writes a part in the arithmetic of the moment. */
static void emit_part(miniml_header *h, void floats(miniml_header *),
                      void integers(miniml_header *)) {
    (h->source.integer ? integers : floats)(h);
}

/* ---- Sizes and routines ---- */

static void emit_sizes(miniml_header *h) {
    const miniml_network *network = &h->model->network;
    miniml_header_define(h, "NUMBERS", miniml_transform_numbers(&h->model->input));
    miniml_header_define(h, "FEATURES", network->layers[0].inputs);
    miniml_header_define(h, "UNITS", h->model->head.units);
    miniml_header_define(h, "MEMBERS", network->members);
    if (network->curves.inputs)
        miniml_header_define(h, "SQUASH", MINIML_SQUASH);
    miniml_header_text(h, "\n");
}

/* Only those that the model can use. */
static void emit_routines(miniml_header *h) {
    const miniml_model *model = h->model;
    bool used[MINIML_ACTIVATION_EXP + 1] = {false};
    for (size_t i = 0; i < model->network.depth; i++)
        used[model->network.layers[i].activation] = true;
    const bool classifier = model->head.class_count > 0, words = model->input.words > 0;
    const bool squashes = model->network.curves.inputs > 0;
    const bool sigmoid = used[MINIML_ACTIVATION_SIGMOID] || used[MINIML_ACTIVATION_TANH];
    const bool needed[MINIML_ROUTINES] = {[MINIML_ROUTINE_BASICS] = true,
                                          [MINIML_ROUTINE_DECAY] =
                                              classifier || sigmoid || used[MINIML_ACTIVATION_EXP],
                                          [MINIML_ROUTINE_ROOT] = words || squashes,
                                          [MINIML_ROUTINE_LOG] = words,
                                          [MINIML_ROUTINE_WORDS] = words,
                                          [MINIML_ROUTINE_SQUASH] = squashes,
                                          [MINIML_ROUTINE_SIGMOID] = sigmoid,
                                          [MINIML_ROUTINE_TANH] = used[MINIML_ACTIVATION_TANH],
                                          [MINIML_ROUTINE_EXP] = used[MINIML_ACTIVATION_EXP],
                                          [MINIML_ROUTINE_SHARE] = classifier};
    for (int routine = 0; routine < MINIML_ROUTINES; routine++)
        if (needed[routine])
            (h->source.integer ? miniml_integers_routine
                               : miniml_floats_routine)(h, (miniml_routine)routine);
    miniml_header_text(h, used[MINIML_ACTIVATION_RELU] ? relu_text : "");
    miniml_header_text(h, classifier ? largest_text : "");
    miniml_header_text(h, classifier ? softmax_text : "");
}

static void emit_activation(miniml_header *h, int activation, const char *cells, size_t count) {
    if (activation != MINIML_ACTIVATION_LINEAR)
        miniml_source_format(&h->source, "    $_%s~(%s, %zu);\n",
                             miniml_options_word("output_activation", activation), cells, count);
}

/* ---- The network ---- */

static void emit_bounds(miniml_header *h) {
    const miniml_transform *input = &h->model->input;
    for (int upper = 0; upper < 2; upper++) {
        miniml_source_array(&h->source, "^", upper ? "highs" : "lows");
        for (size_t i = 0; i < miniml_transform_numbers(input); i++)
            miniml_source_number(&h->source, miniml_fold_bound(input, i, upper));
        miniml_source_end(&h->source);
    }
}

/* The knots, which all curves of an input share, or else every member's heights. */
static void emit_points(miniml_header *h, bool heights) {
    const miniml_network *network = &h->model->network;
    const size_t curves = 2 * network->curves.count;
    const char *integers = heights ? "int8_t" : "int16_t";
    miniml_source_array(&h->source, h->source.integer ? integers : "float",
                        heights ? "heights" : "knots");
    for (size_t i = 0; i < (heights ? network->members * curves : curves / 2); i++) {
        miniml_points points = miniml_fold_curve(network, i / curves, i % curves);
        const float *cells = heights ? points.heights : points.knots;
        if (h->source.integer)
            miniml_quantize_curve(&points);
        for (size_t k = 0; k < points.count; k++)
            if (h->source.integer)
                miniml_source_integer(&h->source, (int)cells[k]);
            else
                miniml_source_float(&h->source, cells[k]);
    }
    miniml_source_end(&h->source);
}

static void emit_curves(miniml_header *h) {
    const miniml_network *network = &h->model->network;
    size_t knots = 0;
    miniml_source_array(&h->source, "int32_t", "curved");
    for (size_t c = 0; c < network->curves.count; c++)
        miniml_source_integer(&h->source, network->curves.columns[c]);
    miniml_source_end(&h->source);
    miniml_source_array(&h->source, "int8_t", "knot_counts");
    for (size_t c = 0; c < network->curves.count; c++) {
        const size_t count = miniml_fold_curve(network, 0, c).count;
        miniml_source_integer(&h->source, (int64_t)count);
        knots += count;
    }
    miniml_source_end(&h->source);
    miniml_header_define(h, "CURVED", network->curves.count);
    miniml_header_define(h, "KNOTS", knots);
    miniml_header_text(h, "\n");
    emit_points(h, false);
    emit_points(h, true);
    emit_part(h, miniml_floats_curves, miniml_integers_curves);
    miniml_header_text(h, curves_text);
}

/* A function that runs a member's layers from `begin` up to `end`. Layer i turns x<i> into
 * x<i + 1>. The very last leaves its sums, for the head. */
static void emit_layers(miniml_header *h, const char *name, size_t begin, size_t end) {
    const miniml_network *network = &h->model->network;
    const bool curved = network->curves.count > 0;
    miniml_source_format(&h->source,
                         "static inline void $_%s_layers~(size_t member, %s^ *x%zu, ^ *x%zu) {\n",
                         name, curved ? "" : "const ", begin, end);
    miniml_header_text(h, curved ? "    $_curves~(member, x0);\n" : "");
    for (size_t i = begin; i < end; i++) {
        const miniml_layer *layer = &network->layers[i];
        char cells[24];
        (void)snprintf(cells, sizeof cells, "x%zu", i + 1);
        if (i + 1 < end)
            miniml_source_format(&h->source, "    ^ %s[%zu];\n", cells, layer->outputs);
        miniml_source_format(&h->source,
                             "    $_dense~(member, x%zu, %zu, @_LAYER(%zu), %s, %zu);\n", i,
                             layer->inputs, i, cells, layer->outputs);
        if (i + 1 < network->depth)
            emit_activation(h, layer->activation, cells, layer->outputs);
    }
    miniml_header_text(h, "}\n\n");
}

static bool is_bounded(const miniml_transform *input) {
    return input->lows && miniml_transform_numbers(input) > 0;
}

/* Opens a function from the scaled row `x`, which it uses up, to `y`. */
static void emit_entry(miniml_header *h, const char *name, size_t end) {
    emit_layers(h, name, 0, end);
    miniml_source_format(&h->source, "static inline void $_%s~(^ *x, ^ *y) {\n", name);
    miniml_header_text(h, is_bounded(&h->model->input) ? bound_text : "");
    miniml_header_text(h, h->model->network.curves.inputs ? squash_inputs_text : "");
}

static void emit_measure(miniml_header *h) {
    const miniml_model *model = h->model;
    const bool by_factors = miniml_fold_whitens_by_factors(model);
    if (by_factors) {
        miniml_source_array(&h->source, "^", "whitening");
        for (size_t m = 0; m < model->network.members; m++)
            for (size_t i = 0; i < model->input.width; i++)
                miniml_source_number(&h->source, miniml_fold_factor(model, m, i));
        miniml_source_end(&h->source);
    }
    miniml_header_text(h, measure_opening_text);
    miniml_header_text(h, is_bounded(&model->input) ? bound_text : "");
    miniml_header_text(h, residual_text);
    if (by_factors)
        miniml_header_text(h, whitening_factors_text);
    else
        miniml_source_format(
            &h->source,
            "        $_dense~(member, misses, @_INPUTS, @_LAYER(%zu), white, @_INPUTS);\n",
            model->network.depth);
    miniml_header_text(h, measure_closing_text);
}

/* $_network gives the members' mean sums, and a detector's $_measure its error. A model with a code
 * has $_encoder and $_decoder instead. */
static void emit_network(miniml_header *h) {
    const miniml_model *model = h->model;
    if (is_bounded(&model->input))
        emit_bounds(h);
    if (model->network.curves.count)
        emit_curves(h);
    emit_part(h, miniml_floats_layers, miniml_integers_layers);
    if (miniml_header_encodes(model)) {
        emit_entry(h, "encoder", model->encoder_layers);
        miniml_header_text(h, "    $_encoder_layers~(0, x, y);\n}\n\n");
        emit_layers(h, "decoder", model->encoder_layers, model->network.depth);
        miniml_header_text(h, "static inline void $_decoder~(const ^ *x, ^ *y) {\n"
                              "    $_decoder_layers~(0, x, y);\n");
        emit_activation(h, model->head.activation, "y", model->head.units);
    } else {
        emit_entry(h, "network", model->network.depth);
        miniml_header_text(h, model->network.members > 1 ? mean_text
                                                         : "    $_network_layers~(0, x, y);\n");
    }
    miniml_header_text(h, "}\n\n");
    if (miniml_model_detects(model))
        emit_measure(h);
}

/* One of those functions for floats, by way of the one for integers. */
static void emit_conversion(miniml_header *h, const char *name, size_t inputs, size_t room,
                            size_t outputs) {
    miniml_source_format(&h->source,
                         "static inline void $_%s(const float *x, float *y) {\n"
                         "    int32_t from[%zu], to[%zu];\n"
                         "    $_to_integers(x, from, %zu);\n"
                         "    $_%s_int(from, to);\n"
                         "    $_to_floats(to, y, %zu);\n"
                         "}\n\n",
                         name, room, outputs, inputs, name, outputs);
}

static void emit_conversions(miniml_header *h) {
    const miniml_model *model = h->model;
    const size_t width = model->input.width;
    if (miniml_header_encodes(model)) {
        const size_t code = miniml_model_width(model, MINIML_OUTPUT_ANSWER);
        emit_conversion(h, "encoder", width, width, code);
        emit_conversion(h, "decoder", code, code, width);
    } else {
        emit_conversion(h, "network", width, model->network.layers[0].inputs, model->head.units);
    }
    if (miniml_model_detects(model))
        miniml_header_text(h, measure_conversion_text);
}

/* ---- The head ---- */

static void emit_probabilities(miniml_header *h) {
    const miniml_head *head = &h->model->head;
    if (head->units == 1) {
        miniml_source_format(&h->source, "    p[1] = %d * p[0];\n    p[0] = 0;\n",
                             (int)miniml_fold_gain(head));
        emit_activation(h, MINIML_ACTIVATION_SOFTMAX, "p", head->class_count);
        return;
    }
    emit_activation(h, head->activation, "p", head->units);
    if (head->activation == MINIML_ACTIVATION_TANH)
        miniml_header_text(
            h, "    for (size_t j = 0; j < @_OUTPUTS; j++)\n        p[j] += $_ratio~(1, 1);\n");
    if (head->activation != MINIML_ACTIVATION_SOFTMAX)
        miniml_header_text(h, "    $_share~(p, @_OUTPUTS);\n");
}

static void emit_calls(miniml_header *h) {
    const miniml_head *head = &h->model->head;
    if (head->class_count) {
        miniml_header_text(h, classifier_opening_text);
        emit_probabilities(h);
        miniml_header_text(h, classifier_closing_text);
        miniml_header_text(h, head->threshold > 0
                                  ? "    return $_labels[p[1] >= $_threshold~];\n}\n\n"
                                  : "    return $_labels[$_largest~(p, @_OUTPUTS)];\n}\n\n");
        miniml_header_text(h, h->source.integer ? "" : label_name_text);
        return;
    }
    if (miniml_model_detects(h->model)) {
        miniml_header_text(h, detector_text);
        miniml_header_text(h, h->source.integer ? "" : detector_reconstruct_text);
    } else if (miniml_header_encodes(h->model)) {
        miniml_header_text(h, coder_text);
        miniml_header_text(h, h->source.integer ? "" : decode_text);
    } else {
        miniml_header_text(h, regressor_opening_text);
        emit_activation(h, head->activation, "values", head->units);
        miniml_header_text(h, regressor_closing_text);
    }
}

/* An integer header's float calls scale and answer in floats, around its integer network. */
static void emit_arithmetic(miniml_header *h, bool integer) {
    h->source.integer = integer;
    emit_routines(h);
    emit_part(h, miniml_floats_scale, miniml_integers_scale);
    if (h->model->head.class_count == 0)
        emit_part(h, miniml_floats_unscale, miniml_integers_unscale);
    if (h->decimals && !integer)
        emit_conversions(h);
    else
        emit_network(h);
    emit_calls(h);
}

miniml_status miniml_export_header(miniml_buffer *out, miniml_header *h, const char *file_name,
                                   miniml_error *error) {
    h->source = miniml_source_start(out, file_name);
    MINIML_TRY(miniml_header_interface(h, error));
    miniml_header_text(h, flash_text);
    emit_sizes(h);
    if (h->decimals)
        emit_arithmetic(h, true);
    emit_arithmetic(h, false);
    miniml_header_text(h, "#endif\n");
    return MINIML_OK;
}
