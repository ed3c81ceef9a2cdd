/* Learning from one row. The first call sets up the optimiser and a learner, and later ones
 * allocate nothing. */
#include "models/record.h"
#include "models/words.h"

#include <string.h>

/* It stands at the start of its own block, which the model's checkpoint owns. */
typedef struct learner {
    miniml_options options; /* that the plan comes from */
    miniml_plan plan;
    miniml_network member; /* the one whose turn it is */
    miniml_pass pass;
    float *targets; /* a regressor's, with no NaN */
} learner;

static void lay_out(learner *l, const miniml_model *model, size_t entries, miniml_arena *arena) {
    (void)miniml_arena_take(arena, 1, sizeof *l);
    l->member = miniml_network_member(&model->network, 0);
    miniml_objective objective = miniml_model_objective(model);
    objective.network = &l->member;
    miniml_pass_take(&l->pass, arena, &objective, 1, entries, NULL);
    l->targets = miniml_arena_take(arena, model->head.target.width, sizeof(float));
}

static learner *new_learner(const miniml_model *model, size_t entries) {
    learner measured;
    miniml_arena arena = {NULL, 0};
    lay_out(&measured, model, entries, &arena);
    learner *l = miniml_allocate(&model->runtime.allocator, arena.used, 1);
    if (l)
        lay_out(l, model, entries, &(miniml_arena){(unsigned char *)l, 0});
    return l;
}

/* A cancelled fit's optimiser belongs to other weights, so it is set aside. */
static miniml_status set_up(miniml_model *model, miniml_error *error) {
    miniml_checkpoint fresh = {.pause = MINIML_PAUSE_PARTIAL};
    miniml_checkpoint *checkpoint =
        model->checkpoint.pause == MINIML_PAUSE_PARTIAL ? &model->checkpoint : &fresh;
    const miniml_plan plan = miniml_row_plan(model);
    const size_t entries = plan.present > 0 ? model->input.width : 0;
    learner *old = checkpoint->learner;
    const bool fits = old && old->pass.entries == entries &&
                      old->pass.objective.frozen == miniml_model_objective(model).frozen;
    learner *l = fits ? old : new_learner(model, entries);
    const uint64_t steps = (uint64_t)plan.epochs * model->training_rows;
    if (!l || !miniml_checkpoint_suit(checkpoint, &plan, steps, &model->network, false,
                                      &model->runtime.allocator)) {
        miniml_release(fits ? NULL : l);
        return MINIML_NO_MEMORY(error);
    }
    miniml_release(fits ? NULL : old);
    memcpy(&l->options, &model->options, sizeof l->options);
    l->plan = plan;
    l->pass.objective.loss = model->options.loss;
    checkpoint->learner = l;
    if (checkpoint == &fresh) {
        miniml_checkpoint_clear(&model->checkpoint);
        model->checkpoint = fresh;
    }
    return MINIML_OK;
}

/* Padding that differs costs only a new plan. */
static bool is_set_up(const miniml_model *model) {
    const learner *l = model->checkpoint.learner;
    return l &&
           memcmp((const char *)&l->options, (const char *)&model->options, sizeof l->options) == 0;
}

/* `known` gets whether there is anything to learn. */
static miniml_status check_targets(const miniml_head *head, const float *targets, bool *known,
                                   miniml_error *error) {
    const size_t count = head->class_count ? 1 : head->target.width;
    *known = count == 0;
    if (count > 0)
        MINIML_REQUIRE(targets, error);
    for (size_t i = 0; i < count; i++) {
        if (isinf(targets[i]))
            return MINIML_FAIL(error, MINIML_ERROR_DATA, "target %zu is infinite", i);
        *known = *known || !isnan(targets[i]);
    }
    if (head->class_count && *known &&
        (*targets < 0 || *targets >= (float)head->class_count || *targets != floorf(*targets)))
        return MINIML_FAIL(error, MINIML_ERROR_DATA,
                           "the target %g is not an index into the model's %zu classes",
                           (double)*targets, head->class_count);
    return MINIML_OK;
}

static miniml_status take_step(miniml_model *model, const miniml_examples *example,
                               const float *targets, miniml_error *error) {
    miniml_checkpoint *checkpoint = &model->checkpoint;
    learner *l = checkpoint->learner;
    bool learned = true;
    size_t m = 0;
    for (; m < model->network.members && learned; m++) {
        l->member.parameters = model->network.parameters + m * model->network.size;
        miniml_step step =
            miniml_checkpoint_step(checkpoint, &l->plan, &l->member, m, checkpoint->step, 1);
        step.row_weight = 1;
        learned = miniml_pass_learn_row(&l->pass, example, example->y ? targets : NULL, &step);
    }
    if (learned || m > 1) {
        checkpoint->step++;
        checkpoint->rows_seen++;
        miniml_model_forget_scores(model);
    }
    return learned ? MINIML_OK
                   : MINIML_FAIL(error, MINIML_DIVERGED,
                                 "the row is too large for this model to learn from, or a rate of "
                                 "%g has made the weights so",
                                 l->plan.rate);
}

static miniml_status learn(miniml_model *model, const miniml_row *row, const float *targets,
                           miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    const miniml_head *head = &model->head;
    const size_t width = model->input.width;
    if (head->kind == MINIML_KIND_PCA)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "a PCA needs all its rows at once");
    if (miniml_model_detects(model))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "a detector learns by partial fits, which keep its threshold true");
    size_t starts[2] = {0, row->count};
    miniml_matrix x = {.rows = 1, .columns = width, .values = miniml_unconst(row->values)};
    if (row->sparse) {
        MINIML_TRY(miniml_row_check_indexes(row, 0, width, error));
        x.starts = starts;
        x.indexes = miniml_unconst(row->indexes);
    }
    x.runtime.kernels = model->runtime.kernels;
    MINIML_TRY(miniml_cells_check(miniml_transform_rules(&model->input), &x, "x", error));
    bool known = false;
    MINIML_TRY(check_targets(head, targets, &known, error));
    if (!is_set_up(model))
        MINIML_TRY(set_up(model, error));
    if (!known)
        return MINIML_OK;

    const learner *l = model->checkpoint.learner;
    for (size_t i = 0; i < head->target.width; i++)
        l->targets[i] = isnan(targets[i]) ? head->target.offsets[i] : targets[i];
    const miniml_matrix y = {.rows = 1, .columns = head->target.width, .values = l->targets};
    const uint32_t place = head->class_count ? (uint32_t)*targets : 0;
    const miniml_examples example = {
        {&x, NULL, 1, NULL}, head->class_count ? &place : NULL, y.columns ? &y : NULL};
    MINIML_TRY(miniml_head_check(head, model->options.loss, &model->input, &example, error));
    return take_step(model, &example, targets, error);
}

miniml_status miniml_model_learn_row(miniml_model *model, const float *row, const float *targets,
                                     miniml_error *error) {
    MINIML_REQUIRE(row, error);
    const miniml_row dense = {row, NULL, model ? model->input.width : 0, false};
    return learn(model, &dense, targets, error);
}

miniml_status miniml_model_learn_sparse_row(miniml_model *model, const uint32_t *indexes,
                                            const float *values, size_t count, const float *targets,
                                            miniml_error *error) {
    const uint32_t no_index = 0;
    const float no_value = 0;
    if (count == 0)
        return learn(model, &(miniml_row){&no_value, &no_index, 0, true}, targets, error);
    MINIML_REQUIRE(indexes, error);
    MINIML_REQUIRE(values, error);
    return learn(model, &(miniml_row){values, indexes, count, true}, targets, error);
}

miniml_status miniml_record_learn(miniml_record *record, miniml_model *model, const float *targets,
                                  miniml_error *error) {
    miniml_row row;
    MINIML_TRY(miniml_record_row(record, &row, error));
    if (model != record->model)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "the record was made for another model");
    return learn(model, &row, targets, error);
}
