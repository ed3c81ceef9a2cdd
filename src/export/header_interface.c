/* The top of an exported header: what the user calls and reads. */
#include "export/header.h"

#include "export/quantize.h"
#include "store/model_file.h"

#include <float.h>

/* clang-format off */

static const char opening_text[] =
    "#include <stddef.h>\n"
    "#include <stdint.h>\n"
    "\n"
    "#ifdef __GNUC__\n"
    "#define @_STATIC __attribute__((unused)) static\n"
    "#else\n"
    "#define @_STATIC static\n"
    "#endif\n"
    "\n";

static const char integer_calls_text[] =
    "/* ---- The same with no float at all ---- */\n"
    "\n"
    "/* An input is its value times 10 to the power of its decimals, so 21.5 with 1 is 215. A\n"
    " * word's count has none. Where a float may be NaN, give @_MISSING. */\n"
    "#define @_MISSING ((int32_t)-2147483647 - 1)\n"
    "#define @_ONE ((int32_t)65536)\n"
    "\n";

static const char classifier_calls_text[] =
    "/* Returns the label for @_INPUTS inputs. Unless `probabilities` is NULL, it gets\n"
    " * @_OUTPUTS numbers, in the order of $_labels. */\n"
    "@_STATIC int $_predict(const float *input, float *probabilities);\n"
    "\n"
    "/* A label as the training file spelled it; NULL if there is no such label. */\n"
    "@_STATIC const char *$_label_name(int label);\n"
    "\n";

static const char classifier_integer_calls_text[] =
    "/* A probability of 1 is @_ONE. */\n"
    "@_STATIC int $_predict_int(const int32_t *input, int32_t *probabilities);\n"
    "\n";

static const char regressor_calls_text[] =
    "/* Turns @_INPUTS inputs into @_OUTPUTS values, in the targets' own units. */\n"
    "@_STATIC void $_predict(const float *input, float *values);\n"
    "\n";

static const char regressor_integer_calls_text[] =
    "/* The values have decimals as the inputs do. */\n"
    "@_STATIC void $_predict_int(const int32_t *input, int32_t *values);\n"
    "\n";

static const char code_calls_text[] =
    "/* A code is @_OUTPUTS numbers. */\n"
    "@_STATIC void $_encode(const float *input, float *code);\n"
    "@_STATIC void $_decode(const float *code, float *reconstruction);\n"
    "\n";

static const char error_calls_text[] =
    "/* A reconstruction is @_INPUTS numbers. Its error is large for an anomaly. */\n"
    "@_STATIC void $_reconstruct(const float *input, float *reconstruction);\n"
    "@_STATIC float $_error(const float *input);\n"
    "\n";

static const char code_integer_calls_text[] =
    "/* A code of 1 is @_ONE. */\n"
    "@_STATIC void $_encode_int(const int32_t *input, int32_t *code);\n"
    "\n";

static const char error_integer_calls_text[] =
    "/* The error is in the units of $_threshold_int and $_thresholds_int. */\n"
    "@_STATIC int64_t $_error_int(const int32_t *input);\n"
    "\n";

/* clang-format on */

/* The checksum is in the guard, so two different models of one name clash instead of one silently
 * standing in for the other. */
static void emit_opening(miniml_header *h, const char *checksum) {
    const miniml_summary *summary = &h->model->summary;
    miniml_source_format(&h->source, "/* Exported by miniml: %s %zu",
                         miniml_kind_name(summary->kind), summary->inputs);
    for (size_t i = 0; i < summary->layer_count; i++)
        miniml_source_format(&h->source, "-%zu", summary->layers[i].outputs);
    miniml_header_text(h, ". C99 or C++, with no library and no allocation.\n"
                          " * Give inputs in their own units; the scaling is inside. */\n");
    for (int i = 0; i < 2; i++)
        miniml_source_format(&h->source, "#%s @_H_%.*s%s\n", i ? "define" : "ifndef",
                             MINIML_CHECKSUM_DIGITS, checksum, h->decimals ? "_INT8" : "");
    miniml_header_text(h, "\n");
    miniml_header_text(h, opening_text);
}

static void emit_names(miniml_header *h, const char *declaration, size_t count,
                       const char *name_of(const miniml_schema *, size_t), const char *stem) {
    miniml_header_text(h, declaration);
    for (size_t i = 0; i < count; i++) {
        char numbered[32];
        (void)snprintf(numbered, sizeof numbered, "%s_%zu", stem, i + 1);
        const char *name = name_of(h->model->schema, i);
        miniml_source_string(&h->source, name ? name : numbered);
    }
    miniml_header_text(h, count ? "" : "NULL");
    miniml_source_end(&h->source);
}

static void emit_labels(miniml_header *h) {
    const miniml_head *head = &h->model->head;
    if (head->classes[0] < -INT16_MAX || head->classes[head->class_count - 1] > INT16_MAX)
        miniml_header_text(h,
                           "typedef char $_labels_need_a_32_bit_int[sizeof(int) >= 4 ? 1 : -1];\n");
    miniml_header_text(h, "@_STATIC const int $_labels[@_OUTPUTS] = {");
    for (size_t i = 0; i < head->class_count; i++)
        miniml_source_integer(&h->source, head->classes[i]);
    miniml_source_end(&h->source);
    miniml_header_text(h, "@_STATIC const char *const $_label_names[@_OUTPUTS] = {");
    for (size_t i = 0; i < head->class_count; i++) {
        char number[16];
        (void)snprintf(number, sizeof number, "%d", head->classes[i]);
        const char *name = miniml_model_label_name(h->model, head->classes[i]);
        miniml_source_string(&h->source, name ? name : number);
    }
    miniml_source_end(&h->source);
}

/* An integer error is in scaled units. */
static float error_in_header(const miniml_header *h, double error) {
    const double unit = h->source.integer ? (double)miniml_fold_error_unit(h->model) : 1;
    return (float)fmin(error * unit * unit, (double)FLT_MAX);
}

static void emit_threshold(miniml_header *h) {
    const miniml_model *model = h->model;
    if (model->head.threshold > 0) {
        miniml_header_text(h, "/* The second label is the answer from this probability up. */\n");
        miniml_source_scalar(&h->source, "threshold~", model->head.threshold);
    } else if (miniml_model_has_code(model) && model->summary.threshold >= 0) {
        miniml_header_text(h, "/* A row is an anomaly if $_error~ is above this. */\n");
        miniml_source_scalar(&h->source, "threshold~",
                             error_in_header(h, model->summary.threshold));
    }
}

/* A fit records only those that it had the rows for. */
static void emit_percentiles(miniml_header *h) {
    const double *thresholds = h->model->summary.thresholds;
    size_t count = 0;
    while (count < MINIML_COUNT(h->model->summary.thresholds) &&
           fabs(thresholds[count]) <= (double)FLT_MAX)
        count++;
    if (!h->source.integer)
        miniml_source_format(&h->source, "#define @_THRESHOLDS %zu\n\n", count);
    if (count == 0)
        return;
    miniml_header_text(
        h, "/* The 50th, 99th and 99.9th percentile of $_error~, as far as the fit could tell. */\n"
           "@_STATIC const ^^ $_thresholds~[@_THRESHOLDS] = {");
    for (size_t i = 0; i < count; i++)
        miniml_source_wide(&h->source, error_in_header(h, thresholds[i]));
    miniml_source_end(&h->source);
}

static void emit_interface(miniml_header *h) {
    const miniml_model *model = h->model;
    const size_t outputs = miniml_model_width(model, MINIML_OUTPUT_ANSWER);
    const size_t hashed = model->schema ? model->schema->word_inputs : 0;
    miniml_header_define(h, "INPUTS", model->input.width);
    miniml_header_define(h, "OUTPUTS", outputs);
    miniml_header_text(h, "\n");
    miniml_header_text(h, miniml_header_encodes(model) ? code_calls_text : "");
    miniml_header_text(h, model->head.class_count        ? classifier_calls_text
                          : miniml_model_has_code(model) ? error_calls_text
                                                         : regressor_calls_text);
    emit_threshold(h);

    miniml_header_text(
        h, "/* The inputs in order. One named column=category is 1 for that category, else 0.");
    miniml_header_text(
        h,
        hashed ? "\n * The last are counts of hashed words, whose names are NULL. */\n" : " */\n");
    emit_names(h, "@_STATIC const char *const $_input_names[@_INPUTS] = {",
               model->input.width - hashed, miniml_schema_input_name, "input");
    if (model->head.class_count)
        emit_labels(h);
    else if (miniml_model_has_code(model))
        emit_percentiles(h);
    else
        emit_names(h, "@_STATIC const char *const $_output_names[@_OUTPUTS] = {", outputs,
                   miniml_schema_target_name, "value");
}

static void emit_integer_interface(miniml_header *h) {
    const miniml_model *model = h->model;
    const size_t numbers = miniml_transform_numbers(&model->input);
    miniml_header_text(h, integer_calls_text);
    miniml_header_text(h, "@_STATIC const int8_t $_input_decimals[@_INPUTS] = {");
    for (size_t i = 0; i < miniml_max(numbers, 1); i++)
        miniml_source_integer(&h->source, h->decimals[i]);
    miniml_source_end(&h->source);
    if (model->head.class_count) {
        miniml_header_text(h, classifier_integer_calls_text);
    } else if (miniml_model_has_code(model)) {
        miniml_header_text(h, miniml_header_encodes(model) ? code_integer_calls_text : "");
        miniml_header_text(h, error_integer_calls_text);
        emit_percentiles(h);
    } else {
        miniml_header_text(h, regressor_integer_calls_text);
        miniml_header_text(h, "@_STATIC const int8_t $_output_decimals[@_OUTPUTS] = {");
        for (size_t j = 0; j < model->head.units; j++)
            miniml_source_integer(&h->source, miniml_target_decimals(&model->head.target, j));
        miniml_source_end(&h->source);
    }
    emit_threshold(h);
}

miniml_status miniml_header_interface(miniml_header *h, miniml_error *error) {
    char checksum[MINIML_CHECKSUM_DIGITS];
    MINIML_TRY(miniml_model_checksum(h->model, checksum, error));
    emit_opening(h, checksum);
    emit_interface(h);
    if (h->source.overlong)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "a column's name or a label is past C's limit of %d bytes",
                           MINIML_LONGEST_LITERAL);
    h->source.integer = h->decimals != NULL;
    if (h->decimals)
        emit_integer_interface(h);
    return MINIML_OK;
}
