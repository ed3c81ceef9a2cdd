/* What each preset puts in the options. defaults.c settles whatever is left automatic. */
#include "models/options.h"

#include "data/dataset.h"

#include <string.h>

static void make_classic(miniml_options *options) {
    options->activation = MINIML_ACTIVATION_SIGMOID;
    options->loss = MINIML_LOSS_SQUARED;
    options->scale = MINIML_SCALE_NONE;
    options->l2 = options->weight_decay = options->dropout = options->gaussian_noise = 0;
    options->validation = 0;
    if (options->preset == MINIML_PRESET_CLASSIC_CLASSIFIER) {
        options->layers[0] = 100;
        options->initial_deviation = 0.1;
        options->optimizer = MINIML_OPTIMIZER_SGD;
        options->momentum = options->masking_noise = 0;
        options->schedule = MINIML_SCHEDULE_CONSTANT;
        options->rate = 0.01;
        options->batch = MINIML_FULL_BATCH;
        options->epochs = 100;
    } else {
        options->pretrain = MINIML_PRETRAIN_MIRRORED;
        options->initial_deviation = 0.0001;
        options->masking_noise = 0.1;
        options->rate = 0.001;
        options->momentum = 0.9;
        options->batch = 100;
        options->epochs = options->pretrain_epochs = 30;
    }
}

void miniml_options_init_sized(miniml_options *options, size_t size, miniml_preset preset) {
    miniml_options whole;
    if (!options)
        return;
    memset(&whole, 0, sizeof whole);
    whole.size = miniml_min(size, sizeof whole);
    whole.preset = (int)preset;
    whole.activation = MINIML_ACTIVATION_RELU;
    whole.output_activation = whole.scale = whole.pretrain = whole.schedule = MINIML_AUTO;
    whole.curves = whole.format = whole.header = whole.index_base = whole.day_first = MINIML_AUTO;
    whole.initial_deviation = whole.rate = whole.validation = MINIML_AUTO;
    whole.momentum = whole.l2 = whole.weight_decay = whole.dropout = MINIML_AUTO;
    whole.masking_noise = whole.gaussian_noise = MINIML_AUTO;
    whole.threshold = whole.false_alarms = MINIML_AUTO;
    whole.shuffle = 1;

    const miniml_kind kind = miniml_options_kind(&whole);
    whole.layer_count = miniml_is_supervised(kind) || preset == MINIML_PRESET_DETECTOR; /* one 0 */
    if (kind == MINIML_KIND_CLASSIFIER)
        whole.loss = MINIML_LOSS_CROSS_ENTROPY;
    if (kind == MINIML_KIND_PCA)
        whole.scale = MINIML_SCALE_NONE;
    if (preset == MINIML_PRESET_CLASSIC_CLASSIFIER || preset == MINIML_PRESET_CLASSIC_AUTOENCODER)
        make_classic(&whole);
    memset(options, 0, size);
    memcpy(options, &whole, whole.size);
}

miniml_kind miniml_options_kind(const miniml_options *options) {
    switch (options->preset) {
    case MINIML_PRESET_REGRESSOR:
        return MINIML_KIND_REGRESSOR;
    case MINIML_PRESET_AUTOENCODER:
    case MINIML_PRESET_CLASSIC_AUTOENCODER:
    case MINIML_PRESET_DETECTOR:
        return MINIML_KIND_AUTOENCODER;
    case MINIML_PRESET_PCA:
        return MINIML_KIND_PCA;
    default:
        return MINIML_KIND_CLASSIFIER;
    }
}
