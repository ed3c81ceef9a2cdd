/* The fixed parts of an exported C header. `$` stands for the header's name, and `@` for that name
 * in capitals. The header brings its own exp, log and square root, so it links to nothing. */
#ifndef MINIML_EXPORT_EXPORT_HEADER_TEXT_H
#define MINIML_EXPORT_EXPORT_HEADER_TEXT_H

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

/* ---- Layers ---- */

static const char dense_text[] =
    "/* `weights` is inputs x outputs. */\n"
    "static inline void $_dense(const float *x, size_t inputs, const float *weights,\n"
    "        const float *biases, float *y, size_t outputs) {\n"
    "    for (size_t j = 0; j < outputs; j++)\n"
    "        y[j] = 0.0f;\n"
    "    for (size_t i = 0; i < inputs; i++, weights += outputs) {\n"
    "        const float cell = x[i];\n"
    "        if (cell >= 0.0f && cell <= 0.0f)\n"
    "            continue;\n"
    "        for (size_t j = 0; j < outputs; j++)\n"
    "            y[j] += cell * weights[j];\n"
    "    }\n"
    "    for (size_t j = 0; j < outputs; j++)\n"
    "        y[j] += biases[j];\n"
    "}\n"
    "\n";

static const char decay_text[] =
    "/* exp(-|x|), as 2^-n exp(r) with a small r. */\n"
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

static const char relu_text[] =
    "static inline void $_relu(float *y, size_t count) {\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] = y[j] < 0.0f ? 0.0f : y[j];\n"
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

static const char largest_text[] =
    "static inline size_t $_largest(const float *y, size_t count) {\n"
    "    size_t best = 0;\n"
    "    for (size_t j = 1; j < count; j++)\n"
    "        best = y[j] > y[best] ? j : best;\n"
    "    return best;\n"
    "}\n"
    "\n"
    "static inline void $_share(float *y, size_t count) {\n"
    "    float sum = 0.0f;\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        sum += y[j];\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] = sum <= 0.0f ? 1.0f / (float)count : y[j] / sum;\n"
    "}\n"
    "\n";

static const char softmax_text[] =
    "static inline void $_softmax(float *y, size_t count) {\n"
    "    const float top = y[$_largest(y, count)];\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] = $_decay(top - y[j]);\n"
    "    $_share(y, count);\n"
    "}\n"
    "\n";

/* ---- Scaling ---- */

static const char tfidf_maths_text[] =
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
    "\n"
    "/* Dividing by the largest cell first keeps the squares from vanishing. */\n"
    "static inline void $_unit_length(float *y, size_t count) {\n"
    "    float top = 0.0f, sum = 0.0f;\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        top = y[j] > top ? y[j] : top;\n"
    "    if (top <= 0.0f)\n"
    "        return;\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        sum += (y[j] / top) * (y[j] / top);\n"
    "    float root = sum; /* Newton's steps come down to the square root from above */\n"
    "    while (0.5f * (root + sum / root) < root)\n"
    "        root = 0.5f * (root + sum / root);\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] /= top * root;\n"
    "}\n"
    "\n";

static const char scale_opening_text[] =
    "static inline void $_scale(const float *input, float *scaled) {\n"
    "    for (size_t i = 0; i < @_INPUTS; i++) {\n";

static const char plain_cell_text[] =
    "        const float x = input[i];\n";

static const char filled_cell_text[] =
    "        uint32_t bits = 0; /* they tell a NaN even under -ffast-math */\n"
    "        for (size_t b = 0; b < sizeof bits; b++)\n"
    "            ((unsigned char *)&bits)[b] = ((const unsigned char *)&input[i])[b];\n"
    "        const float x = (bits & 0x7FFFFFFFu) > 0x7F800000u ? $_medians[i] : input[i];\n";

static const char no_scaling_text[] =
    "        scaled[i] = x;\n"
    "    }\n"
    "}\n"
    "\n";

static const char linear_scaling_text[] =
    "        scaled[i] = (x - $_input_offsets[i]) * $_input_factors[i];\n"
    "    }\n"
    "}\n"
    "\n";

static const char tfidf_scaling_text[] =
    "        scaled[i] = x <= 0.0f ? 0.0f : $_log1p(x) * $_input_factors[i];\n"
    "    }\n"
    "    $_unit_length(scaled, @_INPUTS);\n"
    "}\n"
    "\n";

/* ---- Classifier ---- */

static const char classifier_calls_text[] =
    "/* Returns the label for @_INPUTS inputs. Unless `probabilities` is NULL, it gets\n"
    " * @_OUTPUTS numbers, in the order of $_labels. */\n"
    "@_STATIC int $_predict(const float *input, float *probabilities);\n"
    "\n"
    "/* A label as the training file spelled it; NULL if there is no such label. */\n"
    "@_STATIC const char *$_label_name(int label);\n"
    "\n";

static const char classifier_opening_text[] =
    "static int $_predict(const float *input, float *probabilities) {\n"
    "    float scaled[@_INPUTS], p[@_OUTPUTS];\n"
    "    $_scale(input, scaled);\n"
    "    $_network(scaled, p);\n";

static const char classifier_closing_text[] =
    "    for (size_t j = 0; probabilities && j < @_OUTPUTS; j++)\n"
    "        probabilities[j] = p[j];\n"
    "    return $_labels[$_largest(p, @_OUTPUTS)];\n"
    "}\n"
    "\n"
    "static const char *$_label_name(int label) {\n"
    "    for (size_t j = 0; j < @_OUTPUTS; j++)\n"
    "        if ($_labels[j] == label)\n"
    "            return $_label_names[j];\n"
    "    return NULL;\n"
    "}\n"
    "\n";

/* ---- Regressor ---- */

static const char regressor_calls_text[] =
    "/* Turns @_INPUTS inputs into @_OUTPUTS values, in the targets' own units. */\n"
    "@_STATIC void $_predict(const float *input, float *values);\n"
    "\n";

static const char regressor_text[] =
    "static void $_predict(const float *input, float *values) {\n"
    "    float scaled[@_INPUTS];\n"
    "    $_scale(input, scaled);\n"
    "    $_network(scaled, values);\n"
    "    for (size_t j = 0; j < @_OUTPUTS; j++)\n"
    "        values[j] = values[j] / $_target_factors[j] + $_target_offsets[j];\n"
    "}\n"
    "\n";

/* ---- Autoencoder and PCA ---- */

static const char coder_calls_text[] =
    "/* An input or a reconstruction is @_INPUTS numbers, and a code is @_OUTPUTS. */\n"
    "@_STATIC void $_encode(const float *input, float *code);\n"
    "@_STATIC void $_decode(const float *code, float *reconstruction);\n"
    "@_STATIC void $_reconstruct(const float *input, float *reconstruction);\n"
    "\n"
    "/* The squared error of an input's reconstruction, which is large for an anomaly. */\n"
    "@_STATIC float $_error(const float *input);\n"
    "\n";

static const char coder_text[] =
    "static void $_encode(const float *input, float *code) {\n"
    "    float scaled[@_INPUTS];\n"
    "    $_scale(input, scaled);\n"
    "    $_encoder(scaled, code);\n"
    "}\n"
    "\n"
    "static void $_reconstruct(const float *input, float *reconstruction) {\n"
    "    float code[@_OUTPUTS];\n"
    "    $_encode(input, code);\n"
    "    $_decode(code, reconstruction);\n"
    "}\n"
    "\n"
    "static float $_error(const float *input) {\n"
    "    float scaled[@_INPUTS], code[@_OUTPUTS], again[@_INPUTS], sum = 0.0f;\n"
    "    $_scale(input, scaled);\n"
    "    $_encoder(scaled, code);\n"
    "    $_decoder(code, again);\n"
    "    for (size_t i = 0; i < @_INPUTS; i++) {\n"
    "        const float miss = (again[i] - scaled[i]) / $_error_unit;\n"
    "        sum += miss * miss;\n"
    "    }\n"
    "    return sum;\n"
    "}\n"
    "\n"
    "static void $_decode(const float *code, float *reconstruction) {\n"
    "    $_decoder(code, reconstruction);\n";

static const char unscale_text[] =
    "    for (size_t i = 0; i < @_INPUTS; i++)\n"
    "        reconstruction[i] = reconstruction[i] / $_input_factors[i] + $_input_offsets[i];\n";

/* clang-format on */

#endif
