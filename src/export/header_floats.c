/* An exported header's float arithmetic. It brings its own exp, log and square root, so that it
 * links to nothing. */
#include "export/header.h"

/* clang-format off */

static const char basics_text[] =
    "static inline float $_ratio(float part, float whole) {\n"
    "    return part / whole;\n"
    "}\n"
    "\n"
    "static inline float $_times(float a, float b) {\n"
    "    return a * b;\n"
    "}\n"
    "\n";

static const char decay_text[] =
    "/* exp(-|x|), as exp(r) halved n times, with a small r. */\n"
    "static inline float $_decay(float x) {\n"
    "    x = x < 0.0f ? -x : x;\n"
    "    if (!(x < 87.0f))\n"
    "        return x >= 87.0f ? 0.0f : x;\n"
    "    int n = (int)(x * 1.442695f + 0.5f);\n"
    "    const float r = ((float)n * 0.693359375f - x) - (float)n * 2.1219444e-4f;\n"
    "    float y = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720));\n"
    "    y = 1.0f + r * (1.0f + r * (0.5f + r * (1.0f / 6 + r * y)));\n"
    "    for (float power = 0.5f; n > 0; n /= 2, power *= power)\n"
    "        y *= n % 2 ? power : 1.0f;\n"
    "    return y;\n"
    "}\n"
    "\n";

static const char root_text[] =
    "/* The square root of a finite x of 1 or more. Newton's steps are counted, since where\n"
    " * registers hold more digits than a float, a test for the last one may never pass. */\n"
    "static inline float $_root(float x) {\n"
    "    float power = 1.0f;\n"
    "    for (; x >= 4.0f; x *= 0.25f)\n"
    "        power *= 2.0f;\n"
    "    float root = 0.6863f + 0.3431f * x;\n"
    "    for (int step = 0; step < 3; step++)\n"
    "        root = 0.5f * (root + x / root);\n"
    "    return root * power;\n"
    "}\n"
    "\n";

static const char log_text[] =
    "/* log(1 + x), as n log(2) + 2 atanh(z) with a small z. */\n"
    "static inline float $_log1p(float x) {\n"
    "    float u = 1.0f + x;\n"
    "    int n = 0;\n"
    "    for (; u > 1.4142135f && n < 128; n++)\n"
    "        u *= 0.5f;\n"
    "    const float z = n ? (u - 1.0f) / (u + 1.0f) : x / (2.0f + x), s = z * z;\n"
    "    const float tail = s * (1.0f / 3 + s * (1.0f / 5 + s * (1.0f / 7 + s * (1.0f / 9))));\n"
    "    return (float)n * 0.6931472f + 2.0f * (z + z * tail);\n"
    "}\n"
    "\n";

static const char words_text[] =
    "/* Dividing by the largest cell first keeps the squares from vanishing. */\n"
    "static inline void $_unit_length(float *y, size_t count) {\n"
    "    float top = 0.0f, sum = 0.0f;\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        top = y[j] > top ? y[j] : top;\n"
    "    if (top <= 0.0f)\n"
    "        return;\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        sum += (y[j] / top) * (y[j] / top);\n"
    "    const float length = top * $_root(sum);\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] /= length;\n"
    "}\n"
    "\n";

static const char squash_text[] =
    "static inline float $_squash(float z) {\n"
    "    z = z < -1e6f ? -1e6f : z > 1e6f ? 1e6f : z;\n"
    "    const float share = z * (1.0f / @_SQUASH);\n"
    "    return z / $_root(1.0f + share * share);\n"
    "}\n"
    "\n";

static const char sigmoid_text[] =
    "static inline void $_sigmoid(float *y, size_t count) {\n"
    "    for (size_t j = 0; j < count; j++) {\n"
    "        const float e = $_decay(y[j]);\n"
    "        y[j] = (y[j] < 0.0f ? e : 1.0f) / (1.0f + e);\n"
    "    }\n"
    "}\n"
    "\n";

static const char tanh_text[] =
    "static inline void $_tanh(float *y, size_t count) {\n"
    "    for (size_t j = 0; j < count; j++) {\n"
    "        const float x = y[j], s = x * x, e = $_decay(2.0f * x);\n"
    "        if (s < 0.04f)\n"
    "            y[j] = x - x * s * (1.0f / 3 - s * (2.0f / 15 - s * (17.0f / 315)));\n"
    "        else\n"
    "            y[j] = (x < 0.0f ? e - 1.0f : 1.0f - e) / (1.0f + e);\n"
    "    }\n"
    "}\n"
    "\n";

static const char exp_text[] =
    "static inline void $_exp(float *y, size_t count) {\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] = y[j] < 0.0f ? $_decay(y[j]) : 1.0f / $_decay(y[j] > 86.0f ? 86.0f : y[j]);\n"
    "}\n"
    "\n";

static const char share_text[] =
    "static inline void $_share(float *y, size_t count) {\n"
    "    float sum = 0.0f;\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        sum += y[j];\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] = sum <= 0.0f ? 1.0f / (float)count : y[j] / sum;\n"
    "}\n"
    "\n";

static const char numbers_text[] =
    "    for (size_t i = 0; i < @_NUMBERS; i++) {\n"
    "        x[i] = input[i];\n";

static const char fill_text[] =
    "        uint32_t bits = 0; /* they tell a NaN even under -ffast-math */\n"
    "        for (size_t b = 0; b < sizeof bits; b++)\n"
    "            ((unsigned char *)&bits)[b] = ((const unsigned char *)&input[i])[b];\n"
    "        if ((bits & 0x7FFFFFFFu) > 0x7F800000u)\n"
    "            x[i] = @_READ(float, $_medians[i]);\n";

static const char shift_text[] =
    "        x[i] = (x[i] - @_READ(float, $_input_offsets[i])) * @_READ(float, $_input_factors[i]);\n";

static const char tfidf_text[] =
    "    for (size_t i = @_NUMBERS; i < @_INPUTS; i++)\n"
    "        x[i] = input[i] <= 0.0f ? 0.0f : $_log1p(input[i]) * @_READ(float, $_input_factors[i]);\n"
    "    $_unit_length(x + @_NUMBERS, @_INPUTS - @_NUMBERS);\n";

static const char squares_text[] =
    "static inline float $_add_squares(float sum, const float *misses) {\n"
    "    for (size_t i = 0; i < @_INPUTS; i++) {\n"
    "        const float miss = misses[i] / @_ERROR_UNIT;\n"
    "        sum += miss * miss;\n"
    "    }\n"
    "    return sum;\n"
    "}\n"
    "\n";

static const char dense_text[] =
    "/* Each member has inputs x outputs weights, and then its biases. */\n"
    "static inline void $_dense(size_t member, const float *x, size_t inputs,\n"
    "        const float *weights, float *y, size_t outputs) {\n"
    "    weights += member * (inputs + 1) * outputs;\n"
    "    for (size_t j = 0; j < outputs; j++)\n"
    "        y[j] = 0.0f;\n"
    "    for (size_t i = 0; i < inputs; i++, weights += outputs) {\n"
    "        const float cell = x[i];\n"
    "        if (cell >= 0.0f && cell <= 0.0f)\n"
    "            continue;\n"
    "        for (size_t j = 0; j < outputs; j++)\n"
    "            y[j] += cell * @_READ(float, weights[j]);\n"
    "    }\n"
    "    for (size_t j = 0; j < outputs; j++)\n"
    "        y[j] += @_READ(float, weights[j]);\n"
    "}\n"
    "\n"
    "#define @_LAYER(n) $_weights_##n\n"
    "\n";

static const char points_text[] =
    "static inline float $_knot(size_t at) {\n"
    "    return @_READ(float, $_knots[at]);\n"
    "}\n"
    "\n"
    "static inline float $_between(size_t low, size_t high, float share) {\n"
    "    const float start = @_READ(float, $_heights[low]);\n"
    "    return start + share * (@_READ(float, $_heights[high]) - start);\n"
    "}\n"
    "\n";

/* clang-format on */

void miniml_floats_routine(miniml_header *header, miniml_routine routine) {
    const char *const texts[MINIML_ROUTINES] = {basics_text, decay_text,  root_text,    log_text,
                                                words_text,  squash_text, sigmoid_text, tanh_text,
                                                exp_text,    share_text};
    miniml_source_text(&header->source, texts[routine]);
}

static bool is_shifted(const miniml_transform *scaler) {
    return scaler->kind != MINIML_SCALE_NONE && miniml_transform_numbers(scaler) > 0;
}

void miniml_floats_scale(miniml_header *header) {
    miniml_source *source = &header->source;
    const miniml_transform *input = &header->model->input;
    const size_t numbers = miniml_transform_numbers(input);
    if (numbers && input->fills)
        miniml_source_numbers(source, "medians", input->fills, numbers);
    if (is_shifted(input))
        miniml_source_numbers(source, "input_offsets", input->offsets, numbers);
    if (is_shifted(input) || input->words)
        miniml_source_numbers(source, "input_factors", input->factors, input->width);

    miniml_source_text(source, "static inline void $_scale(const float *input, float *x) {\n");
    if (numbers) {
        miniml_source_text(source, numbers_text);
        miniml_source_text(source, input->fills ? fill_text : "");
        miniml_source_text(source, is_shifted(input) ? shift_text : "");
        miniml_source_text(source, "    }\n");
    }
    miniml_source_text(source, input->words ? tfidf_text : "");
    miniml_source_text(source, "}\n\n");
}

void miniml_floats_unscale(miniml_header *header) {
    miniml_source *source = &header->source;
    const bool coder = miniml_model_has_code(header->model);
    const miniml_transform *scaler = coder ? &header->model->input : &header->model->head.target;
    const char *stem = coder ? "input" : "target";
    if (coder) {
        miniml_source_constant(source, "ERROR_UNIT", miniml_fold_error_unit(header->model));
        miniml_source_text(source, squares_text);
    } else {
        miniml_source_numbers(source, "target_offsets", scaler->offsets, scaler->width);
        miniml_source_numbers(source, "target_factors", scaler->factors, scaler->width);
    }
    miniml_source_text(source, "static inline void $_unscale(float *y) {\n");
    if (is_shifted(scaler))
        miniml_source_format(source,
                             "    for (size_t i = 0; i < %zu; i++)\n"
                             "        y[i] = y[i] / @_READ(float, $_%s_factors[i]) + "
                             "@_READ(float, $_%s_offsets[i]);\n",
                             miniml_transform_numbers(scaler), stem, stem);
    else
        miniml_source_text(source, "    (void)y;\n");
    miniml_source_text(source, "}\n\n");
}

void miniml_floats_layers(miniml_header *header) {
    miniml_source *source = &header->source;
    const miniml_model *model = header->model;
    for (size_t l = 0; l < miniml_fold_depth(model) && !source->out->failure; l++) {
        const miniml_layer layer = miniml_fold_layer(model, l);
        miniml_source_format(source, "static const float $_weights_%zu[] @_FLASH = {", l);
        for (size_t m = 0; m < model->network.members; m++) {
            miniml_fold_weights(model, m, l, header->cells);
            for (size_t i = 0; i < layer.inputs; i++)
                for (size_t j = 0; j < layer.outputs; j++)
                    miniml_source_float(source, header->cells[j * layer.inputs + i]);
            for (size_t j = 0; j < layer.outputs; j++)
                miniml_source_float(source, miniml_fold_bias(model, m, l, j));
        }
        miniml_source_end(source);
    }
    miniml_source_text(source, dense_text);
}

void miniml_floats_curves(miniml_header *header) {
    miniml_source_text(&header->source, points_text);
}
