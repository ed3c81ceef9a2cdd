/* A model from another: the same, or with one more class. */
#include "models/model.h"

#include "base/memory.h"

#include <string.h>

/* In logits. With more, a new class needs many rows to win any; with less, the bias that its first
 * rows raise also wins it rows that are nothing like them. */
#define NEW_CLASS_HANDICAP 1

/* ---- The same ---- */

static bool copy_summary(miniml_model *copy, const miniml_model *model) {
    const miniml_allocator *allocator = &copy->runtime.allocator;
    const miniml_summary *from = &model->summary;
    miniml_summary *to = &copy->summary;
    *to = *from;
    if (from->history)
        to->history =
            miniml_duplicate(allocator, from->history, from->history_count, sizeof *to->history);
    if (from->stages)
        to->stages =
            miniml_duplicate(allocator, from->stages, from->stage_count, sizeof *to->stages);
    if (from->variances)
        to->variances = miniml_duplicate(allocator, from->variances,
                                         model->network.layers[0].outputs, sizeof *to->variances);
    copy->training_rows = model->training_rows;
    copy->held_out_count = model->held_out_count;
    if (model->held_out_count > 0)
        memcpy(copy->held_out_errors, model->held_out_errors,
               model->held_out_count * sizeof(float));
    miniml_model_summarize(copy);
    return !to->history == !from->history && !to->stages == !from->stages &&
           !to->variances == !from->variances;
}

miniml_status miniml_model_copy(miniml_model **copy, const miniml_model *model,
                                miniml_error *error) {
    MINIML_REQUIRE_OUT(copy, error);
    MINIML_TRY(miniml_model_check_fitted(model, error));
    miniml_model *made = NULL;
    MINIML_TRY(miniml_model_blank(&made, model, error));
    miniml_status status = miniml_model_copy_layers(made, model, model->network.depth, error);
    if (!status && !copy_summary(made, model))
        status = MINIML_NO_MEMORY(error);
    if (status)
        miniml_model_free(made);
    else
        *copy = made;
    return status;
}

/* ---- With one more class ---- */

/* One input's weights to the last layer, or with no such input its biases. */
static float *parameter(const miniml_network *network, size_t input, size_t unit) {
    const size_t last = network->depth - 1;
    return input < network->layers[last].inputs ? miniml_network_weight(network, last, input, unit)
                                                : miniml_network_biases(network, last) + unit;
}

/* The new unit's sum is below the mean of the others', so it changes no answer until it has
 * learned. A lone unit becomes two that give the same probabilities. */
static void widen_member(const miniml_network *to, const miniml_network *from, size_t place) {
    const size_t last = from->depth - 1;
    const miniml_layer *old = &from->layers[last];
    const size_t classes = to->layers[last].outputs - 1;
    const float half = to->layers[last].activation == MINIML_ACTIVATION_SOFTMAX ? 0.5F : 1;
    for (size_t i = 0; i < last; i++)
        miniml_network_copy_layer(to, i, from, i);
    memcpy(to->parameters + to->rises_at, from->parameters + from->rises_at,
           (to->size - to->rises_at) * sizeof(float));
    for (size_t i = 0; i <= old->inputs; i++) {
        double sum = 0;
        for (size_t c = 0; c < classes; c++) {
            const float value = old->outputs > 1 ? *parameter(from, i, c)
                                                 : *parameter(from, i, 0) * (c ? half : -half);
            *parameter(to, i, c + (c >= place)) = value;
            sum += (double)value;
        }
        *parameter(to, i, place) = (float)(sum / (double)classes);
    }
    *parameter(to, old->inputs, place) -= NEW_CLASS_HANDICAP;
}

/* Release both in any case. */
static miniml_status widen(miniml_network *network, miniml_head *head, const miniml_model *model,
                           int label, miniml_error *error) {
    const miniml_network *old = &model->network;
    const size_t count = model->head.class_count;
    miniml_layer layers[MINIML_MAX_DEPTH];
    memcpy(layers, old->layers, sizeof layers);
    miniml_layer *last = &layers[old->depth - 1];
    if (last->outputs == 1 && last->activation == MINIML_ACTIVATION_SIGMOID &&
        model->options.loss == MINIML_LOSS_CROSS_ENTROPY)
        last->activation = MINIML_ACTIVATION_SOFTMAX;
    last->outputs = count + 1;
    MINIML_TRY(miniml_network_init_members(network, &model->runtime, layers, old->depth,
                                           &old->curves, old->members, error));
    MINIML_TRY(miniml_head_init(head, MINIML_KIND_CLASSIFIER, last, count + 1,
                                &model->runtime.allocator, error));
    size_t place = 0;
    for (size_t c = 0; c < count; c++) {
        const int known = model->head.classes[c];
        place += known < label;
        head->classes[c + (known > label)] = known;
    }
    head->classes[place] = label;
    for (size_t m = 0; m < old->members; m++) {
        const miniml_network from = miniml_network_member(old, m);
        const miniml_network to = miniml_network_member(network, m);
        widen_member(&to, &from, place);
    }
    return MINIML_OK;
}

/* A file's text labels are numbered from 0, so a new one takes the next number. */
static miniml_status name_class(miniml_model *model, int label, const char *name,
                                miniml_error *error) {
    miniml_names *names = model->schema ? &model->schema->labels : NULL;
    if (!names || names->count == 0)
        return name ? MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                                  "the model's labels are numbers, so name must be NULL")
                    : MINIML_OK;
    MINIML_REQUIRE(name, error);
    const miniml_text text = {name, strlen(name)};
    const size_t number = miniml_min(miniml_names_find(names, text), names->count);
    if (text.length == 0 || text.length > MINIML_MAX_NAME)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "a class's name has 1 to %zu bytes",
                           MINIML_MAX_NAME);
    if (label < 0 || (size_t)label != number)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "text labels are numbered in order, so that name's label is %zu, not %d",
                           number, label);
    return miniml_names_add(names, text, &model->runtime.allocator) == MINIML_NOWHERE
               ? MINIML_NO_MEMORY(error)
               : MINIML_OK;
}

miniml_status miniml_classifier_add_class(miniml_classifier *classifier, int label,
                                          const char *name, miniml_error *error) {
    MINIML_REQUIRE(classifier, error);
    miniml_model *model = miniml_handle(classifier);
    MINIML_TRY(miniml_model_check_fitted(model, error));
    const size_t count = model->head.class_count;
    if (miniml_class_of(model->head.classes, count, label) < count)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "the model already has the label %d",
                           label);
    miniml_network network = {0};
    miniml_head head = {0};
    miniml_status status = widen(&network, &head, model, label, error);
    if (!status)
        status = name_class(model, label, name, error);
    miniml_network_release(status ? &network : &model->network);
    miniml_head_release(status ? &head : &model->head);
    MINIML_TRY(status);
    model->network = network;
    model->head = head;
    model->options.threshold = MINIML_AUTO; /* it was for two classes */
    miniml_checkpoint_clear(&model->checkpoint);
    miniml_model_summarize(model);
    miniml_model_forget_scores(model);
    return MINIML_OK;
}
