/* A model as one C header: what the user calls, and then a row's way from its scaling, through the
 * members, to the head. */
#include "export/header.h"

#include "export/export.h"
#include "export/header_text.h"
#include "export/quantize.h"
#include "models/options.h"
#include "store/model_file.h"

#include <float.h>

static void emit(miniml_header *h, const char *text) {
    miniml_source_text(&h->source, text);
}

/* Writes a part in the arithmetic of the moment. */
static void emit_part(miniml_header *h, void floats(miniml_header *),
                      void integers(miniml_header *)) {
    (h->source.integer ? integers : floats)(h);
}

static void define(miniml_header *h, const char *name, size_t number) {
    miniml_source_format(&h->source, "#define @_%s %zu\n", name, number);
}

/* ---- What the user calls and reads ---- */

/* The checksum is in the guard, so two different models of one name clash instead of one silently
 * standing in for the other. */
static void emit_opening(miniml_header *h, const char *checksum) {
    const miniml_summary *summary = &h->model->summary;
    miniml_source_format(&h->source, "/* Exported by miniml: %s %zu",
                         miniml_kind_name(summary->kind), summary->inputs);
    for (size_t i = 0; i < summary->layer_count; i++)
        miniml_source_format(&h->source, "-%zu", summary->layers[i].outputs);
    emit(h, ". C99 or C++, with no library and no allocation.\n"
            " * Give inputs in their own units; the scaling is inside. */\n");
    for (int i = 0; i < 2; i++)
        miniml_source_format(&h->source, "#%s @_H_%.*s%s\n", i ? "define" : "ifndef",
                             MINIML_CHECKSUM_DIGITS, checksum, h->decimals ? "_INT8" : "");
    emit(h, "\n");
    emit(h, opening_text);
}

static void emit_names(miniml_header *h, const char *declaration, size_t count,
                       const char *name_of(const miniml_schema *, size_t), const char *stem) {
    emit(h, declaration);
    for (size_t i = 0; i < count; i++) {
        char numbered[32];
        (void)snprintf(numbered, sizeof numbered, "%s_%zu", stem, i + 1);
        const char *name = name_of(h->model->schema, i);
        miniml_source_string(&h->source, name ? name : numbered);
    }
    emit(h, count ? "" : "NULL");
    miniml_source_end(&h->source);
}

static void emit_labels(miniml_header *h) {
    const miniml_head *head = &h->model->head;
    if (head->classes[0] < -INT16_MAX || head->classes[head->class_count - 1] > INT16_MAX)
        emit(h, "typedef char $_labels_need_a_32_bit_int[sizeof(int) >= 4 ? 1 : -1];\n");
    emit(h, "@_STATIC const int $_labels[@_OUTPUTS] = {");
    for (size_t i = 0; i < head->class_count; i++)
        miniml_source_integer(&h->source, head->classes[i]);
    miniml_source_end(&h->source);
    emit(h, "@_STATIC const char *const $_label_names[@_OUTPUTS] = {");
    for (size_t i = 0; i < head->class_count; i++) {
        char number[16];
        (void)snprintf(number, sizeof number, "%d", head->classes[i]);
        const char *name = miniml_model_label_name(h->model, head->classes[i]);
        miniml_source_string(&h->source, name ? name : number);
    }
    miniml_source_end(&h->source);
}

/* A fit records only those that it had the rows for. */
static void emit_thresholds(miniml_header *h, double factor) {
    const double *thresholds = h->model->summary.thresholds;
    size_t count = 0;
    while (count < MINIML_COUNT(h->model->summary.thresholds) &&
           fabs(thresholds[count]) <= (double)FLT_MAX)
        count++;
    if (!h->source.integer)
        miniml_source_format(&h->source, "#define @_THRESHOLDS %zu\n\n", count);
    if (count == 0)
        return;
    emit(h,
         "/* The 50th, 99th and 99.9th percentile of $_error~, as far as the fit could tell. */\n"
         "@_STATIC const ^ $_thresholds~[@_THRESHOLDS] = {");
    for (size_t i = 0; i < count; i++)
        miniml_source_number(&h->source, (float)(thresholds[i] * factor));
    miniml_source_end(&h->source);
}

static void emit_interface(miniml_header *h) {
    const miniml_model *model = h->model;
    const size_t outputs = miniml_model_width(model, MINIML_OUTPUT_ANSWER);
    const size_t hashed = model->schema ? model->schema->word_inputs : 0;
    define(h, "INPUTS", model->input.width);
    define(h, "OUTPUTS", outputs);
    emit(h, "\n");
    emit(h, model->head.class_count        ? classifier_calls_text
            : miniml_model_has_code(model) ? coder_calls_text
                                           : regressor_calls_text);

    emit(h, "/* The inputs in order. One named column=category is 1 for that category, else 0.");
    emit(h,
         hashed ? "\n * The last are counts of hashed words, whose names are NULL. */\n" : " */\n");
    emit_names(h, "@_STATIC const char *const $_input_names[@_INPUTS] = {",
               model->input.width - hashed, miniml_schema_input_name, "input");
    if (model->head.class_count)
        emit_labels(h);
    else if (miniml_model_has_code(model))
        emit_thresholds(h, 1);
    else
        emit_names(h, "@_STATIC const char *const $_output_names[@_OUTPUTS] = {", outputs,
                   miniml_schema_target_name, "value");
}

static void emit_integer_interface(miniml_header *h) {
    const miniml_model *model = h->model;
    const size_t numbers = miniml_transform_numbers(&model->input);
    emit(h, integer_calls_text);
    emit(h, "@_STATIC const int8_t $_input_decimals[@_INPUTS] = {");
    for (size_t i = 0; i < miniml_max(numbers, 1); i++)
        miniml_source_integer(&h->source, h->decimals[i]);
    miniml_source_end(&h->source);
    if (model->head.class_count) {
        emit(h, classifier_integer_calls_text);
    } else if (miniml_model_has_code(model)) {
        emit(h, coder_integer_calls_text);
        emit_thresholds(h, 1 / miniml_transform_error_unit(&model->input));
    } else {
        emit(h, regressor_integer_calls_text);
        emit(h, "@_STATIC const int8_t $_output_decimals[@_OUTPUTS] = {");
        for (size_t j = 0; j < model->head.units; j++)
            miniml_source_integer(&h->source, miniml_target_decimals(&model->head.target, j));
        miniml_source_end(&h->source);
    }
}

/* ---- Sizes and routines ---- */

static void emit_sizes(miniml_header *h) {
    const miniml_network *network = &h->model->network;
    define(h, "NUMBERS", miniml_transform_numbers(&h->model->input));
    define(h, "FEATURES", network->layers[0].inputs);
    define(h, "UNITS", h->model->head.units);
    define(h, "MEMBERS", network->members);
    if (network->curves.inputs)
        define(h, "SQUASH", MINIML_SQUASH);
    emit(h, "\n");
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
    emit(h, used[MINIML_ACTIVATION_RELU] ? relu_text : "");
    emit(h, classifier ? largest_text : "");
    emit(h, classifier ? softmax_text : "");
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
    define(h, "CURVED", network->curves.count);
    define(h, "KNOTS", knots);
    emit(h, "\n");
    emit_part(h, miniml_floats_curves, miniml_integers_curves);
    emit(h, curves_text);
}

/* A function that runs a member's layers from `begin` up to `end`. Layer i turns x<i> into
 * x<i + 1>. The very last leaves its sums, for the head. */
static void emit_layers(miniml_header *h, const char *name, size_t begin, size_t end) {
    const miniml_network *network = &h->model->network;
    const bool curved = network->curves.count > 0;
    miniml_source_format(&h->source,
                         "static inline void $_%s_layers~(size_t member, %s^ *x%zu, ^ *x%zu) {\n",
                         name, curved ? "" : "const ", begin, end);
    emit(h, curved ? "    $_curves~(member, x0);\n" : "");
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
    emit(h, "}\n\n");
}

static bool is_bounded(const miniml_transform *input) {
    return input->lows && miniml_transform_numbers(input) > 0;
}

/* Opens a function from the scaled row `x`, which it uses up, to `y`. */
static void emit_entry(miniml_header *h, const char *name, size_t end) {
    emit_layers(h, name, 0, end);
    miniml_source_format(&h->source, "static inline void $_%s~(^ *x, ^ *y) {\n", name);
    emit(h, is_bounded(&h->model->input) ? bound_text : "");
    emit(h, h->model->network.curves.inputs ? squash_inputs_text : "");
}

/* $_network gives the members' mean sums. A model with a code has $_encoder and $_decoder. */
static void emit_network(miniml_header *h) {
    const miniml_model *model = h->model;
    if (is_bounded(&model->input))
        emit_bounds(h);
    if (model->network.curves.count)
        emit_curves(h);
    emit_part(h, miniml_floats_layers, miniml_integers_layers);
    if (miniml_model_has_code(model)) {
        emit_entry(h, "encoder", model->encoder_layers);
        emit(h, "    $_encoder_layers~(0, x, y);\n}\n\n");
        emit_layers(h, "decoder", model->encoder_layers, model->network.depth);
        emit(h, "static inline void $_decoder~(const ^ *x, ^ *y) {\n"
                "    $_decoder_layers~(0, x, y);\n");
        emit_activation(h, model->head.activation, "y", model->head.units);
    } else {
        emit_entry(h, "network", model->network.depth);
        emit(h, model->network.members > 1 ? mean_text : "    $_network_layers~(0, x, y);\n");
    }
    emit(h, "}\n\n");
}

/* One of those functions for floats, by way of the one for integers. */
static void emit_conversion(miniml_header *h, const char *name, const char *inputs,
                            const char *room, const char *outputs) {
    miniml_source_format(&h->source,
                         "static inline void $_%s(const float *x, float *y) {\n"
                         "    int32_t from[@_%s], to[@_%s];\n"
                         "    $_to_integers(x, from, @_%s);\n"
                         "    $_%s_int(from, to);\n"
                         "    $_to_floats(to, y, @_%s);\n"
                         "}\n\n",
                         name, room, outputs, inputs, name, outputs);
}

static void emit_conversions(miniml_header *h) {
    if (miniml_model_has_code(h->model)) {
        emit_conversion(h, "encoder", "INPUTS", "INPUTS", "OUTPUTS");
        emit_conversion(h, "decoder", "OUTPUTS", "OUTPUTS", "INPUTS");
    } else {
        emit_conversion(h, "network", "INPUTS", "FEATURES", "UNITS");
    }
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
        emit(h, "    for (size_t j = 0; j < @_OUTPUTS; j++)\n        p[j] += $_ratio~(1, 1);\n");
    if (head->activation != MINIML_ACTIVATION_SOFTMAX)
        emit(h, "    $_share~(p, @_OUTPUTS);\n");
}

static void emit_calls(miniml_header *h) {
    const miniml_head *head = &h->model->head;
    if (head->class_count) {
        emit(h, classifier_opening_text);
        emit_probabilities(h);
        emit(h, classifier_closing_text);
        emit(h, h->source.integer ? "" : label_name_text);
        return;
    }
    emit_part(h, miniml_floats_unscale, miniml_integers_unscale);
    if (miniml_model_has_code(h->model)) {
        emit(h, coder_text);
        emit(h, h->source.integer ? "" : decode_text);
    } else {
        emit(h, regressor_opening_text);
        emit_activation(h, head->activation, "values", head->units);
        emit(h, regressor_closing_text);
    }
}

/* An integer header's float calls scale and answer in floats, around its integer network. */
static void emit_arithmetic(miniml_header *h, bool integer) {
    h->source.integer = integer;
    emit_routines(h);
    emit_part(h, miniml_floats_scale, miniml_integers_scale);
    if (h->decimals && !integer)
        emit_conversions(h);
    else
        emit_network(h);
    emit_calls(h);
}

miniml_status miniml_export_header(miniml_buffer *out, miniml_header *h, const char *file_name,
                                   miniml_error *error) {
    char checksum[MINIML_CHECKSUM_DIGITS];
    MINIML_TRY(miniml_model_checksum(h->model, checksum, error));
    h->source = miniml_source_start(out, file_name);
    emit_opening(h, checksum);
    emit_interface(h);
    if (h->source.overlong)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "a column's name or a label is past C's limit of %d bytes",
                           MINIML_LONGEST_LITERAL);
    h->source.integer = h->decimals != NULL;
    if (h->decimals)
        emit_integer_interface(h);
    emit(h, flash_text);
    emit_sizes(h);
    if (h->decimals)
        emit_arithmetic(h, true);
    emit_arithmetic(h, false);
    emit(h, "#endif\n");
    return MINIML_OK;
}
