/* A fit works on a draft, which takes the model's place only at the end, so that a failure at any
 * point changes nothing. A partial fit is too short to afford the copy, and allocates first. */
#include "models/fit.h"

#include "models/score.h"
#include "train/pca.h"
#include "train/pretrain.h"

#include <string.h>

#define LEAST_SAMPLE 8 /* rows from which a partial fit may prepare a model by itself */

typedef struct fit {
    miniml_model *draft;
    const miniml_dataset *data, *validation; /* the second may be NULL */
    miniml_subset rows;                      /* of `data` */
    bool warm, trains;
    miniml_material material, validation_material;
    size_t *split;
    miniml_trainer trainer;
    miniml_epoch *history;
    miniml_stage *stages;
} fit;

static bool keeps_model(miniml_status status) {
    return status == MINIML_OK || status == MINIML_CANCELLED || status == MINIML_DIVERGED;
}

static void start_course(miniml_trainer *trainer, miniml_model *model,
                         const miniml_examples *rows) {
    const bool frozen =
        model->options.freeze_encoder && model->summary.kind != MINIML_KIND_AUTOENCODER;
    *trainer = (miniml_trainer){
        .runtime = &model->runtime,
        .objective = {&model->network, &model->input, &model->target,
                      frozen ? model->summary.encoder_layers : 0, model->summary.encoder_layers,
                      model->options.loss},
        .training = *rows,
        .stage_count = 1,
        .checkpoint = &model->checkpoint,
    };
}

/* Threads pay only if the whole job is long and some layer's step is worth sharing. */
static miniml_team *team_for(const miniml_trainer *trainer, size_t epochs, double other_work) {
    const miniml_network *network = trainer->objective.network;
    const size_t rows = trainer->training.x.count;
    double largest = 0;
    for (size_t i = 0; i < network->depth; i++)
        largest = fmax(
            largest, miniml_layer_work(&network->layers[i], miniml_min(trainer->plan.batch, rows)));
    const double work = (double)epochs * miniml_epoch_work(network->layers, network->depth, rows,
                                                           trainer->plan.batch);
    /* A step whose products are barely worth sharing loses that in its other work. */
    return miniml_runtime_team(trainer->runtime,
                               other_work + (largest >= MINIML_SHARED_STEP ? work : 0));
}

/* Sets the trainer's training and validation rows. */
static miniml_status choose_rows(fit *f, miniml_error *error) {
    const miniml_model *model = f->draft;
    miniml_trainer *trainer = &f->trainer;
    MINIML_TRY(miniml_material_init(&f->material, model, &f->data->contents, &f->rows, error));
    start_course(trainer, f->draft, &f->material.examples);
    if (f->validation) {
        const miniml_contents *data = &f->validation->contents;
        const miniml_subset all = {data->inputs, NULL, data->inputs->rows, data->weights};
        MINIML_TRY(miniml_model_check_data(model, NULL, f->validation, error));
        MINIML_TRY(miniml_material_init(&f->validation_material, model, data, &all, error));
        trainer->validation = f->validation_material.examples;
        return MINIML_OK;
    }
    const double share = f->trains ? miniml_default_validation(model, f->rows.count) : 0;
    if (share == 0)
        return MINIML_OK;

    const size_t count = f->rows.count;
    f->split = miniml_allocate(&model->runtime.allocator, count, sizeof *f->split);
    for (size_t i = 0; f->split && i < count; i++)
        f->split[i] = miniml_subset_row(&f->rows, i);
    const int *labels = model->summary.class_count > 0 ? f->data->contents.labels : NULL;
    const size_t kept = f->split ? miniml_rows_split(f->split, count, labels, share,
                                                     model->options.seed, &model->runtime.allocator)
                                 : 0;
    if (kept == 0)
        return MINIML_NO_MEMORY(error);
    trainer->validation = trainer->training;
    trainer->training.x.rows = f->split;
    trainer->training.x.count = kept;
    trainer->validation.x.rows = f->split + kept;
    trainer->validation.x.count = count - kept;
    if (miniml_subset_total_weight(&trainer->training.x) == 0 ||
        (kept < count && miniml_subset_total_weight(&trainer->validation.x) == 0))
        return MINIML_FAIL(error, MINIML_ERROR_DATA,
                           "too few rows have any weight to hold some out; set validation to 0");
    return MINIML_OK;
}

/* How many of the model's last epochs belong to a cancelled fit that this one would finish; or
 * SIZE_MAX if there is no such fit. A checkpoint may come from a file, so nothing is assumed. */
static size_t epochs_to_resume(const fit *f, const miniml_model *model) {
    const miniml_checkpoint *checkpoint = &model->checkpoint;
    const miniml_summary *summary = &model->summary;
    const size_t rows = f->trainer.training.x.count;
    if (!f->warm || checkpoint->pause != MINIML_PAUSE_FIT || summary->training_rows != rows ||
        checkpoint->planned_steps != miniml_trainer_steps(&f->trainer, rows) ||
        checkpoint->step > checkpoint->planned_steps)
        return SIZE_MAX;
    const size_t done = (size_t)(checkpoint->step / miniml_groups(rows, f->trainer.plan.batch));
    const bool staged = (summary->kind == MINIML_KIND_AUTOENCODER) == (summary->stage_count > 0);
    return staged && done <= summary->history_count && summary->best_epoch <= done ? done
                                                                                   : SIZE_MAX;
}

/* Takes over the checkpoint, history and stages of the cancelled fit. */
static miniml_status resume(fit *f, const miniml_model *model, size_t done, miniml_error *error) {
    const miniml_summary *before = &model->summary;
    miniml_checkpoint *checkpoint = &f->draft->checkpoint;
    *checkpoint = model->checkpoint;
    float **arrays[] = {&checkpoint->first, &checkpoint->second, &checkpoint->other};
    for (size_t i = 0; i < MINIML_COUNT(arrays); i++)
        *arrays[i] = miniml_duplicate(&model->runtime.allocator, *arrays[i], model->network.size,
                                      sizeof(float));
    if (!checkpoint->first || !checkpoint->second || !checkpoint->other)
        return MINIML_NO_MEMORY(error);
    if (before->history_count > 0)
        memcpy(f->history, before->history, before->history_count * sizeof *f->history);
    if (before->stage_count > 0)
        memcpy(f->stages, before->stages, before->stage_count * sizeof *f->stages);
    f->draft->summary.history_count = before->history_count - done;
    f->trainer.stage = f->trainer.stage_count - 1;
    f->trainer.epochs_done = done;
    f->trainer.best_epoch = before->best_epoch;
    return MINIML_OK;
}

/* Settles the plan, and makes room to record it. */
static miniml_status plan_fit(fit *f, const miniml_model *model, miniml_error *error) {
    miniml_summary *summary = &f->draft->summary;
    miniml_trainer *trainer = &f->trainer;
    const size_t rows = trainer->training.x.count;
    trainer->penalised_rows = miniml_subset_total_weight(&trainer->training.x);
    miniml_default_plan(trainer, f->draft, rows, false);

    const size_t done = epochs_to_resume(f, model);
    size_t epochs = f->trains ? trainer->plan.epochs : 0;
    if (done != SIZE_MAX) {
        epochs += model->summary.history_count - done;
        trainer->stage_count = miniml_max(1, model->summary.stage_count);
    } else {
        summary->pretrain = f->warm ? MINIML_PRETRAIN_NONE : miniml_model_pretraining(f->draft);
        summary->pca_error = (double)NAN;
        if (summary->pretrain > MINIML_PRETRAIN_PCA && !f->trains)
            summary->pretrain = MINIML_PRETRAIN_NONE;
        if (summary->pretrain > MINIML_PRETRAIN_PCA)
            trainer->stage_count += summary->encoder_layers;
        epochs += (trainer->stage_count - 1) * trainer->plan.pretrain_epochs;
    }
    summary->training_rows = rows;
    summary->validation_rows = trainer->validation.x.count;
    summary->batch = miniml_min(trainer->plan.batch, rows);
    summary->rate = trainer->plan.rate;
    summary->history = f->history =
        miniml_allocate(&trainer->runtime->allocator, epochs, sizeof *f->history);
    summary->stages = f->stages =
        miniml_allocate(&trainer->runtime->allocator, trainer->stage_count, sizeof *f->stages);
    if (!f->history || !f->stages)
        return MINIML_NO_MEMORY(error);

    const size_t code = f->draft->network.layers[summary->encoder_layers].inputs;
    trainer->team = team_for(trainer, epochs,
                             summary->pretrain == MINIML_PRETRAIN_PCA
                                 ? miniml_components_work(f->rows.matrix, code)
                                 : 0);
    return done == SIZE_MAX ? MINIML_OK : resume(f, model, done, error);
}

static miniml_status grade(const fit *f, miniml_error *error) {
    const miniml_trainer *trainer = &f->trainer;
    const bool validates = trainer->validation.x.count > 0;
    const miniml_contents *data = &(f->validation ? f->validation : f->data)->contents;
    miniml_subset rows = validates ? trainer->validation.x : trainer->training.x;
    rows.weights = data->weights; /* not those that balance the classes */
    size_t some_rows[MINIML_ROUGH_ROWS];
    if (f->draft->summary.kind == MINIML_KIND_PCA)
        rows = miniml_subset_thin(&rows, MINIML_ROUGH_ROWS, some_rows);
    return miniml_model_grade(f->draft, data, &rows, trainer->team, error);
}

/* Gives an autoencoder its start, and begins the record of its last stage. */
static miniml_status pretrain(fit *f, miniml_error *error) {
    miniml_summary *summary = &f->draft->summary;
    miniml_trainer *trainer = &f->trainer;
    const bool is_pca = summary->pretrain == MINIML_PRETRAIN_PCA;
    if (is_pca)
        MINIML_TRY(miniml_pretrain_pca(trainer, &trainer->training.x, false, error));
    for (; trainer->stage + 1 < trainer->stage_count; trainer->stage++) {
        trainer->history = f->history + summary->history_count;
        const miniml_status status =
            miniml_pretrain_stage(trainer, summary->pretrain == MINIML_PRETRAIN_MIRRORED,
                                  &f->stages[summary->stage_count++], error);
        summary->history_count += trainer->epochs_done;
        if (status == MINIML_CANCELLED)
            trainer->checkpoint->pause = MINIML_PAUSE_PRETRAIN;
        if (status)
            return status;
    }
    if (!f->trains)
        return MINIML_OK;
    MINIML_TRY(grade(f, error));
    f->stages[trainer->stage] =
        (miniml_stage){summary->inputs, summary->layers[summary->encoder_layers].inputs,
                       summary->score, summary->score};
    summary->pca_error = is_pca ? summary->score : (double)NAN;
    return MINIML_OK;
}

static miniml_status train(fit *f, miniml_error *error) {
    miniml_summary *summary = &f->draft->summary;
    miniml_trainer *trainer = &f->trainer;
    /* A gain over PCA that so few rows could show by luck is no gain. */
    if (summary->pretrain == MINIML_PRETRAIN_PCA && trainer->validation.x.count > 0)
        trainer->margin = 0.5 / sqrt((double)trainer->validation.x.count);
    trainer->history = f->history + summary->history_count;
    const miniml_status status = miniml_train(trainer, error);
    summary->history_count += trainer->epochs_done;
    summary->best_epoch = trainer->best_epoch;
    summary->stage_count = summary->kind == MINIML_KIND_AUTOENCODER ? trainer->stage_count : 0;
    return status;
}

static miniml_status run_fit(fit *f, const miniml_model *model, miniml_error *error) {
    miniml_summary *summary = &f->draft->summary;
    MINIML_TRY(choose_rows(f, error));
    MINIML_TRY(plan_fit(f, model, error));
    miniml_status status = MINIML_OK;
    if (summary->kind >= MINIML_KIND_AUTOENCODER && f->draft->checkpoint.pause != MINIML_PAUSE_FIT)
        status = pretrain(f, error);
    const bool trains = f->trains && !status;
    if (trains)
        status = train(f, error);
    if (!keeps_model(status))
        return status;

    MINIML_TRY(grade(f, error));
    if (trains && summary->stage_count > 0)
        f->stages[summary->stage_count - 1].error_after = summary->score;
    if (summary->pretrain == MINIML_PRETRAIN_PCA && !f->trains)
        summary->pca_error = summary->score;
    /* If training never beat PCA, PCA is the model, and may as well learn from every row. */
    if (summary->pretrain == MINIML_PRETRAIN_PCA && trains && !status && summary->best_epoch == 0)
        MINIML_TRY(miniml_pretrain_pca(&f->trainer, &f->material.examples.x, true, error));
    return status;
}

static miniml_status fit_draft(fit *f, const miniml_model *model, miniml_error *error) {
    const miniml_status status = run_fit(f, model, error);
    miniml_team_stop(f->trainer.team);
    miniml_material_clear(&f->material);
    miniml_material_clear(&f->validation_material);
    miniml_release(f->split);
    return status;
}

miniml_status miniml_model_fit_rows(miniml_model *blank, const miniml_model *encoder,
                                    const miniml_dataset *data, const miniml_subset *rows,
                                    miniml_error *error) {
    fit f = {.draft = blank, .data = data, .rows = *rows};
    f.trains = blank->summary.kind != MINIML_KIND_PCA;
    MINIML_TRY(miniml_model_design(blank, encoder, data, rows, error));
    return fit_draft(&f, blank, error);
}

static miniml_status fit_partly(miniml_model *model, const miniml_dataset *data,
                                miniml_error *error) {
    const miniml_contents *contents = &data->contents;
    const miniml_subset all = {contents->inputs, NULL, contents->inputs->rows, NULL};
    miniml_summary *summary = &model->summary;
    miniml_epoch *history = miniml_allocate(&model->runtime.allocator, 1, sizeof *history);
    miniml_material material;
    miniml_status status = miniml_material_init(&material, model, contents, &all, error);
    if (!status && !history)
        status = MINIML_NO_MEMORY(error);

    /* A cancelled fit's optimiser belongs to other weights, so it is set aside. */
    miniml_checkpoint fresh = {0};
    const bool goes_on = model->checkpoint.pause == MINIML_PAUSE_PARTIAL;
    if (!status) {
        const size_t rows = summary->training_rows ? summary->training_rows : all.count;
        miniml_trainer trainer;
        start_course(&trainer, model, &material.examples);
        trainer.penalised_rows = (double)rows;
        miniml_default_plan(&trainer, model, rows, true);
        trainer.checkpoint = goes_on ? &model->checkpoint : &fresh;
        trainer.history = history;
        /* As long as a stream is no longer than a fit would be, it is penalised as that fit is.
         * After that its rows must be new ones, and an automatic penalty fades. */
        const double surplus =
            (double)trainer.checkpoint->rows_seen - (double)trainer.plan.epochs * (double)rows;
        trainer.penalised_rows += model->options.l2 < 0 ? fmax(surplus, 0) : 0;
        trainer.team = team_for(&trainer, 1, 0);
        status = miniml_train_partly(&trainer, miniml_trainer_steps(&trainer, rows), error);
        miniml_team_stop(trainer.team);
    }
    if (!status && !goes_on) {
        miniml_checkpoint_clear(&model->checkpoint);
        model->checkpoint = fresh;
    }
    miniml_release(status ? history : summary->history);
    if (!status) {
        summary->history = history;
        summary->history_count = summary->best_epoch = 1;
        summary->stage_count = 0;
    }
    miniml_material_clear(&material);
    return status;
}

/* The model takes all that the draft has, but keeps its own encoder. */
static void adopt(miniml_model *model, miniml_model *draft) {
    const miniml_model old = *model;
    *model = *draft;
    *draft = old;
    model->encoder = draft->encoder;
    draft->encoder = NULL;
    model->summary.layers = model->network.layers;
}

static miniml_status fit_model(miniml_model *model, miniml_fitting fitting,
                               const miniml_dataset *data, const miniml_dataset *validation,
                               miniml_error *error) {
    const bool fitted = model->network.depth > 0;
    if (fitting == MINIML_FIT_PARTLY && fitted) {
        MINIML_TRY(miniml_model_check_data(model, NULL, data, error));
        return fit_partly(model, data, error);
    }
    const miniml_contents *contents = &data->contents;
    if (fitting == MINIML_FIT_PARTLY && contents->rows < LEAST_SAMPLE &&
        (model->options.scale != MINIML_SCALE_NONE || model->summary.kind == MINIML_KIND_REGRESSOR))
        return MINIML_FAIL(error, MINIML_ERROR_UNFITTED,
                           "%zu rows are too few to fix a new model's scaling for good; prepare it "
                           "on a larger sample first",
                           contents->rows);
    fit f = {.data = data,
             .validation = validation,
             .rows = {contents->inputs, NULL, contents->inputs->rows, contents->weights},
             .trains = fitting == MINIML_FIT && model->summary.kind != MINIML_KIND_PCA};
    f.warm = f.trains && fitted && model->options.warm_start &&
             model->checkpoint.pause != MINIML_PAUSE_PRETRAIN;
    MINIML_TRY(miniml_model_blank(&f.draft, model, error));

    miniml_status status =
        miniml_model_check_data(f.warm ? model : f.draft, model->encoder, data, error);
    if (!status)
        status = f.warm ? miniml_model_copy_layers(f.draft, model, model->network.depth, error)
                        : miniml_model_design(f.draft, model->encoder, data, &f.rows, error);
    if (!status && !f.draft->schema)
        status =
            miniml_schema_copy(&f.draft->schema, data->schema, &model->runtime.allocator, error);
    if (!status)
        status = fit_draft(&f, model, error);
    if (!status && fitting == MINIML_FIT_PARTLY)
        status = fit_partly(f.draft, data, error);
    if (keeps_model(status))
        adopt(model, f.draft);
    miniml_model_free(f.draft);
    return status;
}

miniml_status miniml_model_fit(miniml_model *model, const miniml_dataset *training,
                               const miniml_dataset *validation, miniml_error *error) {
    MINIML_REQUIRE(model, error);
    MINIML_REQUIRE(training, error);
    return fit_model(model, MINIML_FIT, training, validation, error);
}

miniml_status miniml_model_fit_arrays(miniml_model *model, miniml_fitting fitting,
                                      const miniml_matrix *x, const int *labels,
                                      const miniml_matrix *y, miniml_error *error) {
    MINIML_REQUIRE(model, error);
    MINIML_REQUIRE(x, error);
    if (model->summary.kind == MINIML_KIND_CLASSIFIER)
        MINIML_REQUIRE(labels, error);
    if (model->summary.kind == MINIML_KIND_REGRESSOR)
        MINIML_REQUIRE(y, error);
    const miniml_dataset data = {
        .contents = {.inputs = x, .labels = labels, .targets = y, .rows = x->rows}};
    return fit_model(model, fitting, &data, NULL, error);
}
