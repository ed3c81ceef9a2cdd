#include "network/step.h"

#include "base/random.h"

#include <string.h>

static void lay_out(miniml_stepper *stepper, miniml_arena *arena, miniml_team *team) {
    const miniml_network *network = stepper->lesson.network;
    const size_t rows = stepper->capacity;
    size_t strides[2] = {0, 0};
    miniml_units_take(&stepper->units[0], arena, rows, network->layers[0].inputs);
    for (size_t i = 0; i < network->depth; i++) {
        miniml_units_take(&stepper->units[i + 1], arena, rows, network->layers[i].outputs);
        if (i >= stepper->lesson.frozen)
            strides[i % 2] = miniml_max(strides[i % 2], stepper->units[i + 1].cells.stride);
    }
    for (size_t i = 0; i < 2; i++)
        stepper->deltas[i] = miniml_arena_take(arena, rows, strides[i] * sizeof(float));
    stepper->weights = miniml_arena_take(arena, rows, sizeof(float));
    stepper->losses = miniml_arena_take(arena, rows, sizeof(float));
    miniml_workspace_take(&stepper->workspace, arena, network, stepper->lesson.frozen, rows, team);
}

bool miniml_stepper_init(miniml_stepper *stepper, const miniml_lesson *lesson, size_t capacity,
                         const miniml_allocator *allocator, miniml_team *team) {
    miniml_arena arena = {NULL, 0};
    stepper->lesson = *lesson;
    stepper->capacity = capacity;
    lay_out(stepper, &arena, team);
    stepper->memory = miniml_allocate(allocator, arena.used, 1);
    arena = (miniml_arena){stepper->memory, 0};
    lay_out(stepper, &arena, team);
    return stepper->memory != NULL;
}

/* The gradient at the sums of layer `index`. Two buffers take turns. */
static miniml_cells deltas_of(const miniml_stepper *stepper, size_t index) {
    miniml_cells deltas = stepper->units[index + 1].cells;
    deltas.values = stepper->deltas[index % 2];
    return deltas;
}

static miniml_dropout dropout_after(const miniml_lesson *lesson, const miniml_step *step,
                                    size_t index) {
    if (!step || step->dropout == 0 || index < lesson->frozen || index + 1 == lesson->code ||
        index + 1 == lesson->network->depth)
        return (miniml_dropout){0, 0};
    return (miniml_dropout){step->dropout, (uint32_t)miniml_random(step->key, index)};
}

static bool reconstructs_a_code(const miniml_lesson *lesson, const miniml_examples *examples) {
    return lesson->frozen > 0 && !examples->classes && !examples->y;
}

static void run_forward(miniml_stepper *stepper, const miniml_examples *examples,
                        miniml_batch batch, const miniml_step *step) {
    const miniml_lesson *lesson = &stepper->lesson;
    const miniml_network *network = lesson->network;
    miniml_team *team = stepper->workspace.team;
    const size_t last = network->depth - 1;
    const size_t noisy = reconstructs_a_code(lesson, examples) ? lesson->frozen : 0;
    const miniml_noise none = {0};
    const miniml_noise noise =
        step ? (miniml_noise){step->masking, step->gaussian, (uint32_t)step->key,
                              lesson->input->kind == MINIML_SCALE_TFIDF && !noisy}
             : none;

    miniml_batch_load(&stepper->units[0], batch, lesson->input, network, 0, noisy ? none : noise,
                      team);
    for (size_t i = 0; i <= last; i++) {
        miniml_units *input = &stepper->units[i];
        if (noisy && i == noisy) { /* the clean code is the target, so set it aside first */
            memcpy(deltas_of(stepper, last).values, input->cells.values,
                   batch.count * input->cells.stride * sizeof(float));
            miniml_units_disturb(input, network->kernels, noise);
        }
        /* Cross-entropy works from the last layer's sums. */
        const bool sums = i == last && lesson->loss == MINIML_LOSS_CROSS_ENTROPY;
        miniml_layer_forward(network, i, input, input + 1,
                             sums ? MINIML_ACTIVATION_LINEAR : network->layers[i].activation,
                             dropout_after(lesson, step, i), team);
    }
}

typedef struct loss_job {
    const miniml_stepper *stepper;
    const miniml_examples *examples;
    size_t first;
    double row_weight;
} loss_job;

static void write_target(const loss_job *job, size_t row, float *cells) {
    const miniml_lesson *lesson = &job->stepper->lesson;
    const miniml_examples *examples = job->examples;
    const miniml_layer *last = &lesson->network->layers[lesson->network->depth - 1];
    if (examples->classes) {
        const float low = last->activation == MINIML_ACTIVATION_TANH ? -1.0F : 0.0F;
        const size_t class = examples->classes[row];
        for (size_t first = 0; last->outputs > 1 && first < last->outputs; first += MINIML_LINE)
            for (size_t j = 0; j < MINIML_LINE; j++)
                cells[first + j] = low; /* the loss ignores the padding */
        if (last->outputs > 1)
            cells[class] = 1;
        else
            cells[0] = low + (1 - low) * (float)(int)class;
    } else if (!reconstructs_a_code(lesson, examples)) {
        const miniml_row target =
            miniml_row_of(examples->y ? examples->y : examples->x.matrix, row);
        miniml_scaler_apply(examples->y ? lesson->target : lesson->input, lesson->network->kernels,
                            &target, cells, NULL);
    }
}

/* Leaves each row's loss in `losses`, and its gradient in the last layer's deltas. */
static void loss_rows(void *context, size_t begin, size_t end, size_t member) {
    const loss_job *job = context;
    const miniml_stepper *stepper = job->stepper;
    const miniml_network *network = stepper->lesson.network;
    const int activation = network->layers[network->depth - 1].activation;
    const miniml_criterion criterion =
        stepper->lesson.loss == MINIML_LOSS_SQUARED ? MINIML_CRITERION_SQUARED
        : activation == MINIML_ACTIVATION_SOFTMAX   ? MINIML_CRITERION_SOFTMAX
                                                    : MINIML_CRITERION_LOGISTIC;
    const miniml_cells all = deltas_of(stepper, network->depth - 1);
    const size_t cached_rows = 2048 / all.stride + 1;
    (void)member;
    for (size_t row = begin; row < end; row += cached_rows) {
        const miniml_cells deltas =
            miniml_cells_part(&all, row, miniml_min(cached_rows, end - row), 0, all.width);
        const float *outputs = stepper->units[network->depth].cells.values + row * all.stride;
        for (size_t r = row; r < row + deltas.rows; r++) {
            const miniml_sample *x = &job->examples->x;
            write_target(job, miniml_sample_row(x, job->first + r), all.values + r * all.stride);
            stepper->weights[r] =
                (float)(job->row_weight * (double)miniml_sample_weight(x, job->first + r));
        }
        network->kernels->loss(&deltas, outputs, criterion, stepper->weights + row,
                               stepper->losses + row);
        if (criterion == MINIML_CRITERION_SQUARED)
            network->kernels->differentiate(&deltas, outputs, activation, 1);
    }
}

/* Each layer passes the gradient back before its own weights change. */
static void run_backward(const miniml_stepper *stepper, const miniml_step *step) {
    const miniml_lesson *lesson = &stepper->lesson;
    for (size_t i = lesson->network->depth; i-- > lesson->frozen;) {
        const miniml_cells deltas = deltas_of(stepper, i);
        if (i > lesson->frozen) {
            const miniml_cells before = deltas_of(stepper, i - 1);
            miniml_layer_backward(lesson->network, i, &deltas, &stepper->units[i],
                                  dropout_after(lesson, step, i - 1), &before, &stepper->workspace);
        }
        miniml_ending ending = step->ending;
        if (i < lesson->code && step->encoder_rate != 1) {
            ending.update.rate *= step->encoder_rate;
            ending.update.shrink = 1 - (1 - ending.update.shrink) * step->encoder_rate;
        }
        miniml_layer_learn(lesson->network, i, &stepper->units[i], &deltas, &ending,
                           &stepper->workspace);
    }
}

double miniml_stepper_run(miniml_stepper *stepper, const miniml_examples *examples, size_t first,
                          size_t count, const miniml_step *step) {
    assert(count <= stepper->capacity);
    for (size_t r = 0; examples->classes && examples->x.count > MINIML_CACHED_FLOATS && r < count;
         r++)
        miniml_prefetch(examples->classes, miniml_sample_row(&examples->x, first + r));
    run_forward(stepper, examples, (miniml_batch){&examples->x, first, count}, step);

    const size_t outputs = stepper->units[stepper->lesson.network->depth].cells.width;
    loss_job job = {stepper, examples, first, step ? step->row_weight : 0};
    miniml_team_run(miniml_team_for(stepper->workspace.team, 32 * (double)count * (double)outputs),
                    count, loss_rows, &job);
    double sum = 0;
    for (size_t r = 0; r < count; r++)
        sum += (double)stepper->losses[r] * (double)miniml_sample_weight(&examples->x, first + r);

    if (step)
        run_backward(stepper, step);
    return sum;
}

double miniml_stepper_measure(miniml_stepper *stepper, const miniml_examples *examples) {
    const size_t count = examples->x.count;
    double sum = 0;
    for (size_t first = 0; first < count; first += stepper->capacity)
        sum += miniml_stepper_run(stepper, examples, first,
                                  miniml_min(stepper->capacity, count - first), NULL);
    return sum / miniml_sample_total_weight(&examples->x);
}
