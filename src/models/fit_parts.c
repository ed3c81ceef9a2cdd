/* What the four procedures of fit.h share. */
#include "models/fit.h"

#include "base/random.h"
#include "models/score.h"
#include "models/thresholds.h"
#include "train/pca.h"
#include "train/pretrain.h"

#define THRESHOLD_FOLDS 3

/* ---- The draft ---- */

void *miniml_fit_allocate(miniml_fit *fit, size_t count, size_t size) {
    assert(fit->block_count < MINIML_COUNT(fit->blocks));
    return fit->blocks[fit->block_count++] =
               miniml_allocate_zeros(&fit->model->runtime.allocator, count, size);
}

void miniml_fit_close(miniml_fit *fit) {
    miniml_team_stop(fit->trainer.team);
    while (fit->block_count > 0)
        miniml_release(fit->blocks[--fit->block_count]);
}

/* The model takes all that the draft has, but keeps its own encoder. */
static void adopt(miniml_model *model, miniml_model *draft) {
    const miniml_model old = *model;
    *model = *draft;
    *draft = old;
    model->encoder = draft->encoder;
    draft->encoder = NULL;
    miniml_model_summarize(model);
}

miniml_status miniml_fit_draft(miniml_model *model, miniml_procedure *procedure, bool warm,
                               const miniml_dataset *data, const miniml_dataset *validation,
                               miniml_error *error) {
    miniml_fit fit = {.original = model,
                      .data = data,
                      .validation = validation,
                      .rows = miniml_all_rows(&data->contents)};
    MINIML_TRY(miniml_model_blank(&fit.model, model, error));
    miniml_status status =
        miniml_check_training(warm ? model : fit.model, model->encoder, data, error);
    if (!status)
        status = procedure(&fit, error);
    miniml_fit_close(&fit);
    if (miniml_fit_keeps_model(status) && !fit.abandoned)
        adopt(model, fit.model);
    miniml_model_free(fit.model);
    return status;
}

/* ---- The rows ---- */

size_t *miniml_subset_shuffle(const miniml_subset *rows, uint64_t key,
                              const miniml_allocator *allocator) {
    size_t *order = miniml_allocate(allocator, rows->count, sizeof *order);
    for (size_t i = 0; order && i < rows->count; i++)
        order[i] = miniml_subset_row(rows, i);
    if (order)
        miniml_shuffle(order, rows->count, key);
    return order;
}

/* Each class that is present gets the same share of the total weight. */
static miniml_status balance(miniml_fit *fit, miniml_examples *examples, miniml_error *error) {
    const size_t classes = fit->model->head.class_count;
    const miniml_subset *rows = &examples->x;
    float *weights = miniml_fit_allocate(fit, rows->matrix->rows, sizeof *weights);
    double *totals = miniml_allocate_zeros(&fit->model->runtime.allocator, classes, sizeof *totals);
    if (!totals || !weights) {
        miniml_release(totals);
        return MINIML_NO_MEMORY(error);
    }
    double present = 0;
    for (size_t i = 0; i < rows->count; i++)
        totals[examples->classes[miniml_subset_row(rows, i)]] +=
            (double)miniml_subset_weight(rows, i);
    for (size_t c = 0; c < classes; c++)
        present += totals[c] > 0;
    const double each = miniml_subset_total_weight(rows) / present;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = miniml_subset_row(rows, i);
        const double weight = (double)miniml_subset_weight(rows, i);
        weights[row] = weight > 0 ? (float)(weight * each / totals[examples->classes[row]]) : 0;
    }
    examples->x.weights = weights;
    miniml_release(totals);
    return MINIML_OK;
}

/* Joins rows to the targets that the head takes. */
static miniml_status make_examples(miniml_fit *fit, miniml_examples *examples,
                                   const miniml_contents *data, miniml_subset rows,
                                   miniml_error *error) {
    const miniml_model *model = fit->model;
    const miniml_head *head = &model->head;
    *examples = (miniml_examples){rows, NULL, head->target.width ? data->targets : NULL};
    if (head->class_count) {
        uint32_t *classes = miniml_fit_allocate(fit, rows.matrix->rows, sizeof *classes);
        if (!classes)
            return MINIML_NO_MEMORY(error);
        for (size_t i = 0; i < rows.count; i++) {
            const size_t row = miniml_subset_row(&rows, i);
            MINIML_TRY(miniml_head_class_of(head, data->labels[row], row, &classes[row], error));
        }
        examples->classes = classes;
        if (model->options.balanced)
            MINIML_TRY(balance(fit, examples, error));
    }
    return miniml_head_check(head, model->options.loss, &model->input, examples, error);
}

/* Whether each member holds out rows of its own. A detector's threshold is for all at once. */
static bool takes_turns(const miniml_fit *fit) {
    return !fit->validation && !miniml_model_detects(fit->model);
}

static miniml_status hold_out(miniml_fit *fit, miniml_split *splits, double share,
                              miniml_error *error) {
    const miniml_model *model = fit->model;
    const size_t count = fit->rows.count;
    const int *labels = fit->examples.classes ? fit->data->contents.labels : NULL;
    size_t *rows = miniml_fit_allocate(fit, count, model->network.members * sizeof *rows);
    if (!rows)
        return MINIML_NO_MEMORY(error);
    for (size_t m = 0; m < model->network.members; m++, rows += count) {
        for (size_t i = 0; i < count; i++)
            rows[i] = miniml_subset_row(&fit->rows, i);
        const size_t kept = miniml_rows_split(rows, count, labels, share, model->options.seed,
                                              takes_turns(fit) ? m : 0, &model->runtime.allocator);
        if (kept == 0)
            return MINIML_NO_MEMORY(error);
        miniml_split *split = &splits[m];
        split->validation = split->training;
        split->training.x.rows = rows;
        split->training.x.count = kept;
        split->validation.x.rows = rows + kept;
        split->validation.x.count = count - kept;
    }
    return MINIML_OK;
}

miniml_objective miniml_model_objective(const miniml_model *model) {
    const bool frozen = model->options.freeze_encoder && !miniml_model_has_code(model);
    return (miniml_objective){.network = &model->network,
                              .input = &model->input,
                              .head = &model->head,
                              .frozen = frozen ? model->encoder_layers : 0,
                              .code = model->encoder_layers,
                              .loss = model->options.loss};
}

miniml_status miniml_fit_split(miniml_fit *fit, double share, miniml_error *error) {
    miniml_model *model = fit->model;
    const miniml_options *options = &model->options;
    MINIML_TRY(miniml_check_threshold(options, &model->head, error));
    MINIML_TRY(make_examples(fit, &fit->examples, &fit->data->contents, fit->rows, error));
    if (fit->validation) {
        const miniml_contents *data = &fit->validation->contents;
        MINIML_TRY(miniml_check_training(model, NULL, fit->validation, error));
        MINIML_TRY(make_examples(fit, &fit->held_out, data, miniml_all_rows(data), error));
    }
    miniml_split *splits = miniml_fit_allocate(fit, model->network.members, sizeof *splits);
    if (!splits)
        return MINIML_NO_MEMORY(error);
    for (size_t i = 0; i < model->network.members; i++)
        splits[i] = (miniml_split){fit->examples, fit->held_out};

    fit->trainer = (miniml_trainer){
        .runtime = &model->runtime,
        .objective = miniml_model_objective(model),
        .splits = splits,
        .observer = {options->progress, options->progress_context, 0, 1},
        .checkpoint = &model->checkpoint,
    };
    return fit->validation || share == 0 ? MINIML_OK : hold_out(fit, splits, share, error);
}

miniml_status miniml_fit_hold_out(miniml_fit *fit, miniml_error *error) {
    const miniml_options *options = &fit->model->options;
    double share = miniml_default_validation(fit->model, fit->rows.count);
    if (options->false_alarms > 0 && options->validation < 0) {
        const size_t wanted = miniml_rows_for_false_alarms(options->false_alarms);
        share = fmax(share, fmin(0.5, (double)wanted / (double)fit->rows.count));
    }
    if (options->patience > 0 && share == 0 && !fit->validation)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the option \"patience\" watches held-out rows, and the option "
                           "\"validation\" holds out none");
    MINIML_TRY(miniml_fit_split(fit, share, error));
    return miniml_check_false_alarms(options, fit->trainer.splits->validation.x.count, error);
}

/* ---- Training ---- */

void miniml_fit_plan(miniml_fit *fit) {
    miniml_model *model = fit->model;
    miniml_plan *plan = &fit->trainer.plan;
    const miniml_split *split = fit->trainer.splits;
    model->training_rows = split->training.x.count;
    miniml_model_set_threshold(model, model->options.threshold);
    *plan = miniml_default_plan(model, &fit->rows, model->training_rows,
                                miniml_subset_total_weight(&split->training.x), false);
    const size_t turns = takes_turns(fit) ? model->network.members : 1;
    model->summary.validation_rows =
        miniml_min(turns * split->validation.x.count, fit->validation ? SIZE_MAX : fit->rows.count);
    model->summary.batch = miniml_min(plan->batch, model->training_rows);
    model->summary.rate = plan->rate;
}

miniml_status miniml_fit_begin(miniml_fit *fit, size_t epochs, miniml_error *error) {
    miniml_model *model = fit->model;
    miniml_summary *summary = &model->summary;
    const miniml_allocator *allocator = &model->runtime.allocator;
    summary->history = fit->history = miniml_allocate(allocator, epochs, sizeof *fit->history);
    summary->stages = fit->stages =
        miniml_allocate(allocator, fit->trainer.observer.stage_count, sizeof *fit->stages);
    if (!fit->history || !fit->stages)
        return MINIML_NO_MEMORY(error);
    const size_t code = model->network.layers[model->encoder_layers].inputs;
    const bool needs_pca = summary->pretrain == MINIML_PRETRAIN_PCA;
    miniml_trainer_start_team(&fit->trainer, epochs,
                              needs_pca ? miniml_components_work(fit->rows.matrix, code) : 0);
    return MINIML_OK;
}

/* They go in shuffled, so that those that a stream keeps longest are a fair sample. */
static miniml_status keep_errors(miniml_model *model, const miniml_scorer *scorer,
                                 miniml_error *error) {
    const miniml_subset all = {NULL, NULL, scorer->count, NULL};
    size_t *order = miniml_subset_shuffle(&all, model->options.seed, &model->runtime.allocator);
    float *errors = miniml_allocate(&model->runtime.allocator, all.count, sizeof *errors);
    const bool allocated = order && errors;
    for (size_t i = 0; allocated && i < all.count; i++)
        errors[i] = scorer->figures[order[i]];
    if (allocated)
        miniml_thresholds_add(model, errors, all.count, all.count);
    miniml_release(order);
    miniml_release(errors);
    return allocated ? MINIML_OK : MINIML_NO_MEMORY(error);
}

/* Members that held out different rows each answer for their own. */
static miniml_status score_rows(const miniml_fit *fit, miniml_scorer *scorer, miniml_error *error) {
    const miniml_trainer *trainer = &fit->trainer;
    const miniml_model *model = fit->model;
    const miniml_contents *data = &(fit->validation ? fit->validation : fit->data)->contents;
    const bool held_out = miniml_trainer_validates(trainer);
    const size_t parts = held_out && takes_turns(fit) ? model->network.members : 1;
    const miniml_subset rows =
        held_out ? trainer->splits->validation.x : trainer->splits->training.x;
    MINIML_TRY(miniml_scorer_open(scorer, model, data, parts * rows.count, held_out, error));
    for (size_t i = 0; i < parts; i++)
        MINIML_TRY(miniml_scorer_add(scorer, model, parts > 1 ? i : MINIML_ALL_MEMBERS,
                                     i ? &trainer->splits[i].validation.x : &rows, trainer->team,
                                     error));
    return MINIML_OK;
}

/* A detector has no errors until it knows the residuals of its training rows. */
static miniml_status learn_residuals(const miniml_fit *fit) {
    miniml_model *model = fit->model;
    if (!miniml_model_detects(model))
        return MINIML_OK;
    miniml_release(model->precision.values);
    if (!miniml_precision_init(&model->precision, model->input.width, model->network.members,
                               &model->runtime.allocator))
        return MINIML_ERROR_MEMORY;
    return miniml_detector_learn(&model->precision, model, &fit->trainer.splits->training.x, 0,
                                 NULL);
}

miniml_status miniml_fit_grade(const miniml_fit *fit, miniml_error *error) {
    miniml_summary *summary = &fit->model->summary;
    const bool held_out = miniml_trainer_validates(&fit->trainer);
    const double pca_error = summary->pca_error;
    miniml_model_forget_scores(fit->model);
    summary->pca_error = pca_error;
    if (summary->variances && !fit->validation) { /* a PCA's error is the variance that is left */
        double left = summary->total_variance;
        for (size_t i = 0; i < summary->layers[0].outputs; i++)
            left -= summary->variances[i];
        summary->score = fmax(left, 0) * miniml_transform_error_unit(&fit->model->input);
        return MINIML_OK;
    }
    miniml_scorer scorer = {0};
    miniml_status status = learn_residuals(fit);
    if (!status)
        status = score_rows(fit, &scorer, NULL);
    if (!status && held_out && miniml_model_has_code(fit->model))
        status = keep_errors(fit->model, &scorer, NULL);
    if (!status)
        status = miniml_scorer_summarize(&scorer, held_out, summary, NULL);
    miniml_scorer_close(&scorer);
    return status == MINIML_ERROR_MEMORY ? MINIML_NO_MEMORY(error) : MINIML_OK;
}

miniml_status miniml_fit_grade_start(miniml_fit *fit, miniml_error *error) {
    miniml_model *model = fit->model;
    miniml_summary *summary = &model->summary;
    if (!miniml_model_has_code(model))
        return MINIML_OK;
    if (!miniml_model_detects(model)) /* whose mean error is about 1 at any stage */
        MINIML_TRY(miniml_fit_grade(fit, error));
    fit->stages[fit->trainer.observer.stage] =
        (miniml_stage){model->input.width, model->network.layers[model->encoder_layers].inputs,
                       summary->score, summary->score};
    summary->pca_error = summary->pretrain == MINIML_PRETRAIN_PCA ? summary->score : (double)NAN;
    return MINIML_OK;
}

/* A fit that holds out no rows leaves that to trials, so that its own weights are as without it. */
static miniml_status choose_threshold(const miniml_fit *fit, miniml_error *error) {
    miniml_scorer scorer = {0};
    miniml_status status =
        miniml_trainer_validates(&fit->trainer)
            ? score_rows(fit, &scorer, error)
            : miniml_fit_try(fit, THRESHOLD_FOLDS, THRESHOLD_FOLDS, &scorer, error);
    miniml_cut best = {0, 0, 0};
    if (!status && !miniml_scorer_best_cut(&scorer, &best))
        status = MINIML_NO_MEMORY(error);
    if (!status) {
        miniml_model_set_threshold(fit->model, best.threshold);
        fit->model->summary.best_f1 = best.f1;
        fit->model->summary.best_f1_label = best.label;
    }
    miniml_scorer_close(&scorer);
    return status;
}

miniml_status miniml_fit_train(miniml_fit *fit, miniml_error *error) {
    miniml_summary *summary = &fit->model->summary;
    miniml_trainer *trainer = &fit->trainer;
    const bool from_pca = summary->pretrain == MINIML_PRETRAIN_PCA;
    /* A gain over PCA that so few rows could show by luck is no gain. */
    if (from_pca && miniml_trainer_validates(trainer))
        trainer->plan.margin = 0.5 / sqrt((double)trainer->splits->validation.x.count);
    trainer->history = fit->history + summary->history_count;
    miniml_status status = miniml_train(trainer, error);
    if (!miniml_fit_keeps_model(status))
        return status;
    summary->history_count += trainer->epochs_done;
    summary->best_epoch = trainer->best_epoch;
    if (status == MINIML_CANCELLED)
        trainer->checkpoint->fingerprint = miniml_fit_fingerprint(fit);
    if (!status && trainer->plan.calibrates && miniml_trainer_validates(trainer))
        MINIML_TRY(miniml_calibrate(trainer, error));
    if (!status && fit->model->options.threshold == MINIML_BEST_F1)
        status = choose_threshold(fit, error);
    if (!miniml_fit_keeps_model(status))
        return status;
    MINIML_TRY(miniml_fit_grade(fit, error));
    if (miniml_model_has_code(fit->model)) {
        summary->stage_count = trainer->observer.stage_count;
        fit->stages[summary->stage_count - 1].error_after = summary->score;
    }
    /* If training never beat PCA, PCA is the model, and may as well learn from every row. */
    if (from_pca && !status && trainer->best_epoch == 0)
        return miniml_pretrain_pca(trainer, &fit->examples.x, true, NULL, error);
    return status;
}
