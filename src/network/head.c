#include "network/head.h"

#include "base/maths.h"
#include "base/memory.h"
#include "base/sort.h"

#include <string.h>

/* ---- Making one ---- */

size_t miniml_head_units(miniml_kind kind, size_t answers, int activation) {
    const bool single =
        kind == MINIML_KIND_CLASSIFIER && answers == 2 && activation != MINIML_ACTIVATION_SOFTMAX;
    return single ? 1 : answers;
}

/* Why the head makes no sense; NULL if it does. */
static const char *fault_of(const miniml_head *head) {
    if (head->activation == MINIML_ACTIVATION_EXP && head->kind != MINIML_KIND_REGRESSOR)
        return "exp may only end a regressor";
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

int *miniml_classes_find(const int *labels, const miniml_subset *rows, const miniml_head *head,
                         const miniml_allocator *allocator, size_t *count) {
    const size_t total = rows->count + head->class_count;
    uint64_t *items = miniml_allocate(allocator, total, 2 * sizeof *items);
    if (!items)
        return NULL;
    for (size_t i = 0; i < total; i++) {
        const int label =
            i < rows->count ? labels[miniml_subset_row(rows, i)] : head->classes[i - rows->count];
        items[i] = miniml_sort_item(miniml_int_rank(label), 0);
    }
    miniml_sort(items, total);
    *count = 0;
    for (size_t i = 0; i < total; i++)
        if (*count == 0 || items[i] != items[*count - 1])
            items[(*count)++] = items[i];
    int *classes = miniml_allocate(allocator, *count, sizeof *classes);
    for (size_t i = 0; classes && i < *count; i++)
        classes[i] = (int)((int64_t)miniml_item_rank(items[i]) - (int64_t)miniml_int_rank(0));
    miniml_release(items);
    return classes;
}

miniml_status miniml_head_fit(miniml_head *head, const miniml_subset *targets,
                              const miniml_runtime *runtime, miniml_error *error) {
    const bool positive = head->activation == MINIML_ACTIVATION_EXP;
    if (head->target.width == 0 || (head->activation != MINIML_ACTIVATION_LINEAR && !positive))
        return MINIML_OK;
    miniml_profile *profiles = miniml_subset_profile(targets, runtime, NULL);
    if (!profiles)
        return MINIML_NO_MEMORY(error);
    if (!positive)
        miniml_transform_centre(&head->target, profiles);
    for (size_t c = 0; c < head->units; c++) {
        const double mean = profiles[c].mean;
        head->target.factors[c] = miniml_factor_for(positive ? mean * mean : profiles[c].variance);
    }
    miniml_release(profiles);
    return MINIML_OK;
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
    static const struct {
        float low, high;
        char words[40];
    } ranges[] = {[MINIML_ACTIVATION_RELU] = {0, INFINITY, "a relu output needs values from 0 up"},
                  [MINIML_ACTIVATION_SIGMOID] = {0, 1, "a sigmoid needs values from 0 to 1"},
                  [MINIML_ACTIVATION_TANH] = {-1, 1, "a tanh output needs values from -1 to 1"},
                  [MINIML_ACTIVATION_EXP] = {0, INFINITY, "an exp output needs values from 0 up"}};
    const int last = head->activation;
    if (last == MINIML_ACTIVATION_LINEAR || examples->classes || (!examples->y && input->words))
        return MINIML_OK;
    const miniml_matrix *targets = examples->y ? examples->y : examples->x.matrix;
    for (size_t r = 0; r < examples->x.count; r++) {
        const size_t number = miniml_subset_row(&examples->x, r);
        const miniml_row row = miniml_row_of(targets, number);
        for (size_t i = 0; i < row.count; i++)
            if (row.values[i] < ranges[last].low || row.values[i] > ranges[last].high)
                return MINIML_FAIL(error, MINIML_ERROR_DATA,
                                   "%s, but %s has %g at row %zu, column %zu", ranges[last].words,
                                   examples->y ? "y" : "x", (double)row.values[i], number,
                                   miniml_row_column(&row, i));
    }
    return MINIML_OK;
}

miniml_criterion miniml_head_criterion(const miniml_head *head, int loss) {
    if (head->activation == MINIML_ACTIVATION_EXP)
        return MINIML_CRITERION_POISSON;
    if (loss == MINIML_LOSS_SQUARED)
        return MINIML_CRITERION_SQUARED;
    return head->activation == MINIML_ACTIVATION_SOFTMAX ? MINIML_CRITERION_SOFTMAX
                                                         : MINIML_CRITERION_LOGISTIC;
}

void miniml_head_target(const miniml_head *head, const miniml_transform *input,
                        const miniml_kernels *kernels, const miniml_examples *examples, size_t row,
                        float smoothing, float *cells) {
    if (!examples->classes) {
        const miniml_row target =
            miniml_row_of(examples->y ? examples->y : examples->x.matrix, row);
        miniml_transform_apply(examples->y ? &head->target : input, kernels, &target, cells, NULL);
        return;
    }
    const float least = head->activation == MINIML_ACTIVATION_TANH ? -1.0F : 0.0F;
    const float low = least + (1 - least) * smoothing / (float)miniml_max(head->units, 2);
    const float high = low + (1 - least) * (1 - smoothing);
    const size_t class = examples->classes[row];
    if (head->units == 1) {
        cells[0] = low + (high - low) * (float)(int)class;
        return;
    }
    for (size_t first = 0; first < head->units; first += MINIML_LINE)
        for (size_t j = 0; j < MINIML_LINE; j++)
            cells[first + j] = low; /* the loss ignores the padding */
    cells[class] = high;
}

/* The sum that an activation turns into `unit`, or into the nearest that it safely can. */
static double sum_for(int activation, double unit) {
    const double least = 1e-6;
    if (activation == MINIML_ACTIVATION_SOFTMAX || activation == MINIML_ACTIVATION_EXP)
        return miniml_log(fmax(unit, least));
    if (activation == MINIML_ACTIVATION_TANH)
        return sum_for(MINIML_ACTIVATION_SIGMOID, (unit + 1) / 2) / 2;
    if (activation == MINIML_ACTIVATION_SIGMOID)
        return miniml_log(fmax(unit, least) / fmax(1 - unit, least));
    return unit;
}

void miniml_head_base(const miniml_head *head, const miniml_kernels *kernels,
                      const miniml_examples *examples, float *sums, float *spare) {
    double seen = 0;
    for (size_t i = 0; i < examples->x.count; i++) {
        const double weight = (double)miniml_subset_weight(&examples->x, i);
        seen += weight;
        miniml_head_target(head, NULL, kernels, examples, miniml_subset_row(&examples->x, i), 0,
                           spare);
        kernels->combine(sums, sums, spare, (float)(weight / seen), MINIML_BLEND, head->units);
    }
    for (size_t o = 0; o < head->units; o++)
        sums[o] = (float)sum_for(head->activation, (double)sums[o]);
}

/* ---- Answers ---- */

void miniml_head_activate(const miniml_head *head, const miniml_kernels *kernels,
                          const miniml_cells *sums, bool for_answers) {
    if (!for_answers || head->units == miniml_head_answers(head)) {
        if (head->activation != MINIML_ACTIVATION_LINEAR)
            kernels->activate(sums, NULL, head->activation);
        return;
    }
    for (size_t r = 0; r < sums->rows; r++) { /* (tanh(z) + 1) / 2 is sigmoid(2z) */
        float *row = sums->values + r * sums->stride;
        row[1] = head->activation == MINIML_ACTIVATION_TANH ? 2 * row[0] : row[0];
        row[0] = -row[1];
    }
    const miniml_cells both = miniml_cells_part(sums, 0, sums->rows, 0, 2);
    kernels->activate(&both, NULL, MINIML_ACTIVATION_SIGMOID);
}

/* Tanh is mapped to [0, 1], and units that are not softmax share out a total of 1. */
static bool write_probabilities(const miniml_head *head, const float *units, float *answer) {
    const bool is_tanh = head->activation == MINIML_ACTIVATION_TANH;
    if (head->units == 1) {
        memcpy(answer, units, 2 * sizeof *answer);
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
    if (head->threshold > 0)
        return probabilities[1] >= head->threshold;
    size_t best = 0;
    for (size_t i = 1; i < head->class_count; i++)
        best = probabilities[i] > probabilities[best] ? i : best;
    return best;
}
