/* An exported header's integer arithmetic, for the numbers of quantize.h. It holds for a 16-bit
 * int, and takes >> to keep the sign, as every compiler does. */
#include "export/header.h"

#include "export/quantize.h"

enum { SHIFT_BITS = 6 };

/* clang-format off */

static const char basics_text[] =
    "/* No number goes past this, so the sum of any two fits. */\n"
    "#define @_LIMIT ((int32_t)0x3FFFFFFF)\n"
    "\n"
    "static inline int32_t $_narrow(int64_t x) {\n"
    "    return x > @_LIMIT ? @_LIMIT : x < -@_LIMIT ? -@_LIMIT : (int32_t)x;\n"
    "}\n"
    "\n"
    "static inline int32_t $_times_int(int32_t a, int32_t b) {\n"
    "    return $_narrow(((int64_t)a * b + @_ONE / 2) >> 16);\n"
    "}\n"
    "\n"
    "/* `part` is from 0 to `whole`. */\n"
    "static inline int32_t $_ratio_int(int32_t part, int32_t whole) {\n"
    "    for (; whole >= @_ONE; whole >>= 1)\n"
    "        part >>= 1;\n"
    "    return (int32_t)(((uint32_t)part << 16) / (uint32_t)whole);\n"
    "}\n"
    "\n"
    "/* A line through the point (line[0], line[1]). Its slope has a shift in its low 6 bits. */\n"
    "static inline int32_t $_follow(const int32_t *line, int32_t x) {\n"
    "    const int32_t slope = @_READ(int32_t, line[2]);\n"
    "    const int64_t rise = ((int64_t)x - @_READ(int32_t, line[0])) * (slope >> 6);\n"
    "    return $_narrow((rise >> (slope & 63)) + @_READ(int32_t, line[1]));\n"
    "}\n"
    "\n"
    "static inline void $_to_integers(const float *x, int32_t *y, size_t count) {\n"
    "    for (size_t i = 0; i < count; i++) {\n"
    "        const float cell = x[i] * 65536.0f;\n"
    "        y[i] = cell > 1.07e9f ? @_LIMIT : cell > -1.07e9f ? (int32_t)cell : -@_LIMIT;\n"
    "    }\n"
    "}\n"
    "\n"
    "static inline void $_to_floats(const int32_t *x, float *y, size_t count) {\n"
    "    for (size_t i = 0; i < count; i++)\n"
    "        y[i] = (float)x[i] * (1.0f / 65536.0f);\n"
    "}\n"
    "\n";

static const char decay_text[] =
    "/* exp(-|x|), as a polynomial that is halved a whole number of times. */\n"
    "static inline int32_t $_decay_int(int32_t x) {\n"
    "    const uint32_t size = (uint32_t)(x < 0 ? -x : x);\n"
    "    if (size >= 12 * @_ONE)\n"
    "        return 0;\n"
    "    const uint32_t halvings = size + (size * 3627 >> 13) - (size * 7 >> 17);\n"
    "    const uint32_t rest = halvings & 0xFFFF;\n"
    "    const uint32_t tail = 15699 - ((3500 - (454 * rest >> 16)) * rest >> 16);\n"
    "    const uint32_t fall = (45421 - (tail * rest >> 16)) * rest >> 16;\n"
    "    return (@_ONE - (int32_t)fall) >> (halvings >> 16);\n"
    "}\n"
    "\n";

static const char root_text[] =
    "/* 1 / sqrt(x) is the result shifted right by `shift`, for an x above 0. */\n"
    "static inline int32_t $_inverse_root(uint64_t x, int *shift) {\n"
    "    for (*shift = 42; x >> 30; x >>= 2)\n"
    "        ++*shift;\n"
    "    int32_t rest = (int32_t)x;\n"
    "    for (; !(rest >> 28); rest *= 4)\n"
    "        --*shift;\n"
    "    int32_t root = 286200000 - (rest >> 8) * 39;\n"
    "    for (int step = 0; step < 3; step++) {\n"
    "        const int32_t square = (int32_t)((int64_t)root * root >> 28);\n"
    "        const int32_t miss = 0x30000000 - (int32_t)((int64_t)rest * square >> 28);\n"
    "        root = (int32_t)((int64_t)root * miss >> 29);\n"
    "    }\n"
    "    return root;\n"
    "}\n"
    "\n";

static const char log_text[] =
    "/* The logarithm of a whole number above 0. Each squaring gives one more binary digit. */\n"
    "static inline int32_t $_log_int(uint64_t x) {\n"
    "    int32_t digits = 15;\n"
    "    for (; x >> 16; x >>= 1)\n"
    "        digits++;\n"
    "    uint32_t rest = (uint32_t)x;\n"
    "    for (; !(rest >> 15); rest *= 2)\n"
    "        digits--;\n"
    "    for (int step = 0; step < 16; step++) {\n"
    "        rest = rest * rest >> 15;\n"
    "        digits = 2 * digits + (int32_t)(rest >> 16);\n"
    "        rest >>= rest >> 16;\n"
    "    }\n"
    "    return (int32_t)((int64_t)digits * 45426 >> 16);\n"
    "}\n"
    "\n";

static const char words_text[] =
    "static inline void $_unit_length_int(int32_t *y, size_t count) {\n"
    "    uint64_t sum = 0;\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        sum += y[j] ? (uint64_t)((int64_t)y[j] * y[j]) : 0;\n"
    "    int shift;\n"
    "    const int32_t inverse = $_inverse_root(sum | 1, &shift);\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] = y[j] ? $_narrow((int64_t)y[j] * inverse >> (shift - 16)) : 0;\n"
    "}\n"
    "\n";

static const char squash_text[] =
    "static inline int32_t $_squash_int(int32_t z) {\n"
    "    const int64_t most = @_SQUASH * @_ONE;\n"
    "    int shift;\n"
    "    const int32_t inverse = $_inverse_root((uint64_t)((int64_t)z * z + most * most), &shift);\n"
    "    return (int32_t)((int64_t)z * (@_SQUASH * inverse) >> (shift - 16));\n"
    "}\n"
    "\n";

static const char sigmoid_text[] =
    "static inline void $_sigmoid_int(int32_t *y, size_t count) {\n"
    "    for (size_t j = 0; j < count; j++) {\n"
    "        const uint32_t sum = (uint32_t)(@_ONE + $_decay_int(y[j]));\n"
    "        const int32_t high = (int32_t)(0xFFFFFFFFu / sum) + 1;\n"
    "        y[j] = y[j] < 0 ? @_ONE - high : high;\n"
    "    }\n"
    "}\n"
    "\n";

static const char tanh_text[] =
    "static inline void $_tanh_int(int32_t *y, size_t count) {\n"
    "    for (size_t j = 0; j < count; j++) {\n"
    "        y[j] *= 2;\n"
    "        $_sigmoid_int(y + j, 1);\n"
    "        y[j] = 2 * y[j] - @_ONE;\n"
    "    }\n"
    "}\n"
    "\n";

static const char exp_text[] =
    "/* Taking out whole doublings first keeps the digits of a large result. */\n"
    "static inline void $_exp_int(int32_t *y, size_t count) {\n"
    "    for (size_t j = 0; j < count; j++) {\n"
    "        int doublings = 0;\n"
    "        for (; y[j] > 0 && doublings < 15; y[j] -= 45426)\n"
    "            doublings++;\n"
    "        y[j] = y[j] > 0 ? @_LIMIT : $_narrow((int64_t)$_decay_int(y[j]) << doublings);\n"
    "    }\n"
    "}\n"
    "\n";

static const char share_text[] =
    "static inline void $_share_int(int32_t *y, size_t count) {\n"
    "    int64_t total = 0;\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        total += y[j];\n"
    "    const int32_t sum = $_narrow(total);\n"
    "    for (size_t j = 0; j < count; j++)\n"
    "        y[j] = sum ? $_ratio_int(y[j], sum) : $_ratio_int(1, (int32_t)count);\n"
    "}\n"
    "\n";

static const char numbers_text[] =
    "    for (size_t i = 0; i < @_NUMBERS; i++)\n"
    "        x[i] = $_follow($_input_lines + 3 * i, input[i]);\n";

static const char fill_text[] =
    "    for (size_t i = 0; i < @_NUMBERS; i++)\n"
    "        if (input[i] == @_MISSING)\n"
    "            x[i] = @_READ(int32_t, $_scaled_medians[i]);\n";

static const char tfidf_text[] =
    "    for (size_t i = @_NUMBERS; i < @_INPUTS; i++) {\n"
    "        const int32_t damped = input[i] > 0 ? $_log_int((uint64_t)input[i] + 1) : 0;\n"
    "        x[i] = damped ? $_times_int(damped, @_READ(int32_t, $_idf[i - @_NUMBERS])) : 0;\n"
    "    }\n"
    "    $_unit_length_int(x + @_NUMBERS, @_INPUTS - @_NUMBERS);\n";

static const char unscale_text[] =
    "static inline void $_unscale_int(int32_t *y) {\n"
    "    for (size_t j = 0; j < @_OUTPUTS; j++)\n"
    "        y[j] = $_follow($_output_lines + 3 * j, y[j]);\n"
    "}\n"
    "\n";

static const char squares_text[] =
    "static inline int64_t $_add_squares_int(int64_t sum, const int32_t *misses) {\n"
    "    for (size_t i = 0; i < @_INPUTS && !(sum >> 62); i++)\n"
    "        sum += ((int64_t)misses[i] * misses[i] + @_ONE / 2) >> 16;\n"
    "    return sum;\n"
    "}\n"
    "\n";

static const char dense_text[] =
    "/* How many bits the cells must lose for no sum of their products with bytes to overflow. */\n"
    "static inline int $_excess(const int32_t *x, size_t count) {\n"
    "    int bits = 0;\n"
    "    uint32_t total = 0;\n"
    "    for (size_t i = 0; i < count; i++)\n"
    "        for (total += (uint32_t)(x[i] < 0 ? -x[i] : x[i]) >> bits; total >> 22; total >>= 1)\n"
    "            bits++;\n"
    "    return bits < 30 ? bits : 30;\n"
    "}\n"
    "\n"
    "/* Four inputs at a time share each load and store of a sum. The loop needs every register. */\n"
    "#ifdef __GNUC__\n"
    "__attribute__((noinline))\n"
    "#endif\n"
    "static void $_add_products(int32_t *y, size_t count, const int32_t *cells,\n"
    "        const int8_t *const *rows) {\n"
    "    const int32_t a = cells[0], b = cells[1], c = cells[2], d = cells[3];\n"
    "    const int8_t *p = rows[0], *q = rows[1], *r = rows[2], *s = rows[3];\n"
    "    size_t j = count;\n"
    "    do {\n"
    "        j--;\n"
    "        y[j] += a * @_READ(int8_t, p[j]) + b * @_READ(int8_t, q[j]) +\n"
    "                c * @_READ(int8_t, r[j]) + d * @_READ(int8_t, s[j]);\n"
    "    } while (j);\n"
    "}\n"
    "\n"
    "/* Each member has a shift and then, for each input, a gain in 128ths and its weights. */\n"
    "static inline void $_dense_int(size_t member, const int32_t *x, size_t inputs,\n"
    "        const int8_t *weights, const int32_t *biases, int32_t *y, size_t outputs) {\n"
    "    weights += member * (1 + inputs * (1 + outputs));\n"
    "    biases += member * outputs;\n"
    "    const int lost = $_excess(x, inputs), shift = @_READ(int8_t, *weights) - lost;\n"
    "    for (size_t j = 0; j < outputs; j++)\n"
    "        y[j] = 0;\n"
    "    for (const int32_t *end = x + inputs; x != end;) {\n"
    "        int32_t cells[4];\n"
    "        const int8_t *rows[4], *const spare = weights;\n"
    "        size_t n = 0;\n"
    "        for (; n < 4 && x != end; x++, weights += 1 + outputs)\n"
    "            if (*x) {\n"
    "                cells[n] = ((*x >> lost) * @_READ(int8_t, weights[1]) + 64) >> 7;\n"
    "                rows[n++] = weights + 2;\n"
    "            }\n"
    "        for (; n < 4; n++) {\n"
    "            cells[n] = 0;\n"
    "            rows[n] = spare;\n"
    "        }\n"
    "        $_add_products(y, outputs, cells, rows);\n"
    "    }\n"
    "    for (size_t j = 0; shift < 0 && j < outputs; j++)\n"
    "        y[j] = $_narrow(y[j] * ((int64_t)1 << (shift < -31 ? 31 : -shift)));\n"
    "    for (size_t j = 0; j < outputs; j++) {\n"
    "        const int32_t sum = (y[j] >> (shift < 0 ? 0 : shift)) + @_READ(int32_t, biases[j]);\n"
    "        y[j] = sum > @_LIMIT ? @_LIMIT : sum < -@_LIMIT ? -@_LIMIT : sum;\n"
    "    }\n"
    "}\n"
    "\n"
    "#define @_LAYER(n) $_weights_##n, $_biases_##n\n"
    "\n";

static const char points_text[] =
    "static inline int32_t $_knot(size_t at) {\n"
    "    return (int32_t)@_READ(int16_t, $_knots[at]) * 16;\n"
    "}\n"
    "\n"
    "static inline int32_t $_between(size_t low, size_t high, int32_t share) {\n"
    "    const int32_t start = @_READ(int8_t, $_heights[low]);\n"
    "    return (start * @_ONE + share * (@_READ(int8_t, $_heights[high]) - start)) >> 6;\n"
    "}\n"
    "\n";

/* clang-format on */

void miniml_integers_routine(miniml_header *header, miniml_routine routine) {
    const char *const texts[MINIML_ROUTINES] = {basics_text, decay_text,  root_text,    log_text,
                                                words_text,  squash_text, sigmoid_text, tanh_text,
                                                exp_text,    share_text};
    miniml_source_text(&header->source, texts[routine]);
}

/* The three numbers that $_follow takes, for y = (x - zero) x slope + height. */
static void emit_line(miniml_source *source, double zero, double slope, double height) {
    const double most = 0x1p24, start = miniml_nearest(zero, INT32_MAX - 1);
    int shift = (1 << SHIFT_BITS) - 1;
    while (shift > 0 && ldexp(slope, shift) > most)
        shift--;
    miniml_source_integer(source, (int32_t)start);
    miniml_source_integer(source, miniml_nearest((start - zero) * slope + height, INT32_MAX - 1));
    miniml_source_integer(source, miniml_nearest(ldexp(slope, shift), most) << SHIFT_BITS | shift);
}

void miniml_integers_scale(miniml_header *header) {
    miniml_source *source = &header->source;
    const miniml_transform input = miniml_transform_unbounded(&header->model->input);
    const size_t numbers = miniml_transform_numbers(&input);
    const bool fills = numbers && input.fills;
    if (numbers) {
        miniml_source_array(source, "int32_t", "input_lines");
        for (size_t i = 0; i < numbers; i++) {
            const double power = miniml_power_of_ten(header->decimals[i]);
            emit_line(source, (double)input.offsets[i] * power,
                      (double)input.factors[i] * MINIML_FIXED_ONE / power, 0);
        }
        miniml_source_end(source);
    }
    if (fills) {
        for (size_t i = 0; i < numbers; i++)
            header->cells[i] = miniml_transform_cell(&input, i, input.fills[i]);
        miniml_source_numbers(source, "scaled_medians", header->cells, numbers);
    }
    if (input.words)
        miniml_source_numbers(source, "idf", input.factors + numbers, input.words);

    miniml_source_text(source,
                       "static inline void $_scale_int(const int32_t *input, int32_t *x) {\n");
    miniml_source_text(source, numbers ? numbers_text : "");
    miniml_source_text(source, fills ? fill_text : "");
    miniml_source_text(source, input.words ? tfidf_text : "");
    miniml_source_text(source, "}\n\n");
}

void miniml_integers_unscale(miniml_header *header) {
    miniml_source *source = &header->source;
    const miniml_transform *target = &header->model->head.target;
    if (miniml_model_has_code(header->model)) {
        miniml_source_text(source, squares_text);
        return;
    }
    miniml_source_array(source, "int32_t", "output_lines");
    for (size_t j = 0; j < target->width; j++) {
        const double power = miniml_power_of_ten(miniml_target_decimals(target, j));
        emit_line(source, 0, power / (double)target->factors[j] / MINIML_FIXED_ONE,
                  (double)target->offsets[j] * power);
    }
    miniml_source_end(source);
    miniml_source_text(source, unscale_text);
}

void miniml_integers_layers(miniml_header *header) {
    miniml_source *source = &header->source;
    const miniml_model *model = header->model;
    for (size_t l = 0; l < miniml_fold_depth(model) && !source->out->failure; l++) {
        const miniml_layer layer = miniml_fold_layer(model, l);
        miniml_source_format(source, "static const int8_t $_weights_%zu[] @_FLASH = {", l);
        for (size_t m = 0; m < model->network.members; m++) {
            miniml_quantize_layer(model, m, l, header->cells, header->bytes);
            for (size_t i = 0; i < miniml_quantized_size(&layer); i++)
                miniml_source_integer(source, header->bytes[i]);
        }
        miniml_source_end(source);
        miniml_source_format(source, "static const int32_t $_biases_%zu[] @_FLASH = {", l);
        for (size_t m = 0; m < model->network.members; m++)
            for (size_t j = 0; j < layer.outputs; j++)
                miniml_source_number(source, miniml_fold_bias(model, m, l, j));
        miniml_source_end(source);
    }
    miniml_source_text(source, dense_text);
}

void miniml_integers_curves(miniml_header *header) {
    miniml_source_text(&header->source, points_text);
}
