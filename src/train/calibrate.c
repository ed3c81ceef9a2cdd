/* Temperature scaling. The factor goes into the last layer, so nothing else need know of it. */
#include "train/train.h"

#define NOTCH 1.0905077F /* an eighth of a doubling */
#define MOST_NOTCHES 16
#define USUAL_NOTCHES 4 /* a few rows are not allowed to move it much further */

static void sharpen(const miniml_network *network, float factor) {
    const size_t start = network->weights_at[network->depth - 1];
    for (size_t m = 0; m < network->members; m++) {
        float *last = network->parameters + m * network->size + start;
        network->kernels->combine(last, last, NULL, factor, MINIML_SCALE,
                                  network->rises_at - start);
    }
}

/* The members' summed loss on their validation rows, with the price of `notches`. */
static miniml_status measure(const miniml_trainer *trainer, int notches, double *sum,
                             miniml_error *error) {
    const miniml_network *network = trainer->objective.network;
    *sum = notches * notches / (2.0 * USUAL_NOTCHES * USUAL_NOTCHES);
    for (size_t m = 0; m < network->members; m++) {
        const miniml_examples *rows = &trainer->splits[m].validation;
        const miniml_network one = miniml_network_member(network, m);
        miniml_objective objective = trainer->objective;
        objective.network = &one;
        double loss = 0;
        MINIML_TRY(miniml_objective_measure(&objective, rows, &trainer->runtime->allocator, NULL,
                                            &loss, error));
        *sum += loss * (double)rows->x.count;
    }
    return MINIML_OK;
}

miniml_status miniml_calibrate(const miniml_trainer *trainer, miniml_error *error) {
    const miniml_network *network = trainer->objective.network;
    double best = 0;
    int notches = 0;
    MINIML_TRY(measure(trainer, 0, &best, error));
    for (int way = 0; way < 2 && notches == 0; way++) {
        const float factor = way ? 1 / NOTCH : NOTCH;
        for (; notches < MOST_NOTCHES; notches++) {
            double loss = 0;
            sharpen(network, factor);
            MINIML_TRY(measure(trainer, notches + 1, &loss, error));
            if (!(loss < best)) {
                sharpen(network, 1 / factor);
                break;
            }
            best = loss;
        }
    }
    return MINIML_OK;
}
