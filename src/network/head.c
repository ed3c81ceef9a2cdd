#include "network/head.h"

#include "base/memory.h"

#include <string.h>

/* ---- Making one ---- */

size_t miniml_head_units(miniml_kind kind, size_t answers, int activation) {
    const bool single =
        kind == MINIML_KIND_CLASSIFIER && answers == 2 && activation != MINIML_ACTIVATION_SOFTMAX;
    return single ? 1 : answers;
}

/* Why the head makes no sense; NULL if it does. */
static const char *fault_of(const miniml_head *head) {
    if (head->kind != MINIML_KIND_CLASSIFIER) {
        if (head->activation == MINIML_ACTIVATION_SOFTMAX)
            return "softmax may only end a classifier";
        return head->class_count ? "only a classifier has classes" : NULL;
    }
    if (head->activation < MINIML_ACTIVATION_SIGMOID)
        return "a classifier's output_activation must be sigmoid, tanh or softmax";
    if (head->class_count < 2 ||
        (head->units != head->class_count &&
         head->units != miniml_head_units(head->kind, head->class_count, head->activation)))
        return "a classifier needs an output for each class or, for two without softmax, one";
    return NULL;
}

miniml_status miniml_head_init(miniml_head *head, miniml_kind kind, const miniml_layer *last,
                               size_t class_count, const miniml_allocator *allocator,
                               miniml_error *error) {
    *head = (miniml_head){.kind = kind,
                          .units = last->outputs,
                          .activation = last->activation,
                          .class_count = class_count};
    if (fault_of(head))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "%s", fault_of(head));
    if (kind == MINIML_KIND_REGRESSOR)
        return miniml_transform_init(&head->target, allocator, MINIML_SCALE_STANDARD, head->units,
                                     error);
    if (class_count == 0)
        return MINIML_OK;
    head->classes = miniml_allocate(allocator, class_count, sizeof *head->classes);
    if (!head->classes)
        return MINIML_NO_MEMORY(error);
    for (size_t i = 0; i < class_count; i++)
        head->classes[i] = (int)i;
    return MINIML_OK;
}

miniml_status miniml_head_copy(miniml_head *copy, const miniml_head *head,
                               const miniml_allocator *allocator, miniml_error *error) {
    *copy = *head;
    copy->target = (miniml_transform){0};
    if (head->target.width > 0)
        return miniml_transform_copy(&copy->target, &head->target, allocator, error);
    if (head->class_count == 0)
        return MINIML_OK;
    copy->classes =
        miniml_duplicate(allocator, head->classes, head->class_count, sizeof *head->classes);
    return copy->classes ? MINIML_OK : MINIML_NO_MEMORY(error);
}

void miniml_head_release(miniml_head *head) {
    miniml_release(head->classes);
    miniml_transform_release(&head->target);
}

/* ---- Targets and loss ---- */

size_t miniml_class_of(const int *classes, size_t count, int label) {
    size_t low = 0;
    for (size_t left = count; left > 1; left -= left / 2)
        low += classes[low + left / 2] <= label ? left / 2 : 0;
    return classes[low] == label ? low : count;
}

miniml_status miniml_head_class_of(const miniml_head *head, int label, size_t row, uint32_t *place,
                                   miniml_error *error) {
    *place = (uint32_t)miniml_class_of(head->classes, head->class_count, label);
    if (*place < head->class_count)
        return MINIML_OK;
    return MINIML_FAIL(error, MINIML_ERROR_DATA,
                       "row %zu has the label %d, which is not one of the model's classes", row,
                       label);
}

static miniml_status check_loss(const miniml_head *head, int loss, miniml_error *error) {
    const bool softmax = head->activation == MINIML_ACTIVATION_SOFTMAX;
    if (loss == MINIML_LOSS_SQUARED && softmax)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "a softmax output needs the loss cross-entropy");
    if (loss == MINIML_LOSS_CROSS_ENTROPY && !softmax &&
        head->activation != MINIML_ACTIVATION_SIGMOID)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the loss cross-entropy needs a sigmoid or softmax output");
    return MINIML_OK;
}

miniml_status miniml_head_check(const miniml_head *head, int loss, const miniml_transform *input,
                                const miniml_examples *examples, miniml_error *error) {
    if (head->kind == MINIML_KIND_PCA)
        return MINIML_OK;
    MINIML_TRY(check_loss(head, loss, error));
    if (loss == MINIML_LOSS_SQUARED || examples->classes ||
        (!examples->y && input->kind == MINIML_SCALE_TFIDF))
        return MINIML_OK;
    const miniml_matrix *targets = examples->y ? examples->y : examples->x.matrix;
    for (size_t r = 0; r < examples->x.count; r++) {
        const size_t number = miniml_subset_row(&examples->x, r);
        const miniml_row row = miniml_row_of(targets, number);
        for (size_t i = 0; i < row.count; i++)
            if (row.values[i] < 0 || row.values[i] > 1)
                return MINIML_FAIL(error, MINIML_ERROR_DATA,
                                   "cross-entropy needs values from 0 to 1, but %s has %g at row "
                                   "%zu, column %zu",
                                   examples->y ? "y" : "x", (double)row.values[i], number,
                                   miniml_row_column(&row, i));
    }
    return MINIML_OK;
}

miniml_criterion miniml_head_criterion(const miniml_head *head, int loss) {
    if (loss == MINIML_LOSS_SQUARED)
        return MINIML_CRITERION_SQUARED;
    return head->activation == MINIML_ACTIVATION_SOFTMAX ? MINIML_CRITERION_SOFTMAX
                                                         : MINIML_CRITERION_LOGISTIC;
}

void miniml_head_target(const miniml_head *head, const miniml_transform *input,
                        const miniml_kernels *kernels, const miniml_examples *examples, size_t row,
                        float *cells) {
    if (!examples->classes) {
        const miniml_row target =
            miniml_row_of(examples->y ? examples->y : examples->x.matrix, row);
        miniml_transform_apply(examples->y ? &head->target : input, kernels, &target, cells, NULL);
        return;
    }
    const float low = head->activation == MINIML_ACTIVATION_TANH ? -1.0F : 0.0F;
    const size_t class = examples->classes[row];
    if (head->units == 1) {
        cells[0] = low + (1 - low) * (float)(int)class;
        return;
    }
    for (size_t first = 0; first < head->units; first += MINIML_LINE)
        for (size_t j = 0; j < MINIML_LINE; j++)
            cells[first + j] = low; /* the loss ignores the padding */
    cells[class] = 1;
}

/* ---- Answers ---- */

/* Tanh is mapped to [0, 1], and units that are not softmax share out a total of 1. */
static bool write_probabilities(const miniml_head *head, const float *units, float *answer) {
    const bool is_tanh = head->activation == MINIML_ACTIVATION_TANH;
    if (head->units == 1) {
        answer[1] = is_tanh ? (units[0] + 1) / 2 : units[0];
        answer[0] = 1 - answer[1];
        return isfinite(answer[0]);
    }
    float total = 0;
    for (size_t i = 0; i < head->units; i++) {
        answer[i] = is_tanh ? (units[i] + 1) / 2 : units[i];
        total += answer[i];
    }
    for (size_t i = 0; head->activation != MINIML_ACTIVATION_SOFTMAX && i < head->units; i++)
        answer[i] = total > 0 ? answer[i] / total : 1 / (float)head->units;
    return isfinite(total);
}

bool miniml_head_answer(const miniml_head *head, const float *units, float *answer) {
    if (head->class_count)
        return write_probabilities(head, units, answer);
    miniml_transform_undo(&head->target, units, answer);
    bool finite = true;
    for (size_t i = 0; i < head->units; i++)
        finite = finite && isfinite(answer[i]);
    return finite;
}

size_t miniml_head_decide(const miniml_head *head, const float *probabilities) {
    size_t best = 0;
    for (size_t i = 1; i < head->class_count; i++)
        best = probabilities[i] > probabilities[best] ? i : best;
    return best;
}
