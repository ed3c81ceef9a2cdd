/* A model as one C header. Users' text goes only into string literals, never into comments. */
#include "export/export.h"

#include "export/header_text.h"
#include "models/options.h"
#include "store/model_file.h"
#include "text/number.h"

#include <math.h>
#include <string.h>

enum { MAX_LITERAL = 4095, NUMBERS_A_LINE = 6 }; /* the first is C99's limit */

typedef struct header {
    miniml_buffer *out;
    const miniml_model *model;
    float *cells;
    char name[96];
    bool overlong; /* a string is past MAX_LITERAL */
} header;

static bool is_digit(int c) {
    return c >= '0' && c <= '9';
}

/* "Tumours v2.h" gives Tumours_v2. Bytes past ASCII become hex, so that such names stay apart. */
static void make_name(header *h, const char *file_name) {
    size_t size = (size_t)snprintf(h->name, sizeof h->name, "model_");
    const size_t start = size, length = strlen(file_name) - strlen(".h");
    for (size_t i = 0; i < length && size + 3 <= sizeof h->name; i++) {
        const unsigned char c = (unsigned char)file_name[i];
        if (c >= 0x80)
            size += (size_t)snprintf(h->name + size, 3, "%02x", c);
        else if (is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'))
            h->name[size++] = (char)c;
        else if (h->name[size - 1] != '_')
            h->name[size++] = '_';
    }
    size -= h->name[size - 1] == '_';
    h->name[size] = '\0';
    if (size > start && !is_digit(h->name[start]))
        memmove(h->name, h->name + start, size - start + 1);
}

/* Writes `text` with the header's name for each `$`, and in capitals for each `@`. */
static void emit(const header *h, const char *text) {
    for (; *text; text++) {
        if (*text != '$' && *text != '@') {
            miniml_buffer_char(h->out, *text);
            continue;
        }
        for (const char *c = h->name; *c; c++)
            miniml_buffer_char(h->out, (char)(*text == '@' && *c >= 'a' ? *c - 'a' + 'A' : *c));
    }
}

/* The same, around a number. */
static void emit_number(const header *h, const char *before, size_t number, const char *after) {
    emit(h, before);
    miniml_buffer_unsigned(h->out, number);
    emit(h, after);
}

static void emit_float(const header *h, float value) {
    char text[MINIML_NUMBER_SIZE + 3];
    size_t length = miniml_print_float(text, value);
    if (!strpbrk(text, ".e"))
        text[length++] = '.';
    text[length++] = 'f';
    miniml_buffer_add(h->out, text, length);
}

/* Ends an array's declaration with the transpose of a rows x columns matrix. */
static void emit_cells(const header *h, const float *cells, size_t rows, size_t columns) {
    emit_number(h, "[", rows * columns, "] = {");
    size_t count = 0;
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++) {
            miniml_buffer_text(h->out, count++ % NUMBERS_A_LINE ? " " : "\n    ");
            emit_float(h, cells[row * columns + column]);
            miniml_buffer_char(h->out, ',');
        }
    emit(h, "\n};\n\n");
}

static void emit_vector(const header *h, const char *name, const float *cells, size_t count) {
    emit(h, "@_STATIC const float $_");
    emit(h, name);
    emit_cells(h, cells, count, 1);
}

/* One line of an array of strings, in plain ASCII. A bare `?` could start a trigraph. */
static void emit_string(header *h, const char *text) {
    h->overlong = h->overlong || strlen(text) > MAX_LITERAL;
    emit(h, "    \"");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (strchr("\"\\?", *c))
            miniml_buffer_format(h->out, "\\%c", *c);
        else if (*c < ' ' || *c > '~')
            miniml_buffer_format(h->out, "\\%03o", *c);
        else
            miniml_buffer_char(h->out, (char)*c);
    }
    emit(h, "\",\n");
}

/* ---- What the user calls and reads ---- */

static void emit_names(header *h, const char *declaration, size_t count,
                       const char *name_of(const miniml_schema *, size_t), const char *stem) {
    emit(h, declaration);
    for (size_t i = 0; i < count; i++) {
        char numbered[32];
        (void)snprintf(numbered, sizeof numbered, "%s_%zu", stem, i + 1);
        const char *name = name_of(h->model->schema, i);
        emit_string(h, name ? name : numbered);
    }
    emit(h, "};\n\n");
}

static void emit_labels(header *h) {
    const miniml_summary *summary = &h->model->summary;
    emit(h, "@_STATIC const int $_labels[@_OUTPUTS] = {");
    for (size_t i = 0; i < summary->class_count; i++)
        miniml_buffer_format(h->out, "%s%d,", i % NUMBERS_A_LINE ? " " : "\n    ",
                             summary->classes[i]);
    emit(h, "\n};\n\n@_STATIC const char *const $_label_names[@_OUTPUTS] = {\n");
    for (size_t i = 0; i < summary->class_count; i++) {
        char number[16];
        (void)snprintf(number, sizeof number, "%d", summary->classes[i]);
        const char *name = miniml_model_label_name(h->model, summary->classes[i]);
        emit_string(h, name ? name : number);
    }
    emit(h, "};\n\n");
}

/* A model that has not been through a whole fit has none. */
static void emit_thresholds(const header *h) {
    float thresholds[MINIML_COUNT(h->model->summary.thresholds)];
    for (size_t i = 0; i < MINIML_COUNT(thresholds); i++) {
        if (!(fabs(h->model->summary.thresholds[i]) <= 3.4e38))
            return;
        thresholds[i] = (float)h->model->summary.thresholds[i];
    }
    emit(h, "/* The 50th, 99th and 99.9th percentile of $_error when the model was fitted. */\n");
    emit_vector(h, "thresholds", thresholds, MINIML_COUNT(thresholds));
}

static void emit_interface(header *h) {
    const miniml_summary *summary = &h->model->summary;
    const size_t outputs = miniml_model_width(h->model, MINIML_OUTPUT_ANSWER);
    emit_number(h, "#define @_INPUTS ", summary->inputs, "\n");
    emit_number(h, "#define @_OUTPUTS ", outputs, "\n\n");
    emit(h, summary->kind == MINIML_KIND_CLASSIFIER  ? classifier_calls_text
            : summary->kind == MINIML_KIND_REGRESSOR ? regressor_calls_text
                                                     : coder_calls_text);

    emit(h,
         "/* The inputs in order. One named column=category is 1 for that category, else 0. */\n");
    emit_names(h, "@_STATIC const char *const $_input_names[@_INPUTS] = {\n", summary->inputs,
               miniml_schema_input_name, "input");
    if (summary->kind == MINIML_KIND_CLASSIFIER)
        emit_labels(h);
    else if (summary->kind == MINIML_KIND_REGRESSOR)
        emit_names(h, "@_STATIC const char *const $_output_names[@_OUTPUTS] = {\n", outputs,
                   miniml_schema_target_name, "value");
    else
        emit_thresholds(h);
}

/* ---- The numbers and the code behind it ---- */

static bool is_shifted(const miniml_transform *scaler) {
    return scaler->kind == MINIML_SCALE_STANDARD || scaler->kind == MINIML_SCALE_SHARED;
}

static void emit_scaling(const header *h) {
    const miniml_transform *input = &h->model->input, *target = &h->model->head.target;
    const bool fills = miniml_export_fills(h->model), tfidf = input->kind == MINIML_SCALE_TFIDF;
    if (fills) {
        for (size_t i = 0; i < input->width; i++)
            h->cells[i] = miniml_schema_fill(h->model->schema, i);
        emit(h, "/* These stand in for inputs that are NaN. */\n");
        emit_vector(h, "medians", h->cells, input->width);
    }
    if (is_shifted(input))
        emit_vector(h, "input_offsets", input->offsets, input->width);
    if (input->kind != MINIML_SCALE_NONE)
        emit_vector(h, "input_factors", input->factors, input->width);
    if (target->width) {
        emit_vector(h, "target_offsets", target->offsets, target->width);
        emit_vector(h, "target_factors", target->factors, target->width);
    }
    emit(h, tfidf ? tfidf_maths_text : "");
    emit(h, scale_opening_text);
    emit(h, fills ? filled_cell_text : plain_cell_text);
    emit(h, tfidf ? tfidf_scaling_text : is_shifted(input) ? linear_scaling_text : no_scaling_text);
}

static void emit_weights(const header *h) {
    const miniml_network *network = &h->model->network;
    for (size_t i = 0; i < network->depth && !h->out->failure; i++) {
        const miniml_layer *layer = &network->layers[i];
        miniml_network_get(network, network->parameters, i, h->cells, NULL);
        emit_number(h, "static const float $_weights_", i, "");
        emit_cells(h, h->cells, layer->outputs, layer->inputs);
        miniml_network_get(network, network->parameters, i, NULL, h->cells);
        emit_number(h, "static const float $_biases_", i, "");
        emit_cells(h, h->cells, layer->outputs, 1);
    }
}

/* Only those that the model uses. */
static void emit_activations(const header *h) {
    bool used[MINIML_ACTIVATION_SOFTMAX + 1] = {false};
    for (size_t i = 0; i < h->model->network.depth; i++)
        used[h->model->network.layers[i].activation] = true;
    const bool sigmoid = used[MINIML_ACTIVATION_SIGMOID], tangent = used[MINIML_ACTIVATION_TANH];
    const bool softmax = used[MINIML_ACTIVATION_SOFTMAX];
    emit(h, sigmoid || tangent || softmax ? decay_text : "");
    emit(h, h->model->summary.kind == MINIML_KIND_CLASSIFIER ? largest_text : "");
    emit(h, used[MINIML_ACTIVATION_RELU] ? relu_text : "");
    emit(h, sigmoid ? sigmoid_text : "");
    emit(h, tangent ? tanh_text : "");
    emit(h, softmax ? softmax_text : "");
}

/* A function that runs the layers from `begin` up to `end`. Layer i turns x<i> into x<i + 1>. */
static void emit_layers(const header *h, const char *name, size_t begin, size_t end) {
    miniml_buffer_format(h->out, "static inline void %s_%s(const float *x%zu, float *x%zu) {\n",
                         h->name, name, begin, end);
    for (size_t i = begin; i < end; i++) {
        const miniml_layer *layer = &h->model->network.layers[i];
        if (i + 1 < end)
            miniml_buffer_format(h->out, "    float x%zu[%zu];\n", i + 1, layer->outputs);
        miniml_buffer_format(
            h->out, "    %s_dense(x%zu, %zu, %s_weights_%zu, %s_biases_%zu, x%zu, %zu);\n", h->name,
            i, layer->inputs, h->name, i, h->name, i, i + 1, layer->outputs);
        if (layer->activation != MINIML_ACTIVATION_LINEAR)
            miniml_buffer_format(h->out, "    %s_%s(x%zu, %zu);\n", h->name,
                                 miniml_options_word("output_activation", layer->activation), i + 1,
                                 layer->outputs);
    }
    emit(h, "}\n\n");
}

static void emit_classifier(const header *h) {
    const miniml_network *network = &h->model->network;
    const miniml_layer *last = &network->layers[network->depth - 1];
    emit_layers(h, "network", 0, network->depth);
    emit(h, classifier_opening_text);
    if (last->activation == MINIML_ACTIVATION_TANH)
        emit_number(h, "    for (size_t j = 0; j < ", last->outputs,
                    "; j++)\n        p[j] = 0.5f * p[j] + 0.5f;\n");
    if (last->outputs == 1)
        emit(h, "    p[1] = p[0];\n    p[0] = 1.0f - p[1];\n");
    else if (last->activation != MINIML_ACTIVATION_SOFTMAX)
        emit(h, "    $_share(p, @_OUTPUTS);\n");
    emit(h, classifier_closing_text);
}

static void emit_coder(const header *h) {
    const miniml_transform *input = &h->model->input;
    emit_layers(h, "encoder", 0, h->model->summary.encoder_layers);
    emit_layers(h, "decoder", h->model->summary.encoder_layers, h->model->network.depth);
    emit(h, "static const float $_error_unit = ");
    emit_float(h, input->kind == MINIML_SCALE_SHARED ? input->factors[0] : 1);
    emit(h, ";\n\n");
    emit(h, coder_text);
    emit(h, is_shifted(input) ? unscale_text : "");
    emit(h, "}\n\n");
}

/* The checksum is in the guard, so two different models of one name clash instead of one silently
 * standing in for the other. */
static void emit_opening(const header *h, const char *checksum) {
    const miniml_summary *summary = &h->model->summary;
    miniml_buffer_format(h->out, "/* Exported by miniml: %s %zu", miniml_kind_name(summary->kind),
                         summary->inputs);
    for (size_t i = 0; i < summary->layer_count; i++)
        emit_number(h, "-", summary->layers[i].outputs, "");
    emit(h, ". C99 or C++, with no library and no allocation.\n"
            " * Give inputs in their own units; the scaling is inside. */\n");
    for (int i = 0; i < 2; i++) {
        emit(h, i == 0 ? "#ifndef @_H_" : "#define @_H_");
        miniml_buffer_format(h->out, "%.*s\n", MINIML_CHECKSUM_DIGITS, checksum);
    }
    emit(h, "\n");
    emit(h, opening_text);
}

miniml_status miniml_export_header(miniml_buffer *out, const miniml_model *model, float *cells,
                                   const char *file_name, miniml_error *error) {
    char checksum[MINIML_CHECKSUM_DIGITS];
    MINIML_TRY(miniml_model_checksum(model, checksum, error));
    header h = {.out = out, .model = model};
    h.cells = cells;
    make_name(&h, file_name);
    emit_opening(&h, checksum);
    emit_interface(&h);
    if (h.overlong)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "a column's name or a label is past C's limit of %d bytes", MAX_LITERAL);

    emit(&h, "/* ---- The rest is internal ---- */\n\n");
    emit_scaling(&h);
    emit_weights(&h);
    emit(&h, dense_text);
    emit_activations(&h);
    if (model->summary.kind == MINIML_KIND_CLASSIFIER) {
        emit_classifier(&h);
    } else if (model->summary.kind == MINIML_KIND_REGRESSOR) {
        emit_layers(&h, "network", 0, model->network.depth);
        emit(&h, regressor_text);
    } else {
        emit_coder(&h);
    }
    emit(&h, "#endif\n");
    return MINIML_OK;
}
