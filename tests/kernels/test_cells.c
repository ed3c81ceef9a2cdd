/* The kernels that work cell by cell or row by row, against float64. */
#include "support/numbers.h"

#define WIDTHS 70 /* past four lines, and past a word of a mask */

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static double activated(int activation, double x) {
    if (activation == MINIML_ACTIVATION_RELU)
        return fmax(x, 0);
    if (activation == MINIML_ACTIVATION_SIGMOID)
        return sigmoid(x);
    return activation == MINIML_ACTIVATION_TANH ? tanh(x) : x;
}

static double log_of_summed_powers(const float *row, size_t width) {
    double largest = -(double)INFINITY;
    double total = 0;
    for (size_t j = 0; j < width; j++)
        largest = fmax(largest, (double)row[j]);
    for (size_t j = 0; j < width; j++)
        total += exp((double)row[j] - largest);
    return largest + log(total);
}

static float random_size(uint64_t *state) {
    static const float sizes[] = {1e-4F, 1, 8, 200};
    return sizes[random_below(state, MINIML_COUNT(sizes))];
}

/* ---- Activations and losses ---- */

static miniml_cells check_activate(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const int activation = (int)(number / WIDTHS % 5);
    const bool softmax = activation == MINIML_ACTIVATION_SOFTMAX;
    const float size = random_size(state);
    const miniml_cells sums =
        random_cells(state, 1 + random_below(state, 20), number % WIDTHS + 1, size, 0.1F);
    const miniml_cells biases = random_cells(state, 1, sums.width, size, 0.5F);
    const miniml_cells cells = copy_of_cells(&sums);
    kernels->activate(&cells, softmax ? NULL : biases.values, activation);
    check_padding(&cells);
    for (size_t r = 0; r < cells.rows; r++) {
        const float *row = cell_at(&sums, r, 0);
        const double log_total = log_of_summed_powers(row, sums.width);
        for (size_t j = 0; j < cells.width; j++) {
            const double wanted = softmax
                                      ? exp((double)row[j] - log_total)
                                      : activated(activation, (double)(row[j] + biases.values[j]));
            ASSERT_NEAR(*cell_at(&cells, r, j), wanted,
                        (softmax ? 5e-6 : 1e-6) * fabs(wanted) + 1e-17);
        }
    }
    return cells;
}

START_TEST(activates) {
    sweep_kernels(check_activate, WIDTHS * 5 * 2);
}
END_TEST

/* A NaN that an activation swallowed would hide an overflow from every later check. */
START_TEST(activations_saturate_and_pass_nan_on) {
    const miniml_kernels *kernels = NULL;
    for (size_t i = 0; (kernels = miniml_kernels_usable(i)) != NULL; i++) {
        for (int activation = 0; activation <= MINIML_ACTIVATION_TANH; activation++) {
            const float biases[MINIML_LINE] = {3e38F, -3e38F, NAN};
            uint64_t state = 0;
            const miniml_cells cells = random_cells(&state, 1, 3, 1, 1);
            kernels->activate(&cells, biases, activation);
            for (size_t j = 0; j < 2; j++)
                ASSERT_NEAR(cells.values[j], activated(activation, (double)biases[j]), 1e-17);
            ck_assert(isnan(cells.values[2]));
        }
    }
}
END_TEST

static miniml_cells check_slopes(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const int activation = (int)(number / WIDTHS % 4);
    const double gain = number < 4 * WIDTHS ? 1 : 1.25;
    const miniml_cells sums = random_cells(state, 3, number % WIDTHS + 1, 3, 0);
    const miniml_cells given = random_cells(state, 3, sums.width, 1, 0);
    const miniml_cells outputs = copy_of_cells(&sums);
    const miniml_cells deltas = copy_of_cells(&given);
    for (size_t r = 0; r < sums.rows; r++)
        for (size_t j = 0; j < sums.width; j++)
            *cell_at(&outputs, r, j) =
                (float)(gain * activated(activation, (double)*cell_at(&sums, r, j)));
    kernels->differentiate(&deltas, outputs.values, activation, (float)gain);
    check_padding(&deltas);
    for (size_t r = 0; r < sums.rows; r++) {
        for (size_t j = 0; j < sums.width; j++) {
            const double x = (double)*cell_at(&sums, r, j);
            const double slope =
                (activated(activation, x + 1e-7) - activated(activation, x - 1e-7)) / 2e-7;
            ASSERT_NEAR(*cell_at(&deltas, r, j), gain * slope * (double)*cell_at(&given, r, j),
                        1e-6);
        }
    }
    return deltas;
}

START_TEST(slopes_match_finite_differences) {
    sweep_kernels(check_slopes, WIDTHS * 4 * 2);
}
END_TEST

static void check_row_loss(miniml_criterion criterion, const float *outputs, const float *targets,
                           size_t width, float weight, const float *gradient, float loss) {
    const double log_total = log_of_summed_powers(outputs, width);
    double cost = 0;
    double magnitude = 0;
    for (size_t j = 0; j < width; j++) {
        const double z = (double)outputs[j];
        const double target = (double)targets[j];
        double answer = z;
        if (criterion == MINIML_CRITERION_SQUARED) {
            cost += (z - target) * (z - target) / 2;
        } else if (criterion == MINIML_CRITERION_LOGISTIC) {
            answer = sigmoid(z);
            cost -= target * log(answer) + (1 - target) * log(sigmoid(-z));
        } else if (criterion == MINIML_CRITERION_POISSON) {
            answer = exp(z);
            cost += answer - target + (target > 0 ? target * (log(target) - z) : 0);
        } else {
            answer = exp(z - log_total);
            cost += target * (log_total - z);
        }
        magnitude += 1 + fabs(z);
        ASSERT_NEAR(gradient[j], (double)weight * (answer - target), 2e-6 * (1 + fabs(answer)));
    }
    ASSERT_NEAR(loss, cost, 1e-6 * cost + 2e-7 * magnitude);
}

static miniml_cells check_loss(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const miniml_criterion criterion = (miniml_criterion)(number / WIDTHS % 4);
    const size_t rows = 1 + random_below(state, 20);
    const float size = fminf(random_size(state), criterion == MINIML_CRITERION_POISSON ? 8 : 200);
    const miniml_cells outputs = random_cells(state, rows, number % WIDTHS + 1, size, 0.1F);
    const miniml_cells targets = random_cells(state, rows, outputs.width, 1, 1);
    float *weights = fenced_floats(rows);
    float *losses = fenced_floats(rows);
    for (size_t r = 0; r < rows; r++) {
        weights[r] = random_between(state, 0, 2);
        for (size_t j = 0; j < targets.width && criterion != MINIML_CRITERION_SOFTMAX; j++)
            *cell_at(&targets, r, j) = random_between(state, 0, 1);
        *cell_at(&targets, r, random_below(state, targets.width)) = 1;
    }
    const miniml_cells gradient = copy_of_cells(&targets);
    kernels->loss(&gradient, outputs.values, criterion, weights, losses);
    check_padding(&gradient);
    for (size_t r = 0; r < rows; r++)
        check_row_loss(criterion, cell_at(&outputs, r, 0), cell_at(&targets, r, 0), outputs.width,
                       weights[r], cell_at(&gradient, r, 0), losses[r]);
    return number < 4 * WIDTHS ? gradient : (miniml_cells){losses, 1, rows, rows};
}

START_TEST(gives_losses_and_their_gradients) {
    sweep_kernels(check_loss, WIDTHS * 4 * 2);
}
END_TEST

/* ---- Optimisers ---- */

static miniml_cells check_update(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const miniml_update update = {.optimizer = (int)(number % 3),
                                  .rate = 0.125F,
                                  .momentum = number % 2 ? 0.875F : 0,
                                  .variance_decay = 0.75F,
                                  .epsilon = 0x1p-10F,
                                  .l2 = 0.25F,
                                  .shrink = 0.5F};
    const size_t count = (number / 6 + 1) * MINIML_LINE;
    const miniml_cells gradient = random_cells(state, 1, count, 1, 0.3F);
    const miniml_cells before = random_cells(state, 3, count, 1, 0); /* weights, first, second */
    for (size_t i = 0; i < count; i++)
        *cell_at(&before, 2, i) = fabsf(*cell_at(&before, 2, i));
    const miniml_cells after = copy_of_cells(&before);
    kernels->update(&update, gradient.values, cell_at(&after, 0, 0), cell_at(&after, 1, 0),
                    cell_at(&after, 2, 0), count);
    check_padding(&after);

    const double momentum = (double)update.momentum;
    for (size_t i = 0; i < count; i++) {
        const double weight = (double)*cell_at(&before, 0, i);
        const double g = (double)gradient.values[i] + 0.25 * weight;
        double first = momentum * (double)*cell_at(&before, 1, i) + g;
        double second = (double)*cell_at(&before, 2, i);
        double direction =
            update.optimizer == MINIML_OPTIMIZER_NESTEROV ? g + momentum * first : first;
        if (update.optimizer == MINIML_OPTIMIZER_ADAMW) {
            first -= momentum * g;
            second = 0.75 * second + 0.25 * g * g;
            direction = first / (sqrt(second) + 0x1p-10);
        }
        ASSERT_NEAR(*cell_at(&after, 0, i), 0.5 * weight - 0.125 * direction, 1e-6);
        ASSERT_NEAR(*cell_at(&after, 1, i), momentum > 0 ? first : (double)*cell_at(&before, 1, i),
                    1e-6);
        ASSERT_NEAR(*cell_at(&after, 2, i), second, 1e-6);
    }
    return after;
}

START_TEST(takes_each_optimizers_step) {
    sweep_kernels(check_update, 60);
}
END_TEST

static miniml_cells check_decay(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const miniml_update update = {.optimizer = (int)number,
                                  .rate = 0.01F,
                                  .momentum = 0.9F,
                                  .variance_decay = 0.9F,
                                  .epsilon = 1e-8F,
                                  .shrink = 0.9F};
    const float nothing[MINIML_LINE] = {0};
    const miniml_cells cells = random_cells(state, 3, MINIML_LINE, 1, 0);
    memset(cell_at(&cells, 2, 0), 0, sizeof nothing);
    for (size_t step = 0; step < 1200; step++) {
        kernels->update(&update, nothing, cell_at(&cells, 0, 0), cell_at(&cells, 1, 0),
                        cell_at(&cells, 2, 0), MINIML_LINE);
        for (size_t i = 0; i < 3 * MINIML_LINE; i++)
            ASSERT_THAT(fpclassify(*cell_at(&cells, i % 3, i / 3)) != FP_SUBNORMAL);
    }
    return cells;
}

START_TEST(an_unused_weight_never_turns_subnormal) {
    sweep_kernels(check_decay, 3);
}
END_TEST

/* ---- Noise ---- */

static void add_noise(const miniml_kernels *kernels, const miniml_cells *cells, miniml_draw draw,
                      bool drops) {
    if (drops)
        kernels->drop(cells, draw, 0.3F, 2);
    else
        kernels->jitter(cells, draw, 2);
}

static miniml_cells check_patches(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const size_t width = number / 2 + 1;
    const miniml_cells whole = random_cells(state, 3, width, 1, 0);
    const miniml_cells pieces = copy_of_cells(&whole);
    const uint32_t key = (uint32_t)random_bits(state);
    add_noise(kernels, &whole, (miniml_draw){key, 0, (uint32_t)width}, number % 2);
    check_padding(&whole);
    for (size_t r = 0; r < whole.rows; r++) {
        for (size_t j = 0; j < width; j += MINIML_LINE) {
            const miniml_cells piece =
                miniml_cells_part(&pieces, r, 1, j, miniml_min(MINIML_LINE, width - j));
            add_noise(kernels, &piece, (miniml_draw){key, (uint32_t)(r * width + j), 0},
                      number % 2);
        }
        ASSERT_SAME_BITS(cell_at(&pieces, r, 0), cell_at(&whole, r, 0), width);
    }
    return whole;
}

START_TEST(noise_depends_only_on_a_cells_place) {
    sweep_kernels(check_patches, 2 * WIDTHS);
}
END_TEST

/* Each tolerance is about five standard errors. */
static miniml_cells check_spread(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const bool drops = number % 2;
    const size_t count = 100000;
    const miniml_cells cells = fenced_cells(1, count);
    for (size_t i = 0; i < count; i++)
        cells.values[i] = 1;
    add_noise(kernels, &cells, (miniml_draw){(uint32_t)random_bits(state), 0, 0}, drops);
    double moments[5] = {0}; /* the first is of each cell with its neighbour */
    double previous = 0;
    for (size_t i = 0; i < count; i++) {
        const double cell = (double)cells.values[i];
        const double z = drops ? (cell - 1.4) / sqrt(4 * 0.3 * 0.7) : (cell - 1) / 2;
        ASSERT_THAT(!drops || cell == 0 || cell == 2);
        moments[0] += z * previous / (double)count;
        moments[1] += z / (double)count;
        moments[2] += z * z / (double)count;
        moments[3] += z * z * z / (double)count;
        moments[4] += z * z * z * z / (double)count;
        previous = z;
    }
    ASSERT_NEAR(moments[0], 0, 0.016);
    ASSERT_NEAR(moments[1], 0, 0.016);
    ASSERT_NEAR(moments[2], 1, 0.023);
    if (!drops) {
        ASSERT_NEAR(moments[3], 0, 0.06);
        ASSERT_NEAR(moments[4], 3, 0.16);
    }
    return cells;
}

START_TEST(noise_has_the_right_distribution) {
    sweep_kernels(check_spread, 4);
}
END_TEST

/* ---- A user's rows ---- */

static float *random_row(uint64_t *state, size_t count) {
    float *row = fenced_floats(count);
    random_fill(state, row, count, 0.3F);
    return row;
}

static miniml_cells check_scale(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    static const float bad[] = {NAN, INFINITY, -INFINITY};
    const size_t count = number + 1;
    float *row = random_row(state, count);
    const float *offsets = random_cells(state, 1, count, 5, 0.5F).values;
    const float *factors = random_cells(state, 1, count, 5, 0).values;
    const miniml_cells to = fenced_cells(1, count);
    for (size_t j = 0; j < count; j++) {
        const float kept = row[j];
        row[j] = bad[j % 3];
        ASSERT_THAT(!kernels->finite(row, count));
        ASSERT_THAT(!kernels->scale(to.values, row, offsets, factors, count));
        ASSERT_THAT(!kernels->combine(NULL, row, NULL, 0, MINIML_SCALE, count));
        row[j] = kept;
    }
    ASSERT_THAT(kernels->finite(row, count) && kernels->finite(row + count, 0));
    ASSERT_THAT(kernels->scale(to.values, row, offsets, factors, count));
    check_padding(&to);
    for (size_t j = 0; j < count; j++)
        ASSERT_NEAR(to.values[j], ((double)row[j] - (double)offsets[j]) * (double)factors[j], 4e-6);
    return to;
}

START_TEST(scales_rows_and_finds_any_bad_cell) {
    sweep_kernels(check_scale, 2 * WIDTHS);
}
END_TEST

static miniml_cells check_mend(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const size_t count = number + 1;
    float *row = random_row(state, count);
    const float *fills = random_cells(state, 1, count, 1, 0).values;
    const miniml_cells lows = random_cells(state, 1, count, 1, 0);
    const miniml_cells highs = copy_of_cells(&lows);
    const miniml_cells to = fenced_cells(1, count);
    for (size_t j = 0; j < count; j++)
        highs.values[j] += 0.5F;
    row[number / 2] = INFINITY;
    ASSERT_THAT(!kernels->mend(to.values, row, fills, lows.values, highs.values, count));
    row[number / 2] = NAN;
    ASSERT_THAT(!kernels->mend(to.values, row, NULL, lows.values, highs.values, count));
    ASSERT_THAT(kernels->mend(to.values, row, fills, lows.values, highs.values, count));
    check_padding(&to);
    for (size_t j = 0; j < count; j++) {
        const float filled = j == number / 2 ? fills[j] : row[j];
        ASSERT_NEAR(to.values[j], fminf(fmaxf(filled, lows.values[j]), highs.values[j]), 0);
    }
    return to;
}

START_TEST(fills_and_bounds_rows) {
    sweep_kernels(check_mend, 2 * WIDTHS);
}
END_TEST

static miniml_cells check_combine(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const miniml_operation operation = (miniml_operation)(number % 4);
    const size_t count = number / 4 + 1;
    const float *a = random_row(state, count);
    const float *b = random_row(state, count);
    float *to = fenced_floats(count);
    ASSERT_THAT(
        kernels->combine(to, a, operation == MINIML_SCALE ? NULL : b, 0.7F, operation, count));
    for (size_t j = 0; j < count; j++) {
        const double wanted[] = {(double)a[j] + (double)b[j] * 0.7,
                                 (double)a[j] * 0.3 + (double)b[j] * 0.7,
                                 (double)a[j] * (double)b[j], (double)a[j] * 0.7};
        ASSERT_NEAR(to[j], wanted[operation], 2e-7);
    }
    return (miniml_cells){to, 1, count, count};
}

START_TEST(combines_rows) {
    sweep_kernels(check_combine, 4 * WIDTHS);
}
END_TEST

static miniml_cells check_tally(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const size_t first = number % 2 * MINIML_LINE;
    const size_t end = first + number / 2 + 1;
    const float weights[] = {1, 0.5F, 3};
    const float *rows[3];
    for (size_t r = 0; r < 3; r++)
        rows[r] = random_row(state, end);
    const size_t floats =
        miniml_groups(end - first, MINIML_LINE) * sizeof(miniml_totals) / sizeof(float);
    float *memory = fenced_floats(floats);
    miniml_totals *totals = memset(memory, 0, floats * sizeof(float));
    kernels->tally(totals, rows, weights, 1, first, end);
    kernels->tally(totals, rows + 1, weights + 1, 2, first, end);
    for (size_t c = first; c < end; c++) {
        double wanted[4] = {0};
        for (size_t r = 0; r < 3; r++) {
            const double cell = (double)rows[r][c];
            wanted[0] += (double)weights[r] * cell;
            wanted[1] += (double)weights[r] * cell * cell;
            wanted[2] += (double)weights[r] * fabs(cell);
            wanted[3] += cell != 0 ? (double)weights[r] : 0;
        }
        const miniml_totals *line = &totals[(c - first) / MINIML_LINE];
        ASSERT_NEAR(line->sum[c % MINIML_LINE], wanted[0], 1e-14);
        ASSERT_NEAR(line->squares[c % MINIML_LINE], wanted[1], 1e-14);
        ASSERT_NEAR(line->magnitude[c % MINIML_LINE], wanted[2], 1e-14);
        ASSERT_NEAR(line->nonzero[c % MINIML_LINE], wanted[3], 0);
    }
    return (miniml_cells){memory, 1, floats, floats};
}

START_TEST(tallies_columns) {
    sweep_kernels(check_tally, 2 * WIDTHS);
}
END_TEST

Suite *test_suite(void) {
    return SUITE("cells", activates, activations_saturate_and_pass_nan_on,
                 slopes_match_finite_differences, gives_losses_and_their_gradients,
                 takes_each_optimizers_step, an_unused_weight_never_turns_subnormal,
                 noise_depends_only_on_a_cells_place, noise_has_the_right_distribution,
                 scales_rows_and_finds_any_bad_cell, fills_and_bounds_rows, combines_rows,
                 tallies_columns);
}
