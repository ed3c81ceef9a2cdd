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
    for (size_t j = 0; j < miniml_padded(cells.width); j += LANES) {
        /* Adding +0 turns -0 into +0, the one difference that skipping a zero could make. */
        const vec bias = biases ? vec_add(vec_load(biases + j), vec_zero()) : vec_zero();
        const uvec kept =
            vec_bits(within(j, cells.width, vec_from_bits(uvec_splat(UINT32_MAX)), vec_zero()));
        for (size_t r = 0; r < cells.rows; r++) {
            float *at = cells.values + r * cells.stride + j;
            vec x = vec_add(vec_load(at), bias);
            if (activation == MINIML_ACTIVATION_RELU)
                x = vec_max(vec_zero(), x);
            else if (activation == MINIML_ACTIVATION_SIGMOID)
                x = vec_sigmoid(x);
            else if (activation == MINIML_ACTIVATION_TANH)
                x = vec_tanh(x);
            else if (activation == MINIML_ACTIVATION_EXP)
                x = vec_exp(x);
            vec_store(at, vec_from_bits(uvec_and(vec_bits(x), kept)));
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
    else if (activation == MINIML_ACTIVATION_EXP)
        activate_as(cells, biases, MINIML_ACTIVATION_EXP);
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

/* The cost of each cell, with its gradient in `miss`. Cross-entropy is worked out from the sums z,
 * so it stays exact where a probability saturates. Only softmax needs `largest` and `total`. */
INLINED vec cell_cost(vec z, vec target, vec *miss, float largest, float total,
                      const miniml_criterion criterion) {
    if (criterion == MINIML_CRITERION_SQUARED) {
        *miss = vec_sub(z, target);
        return vec_mul(vec_mul(*miss, vec_splat(0.5F)), *miss);
    }
    if (criterion == MINIML_CRITERION_LOGISTIC) {
        const vec small = vec_exp(vec_sub(vec_zero(), vec_abs(z)));
        const vec sum = vec_add(small, vec_splat(1));
        *miss = vec_sub(vec_div(vec_if_less(z, vec_zero(), small, vec_splat(1)), sum), target);
        return vec_add(vec_sub(vec_max(vec_zero(), z), vec_mul(z, target)), vec_log(sum));
    }
    if (criterion == MINIML_CRITERION_POISSON) {
        const vec logarithm = vec_log(vec_max(vec_splat(1e-20F), target));
        *miss = vec_sub(vec_exp(z), target);
        return vec_fma(target, vec_sub(logarithm, z), *miss);
    }
    const vec below = vec_sub(z, vec_splat(largest));
    *miss = vec_sub(vec_div(vec_exp(below), vec_splat(total)), target);
    return vec_mul(target, vec_sub(vec_log(vec_splat(total)), below));
}

INLINED float row_loss(float *targets, const float *outputs, size_t width, float weight,
                       float largest, float total, const miniml_criterion criterion) {
    vec line[LINE_VECTORS];
    line_clear(line);
    for (size_t first = 0; first < width; first += MINIML_LINE) {
        UNROLLED
        for (size_t v = 0; v < LINE_VECTORS; v++) {
            const size_t j = first + v * LANES;
            vec miss;
            const vec cost = cell_cost(vec_load(outputs + j), vec_load(targets + j), &miss, largest,
                                       total, criterion);
            vec_store(targets + j, within(j, width, vec_mul(miss, vec_splat(weight)), vec_zero()));
            line[v] = vec_add(line[v], within(j, width, cost, vec_zero()));
        }
    }
    return line_sum(line);
}

/* With one output, up to a line of rows is gathered across the lanes. */
INLINED void column_loss(const miniml_cells *targets, const float *outputs, const float *weights,
                         float *losses, const miniml_criterion criterion) {
    float zs[MINIML_LINE] = {0};
    float cells[MINIML_LINE] = {0};
    for (size_t r = 0; r < targets->rows; r++) {
        zs[r] = outputs[r * targets->stride];
        cells[r] = targets->values[r * targets->stride];
    }
    for (size_t r = 0; r < targets->rows; r += LANES) {
        vec miss;
        const vec cost = cell_cost(vec_load(zs + r), vec_load(cells + r), &miss, 0, 1, criterion);
        vec_store_part(losses + r, cost, miniml_min(LANES, targets->rows - r));
        vec_store(cells + r, vec_mul(miss, load_within(weights, r, targets->rows)));
    }
    for (size_t r = 0; r < targets->rows; r++)
        for (size_t j = 0; j < MINIML_LINE; j += LANES)
            vec_store(targets->values + r * targets->stride + j,
                      within(j, 1, vec_splat(cells[r]), vec_zero()));
}

/* Rows go a line at a time, stage by stage, so that one row's long chain overlaps the next's. */
INLINED void loss_as(const miniml_cells *given, const float *outputs, const float *weights,
                     float *losses, const miniml_criterion criterion) {
    const bool is_softmax = criterion == MINIML_CRITERION_SOFTMAX;
    for (size_t first = 0; first < given->rows; first += MINIML_LINE) {
        const miniml_cells targets = miniml_cells_part(
            given, first, miniml_min(MINIML_LINE, given->rows - first), 0, given->width);
        const float *rows = outputs + first * targets.stride;
        if (targets.width == 1 && !is_softmax) {
            column_loss(&targets, rows, weights + first, losses + first, criterion);
            continue;
        }
        float largest[MINIML_LINE] = {0};
        float totals[MINIML_LINE] = {0};
        for (size_t r = 0; is_softmax && r < targets.rows; r++)
            largest[r] = largest_of(rows + r * targets.stride, targets.width);
        for (size_t r = 0; is_softmax && r < targets.rows; r++)
            totals[r] = softmax_total(rows + r * targets.stride, targets.width, largest[r]);
        for (size_t r = 0; r < targets.rows; r++)
            losses[first + r] =
                row_loss(targets.values + r * targets.stride, rows + r * targets.stride,
                         targets.width, weights[first + r], largest[r], totals[r], criterion);
    }
}

static void loss(const miniml_cells *targets, const float *outputs, miniml_criterion criterion,
                 const float *weights, float *losses) {
    if (criterion == MINIML_CRITERION_SQUARED)
        loss_as(targets, outputs, weights, losses, MINIML_CRITERION_SQUARED);
    else if (criterion == MINIML_CRITERION_LOGISTIC)
        loss_as(targets, outputs, weights, losses, MINIML_CRITERION_LOGISTIC);
    else if (criterion == MINIML_CRITERION_POISSON)
        loss_as(targets, outputs, weights, losses, MINIML_CRITERION_POISSON);
    else
        loss_as(targets, outputs, weights, losses, MINIML_CRITERION_SOFTMAX);
}
