/* From a user's data to a trained model. There are four procedures, in prepare.c, fit.c, resume.c
 * and stream.c, over the parts that this declares. */
#ifndef MINIML_MODELS_FIT_H
#define MINIML_MODELS_FIT_H

#include "models/options.h"
#include "models/score.h"
#include "train/train.h"

/* A PCA takes few passes, so what needs only to be rough is worked out from this many rows. */
#define MINIML_ROUGH_ROWS 2048

/* One call's work on a model. Zero all but the first group of fields, and close it at the end. */
typedef struct miniml_fit {
    miniml_model *model;              /* a draft, but for a partial fit */
    const miniml_model *original;     /* the user's, with the encoder */
    const miniml_dataset *data;       /* checked, as is the next */
    const miniml_dataset *validation; /* the caller's, or NULL */
    miniml_subset rows;               /* of `data` */
    double encoder_rate;              /* for a trial, that of the fit that makes it; otherwise 0 */

    miniml_matrix filled;               /* the inputs, if they have missing cells */
    miniml_examples examples, held_out; /* those rows, and the caller's validation rows */
    miniml_trainer trainer;
    miniml_epoch *history; /* the summary's */
    miniml_stage *stages;
    void *blocks[12]; /* to release */
    size_t block_count;
    bool abandoned; /* cancelled with nothing worth keeping */
} miniml_fit;

typedef miniml_status miniml_procedure(miniml_fit *fit, miniml_error *error);

/* ---- The procedures ---- */

miniml_status miniml_prepare(miniml_fit *fit, miniml_error *error);
miniml_status miniml_fit_afresh(miniml_fit *fit, miniml_error *error);
miniml_status miniml_fit_further(miniml_fit *fit, miniml_error *error); /* a warm start */

/* What the typed calls do with their data. */
miniml_status miniml_model_prepare(miniml_model *model, const miniml_dataset *data,
                                   miniml_error *error);
miniml_status miniml_model_fit_partly(miniml_model *model, const miniml_dataset *data,
                                      miniml_error *error);

/* ---- fit_parts.c ---- */

/* Checks the data, and runs the procedure on a draft, which takes the model's place only at the
 * end, so that a failure at any point changes nothing. `warm` says that the draft will be a copy.
 */
miniml_status miniml_fit_draft(miniml_model *model, miniml_procedure *procedure, bool warm,
                               const miniml_dataset *data, const miniml_dataset *validation,
                               miniml_error *error);

/* Memory that lasts until the fit is closed. */
void *miniml_fit_allocate(miniml_fit *fit, size_t count, size_t size);
void miniml_fit_close(miniml_fit *fit);

miniml_objective miniml_model_objective(const miniml_model *model);

/* A new array of the subset's rows in a random order; NULL if memory runs out. */
size_t *miniml_subset_shuffle(const miniml_subset *rows, uint64_t key,
                              const miniml_allocator *allocator);

/* Sets up all of the trainer but its plan, with this share of the rows held out. */
miniml_status miniml_fit_split(miniml_fit *fit, double share, miniml_error *error);

/* The same for a whole fit, with the share that the options or the defaults give. */
miniml_status miniml_fit_hold_out(miniml_fit *fit, miniml_error *error);

/* Sets the trainer's plan, and tells the summary. */
void miniml_fit_plan(miniml_fit *fit);

/* Makes room in the summary for so many epochs and for the observer's stages, and starts a team. */
miniml_status miniml_fit_begin(miniml_fit *fit, size_t epochs, miniml_error *error);

/* Trains the whole network, and scores it. */
miniml_status miniml_fit_train(miniml_fit *fit, miniml_error *error);

/* Fills the summary's scores. They stay NaN if the model's results overflow. */
miniml_status miniml_fit_grade(const miniml_fit *fit, miniml_error *error);

/* Begins the record of an autoencoder's last stage, with the error that it starts from. */
miniml_status miniml_fit_grade_start(miniml_fit *fit, miniml_error *error);

static inline bool miniml_fit_keeps_model(miniml_status status) {
    return status == MINIML_OK || status == MINIML_CANCELLED || status == MINIML_DIVERGED;
}

/* ---- folds.c ---- */

/* Deals the fit's rows into `folds`. Each of the first `runs` is scored by a new model like the
 * fit's own, which learns from all the others. It opens the zeroed scorer; close that in any case.
 */
miniml_status miniml_fit_try(const miniml_fit *fit, size_t folds, size_t runs,
                             miniml_scorer *scorer, miniml_error *error);

/* ---- stacking.c ---- */

#define MINIML_GENTLE_ENCODER_RATE 0.02 /* also where nothing is held out, as in a stream */

/* Sets the summary's `encoder_rate`, if the designed model has an encoder that is to learn. */
miniml_status miniml_fit_choose_encoder_rate(miniml_fit *fit, miniml_error *error);

/* ---- rows.c ---- */

/* Leaves out the rows of no weight, and those whose targets are far from the rest. */
miniml_status miniml_fit_choose_rows(miniml_fit *fit, miniml_error *error);

/* Whether the rows have missing cells; makes them those of a copy that the model has filled. */
bool miniml_fit_lacks_cells(const miniml_fit *fit);
miniml_status miniml_fit_fill(miniml_fit *fit, miniml_error *error);

/* A hash of the rows that it learns from and is judged on, which is never 0. */
uint64_t miniml_fit_fingerprint(const miniml_fit *fit);

/* ---- design.c ---- */

/* Gives the blank model its transform, layers, head and random weights, to suit the fit's rows.
 * Only a `whole` fit may choose a table's design by itself. */
miniml_status miniml_fit_design(miniml_fit *fit, bool whole, miniml_error *error);

/* Once there are examples, starts a table's last layer at their base rates. */
miniml_status miniml_fit_start_at_base(miniml_fit *fit, miniml_error *error);

/* How the model's options start an autoencoder; never MINIML_AUTO. */
int miniml_model_pretraining(const miniml_model *model);

/* ---- tables.c ---- */

#define MINIML_TABLE_LAYERS 2
#define MINIML_TABLE_WIDTH 64
#define MINIML_TABLE_MEMBERS 5

/* Whether rows, which the model can scale, are a table and not pixels, spectra or words. */
miniml_status miniml_is_table(const miniml_model *model, const miniml_subset *rows, bool *is_table,
                              miniml_error *error);

/* Whether it has curves, or the layers that were chosen for a table. */
bool miniml_model_follows_table_plan(const miniml_model *model);

double miniml_table_validation(const miniml_model *model, size_t rows);
double miniml_table_deviation(const miniml_network *network, size_t index); /* of first weights */
void miniml_plan_table(miniml_plan *plan, const miniml_model *model, size_t rows, bool streams);

/* ---- detector.c ---- */

#define MINIML_DETECTOR_LAYERS 3
#define MINIML_DETECTOR_WIDTH 64
#define MINIML_DETECTOR_MEMBERS 4

double miniml_detector_validation(size_t rows);
void miniml_plan_detector(miniml_plan *plan, size_t rows, bool streams);

/* Teaches `precision`, which has `seen` rows so far, the model's residuals on these. */
miniml_status miniml_detector_learn(miniml_precision *precision, const miniml_model *model,
                                    const miniml_subset *rows, uint64_t seen, miniml_error *error);

/* ---- watch.c ---- */

/* What a partial fit's rows tell of an autoencoder before it learns from them. */
typedef struct miniml_watch {
    uint64_t seen;      /* rows of the stream before these */
    miniml_subset rows; /* some of these; none for any other model */
    float *errors;
    miniml_precision precision; /* a detector's next */
    void *scratch;
} miniml_watch;

/* Open it before the pass, commit it if that succeeds, and close it in any case. */
miniml_status miniml_watch_open(miniml_watch *watch, const miniml_fit *fit, miniml_error *error);
void miniml_watch_commit(miniml_watch *watch, miniml_model *model);
void miniml_watch_close(const miniml_watch *watch);

/* ---- defaults.c ---- */

/* Gives an option that is MINIML_AUTO its value. */
static inline void miniml_settle(double *option, double value) {
    *option = *option < 0 ? value : *option;
}

static inline double miniml_clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

/* Enough epochs to make this many steps. */
static inline double miniml_epochs_for(double steps, size_t rows, size_t batch) {
    return ceil(steps / (double)miniml_groups(rows, batch));
}

/* The share of `rows` rows to hold out. */
double miniml_default_validation(const miniml_model *model, size_t rows);

/* The plan for a designed model and `rows` rows of this total weight that are like `sample`, or for
 * a stream of them. */
miniml_plan miniml_default_plan(const miniml_model *model, const miniml_subset *sample, size_t rows,
                                double weight, bool streams);

/* The plan for learning one row at a time. */
miniml_plan miniml_row_plan(const miniml_model *model);

#endif
