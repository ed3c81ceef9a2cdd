/* What MINIML_AUTO means. One set of rules serves all data: they look only at sizes. */
#include "models/fit.h"

static bool reconstructs(const miniml_model *model) {
    return model->summary.kind == MINIML_KIND_AUTOENCODER;
}

static void settle(double *option, double value) {
    *option = *option < 0 ? value : *option;
}

static double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

double miniml_default_validation(const miniml_model *model, size_t rows) {
    if (model->options.validation >= 0)
        return model->options.validation;
    if (!reconstructs(model) && model->options.patience == 0)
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

static size_t epochs_for(double steps, size_t rows, size_t batch) {
    return (size_t)ceil(steps / (double)miniml_groups(rows, batch));
}

static void plan_predictor(miniml_options *plan, const miniml_model *model, size_t rows) {
    const double width = fan_in(&model->network, model->summary.encoder_layers);
    if (plan->batch == 0)
        plan->batch = rows < 8000 ? 32 : rows < 32000 ? 64 : 128;
    if (plan->epochs == 0)
        plan->epochs = miniml_max(epochs_for(1500, rows, plan->batch), 30);
    settle(&plan->rate, 0.01 * fmin(1, 128 / width));
    settle(&plan->l2, fmin(1, (double)rows / 100)); /* more would flatten a handful of rows */
    settle(&plan->dropout, 0.1);
}

static void plan_autoencoder(miniml_options *plan, const miniml_model *model, size_t rows) {
    if (plan->batch == 0)
        plan->batch = rows < 2000 ? 32 : 128;
    if (plan->epochs == 0)
        plan->epochs = (size_t)clamp((double)epochs_for(1500, rows, plan->batch), 20, 200);
    settle(&plan->rate, 0.001 * clamp(sqrt(1000 / fan_in(&model->network, 0)), 1, 5));
}

void miniml_default_plan(miniml_course *course, const miniml_model *model, size_t rows,
                         bool partly) {
    miniml_options *plan = &course->plan;
    *plan = model->options;
    if (plan->schedule == MINIML_AUTO)
        plan->schedule = partly ? MINIML_SCHEDULE_CONSTANT : MINIML_SCHEDULE_DECAY;
    if (reconstructs(model))
        plan_autoencoder(plan, model, rows);
    else
        plan_predictor(plan, model, rows);
    /* Nothing will bring a constant rate down, so it starts lower. */
    if (model->options.rate < 0 && plan->schedule == MINIML_SCHEDULE_CONSTANT)
        plan->rate *= 0.3;
    if (plan->pretrain_epochs == 0)
        plan->pretrain_epochs = miniml_groups(plan->epochs, 4);
    settle(&plan->l2, 0);
    settle(&plan->weight_decay, 0);
    settle(&plan->dropout, 0);
    settle(&plan->gaussian_noise, 0);
    course->encoder_rate = reconstructs(model) ? 1 : 0.02;
}
