/* What a network's last layer means: its targets, its loss, and the answers that it gives.
 *
 * A classifier of two classes has one unit, high for the larger label, or two with softmax or if
 * it was imported so. Otherwise it has one a class. A regressor has one for each target, and an
 * autoencoder one for each input. */
#ifndef MINIML_NETWORK_HEAD_H
#define MINIML_NETWORK_HEAD_H

#include "data/transform.h"

typedef struct miniml_head {
    miniml_kind kind;
    size_t units;   /* of the last layer */
    int activation; /* its miniml_activation */
    int *classes;   /* a classifier's labels, ascending */
    size_t class_count;
    float threshold; /* the probability from which the second of two classes is chosen; or 0 */
    miniml_transform target; /* a regressor's scaling; of width 0 otherwise */
} miniml_head;

/* Rows with their targets. Without `classes` or `y`, the target is the input of the first layer
 * that learns. */
typedef struct miniml_examples {
    miniml_subset x;
    const uint32_t *classes; /* for each row of the matrix, its label's place among the classes */
    const miniml_matrix *y;
} miniml_examples;

/* ---- Making one ---- */

/* How many units it takes to give `answers` classes or values through this activation. */
size_t miniml_head_units(miniml_kind kind, size_t answers, int activation);

/* Its labels count from 0, and its scaling changes nothing. Fails if `last` cannot end such a
 * model. Release the head in any case. */
miniml_status miniml_head_init(miniml_head *head, miniml_kind kind, const miniml_layer *last,
                               size_t class_count, const miniml_allocator *allocator,
                               miniml_error *error);
miniml_status miniml_head_copy(miniml_head *copy, const miniml_head *head,
                               const miniml_allocator *allocator, miniml_error *error);
void miniml_head_release(miniml_head *head);

/* A new array of the distinct labels of some rows and of `head`, ascending; NULL if memory runs
 * out. */
int *miniml_classes_find(const int *labels, const miniml_subset *rows, const miniml_head *head,
                         const miniml_allocator *allocator, size_t *count);

/* Scales a regressor's targets: to a deviation of 1 for linear units, and a mean of 1 for exp. */
miniml_status miniml_head_fit(miniml_head *head, const miniml_subset *targets,
                              const miniml_runtime *runtime, miniml_error *error);

/* ---- Targets and loss ---- */

/* The place of a label among ascending classes; `count` if it has none. */
size_t miniml_class_of(const int *classes, size_t count, int label);

/* The same for row `row`'s label, which must be one of the head's. */
miniml_status miniml_head_class_of(const miniml_head *head, int label, size_t row, uint32_t *place,
                                   miniml_error *error);

/* Fails unless the last layer suits `loss`, and could reach these targets. `input` is the model's.
 */
miniml_status miniml_head_check(const miniml_head *head, int loss, const miniml_transform *input,
                                const miniml_examples *examples, miniml_error *error);

miniml_criterion miniml_head_criterion(const miniml_head *head, int loss);

/* Writes what the units should give for a row of the examples' matrix into padded `cells`.
 * `smoothing` is the share of a label that goes to all classes alike. */
void miniml_head_target(const miniml_head *head, const miniml_transform *input,
                        const miniml_kernels *kernels, const miniml_examples *examples, size_t row,
                        float smoothing, float *cells);

/* The sums at which the units give these examples' mean targets, into padded `sums`. `spare` is
 * as long. */
void miniml_head_base(const miniml_head *head, const miniml_kernels *kernels,
                      const miniml_examples *examples, float *sums, float *spare);

/* ---- Answers ---- */

/* How many probabilities or values a row gets. */
static inline size_t miniml_head_answers(const miniml_head *head) {
    return head->class_count ? head->class_count : head->units;
}

/* Turns rows of the last layer's sums into its units, in place. A lone unit that is to give two
 * classes' probabilities becomes both, since 1 - p would lose the smaller one's digits. */
void miniml_head_activate(const miniml_head *head, const miniml_kernels *kernels,
                          const miniml_cells *sums, bool for_answers);

/* Turns a row of those into probabilities, or values in the user's units; false unless all are
 * finite. */
bool miniml_head_answer(const miniml_head *head, const float *units, float *answer);

/* The place of the class that these probabilities choose: with no threshold, the first largest. */
size_t miniml_head_decide(const miniml_head *head, const float *probabilities);

#endif
