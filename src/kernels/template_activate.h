/* Activations, their slopes, and the losses. */

INLINED vec vec_sigmoid(vec x) {
    return vec_div(vec_splat(1), vec_add(vec_splat(1), vec_exp(vec_sub(vec_zero(), x))));
}

/* From e^2x - 1, which keeps its digits near 0. */
INLINED vec vec_tanh(vec x) {
    vec q;
    const vec power = exp_parts(vec_add(x, x), &q);
    const vec less_one = vec_fma(power, q, vec_sub(power, vec_splat(1)));
    return vec_div(less_one, vec_add(less_one, vec_splat(2)));
}

INLINED float largest_of(const float *row, size_t width) {
    float largest = row[0];
    for (size_t j = 1; j < width; j++)
        largest = row[j] > largest ? row[j] : largest;
    return largest;
}

/* e^(x - largest) for the vector at `column`, and 0 in the padding. */
INLINED vec softmax_term(const float *row, size_t column, size_t width, float largest) {
    const vec term = vec_exp(vec_sub(vec_load(row + column), vec_splat(largest)));
    return within(column, width, term, vec_zero());
}

INLINED float softmax_total(const float *row, size_t width, float largest) {
    vec line[LINE_VECTORS];
    line_clear(line);
    for (size_t j = 0; j < width; j += MINIML_LINE) {
        UNROLLED
        for (size_t v = 0; v < LINE_VECTORS; v++)
            line[v] = vec_add(line[v], softmax_term(row, j + v * LANES, width, largest));
    }
    return line_sum(line);
}

static void softmax(const miniml_cells *cells) {
    for (size_t r = 0; r < cells->rows; r++) {
        float *row = cells->values + r * cells->stride;
        const float largest = largest_of(row, cells->width);
        const vec total = vec_splat(softmax_total(row, cells->width, largest));
        for (size_t j = 0; j < cells->width; j += LANES)
            vec_store(row + j, vec_div(softmax_term(row, j, cells->width, largest), total));
    }
}

INLINED void activate_as(const miniml_cells *given, const float *biases, const int activation) {
    const miniml_cells cells = *given;
    for (size_t r = 0; r < cells.rows; r++) {
        float *row = cells.values + r * cells.stride;
        for (size_t j = 0; j < miniml_padded(cells.width); j += LANES) {
            vec x = vec_add(vec_load(row + j), vec_load(biases + j));
            if (activation == MINIML_ACTIVATION_RELU)
                x = vec_max(vec_zero(), x);
            else if (activation == MINIML_ACTIVATION_SIGMOID)
                x = vec_sigmoid(x);
            else if (activation == MINIML_ACTIVATION_TANH)
                x = vec_tanh(x);
            vec_store(row + j, within(j, cells.width, x, vec_zero()));
        }
    }
}

static void activate(const miniml_cells *cells, const float *biases, int activation) {
    if (activation == MINIML_ACTIVATION_RELU)
        activate_as(cells, biases, MINIML_ACTIVATION_RELU);
    else if (activation == MINIML_ACTIVATION_SIGMOID)
        activate_as(cells, biases, MINIML_ACTIVATION_SIGMOID);
    else if (activation == MINIML_ACTIVATION_TANH)
        activate_as(cells, biases, MINIML_ACTIVATION_TANH);
    else if (activation == MINIML_ACTIVATION_LINEAR)
        activate_as(cells, biases, MINIML_ACTIVATION_LINEAR);
    else
        softmax(cells);
}

INLINED void differentiate_as(const miniml_cells *given, const float *outputs, const int activation,
                              float gain) {
    const miniml_cells deltas = *given;
    const vec full = vec_splat(gain);
    const vec inverse = vec_splat(-1 / gain);
    for (size_t r = 0; r < deltas.rows; r++) {
        for (size_t at = r * deltas.stride; at < r * deltas.stride + deltas.width; at += LANES) {
            const vec y = vec_load(outputs + at);
            vec slope = full;
            if (activation == MINIML_ACTIVATION_SIGMOID)
                slope = vec_fma(vec_mul(y, inverse), y, y);
            else if (activation == MINIML_ACTIVATION_TANH)
                slope = vec_fma(vec_mul(y, inverse), y, full);
            vec delta = vec_mul(vec_load(deltas.values + at), slope);
            if (activation == MINIML_ACTIVATION_RELU)
                delta = vec_if_less(vec_zero(), y, delta, vec_zero());
            vec_store(deltas.values + at, delta);
        }
    }
}

static void differentiate(const miniml_cells *deltas, const float *outputs, int activation,
                          float gain) {
    if (activation == MINIML_ACTIVATION_RELU)
        differentiate_as(deltas, outputs, MINIML_ACTIVATION_RELU, gain);
    else if (activation == MINIML_ACTIVATION_SIGMOID)
        differentiate_as(deltas, outputs, MINIML_ACTIVATION_SIGMOID, gain);
    else if (activation == MINIML_ACTIVATION_TANH)
        differentiate_as(deltas, outputs, MINIML_ACTIVATION_TANH, gain);
    else if (gain != 1)
        differentiate_as(deltas, outputs, MINIML_ACTIVATION_LINEAR, gain);
}

/* Cross-entropy is worked out from the sums, so it stays exact where a probability saturates. */
INLINED float row_loss(float *targets, const float *outputs, size_t width, float weight,
                       const miniml_criterion criterion) {
    const float largest = criterion == MINIML_CRITERION_SOFTMAX ? largest_of(outputs, width) : 0;
    const vec total = vec_splat(
        criterion == MINIML_CRITERION_SOFTMAX ? softmax_total(outputs, width, largest) : 1);
    vec line[LINE_VECTORS];
    line_clear(line);
    for (size_t first = 0; first < width; first += MINIML_LINE) {
        UNROLLED
        for (size_t v = 0; v < LINE_VECTORS; v++) {
            const size_t j = first + v * LANES;
            const vec z = vec_load(outputs + j);
            const vec target = vec_load(targets + j);
            vec miss;
            vec cost;
            if (criterion == MINIML_CRITERION_SQUARED) {
                miss = vec_sub(z, target);
                cost = vec_mul(vec_mul(miss, vec_splat(0.5F)), miss);
            } else if (criterion == MINIML_CRITERION_LOGISTIC) {
                const vec small = vec_exp(vec_sub(vec_zero(), vec_abs(z)));
                const vec sum = vec_add(small, vec_splat(1));
                const vec p = vec_div(vec_if_less(z, vec_zero(), small, vec_splat(1)), sum);
                miss = vec_sub(p, target);
                cost = vec_add(vec_sub(vec_max(vec_zero(), z), vec_mul(z, target)), vec_log(sum));
            } else {
                miss = vec_sub(vec_div(softmax_term(outputs, j, width, largest), total), target);
                cost = vec_mul(target, vec_add(vec_sub(vec_splat(largest), z), vec_log(total)));
            }
            vec_store(targets + j, within(j, width, vec_mul(miss, vec_splat(weight)), vec_zero()));
            line[v] = vec_add(line[v], within(j, width, cost, vec_zero()));
        }
    }
    return line_sum(line);
}

static void loss(const miniml_cells *targets, const float *outputs, miniml_criterion criterion,
                 const float *weights, float *losses) {
    const size_t width = targets->width;
    for (size_t r = 0; r < targets->rows; r++) {
        float *target = targets->values + r * targets->stride;
        const float *output = outputs + r * targets->stride;
        if (criterion == MINIML_CRITERION_SQUARED)
            losses[r] = row_loss(target, output, width, weights[r], MINIML_CRITERION_SQUARED);
        else if (criterion == MINIML_CRITERION_LOGISTIC)
            losses[r] = row_loss(target, output, width, weights[r], MINIML_CRITERION_LOGISTIC);
        else
            losses[r] = row_loss(target, output, width, weights[r], MINIML_CRITERION_SOFTMAX);
    }
}
