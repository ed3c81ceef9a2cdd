/* A training step's loss and gradient, against a plain float64 network and its finite differences.
 */
#include "support/numbers.h"
#include "support/problem.h"

#include "network/step.h"

enum {
    LINEAR = MINIML_ACTIVATION_LINEAR,
    RELU = MINIML_ACTIVATION_RELU,
    SIGMOID = MINIML_ACTIVATION_SIGMOID,
    TANH = MINIML_ACTIVATION_TANH,
    SOFTMAX = MINIML_ACTIVATION_SOFTMAX,
    DEEPEST = 4
};

typedef enum goal { CLASSES, VALUES, RECONSTRUCTION } goal;

typedef struct trial {
    size_t rows, depth;
    size_t widths[DEEPEST + 1];
    int hidden, last, loss;
    goal goal;
    float dropout, masking;
    float bias; /* moves hidden activations, so that few or many ReLUs are on */
    bool sparse, weighted;
    size_t frozen, threads;
} trial;

/* Layer i takes values[i] to values[i + 1]. All arrays of activations are rows x width. */
typedef struct reference {
    const trial *trial;
    problem data;
    double *parameters[DEEPEST]; /* outputs x inputs, and then the biases */
    double *gradient[DEEPEST];
    double *values[DEEPEST + 1];
    double *gates[DEEPEST + 1]; /* what dropout or masking multiplied each value by */
    double *sums[DEEPEST + 1];
    double *targets;
} reference;

static double *new_doubles(size_t count) {
    return held_memory(count, sizeof(double));
}

static double activated(int activation, double x) {
    if (activation == RELU)
        return fmax(x, 0);
    return activation == SIGMOID ? 1 / (1 + exp(-x)) : activation == TANH ? tanh(x) : x;
}

static double slope_at(int activation, double x) {
    const double y = activated(activation, x);
    if (activation == RELU)
        return x > 0;
    return activation == SIGMOID ? y * (1 - y) : activation == TANH ? 1 - y * y : 1;
}

static int activation_of(const trial *t, size_t layer) {
    return layer + 1 == t->depth ? t->last : t->hidden;
}

static double row_weight(const trial *t, size_t row) {
    return t->weighted ? (double)(row % 4) / 2 + (row == 0) : 1;
}

static void forward_layer(const reference *net, size_t i) {
    const trial *t = net->trial;
    const size_t inputs = t->widths[i];
    const size_t outputs = t->widths[i + 1];
    for (size_t at = 0; at < t->rows * outputs; at++) {
        const double *weights = net->parameters[i] + at % outputs * inputs;
        const double *values = net->values[i] + at / outputs * inputs;
        const double *gates = net->gates[i] + at / outputs * inputs;
        double sum = net->parameters[i][outputs * inputs + at % outputs];
        for (size_t k = 0; k < inputs; k++)
            sum += weights[k] * values[k] * gates[k];
        net->sums[i + 1][at] = sum;
        net->values[i + 1][at] = activated(activation_of(t, i), sum);
    }
}

/* The weighted sum of the rows' losses, after running the layers from `first` on. */
static double loss_from(const reference *net, size_t first) {
    const trial *t = net->trial;
    const size_t width = t->widths[t->depth];
    for (size_t i = first; i < t->depth; i++)
        forward_layer(net, i);
    double loss = 0;
    for (size_t r = 0; r < t->rows; r++) {
        double *outputs = net->values[t->depth] + r * width;
        double total = 0;
        for (size_t j = 0; j < width && t->last == SOFTMAX; j++)
            total += exp(outputs[j]);
        for (size_t j = 0; j < width; j++) {
            const double target = net->targets[r * width + j];
            const double y = outputs[j] = t->last == SOFTMAX ? exp(outputs[j]) / total : outputs[j];
            double cost = (y - target) * (y - target) / 2;
            if (t->loss == MINIML_LOSS_CROSS_ENTROPY)
                cost = -target * log(y) - (t->last == SOFTMAX ? 0 : (1 - target) * log(1 - y));
            loss += row_weight(t, r) * cost;
        }
    }
    return loss;
}

static void backward(reference *net) {
    const trial *t = net->trial;
    const size_t width = t->widths[t->depth];
    double *deltas = new_doubles(t->rows * width);
    for (size_t at = 0; at < t->rows * width; at++)
        deltas[at] =
            row_weight(t, at / width) * (net->values[t->depth][at] - net->targets[at]) *
            slope_at(t->loss == MINIML_LOSS_SQUARED ? t->last : LINEAR, net->sums[t->depth][at]);
    for (size_t i = t->depth; i-- > t->frozen;) {
        const size_t inputs = t->widths[i];
        const size_t outputs = t->widths[i + 1];
        double *before = new_doubles(t->rows * inputs);
        for (size_t at = 0; at < t->rows * outputs; at++) {
            const size_t row = at / outputs * inputs;
            const size_t unit = at % outputs * inputs;
            for (size_t k = 0; k < inputs; k++) {
                const double gated = deltas[at] * net->gates[i][row + k];
                net->gradient[i][unit + k] += gated * net->values[i][row + k];
                before[row + k] += gated * net->parameters[i][unit + k];
            }
            net->gradient[i][outputs * inputs + at % outputs] += deltas[at];
        }
        for (size_t at = 0; at < t->rows * inputs; at++)
            before[at] *= slope_at(t->hidden, net->sums[i][at]);
        deltas = before;
    }
}

static size_t parameter_count(const trial *t, size_t layer) {
    return (t->widths[layer] + 1) * t->widths[layer + 1];
}

static reference new_reference(const trial *t, uint64_t *state) {
    const size_t width = t->widths[t->depth];
    reference net = {.trial = t, .targets = new_doubles(t->rows * width)};
    net.data = new_problem(t->rows, t->widths[0], 2, t->sparse ? 0.9F : 0.1F, random_bits(state));
    for (size_t i = 0; i <= t->depth; i++) {
        net.values[i] = new_doubles(t->rows * t->widths[i]);
        net.gates[i] = new_doubles(t->rows * t->widths[i]);
        net.sums[i] = new_doubles(t->rows * t->widths[i]);
    }
    for (size_t at = 0; at < t->rows * t->widths[0]; at++)
        net.values[0][at] = (double)net.data.cells[at];
    for (size_t i = 0; i < t->depth; i++) {
        const float size = 1.5F / sqrtf((float)t->widths[i]);
        net.parameters[i] = new_doubles(parameter_count(t, i));
        net.gradient[i] = new_doubles(parameter_count(t, i));
        for (size_t p = 0; p < parameter_count(t, i); p++) {
            const bool is_bias = p >= t->widths[i] * t->widths[i + 1];
            net.parameters[i][p] =
                (double)(random_between(state, -size, size) + (is_bias ? t->bias : 0));
        }
    }
    return net;
}

/* Makes the targets, in the forms that the library and the reference take. */
static miniml_examples new_examples(const reference *net, uint64_t *state) {
    const trial *t = net->trial;
    const size_t width = t->widths[t->depth];
    float *weights = held_memory(t->rows, sizeof *weights);
    float *values = held_memory(t->rows * width, sizeof *values);
    uint32_t *classes = held_memory(t->rows, sizeof *classes);
    const double low = t->last == TANH ? -1 : 0;
    for (size_t r = 0; r < t->rows; r++) {
        weights[r] = (float)row_weight(t, r);
        classes[r] = (uint32_t)random_below(state, miniml_max(width, 2));
        for (size_t j = 0; j < width; j++) {
            const double value = (double)(values[r * width + j] = random_between(state, 0, 1));
            const bool high = classes[r] == (width == 1 ? 1 : j);
            net->targets[r * width + j] = t->goal == VALUES ? value : high ? 1 : low;
        }
    }
    return (miniml_examples){.x = {t->sparse ? net->data.sparse : net->data.x, NULL, t->rows,
                                   t->weighted ? weights : NULL},
                             .classes = t->goal == CLASSES ? classes : NULL,
                             .y = t->goal == VALUES ? held_matrix(values, t->rows, width) : NULL};
}

/* Runs the reference forward, dropping the activations that the library dropped. */
static void follow_noise(const reference *net, const miniml_pass *pass) {
    const trial *t = net->trial;
    const size_t noisy = t->goal == RECONSTRUCTION ? t->frozen : 0;
    for (size_t i = 0; i < t->depth; i++) {
        const double dropout = i > t->frozen ? (double)t->dropout : 0;
        const double share = i == noisy ? (double)t->masking : dropout;
        double present = 0;
        double dropped = 0;
        for (size_t at = 0; at < t->rows * t->widths[i]; at++) {
            const bool is_present = fabs(net->values[i][at]) > 0;
            const bool is_dropped =
                share > 0 && is_present &&
                *cell_at(&pass->activations[i].cells, at / t->widths[i], at % t->widths[i]) == 0;
            net->gates[i][at] = is_dropped ? 0 : 1 / (1 - dropout);
            present += is_present;
            dropped += is_dropped;
        }
        ASSERT_NEAR(dropped, share * present, 2.5 * sqrt(present) + 1);
        if (i == noisy && t->goal == RECONSTRUCTION)
            memcpy(net->targets, net->values[i], t->rows * t->widths[i] * sizeof(double));
        forward_layer(net, i);
    }
}

static void check_layer(const reference *net, size_t i, const float *got, uint64_t *state) {
    const size_t count = parameter_count(net->trial, i);
    double largest = 1e-2;
    for (size_t p = 0; p < count; p++)
        largest = fmax(largest, fabs(net->gradient[i][p]));
    for (size_t p = 0; p < count; p++)
        ASSERT_NEAR(got[p], net->gradient[i][p], 2e-5 * largest);
    if (i < net->trial->frozen)
        return;

    /* One difference along a random direction tries every parameter of the layer at once. */
    const double step = 1e-8;
    double *direction = new_doubles(count);
    double along = 0;
    double losses[2];
    for (size_t p = 0; p < count; p++) {
        direction[p] = random_below(state, 2) ? step : -step;
        along += direction[p] / step * (double)got[p];
    }
    for (size_t turn = 0; turn < 3; turn++) { /* forward, back past the start, and home */
        for (size_t p = 0; p < count; p++)
            net->parameters[i][p] += turn == 1 ? -2 * direction[p] : direction[p];
        if (turn < 2)
            losses[turn] = loss_from(net, i);
    }
    forward_layer(net, i);
    ASSERT_NEAR(along, (losses[0] - losses[1]) / (2 * step),
                1e-4 * largest * sqrt((double)count) + 1e-6 * losses[0]);
}

static miniml_network new_network(const reference *net, const miniml_runtime *runtime) {
    const trial *t = net->trial;
    miniml_layer layers[DEEPEST];
    miniml_network network;
    for (size_t i = 0; i < t->depth; i++)
        layers[i] = (miniml_layer){t->widths[i], t->widths[i + 1], activation_of(t, i)};
    ASSERT_OK(miniml_network_init(&network, runtime, layers, t->depth, &error));
    for (size_t i = 0; i < t->depth; i++) {
        float *floats = held_memory(parameter_count(t, i), sizeof *floats);
        for (size_t p = 0; p < parameter_count(t, i); p++)
            floats[p] = (float)net->parameters[i][p];
        miniml_network_set(&network, network.parameters, i, floats,
                           floats + t->widths[i] * t->widths[i + 1]);
    }
    return network;
}

static void run_trial(const trial *t, const miniml_kernels *kernels, uint64_t state) {
    allocation_counter counter = {0};
    const miniml_runtime runtime = {.allocator = counting_allocator(&counter), .kernels = kernels};
    reference net = new_reference(t, &state);
    const miniml_examples examples = new_examples(&net, &state);
    const miniml_network network = new_network(&net, &runtime);
    miniml_transform scalers[2];
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(miniml_transform_init(&scalers[i], &runtime.allocator, MINIML_SCALE_NONE,
                                        t->widths[i * t->depth], &error));
    const miniml_head head = {
        .units = t->widths[t->depth], .activation = t->last, .target = scalers[1]};
    const miniml_objective objective = {.network = &network,
                                        .input = &scalers[0],
                                        .head = &head,
                                        .frozen = t->frozen,
                                        .loss = t->loss};
    float *sums = miniml_allocate_zeros(&runtime.allocator, network.size, sizeof *sums);
    const miniml_step step = {.masking = t->masking,
                              .dropout = t->dropout,
                              .key = random_bits(&state),
                              .row_weight = 1,
                              .rates = &(miniml_rates){.layers = {1, 1, 1, 1}},
                              .optimizer = {.sums = sums}};
    miniml_team *team = miniml_team_start(&runtime.allocator, t->threads, t->threads);
    miniml_pass pass;
    ASSERT_THAT(miniml_pass_init(&pass, &objective, t->rows + 2, 0, &runtime.allocator, team));
    const double loss = miniml_pass_run(&pass, &examples, 0, t->rows, &step);
    miniml_team_stop(team);

    follow_noise(&net, &pass);
    ASSERT_NEAR(loss, loss_from(&net, t->depth), 1e-5 * (1 + loss));
    backward(&net);
    size_t unpadded = 0;
    for (size_t i = 0; i < t->depth; i++) {
        float *got = held_memory(parameter_count(t, i), sizeof *got);
        miniml_network_get(&network, sums, i, got, got + t->widths[i] * t->widths[i + 1]);
        check_layer(&net, i, got, &state);
        for (size_t p = 0; p < parameter_count(t, i); p++)
            unpadded += got[p] != 0;
    }
    for (size_t p = 0; p < network.size; p++)
        unpadded -= sums[p] != 0;
    ASSERT_THAT(unpadded == 0); /* the padding has no gradient */

    miniml_release(pass.memory);
    miniml_release(sums);
    miniml_release(network.parameters);
    miniml_release(scalers[0].offsets);
    miniml_release(scalers[1].offsets);
    ASSERT_NO_LEAKS(&counter);
    release_held();
}

static void run_on_every_table(const trial *t, size_t number) {
    const miniml_kernels *kernels = NULL;
    for (size_t i = 0; (kernels = miniml_kernels_usable(i)) != NULL; i++) {
        describe_case("Trial %zu on %s.", number, kernels->name);
        run_trial(t, kernels, number);
    }
}

/* Each hidden activation with each loss, in shapes that fall on both sides of every threshold.
 */
START_TEST(every_activation_and_loss_has_the_right_gradient) {
    static const int endings[][2] = {
        {LINEAR, MINIML_LOSS_SQUARED},        {RELU, MINIML_LOSS_SQUARED},
        {SIGMOID, MINIML_LOSS_SQUARED},       {TANH, MINIML_LOSS_SQUARED},
        {SIGMOID, MINIML_LOSS_CROSS_ENTROPY}, {SOFTMAX, MINIML_LOSS_CROSS_ENTROPY}};
    static const size_t widths[] = {1, 2, 4, 5, 16, 17, 47, 50, 65, 131};
    static const size_t rows[] = {1, 2, 3, 7, 16, 33, 67};
    for (size_t number = 0; number < 24 * 8; number++) {
        uint64_t state = number;
        trial t = {.hidden = (int)(number % 4),
                   .last = endings[number / 4 % 6][0],
                   .loss = endings[number / 4 % 6][1],
                   .dropout = number / 24 % 2 ? 0.25F : 0,
                   .sparse = number / 48 % 2,
                   .weighted = number / 96 % 2};
        t.rows = rows[random_below(&state, MINIML_COUNT(rows))];
        t.depth = 1 + (random_below(&state, 7) + 2) / 3;
        t.masking = random_below(&state, 3) ? 0 : 0.3F;
        t.goal = t.last == SOFTMAX ? CLASSES : (goal)random_below(&state, 3);
        for (size_t i = 0; i <= t.depth; i++)
            t.widths[i] = widths[random_below(&state, MINIML_COUNT(widths))];
        if (t.goal == RECONSTRUCTION)
            t.widths[t.depth] = t.widths[0];
        t.widths[t.depth] += t.last == SOFTMAX;
        run_on_every_table(&t, number);
    }
}
END_TEST

static const trial large_trials[] = {
    /* Few ReLUs are on, so zeros are skipped, and only their gradients are worked out. */
    {140, 3, {70, 200, 150, 3}, RELU, SIGMOID, .goal = VALUES, .bias = -0.3F, .threads = 3},
    {70,
     3,
     {200, 130, 140, 200},
     RELU,
     LINEAR,
     .goal = RECONSTRUCTION,
     .dropout = 0.5F,
     .masking = 0.2F,
     .sparse = true,
     .threads = 2},
    /* Nothing is zero, so the gradient goes back across the batch. */
    {150,
     3,
     {20, 210, 140, 9},
     TANH,
     SOFTMAX,
     MINIML_LOSS_CROSS_ENTROPY,
     .dropout = 0.1F,
     .threads = 7},
    {300, 2, {9, 100, 70}, SIGMOID, LINEAR, .goal = VALUES, .weighted = true},
    /* Large layers, whose sums go back in two halves: cell by cell, and across the batch. */
    {70, 2, {9, 230, 290}, RELU, LINEAR, .goal = VALUES, .bias = -0.3F, .threads = 2},
    {21, 2, {9, 170, 401}, TANH, LINEAR, .goal = VALUES, .dropout = 0.1F, .threads = 3},
    /* A narrow layer with work enough to share. */
    {120, 2, {3, 1000, 4}, TANH, TANH, .goal = CLASSES, .threads = 3},
    /* A head on a frozen encoder, and a later stage of layer-wise pretraining. */
    {20, 4, {30, 60, 8, 50, 2}, RELU, SIGMOID, .goal = VALUES, .dropout = 0.2F, .frozen = 2},
    {20, 3, {30, 70, 9, 70}, RELU, RELU, .goal = RECONSTRUCTION, .masking = 0.3F, .frozen = 1},
};

START_TEST(large_shared_and_frozen_layers_have_the_right_gradient) {
    run_on_every_table(&large_trials[_i], (size_t)_i);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("gradients", every_activation_and_loss_has_the_right_gradient);
    suite_add_loop(suite, large_shared_and_frozen_layers_have_the_right_gradient,
                   MINIML_COUNT(large_trials));
    return suite;
}
