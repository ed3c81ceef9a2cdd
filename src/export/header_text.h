/* The templates of an exported header that serve both kinds of arithmetic. See source.h. */
#ifndef MINIML_EXPORT_HEADER_TEXT_H
#define MINIML_EXPORT_HEADER_TEXT_H

/* clang-format off */

static const char flash_text[] =
    "/* ---- The rest is internal ---- */\n"
    "\n"
    "#ifdef __AVR__ /* whose flash has addresses of its own */\n"
    "#include <avr/pgmspace.h>\n"
    "#define @_FLASH PROGMEM\n"
    "#define @_READ_float(cell) pgm_read_float(&(cell))\n"
    "#define @_READ_int32_t(cell) ((int32_t)pgm_read_dword(&(cell)))\n"
    "#define @_READ_int16_t(cell) ((int16_t)pgm_read_word(&(cell)))\n"
    "#define @_READ_int8_t(cell) ((int8_t)pgm_read_byte(&(cell)))\n"
    "#define @_READ(type, cell) @_READ_##type(cell)\n"
    "#else\n"
    "#define @_FLASH\n"
    "#define @_READ(type, cell) (cell)\n"
    "#endif\n"
    "\n";

/* ---- The network ---- */

static const char bound_text[] =
    "    for (size_t i = 0; i < @_NUMBERS; i++) {\n"
    "        const ^ low = @_READ(^, $_lows[i]), high = @_READ(^, $_highs[i]);\n"
    "        x[i] = x[i] < low ? low : x[i] > high ? high : x[i];\n"
    "    }\n";

static const char squash_inputs_text[] =
    "    for (size_t i = 0; i < @_INPUTS; i++)\n"
    "        x[i] = $_squash~(x[i]);\n";

static const char curves_text[] =
    "/* Puts a member's two curves of each curved input after the inputs. */\n"
    "static inline void $_curves~(size_t member, ^ *x) {\n"
    "    size_t first = 0;\n"
    "    for (size_t c = 0; c < @_CURVED; c++) {\n"
    "        const ^ cell = x[@_READ(int32_t, $_curved[c])];\n"
    "        size_t count = (size_t)@_READ(int8_t, $_knot_counts[c]), low = first;\n"
    "        first += count;\n"
    "        for (; count > 1; count -= count / 2)\n"
    "            low += $_knot(low + count / 2) <= cell ? count / 2 : 0;\n"
    "        const ^ along = cell - $_knot(low);\n"
    "        const size_t high = along > 0 && low + 1 < first ? low + 1 : low;\n"
    "        const ^ share = high > low ? $_ratio~(along, $_knot(high) - $_knot(low)) : 0;\n"
    "        for (size_t k = 0; k < 2; k++) {\n"
    "            const size_t at = (2 * member + k) * @_KNOTS;\n"
    "            x[@_INPUTS + k * @_CURVED + c] = $_between(at + low, at + high, share);\n"
    "        }\n"
    "    }\n"
    "}\n"
    "\n";

static const char relu_text[] =
    "static inline void $_relu~(^ *y, size_t count) {\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] = y[j] < 0 ? 0 : y[j];\n"
    "}\n"
    "\n";

static const char largest_text[] =
    "static inline size_t $_largest~(const ^ *y, size_t count) {\n"
    "    size_t best = 0;\n"
    "    for (size_t j = 1; j < count; j++)\n"
    "        best = y[j] > y[best] ? j : best;\n"
    "    return best;\n"
    "}\n"
    "\n";

static const char softmax_text[] =
    "static inline void $_softmax~(^ *y, size_t count) {\n"
    "    const ^ top = y[$_largest~(y, count)];\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] = $_decay~(top - y[j]);\n"
    "    $_share~(y, count);\n"
    "}\n"
    "\n";

static const char mean_text[] =
    "    for (size_t j = 0; j < @_UNITS; j++)\n"
    "        y[j] = 0;\n"
    "    for (size_t member = 0; member < @_MEMBERS; member++) {\n"
    "        ^ sums[@_UNITS];\n"
    "        $_network_layers~(member, x, sums);\n"
    "        for (size_t j = 0; j < @_UNITS; j++)\n"
    "            y[j] += sums[j] / @_MEMBERS;\n"
    "    }\n";

/* ---- Classifier ---- */

static const char classifier_opening_text[] =
    "static int $_predict~(const ^ *input, ^ *probabilities) {\n"
    "    ^ x[@_FEATURES], p[@_OUTPUTS];\n"
    "    $_scale~(input, x);\n"
    "    $_network~(x, p);\n";

static const char classifier_closing_text[] =
    "    for (size_t j = 0; probabilities && j < @_OUTPUTS; j++)\n"
    "        probabilities[j] = p[j];\n";

static const char label_name_text[] =
    "static const char *$_label_name(int label) {\n"
    "    for (size_t j = 0; j < @_OUTPUTS; j++)\n"
    "        if ($_labels[j] == label)\n"
    "            return $_label_names[j];\n"
    "    return NULL;\n"
    "}\n"
    "\n";

/* ---- Regressor ---- */

static const char regressor_opening_text[] =
    "static void $_predict~(const ^ *input, ^ *values) {\n"
    "    ^ x[@_FEATURES];\n"
    "    $_scale~(input, x);\n"
    "    $_network~(x, values);\n";

static const char regressor_closing_text[] =
    "    $_unscale~(values);\n"
    "}\n"
    "\n";

/* ---- Autoencoder and PCA ---- */

static const char coder_text[] =
    "static void $_encode~(const ^ *input, ^ *code) {\n"
    "    ^ x[@_INPUTS];\n"
    "    $_scale~(input, x);\n"
    "    $_encoder~(x, code);\n"
    "}\n"
    "\n"
    "/* A far cell is held back on its way in, but counts in full as an error. */\n"
    "static ^^ $_error~(const ^ *input) {\n"
    "    ^ scaled[@_INPUTS], x[@_INPUTS], code[@_OUTPUTS];\n"
    "    $_scale~(input, scaled);\n"
    "    for (size_t i = 0; i < @_INPUTS; i++)\n"
    "        x[i] = scaled[i];\n"
    "    $_encoder~(x, code);\n"
    "    $_decoder~(code, x);\n"
    "    for (size_t i = 0; i < @_INPUTS; i++)\n"
    "        x[i] -= scaled[i];\n"
    "    return $_add_squares~(0, x);\n"
    "}\n"
    "\n";

static const char decode_text[] =
    "static void $_decode(const float *code, float *reconstruction) {\n"
    "    $_decoder(code, reconstruction);\n"
    "    $_unscale(reconstruction);\n"
    "}\n"
    "\n"
    "static void $_reconstruct(const float *input, float *reconstruction) {\n"
    "    float code[@_OUTPUTS];\n"
    "    $_encode(input, code);\n"
    "    $_decode(code, reconstruction);\n"
    "}\n"
    "\n";

/* ---- Detector ---- */

static const char measure_opening_text[] =
    "/* A far cell is held back on its way in, but counts in full as an error. */\n"
    "static inline ^^ $_measure~(const ^ *scaled) {\n"
    "    ^ x[@_INPUTS];\n"
    "    for (size_t i = 0; i < @_INPUTS; i++)\n"
    "        x[i] = scaled[i];\n";

static const char residual_text[] =
    "    ^^ error = 0;\n"
    "    for (size_t member = 0; member < @_MEMBERS; member++) {\n"
    "        ^ misses[@_INPUTS], white[@_INPUTS];\n"
    "        $_network_layers~(member, x, misses);\n"
    "        for (size_t i = 0; i < @_INPUTS; i++)\n"
    "            misses[i] -= scaled[i];\n";

static const char whitening_factors_text[] =
    "        for (size_t i = 0; i < @_INPUTS; i++)\n"
    "            white[i] = $_times~(misses[i], @_READ(^, $_whitening[member * @_INPUTS + i]));\n";

static const char measure_closing_text[] =
    "        error = $_add_squares~(error, white);\n"
    "    }\n"
    "    return error;\n"
    "}\n"
    "\n";

static const char measure_conversion_text[] =
    "static inline float $_measure(const float *scaled) {\n"
    "    int32_t x[@_INPUTS];\n"
    "    $_to_integers(scaled, x, @_INPUTS);\n"
    "    return (float)$_measure_int(x) * (1.0f / 65536.0f);\n"
    "}\n"
    "\n";

static const char detector_text[] =
    "static ^^ $_error~(const ^ *input) {\n"
    "    ^ scaled[@_INPUTS];\n"
    "    $_scale~(input, scaled);\n"
    "    return $_measure~(scaled);\n"
    "}\n"
    "\n";

static const char detector_reconstruct_text[] =
    "static void $_reconstruct(const float *input, float *reconstruction) {\n"
    "    float x[@_INPUTS];\n"
    "    $_scale(input, x);\n"
    "    $_network(x, reconstruction);\n"
    "    $_unscale(reconstruction);\n"
    "}\n"
    "\n";

/* clang-format on */

#endif
