/* A detector's plan, and how it learns what residuals are usual. docs/anomalies.md says why. */
#include "models/fit.h"

#include "base/memory.h"
#include "base/random.h"
#include "models/run.h"
#include "models/thresholds.h"

#define REMEMBERED_ROWS 2000 /* over which the residuals' covariance is a mean */
#define BLOCK_ROWS 64

/* The first thousand rows do most for training, and the next thousand for a threshold. */
double miniml_detector_validation(size_t rows) {
    const double count = (double)rows;
    return fmin(fmax(0.15 * count, fmin(count - 1000, 1000)), MINIML_KEPT_ERRORS) / count;
}

void miniml_plan_detector(miniml_plan *plan, size_t rows, bool streams) {
    static const miniml_member_noise noises[MINIML_DETECTOR_MEMBERS] = {
        {0, 0.1F}, {0, 0.35F}, {0.3F, 0}, {0, 1.2F}};
    if (plan->masking_noise < 0 && plan->gaussian_noise < 0) {
        plan->noises = noises;
        plan->noise_count = MINIML_COUNT(noises);
    }
    if (plan->batch == 0)
        plan->batch = 64;
    if (plan->epochs == 0)
        plan->epochs = (size_t)fmin(miniml_epochs_for(1500, rows, plan->batch), 60);
    if (plan->schedule == MINIML_AUTO)
        plan->schedule = streams ? MINIML_SCHEDULE_CONSTANT : MINIML_SCHEDULE_DECAY;
    miniml_settle(&plan->rate, plan->schedule == MINIML_SCHEDULE_CONSTANT ? 0.0003 : 0.006);
}

typedef struct lesson {
    const miniml_model *model;
    miniml_precision *precision;
    float *outputs, *residual, *image;
    double mean_weight;
    uint64_t seen; /* rows in the covariance so far */
} lesson;

static miniml_status learn_block(const lesson *l, const miniml_subset *rows, size_t member,
                                 miniml_error *error) {
    const miniml_model *model = l->model;
    const miniml_kernels *kernels = model->network.kernels;
    const miniml_transform input = miniml_transform_unbounded(&model->input);
    const miniml_cells p = miniml_precision_of(l->precision, member);
    MINIML_TRY(
        miniml_model_run_subset(model, MINIML_OUTPUT_RAW, member, rows, l->outputs, NULL, error));
    for (size_t i = 0; i < rows->count; i++) {
        const miniml_row row = miniml_row_of(rows->matrix, miniml_subset_row(rows, i));
        const double weight = (double)miniml_subset_weight(rows, i) / l->mean_weight;
        const double before = fmin((double)(l->seen + i + 1), REMEMBERED_ROWS);
        miniml_transform_apply(&input, kernels, &row, l->residual, NULL);
        kernels->combine(l->residual, l->outputs + i * p.width, l->residual, -1,
                         MINIML_ADD_MULTIPLE, p.width);
        miniml_precision_learn(&p, kernels, l->residual, l->image, weight / (weight + before),
                               miniml_key(model->options.seed, MINIML_FOR_NOISE, l->seen + i));
    }
    return MINIML_OK;
}

miniml_status miniml_detector_learn(miniml_precision *precision, const miniml_model *model,
                                    const miniml_subset *rows, uint64_t seen, miniml_error *error) {
    const size_t padded = miniml_padded(model->input.width);
    const size_t count = miniml_min(rows->count, (size_t)2 * REMEMBERED_ROWS);
    float *cells =
        miniml_allocate(&model->runtime.allocator, BLOCK_ROWS + 2, padded * sizeof *cells);
    size_t *order = miniml_subset_shuffle(rows, seen, &model->runtime.allocator);
    miniml_status status = cells && order ? MINIML_OK : MINIML_NO_MEMORY(error);
    lesson l = {model, precision, NULL, cells, NULL, 0, seen};
    l.mean_weight = miniml_subset_total_weight(rows) / (double)rows->count;
    for (size_t first = 0; first < count && !status; first += BLOCK_ROWS, l.seen += BLOCK_ROWS) {
        const miniml_subset block = {rows->matrix, order + first,
                                     miniml_min(BLOCK_ROWS, count - first), rows->weights};
        l.image = cells + padded;
        l.outputs = cells + 2 * padded;
        for (size_t m = 0; m < model->network.members && !status; m++)
            status = learn_block(&l, &block, m, error);
    }
    miniml_release(cells);
    miniml_release(order);
    return status;
}
