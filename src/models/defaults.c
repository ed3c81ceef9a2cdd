/* What MINIML_AUTO means. One set of rules serves all data: they look only at sizes. */
#include "models/words.h"

#define UNTRAINED_RATE 0.001 /* for single rows, in a model made from its shape */

double miniml_default_validation(const miniml_model *model, size_t rows) {
    if (model->options.validation >= 0)
        return model->options.validation;
    if (miniml_model_follows_table_plan(model))
        return miniml_table_validation(model, rows);
    if (miniml_model_detects(model))
        return miniml_detector_validation(rows);
    if (!miniml_model_has_code(model) && model->options.patience == 0)
        return 0;
    return fmin(0.1, 2000 / (double)rows);
}

/* The most inputs that any layer from `first` on adds up. */
static double fan_in(const miniml_network *network, size_t first) {
    size_t most = 1;
    for (size_t i = first; i < network->depth; i++)
        most = miniml_max(most, network->layers[i].inputs);
    return (double)most;
}

static double weight_count(const miniml_network *network) {
    double count = 0;
    for (size_t i = 0; i < network->depth; i++)
        count += (double)network->layers[i].inputs * (double)network->layers[i].outputs;
    return count;
}

/* How many distinct words the mean row has. */
static double words_in_a_row(const miniml_subset *rows) {
    size_t count = 0;
    for (size_t r = 0; r < rows->count; r++) {
        const miniml_row row = miniml_row_of(rows->matrix, miniml_subset_row(rows, r));
        for (size_t i = 0; i < row.count; i++)
            count += row.values[i] != 0;
    }
    return (double)count / fmax(1, (double)rows->count);
}

/* From 0 to 1: whether there are enough inputs for some to stand in for others that are masked. */
static double redundancy(double inputs) {
    return miniml_clamp((inputs - 12) / 16, 0, 1);
}

static void plan_predictor(miniml_plan *plan, const miniml_model *model, size_t rows,
                           double weight) {
    if (plan->batch == 0)
        plan->batch = rows < 8000 ? 32 : rows < 32000 ? 64 : 128;
    if (plan->epochs == 0)
        plan->epochs = (size_t)fmax(miniml_epochs_for(1500, rows, plan->batch),
                                    miniml_clamp(2e6 / (double)rows, 20, 100));
    miniml_settle(&plan->rate, miniml_clamp(1.28 / fan_in(&model->network, model->encoder_layers),
                                            0.001, model->head.class_count > 0 ? 0.01 : 0.003));
    const double penalty = model->head.class_count > 0 ? 0.6 : 1.2;
    miniml_settle(&plan->l2, penalty * fmin(1, weight / 100)); /* in full, it flattens a few rows */

    /* Noise guards against learning the rows by heart, which many rows a weight rule out anyway.
     * Masking would bias a regressor. */
    const double risk = fmin(1, 2 * weight_count(&model->network) / weight);
    miniml_settle(&plan->dropout, 0.1 * risk);
    if (model->head.class_count > 0)
        miniml_settle(&plan->masking_noise, 0.08 * risk * redundancy((double)model->input.width));
}

/* With little momentum, a wide autoencoder stays stable at a rate that trains it in few epochs. */
static void plan_autoencoder(miniml_plan *plan, const miniml_model *model,
                             const miniml_subset *sample, size_t rows, double weight) {
    const bool from_pca = miniml_model_pretraining(model) == MINIML_PRETRAIN_PCA;
    const double weights = weight_count(&model->network);
    const bool words = from_pca && model->input.kind == MINIML_SCALE_TFIDF;
    const double steps = (words      ? 1200
                          : from_pca ? 850
                                     : 1700) *
                         miniml_clamp(sqrt(2e6 / weights), 1, 4);
    if (plan->batch == 0)
        plan->batch = rows < 2000 ? 32 : 128;
    if (plan->epochs == 0)
        plan->epochs = (size_t)miniml_clamp(miniml_epochs_for(steps, rows, plan->batch), 10, 200);
    /* Guessing masked words makes codes that tell a text's topic. A long text has more to spare,
     * and more to move each sum, so it needs a lower rate. */
    if (words) {
        const double length = fmax(1, words_in_a_row(sample));
        miniml_settle(&plan->rate, miniml_clamp(0.008 / sqrt(length), 0.001, 0.003));
        miniml_settle(&plan->masking_noise, 0.2 + 0.1 * redundancy(length));
        miniml_settle(&plan->momentum, 0.5);
    }
    miniml_settle(&plan->rate, from_pca || weights < 5e5 ? 0.003 : 0.001);
    miniml_settle(&plan->momentum, from_pca ? 0.7 : 0.9);
    miniml_settle(&plan->weight_decay, from_pca ? 0.6 * fmin(1, weights / weight / 400) : 0);
}

static void plan_plain(miniml_plan *plan, const miniml_model *model, const miniml_subset *sample,
                       size_t rows, bool streams) {
    const double weight = plan->penalised_rows;
    if (plan->schedule == MINIML_AUTO)
        plan->schedule = streams ? MINIML_SCHEDULE_CONSTANT : MINIML_SCHEDULE_DECAY;
    if (model->head.kind == MINIML_KIND_AUTOENCODER)
        plan_autoencoder(plan, model, sample, rows, weight);
    else
        plan_predictor(plan, model, rows, weight);
    /* Nothing will bring a constant rate down, so it starts lower. */
    if (model->options.rate < 0 && plan->schedule == MINIML_SCHEDULE_CONSTANT)
        plan->rate = fmax(0.3 * plan->rate, 0.001);
}

/* The options as they stand, with MINIML_AUTO or 0 for what is still to be settled. */
static miniml_plan plan_of(const miniml_options *options, double weight) {
    return (miniml_plan){.seed = options->seed,
                         .epochs = options->epochs,
                         .pretrain_epochs = options->pretrain_epochs,
                         .batch = options->batch,
                         .shuffles = options->shuffle != 0,
                         .patience = options->patience,
                         .optimizer = options->optimizer,
                         .schedule = options->schedule,
                         .rate = options->rate,
                         .momentum = options->momentum,
                         .variance_decay = 0.999,
                         .l2 = options->l2,
                         .penalised_rows = weight,
                         .weight_decay = options->weight_decay,
                         .dropout = options->dropout,
                         .masking_noise = options->masking_noise,
                         .gaussian_noise = options->gaussian_noise};
}

/* A lone row's gradient is rough, so it gets a low rate and no more noise. With neither momentum
 * nor decay, a weight that the row has no bearing on stays as it is. */
miniml_plan miniml_row_plan(const miniml_model *model) {
    const miniml_options *options = &model->options;
    const size_t rows = miniml_max(model->training_rows, 1);
    miniml_plan plan = miniml_default_plan(model, &(miniml_subset){0}, rows, (double)rows, true);
    if (options->rate < 0 && !miniml_model_reads_words(model))
        plan.rate = model->training_rows ? plan.rate / sqrt((double)miniml_min(plan.batch, 32))
                                         : UNTRAINED_RATE;
    plan.momentum = fmax(options->momentum, 0);
    plan.l2 = fmax(options->l2, 0);
    plan.weight_decay = fmax(options->weight_decay, 0);
    plan.dropout = fmax(options->dropout, 0);
    if (!miniml_model_has_code(model))
        plan.masking_noise = fmax(options->masking_noise, 0);
    return plan;
}

miniml_plan miniml_default_plan(const miniml_model *model, const miniml_subset *sample, size_t rows,
                                double weight, bool streams) {
    miniml_plan plan = plan_of(&model->options, weight);
    const double chosen = model->summary.encoder_rate;
    const size_t stacked = miniml_model_has_code(model) ? 0 : model->encoder_layers;
    for (size_t i = 0; i < model->network.depth; i++)
        plan.rates.layers[i] =
            i < stacked ? (float)(chosen > 0 ? chosen : MINIML_GENTLE_ENCODER_RATE) : 1;
    plan.present = miniml_present_inputs(model, sample);
    if (miniml_model_follows_table_plan(model))
        miniml_plan_table(&plan, model, rows, streams);
    else if (miniml_model_detects(model))
        miniml_plan_detector(&plan, rows, streams);
    else if (miniml_model_reads_words(model))
        miniml_plan_words(&plan, model, rows, streams);
    else
        plan_plain(&plan, model, sample, rows, streams);
    if (plan.pretrain_epochs == 0)
        plan.pretrain_epochs = miniml_groups(plan.epochs, 4);
    miniml_settle(&plan.momentum, 0.9);
    double *const others[] = {&plan.l2, &plan.weight_decay, &plan.dropout, &plan.masking_noise,
                              &plan.gaussian_noise};
    for (size_t i = 0; i < MINIML_COUNT(others); i++)
        miniml_settle(others[i], 0);
    return plan;
}
