#include "train/pretrain.h"

#include "base/random.h"
#include "train/pca.h"

/* How a layer's first activations carry the k components z. A linear layer holds z itself. A ReLU
 * layer holds relu(z) and relu(-z) for as many as it has room for, and z + shift for the rest. */
typedef struct carrier {
    size_t count, pairs;
    float shift;
} carrier;

static carrier carrier_of(const miniml_layer *layer, size_t count, float shift) {
    if (layer->activation == MINIML_ACTIVATION_LINEAR)
        return (carrier){count, 0, 0};
    return (carrier){count, miniml_min(count, layer->outputs - count), shift};
}

/* Unit u carries component u, and unit count + u its negative. */
static size_t component_of(carrier c, size_t unit) {
    return unit < c.count ? unit : unit - c.count;
}

static float sign_of(carrier c, size_t unit) {
    return unit < c.count ? 1.0F : -1.0F;
}

static float shift_of(carrier c, size_t unit) {
    return component_of(c, unit) < c.pairs ? 0 : c.shift;
}

static void wire_first(const miniml_network *network, const miniml_components *pca, carrier to) {
    for (size_t u = 0; u < to.count + to.pairs; u++) {
        const size_t z = component_of(to, u);
        for (size_t c = 0; c < pca->width; c++)
            *miniml_network_weight(network, 0, c, u) =
                sign_of(to, u) * pca->axes[z * pca->width + c];
        miniml_network_biases(network, 0)[u] = shift_of(to, u) - sign_of(to, u) * pca->centres[z];
    }
}

static void wire_middle(const miniml_network *network, size_t index, carrier from, carrier to) {
    for (size_t u = 0; u < to.count + to.pairs; u++) {
        const size_t z = component_of(to, u);
        for (size_t i = 0; i < network->layers[index].inputs; i++) {
            const bool linked = i < from.count + from.pairs && component_of(from, i) == z;
            *miniml_network_weight(network, index, i, u) =
                linked ? sign_of(to, u) * sign_of(from, i) : 0;
        }
        miniml_network_biases(network, index)[u] =
            shift_of(to, u) - sign_of(to, u) * shift_of(from, z);
    }
}

static void wire_last(const miniml_network *network, const miniml_components *pca, carrier from) {
    const size_t index = network->depth - 1;
    float *biases = miniml_network_biases(network, index);
    for (size_t c = 0; c < pca->width; c++)
        biases[c] = pca->mean[c];
    for (size_t i = 0; i < network->layers[index].inputs; i++) {
        const bool carries = i < from.count + from.pairs;
        for (size_t c = 0; c < pca->width; c++) {
            const float weight =
                carries ? sign_of(from, i) * pca->axes[component_of(from, i) * pca->width + c] : 0;
            *miniml_network_weight(network, index, i, c) = weight;
            biases[c] -= carries ? weight * shift_of(from, i) : 0;
        }
    }
}

static miniml_status wire(const miniml_network *network, const miniml_components *pca, float shift,
                          miniml_error *error) {
    const size_t count = pca->count;
    carrier from = carrier_of(&network->layers[0], count, shift);
    wire_first(network, pca, from);
    for (size_t i = 1; i + 1 < network->depth; i++) {
        const carrier to = carrier_of(&network->layers[i], count, shift);
        wire_middle(network, i, from, to);
        from = to;
    }
    wire_last(network, pca, from);
    if (!network->kernels->finite(network->parameters, network->size))
        return MINIML_FAIL(error, MINIML_ERROR_DATA, "x is too large for PCA; scale it");
    return MINIML_OK;
}

static bool needs_shift(const miniml_network *network, size_t count) {
    for (size_t i = 0; i + 1 < network->depth; i++)
        if (network->layers[i].activation != MINIML_ACTIVATION_LINEAR &&
            network->layers[i].outputs < 2 * count)
            return true;
    return false;
}

static bool pca_is_cancelled(const void *context, double fraction) {
    const miniml_observer *observer = context;
    const miniml_progress progress = {.stage_count = observer->stage_count,
                                      .fraction = fraction,
                                      .loss = (double)NAN,
                                      .validation_loss = (double)NAN};
    return observer->progress && observer->progress(observer->context, &progress);
}

miniml_status miniml_pretrain_pca(const miniml_trainer *trainer, const miniml_subset *subset,
                                  bool final, miniml_summary *summary, miniml_error *error) {
    const miniml_network *network = trainer->objective.network;
    const miniml_transform *input = trainer->objective.input;
    size_t count = SIZE_MAX;
    for (size_t i = 0; i < network->depth; i++)
        count = miniml_min(count, network->layers[i].inputs);
    miniml_solver solver = {.runtime = trainer->runtime,
                            .team = trainer->team,
                            .stop = {pca_is_cancelled, &trainer->observer}};
    miniml_components pca = {0};
    float reach = 0;
    miniml_status status =
        miniml_components_find(&pca, subset, input, count, !final, &solver, error);
    if (!status && needs_shift(network, count))
        status = miniml_components_reach(&reach, &pca, subset, input, &solver, error);
    /* A larger shift would clip fewer far rows, but the least training would then ruin it. The
     * reach of a few rows says little about that of the next. */
    if (!status)
        status = wire(network, &pca, reach * (1.5F + 32 / (float)subset->count), error);
    if (!status && summary) {
        summary->total_variance = pca.total_variance;
        summary->variances =
            miniml_duplicate(&trainer->runtime->allocator, pca.variances, count, sizeof(double));
        status = summary->variances ? MINIML_OK : MINIML_NO_MEMORY(error);
    }
    if (status == MINIML_CANCELLED)
        trainer->checkpoint->pause = MINIML_PAUSE_PRETRAIN;
    miniml_release(pca.variances);
    return status;
}

/* The decoder layer takes the encoder layer's weights, and the biases of the one before that. */
static void mirror(const miniml_network *network, size_t encoder, size_t decoder) {
    const miniml_layer *layer = &network->layers[encoder];
    for (size_t i = 0; i < layer->inputs; i++) {
        for (size_t o = 0; o < layer->outputs; o++)
            *miniml_network_weight(network, decoder, o, i) =
                *miniml_network_weight(network, encoder, i, o);
        miniml_network_biases(network, decoder)[i] =
            encoder > 0 ? miniml_network_biases(network, encoder - 1)[i] : 0;
    }
}

/* The mean squared error, on the validation rows if there are any. */
static miniml_status measure_error(const miniml_trainer *trainer, double *squared,
                                   miniml_error *error) {
    const miniml_split *split = trainer->splits;
    miniml_objective objective = trainer->objective;
    objective.loss = MINIML_LOSS_SQUARED;
    MINIML_TRY(miniml_objective_measure(
        &objective, miniml_trainer_validates(trainer) ? &split->validation : &split->training,
        &trainer->runtime->allocator, trainer->team, squared, error));
    *squared *= 2 * (objective.frozen ? 1 : miniml_transform_error_unit(objective.input));
    return MINIML_OK;
}

static miniml_status train_stage(miniml_trainer *trainer, miniml_stage *stage,
                                 miniml_error *error) {
    MINIML_TRY(measure_error(trainer, &stage->error_before, error));
    const miniml_status status = miniml_train(trainer, error);
    miniml_checkpoint_clear(trainer->checkpoint);
    if (status != MINIML_ERROR_MEMORY)
        MINIML_TRY(measure_error(trainer, &stage->error_after, error));
    return status;
}

miniml_status miniml_pretrain_stage(miniml_trainer *trainer, bool mirrored, miniml_stage *stage,
                                    miniml_error *error) {
    const miniml_network *whole = trainer->objective.network;
    const size_t encoder = trainer->observer.stage;
    const size_t decoder = whole->depth - 1 - encoder;
    miniml_layer layers[MINIML_MAX_DEPTH];
    for (size_t i = 0; i <= encoder + 1; i++) {
        layers[i] = whole->layers[i <= encoder ? i : decoder];
        layers[i].activation = mirrored ? MINIML_ACTIVATION_LINEAR : layers[i].activation;
    }
    miniml_network network;
    MINIML_TRY(miniml_network_init(&network, trainer->runtime, layers, encoder + 2, error));
    for (size_t i = 0; i <= encoder + 1; i++)
        miniml_network_copy_layer(&network, i, whole, i <= encoder ? i : decoder);

    const miniml_head head = {.kind = MINIML_KIND_AUTOENCODER,
                              .units = layers[encoder + 1].outputs,
                              .activation = layers[encoder + 1].activation};
    miniml_trainer part = *trainer;
    part.objective.head = &head;
    part.objective.network = &network;
    part.objective.frozen = encoder;
    part.objective.code = encoder + 1;
    if (encoder > 0 || mirrored)
        part.objective.loss = MINIML_LOSS_SQUARED;
    part.plan.epochs = part.plan.pretrain_epochs;
    part.plan.seed = miniml_key(part.plan.seed, MINIML_FOR_STAGE, encoder);
    *stage = (miniml_stage){layers[encoder].inputs, layers[encoder].outputs, 0, 0};
    const miniml_status status = train_stage(&part, stage, error);
    trainer->epochs_done = part.epochs_done;

    miniml_network_copy_layer(whole, encoder, &network, encoder);
    if (mirrored)
        mirror(whole, encoder, decoder);
    else
        miniml_network_copy_layer(whole, decoder, &network, encoder + 1);
    miniml_release(network.parameters);
    return status;
}
