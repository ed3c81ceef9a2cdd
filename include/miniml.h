/* miniml: small dense neural networks for C programs. SPDX-License-Identifier: MIT
 *
 * These rules hold for every call. A call's own comment adds to them.
 *
 * Failure    A call that can fail returns a miniml_status, which is 0 on success, and takes a last
 *            `error` argument, which may be NULL, for a sentence that names the cause. A failed
 *            call leaks nothing and leaves its objects as they were; only a fit that is cancelled
 *            or diverges changes its model. A call that cannot fail answers 0 or NULL to NULL.
 * Ownership  A first argument of type `T **` receives a new object, or NULL on failure. Give it to
 *            the matching `_free`, which accepts NULL. A returned pointer belongs to the object
 *            that it came from, and lasts until that object is changed or freed. No call keeps a
 *            pointer that you pass, except the `_view` calls and the options' callbacks and pool.
 * Threads    Any number of threads may use an object through `const` pointers at once. A call that
 *            takes it without `const` needs it to itself. The library's own threads, but for a
 *            pool's, end before the call returns, and callbacks run on the calling thread.
 * Options    An `options` argument may be NULL for the defaults. An object keeps the allocator,
 *            thread limit and pool that it was made with, and passes them to objects made from it.
 * Numbers    Cells are float32, in rows. Indexes count from 0. Infinity is refused. An input of NaN
 *            is missing: a fit learns medians to fill it with, and a model with none refuses it.
 *
 * The library never prints or exits, and has no global state.
 */
#ifndef MINIML_H
#define MINIML_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define MINIML_VERSION_MAJOR 0
#define MINIML_VERSION_MINOR 2
#define MINIML_VERSION_PATCH 0

#ifndef MINIML_API
#if defined(__GNUC__) && !defined(_WIN32)
#define MINIML_API __attribute__((visibility("default")))
#else
#define MINIML_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct miniml_pool miniml_pool;
typedef struct miniml_matrix miniml_matrix;
typedef struct miniml_dataset miniml_dataset;
typedef struct miniml_explainer miniml_explainer;
typedef struct miniml_record miniml_record;
typedef struct miniml_classifier miniml_classifier;
typedef struct miniml_regressor miniml_regressor;
typedef struct miniml_autoencoder miniml_autoencoder;
typedef struct miniml_pca miniml_pca;
typedef struct miniml_model miniml_model; /* what the last four have in common */

/* ---- Status ---------------------------------------------------------------------------------- */

typedef enum miniml_status {
    MINIML_OK = 0,
    MINIML_ERROR_ARGUMENT = 1, /* a null pointer, or an index or option out of range */
    MINIML_ERROR_SHAPE = 2,    /* sizes that are empty or do not match */
    MINIML_ERROR_DATA = 3,     /* NaN, infinity, one class only, a cell that makes no sense */
    MINIML_ERROR_UNFITTED = 4, /* the model has no weights yet */
    MINIML_ERROR_MEMORY = 5,   /* an allocation failed */
    MINIML_ERROR_FILE = 6,     /* the system could not read or write a file */
    MINIML_ERROR_FORMAT = 7,   /* a file is damaged, or is of another kind */
    MINIML_ERROR_VERSION = 8,  /* a model file comes from a newer miniml */
    MINIML_ERROR_LIMIT = 9,    /* a size is past a documented limit */
    MINIML_CANCELLED = 10,     /* the callback stopped a fit; the model holds its best epoch */
    MINIML_DIVERGED = 11       /* the loss blew up; the model holds its best finite epoch */
} miniml_status;

/* Written only on failure. This struct will never grow. */
typedef struct miniml_error {
    int status; /* a miniml_status */
    char message[508];
} miniml_error;

/* The linked library's version, such as "1.2.3". */
MINIML_API const char *miniml_version(void);

/* The kernels that new objects use: "avx512", "avx2", "neon" or "portable". The environment
 * variable MINIML_ISA forces one. If that one cannot run here, this gives NULL and making an
 * object fails. */
MINIML_API const char *miniml_isa(void);

/* ---- Options --------------------------------------------------------------------------------- */

#define MINIML_AUTO (-1)               /* for an int or double option: choose from the data */
#define MINIML_FULL_BATCH ((size_t)-1) /* for `batch`: all rows in every step */
#define MINIML_BEST_F1 (-2) /* for `threshold`: the rarer class's best, on held-out rows */
#define MINIML_MAX_LAYERS 16
#define MINIML_MAX_MEMBERS 64

typedef enum miniml_preset {
    MINIML_PRESET_CLASSIFIER = 0,
    MINIML_PRESET_REGRESSOR = 1,
    MINIML_PRESET_AUTOENCODER = 2,
    MINIML_PRESET_PCA = 3,
    MINIML_PRESET_CLASSIC_CLASSIFIER = 4,  /* three-layer BP by full-batch gradient descent */
    MINIML_PRESET_CLASSIC_AUTOENCODER = 5, /* stacked and denoising, with linear pretraining */
    MINIML_PRESET_DETECTOR = 6 /* an autoencoder with no code, whose errors score anomalies */
} miniml_preset;

typedef enum miniml_activation {
    MINIML_ACTIVATION_LINEAR = 0,
    MINIML_ACTIVATION_RELU = 1,
    MINIML_ACTIVATION_SIGMOID = 2,
    MINIML_ACTIVATION_TANH = 3,
    MINIML_ACTIVATION_SOFTMAX = 4, /* only a classifier's last layer */
    MINIML_ACTIVATION_EXP = 5 /* only a regressor's, for amounts; it trains on Poisson's loss */
} miniml_activation;

typedef enum miniml_loss { MINIML_LOSS_SQUARED = 0, MINIML_LOSS_CROSS_ENTROPY = 1 } miniml_loss;

/* A column that is mostly zeros is not centred, so sparse input stays sparse. */
typedef enum miniml_scale {
    MINIML_SCALE_NONE = 0,
    MINIML_SCALE_STANDARD = 1, /* centre each column and divide it by its deviation */
    MINIML_SCALE_SHARED = 2,   /* centre each column and divide all by one number */
    MINIML_SCALE_TFIDF = 3     /* log(1 + count) x idf, then rows of unit length */
} miniml_scale;

typedef enum miniml_pretrain {
    MINIML_PRETRAIN_NONE = 0,
    MINIML_PRETRAIN_PCA = 1,       /* start as an exact copy of PCA */
    MINIML_PRETRAIN_LAYERWISE = 2, /* train one encoder layer and its decoder at a time */
    MINIML_PRETRAIN_MIRRORED = 3   /* the same with linear stages and a transposed decoder */
} miniml_pretrain;

typedef enum miniml_optimizer {
    MINIML_OPTIMIZER_ADAMW = 0,
    MINIML_OPTIMIZER_SGD = 1,
    MINIML_OPTIMIZER_NESTEROV = 2
} miniml_optimizer;

typedef enum miniml_schedule {
    MINIML_SCHEDULE_CONSTANT = 0,
    MINIML_SCHEDULE_DECAY = 1 /* a short warm-up, then a straight line down to 0 */
} miniml_schedule;

typedef enum miniml_format {
    MINIML_FORMAT_TABLE = 0, /* CSV or TSV */
    MINIML_FORMAT_LIBSVM = 1,
    MINIML_FORMAT_NPY = 2,
    MINIML_FORMAT_FANN = 3
} miniml_format;

/* Set both functions or neither. `allocate` returns memory aligned as malloc's is, or NULL. They
 * are called only on the thread that called the library. */
typedef struct miniml_allocator {
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *memory);
    void *context;
} miniml_allocator;

/* Given to the progress callback after each epoch, and now and then within a long one. It is also
 * given while a long PCA runs, with an `epoch_count` of 0, no losses and a rough `fraction`. */
typedef struct miniml_progress {
    size_t stage, stage_count; /* pretraining stages come first; the whole network is last */
    size_t epoch, epoch_count; /* epochs of this stage that are finished, and planned */
    int epoch_ended;           /* 0 within an epoch */
    double fraction;           /* of this stage's planned steps, from 0 to 1 */
    double loss;               /* the epoch's mean so far */
    double validation_loss;    /* the latest, or NaN */
} miniml_progress;

/* Fill with miniml_options_init, then change what you need. docs/options.md has every default. */
typedef struct miniml_options {
    size_t size; /* set by miniml_options_init, so that this struct can grow */

    /* Where the work runs. Not saved with a model. */
    size_t threads; /* at most this many; 0 for the cores that the process may use */
    miniml_allocator allocator;
    int (*progress)(void *context, const miniml_progress *progress); /* non-zero cancels */
    void *progress_context;
    int warm_start; /* a fit goes on from the model's weights, or finishes a cancelled fit */

    /* The network. */
    int preset;                       /* the miniml_preset that filled this struct */
    size_t layer_count;               /* 0 makes a classifier or regressor linear */
    size_t layers[MINIML_MAX_LAYERS]; /* hidden widths, or one 0 to let the fit choose; an
                                         autoencoder's down to its code */
    int activation;                   /* a miniml_activation, for the hidden layers */
    int output_activation;            /* a miniml_activation, or MINIML_AUTO to suit the loss */
    int loss;                         /* a miniml_loss */
    int scale;                        /* a miniml_scale, or MINIML_AUTO */
    int pretrain;                     /* a miniml_pretrain, or MINIML_AUTO; autoencoders only */
    int freeze_encoder;               /* do not train the layers from miniml_model_set_encoder */
    double initial_deviation;         /* of the first weights, or MINIML_AUTO */

    /* Training. */
    uint64_t seed;
    size_t epochs;          /* 0 chooses from the data */
    size_t pretrain_epochs; /* for each layer-wise stage; 0 chooses from the data */
    size_t batch;           /* rows in a step, or MINIML_FULL_BATCH; 0 chooses from the data */
    size_t patience;        /* stop after this many epochs with no better validation loss; 0: no */
    int optimizer;          /* a miniml_optimizer */
    int schedule;           /* a miniml_schedule, or MINIML_AUTO */
    int shuffle;            /* visit the rows in a new order in each epoch */
    int balanced;           /* weight rows so that each class counts the same */
    double rate;            /* the peak learning rate, or MINIML_AUTO */
    double momentum;        /* SGD's, or the decay of AdamW's first moment, or MINIML_AUTO */
    double l2;              /* adds l2 x (sum of squared weights) / 2 rows, or MINIML_AUTO */
    double weight_decay;    /* each step shrinks weights by rate x this, or MINIML_AUTO */
    double dropout;         /* share of hidden units dropped in training, or MINIML_AUTO */
    double masking_noise;   /* share of scaled input cells zeroed in training, or MINIML_AUTO */
    double gaussian_noise;  /* deviation of noise added to scaled input cells, or MINIML_AUTO */
    double validation;      /* share of rows held out to pick the best epoch, or MINIML_AUTO */

    /* Reading files. A column is a name, or a number from 1; lists are separated by commas. */
    const char *target;      /* a regressor may list several; NULL is the last column, or none */
    const char *labels;      /* a second file that holds the target */
    const char *id;          /* a column that names the rows, and is never an input */
    const char *ignore;      /* columns to leave out */
    const char *categorical; /* columns to make one-hot, whatever they hold */
    const char *classes;     /* text labels in the order to number them; NULL sorts them */
    const char *separator;   /* ",", ";", "|", "tab" or "space"; NULL finds it */
    const char *decimal;     /* "." or ","; NULL finds it */
    int format;              /* a miniml_format, or MINIML_AUTO */
    int header;              /* whether a table's first row holds names: 1, 0 or MINIML_AUTO */
    int index_base;          /* libsvm's first column: 1, 0 or MINIML_AUTO */
    int keep_unlabelled;     /* keep every row, to predict on; the dataset then has no targets */

    /* Where the work runs, again. It must outlive every object that is made with it. */
    miniml_pool *pool; /* threads to use instead of starting some in each call; or NULL */

    /* More of the network. By default only a table with no named layers gets these. */
    size_t members; /* networks whose last sums are averaged; 0 chooses from the data */
    int curves;     /* learned curves and gates before the first layer: 1, 0 or MINIML_AUTO */

    /* More of reading files. */
    const char *text;    /* columns to read as words, whatever they hold */
    const char *numeric; /* columns to keep as numbers, in which any word is a missing cell */
    const char *weight;  /* a column of row weights */
    int day_first;       /* how to take 01/02/2024: 1, 0 or MINIML_AUTO */
    int transpose;       /* the file's columns are the samples */

    /* What the summary's `threshold` comes from. */
    double threshold;    /* two classes': a probability, MINIML_BEST_F1, or MINIML_AUTO for none */
    double false_alarms; /* an autoencoder's share of usual rows above it; MINIML_AUTO is 0.01 */
} miniml_options;

#define miniml_options_init(options, preset)                                                       \
    miniml_options_init_sized((options), sizeof *(options), (preset))
MINIML_API void miniml_options_init_sized(miniml_options *options, size_t size,
                                          miniml_preset preset);

/* Sets a field by its name from text, such as "layers" to "1000,500,50" or "scale" to "tfidf". A
 * field that is itself text keeps the pointer `value`. */
MINIML_API miniml_status miniml_options_set(miniml_options *options, const char *name,
                                            const char *value, miniml_error *error);

/* The names that miniml_options_set takes, and a line of help for each; NULL past the last. */
MINIML_API const char *miniml_options_name(size_t index);
MINIML_API const char *miniml_options_help(size_t index);

/* The word for a value of a named option, such as "relu" for "activation"; NULL if it has none. */
MINIML_API const char *miniml_options_word(const char *name, int value);

/* Threads that wait between calls, so that calls too short to start their own can use them. It
 * takes the `threads` and `allocator` of `options`, and makes do with the threads that it can get.
 * Any number of objects and threads may share one: a call that finds it busy goes on as if there
 * were none. The child of a fork must neither use nor free it. */
MINIML_API miniml_status miniml_pool_create(miniml_pool **pool, const miniml_options *options,
                                            miniml_error *error);
MINIML_API void miniml_pool_free(miniml_pool *pool);

/* ---- Matrices -------------------------------------------------------------------------------- */

/* A dense matrix that owns its cells: zeros, or a copy of rows x columns numbers. */
MINIML_API miniml_status miniml_matrix_create(miniml_matrix **matrix, size_t rows, size_t columns,
                                              const miniml_options *options, miniml_error *error);
MINIML_API miniml_status miniml_matrix_from_floats(miniml_matrix **matrix, const float *cells,
                                                   size_t rows, size_t columns,
                                                   const miniml_options *options,
                                                   miniml_error *error);
MINIML_API miniml_status miniml_matrix_from_doubles(miniml_matrix **matrix, const double *cells,
                                                    size_t rows, size_t columns,
                                                    const miniml_options *options,
                                                    miniml_error *error);

/* A read-only view of your memory, which must outlive it. Row r starts at cells[r x stride]. The
 * cells may change between calls, so each call that uses them checks them. */
MINIML_API miniml_status miniml_matrix_view(miniml_matrix **matrix, const float *cells, size_t rows,
                                            size_t columns, size_t stride,
                                            const miniml_options *options, miniml_error *error);

/* The same for CSR. Row r has the entries from starts[r] up to starts[r + 1], whose `indexes`
 * ascend. `starts` and `indexes` must not change while the view lives. */
MINIML_API miniml_status miniml_matrix_view_sparse(miniml_matrix **matrix, const size_t *starts,
                                                   const uint32_t *indexes, const float *values,
                                                   size_t rows, size_t columns,
                                                   const miniml_options *options,
                                                   miniml_error *error);

MINIML_API void miniml_matrix_free(miniml_matrix *matrix);

MINIML_API size_t miniml_matrix_rows(const miniml_matrix *matrix);
MINIML_API size_t miniml_matrix_columns(const miniml_matrix *matrix);

/* A dense row in place; NULL if the matrix is sparse or has no such row. The rows of a matrix that
 * owns its cells follow each other with no gap. */
MINIML_API const float *miniml_matrix_row(const miniml_matrix *matrix, size_t row);

/* Copy one cell or one row out of any matrix. */
MINIML_API miniml_status miniml_matrix_get(const miniml_matrix *matrix, size_t row, size_t column,
                                           float *value, miniml_error *error);
MINIML_API miniml_status miniml_matrix_get_row(const miniml_matrix *matrix, size_t row,
                                               float *values, miniml_error *error);

/* Changes a cell of a dense matrix that owns its cells. */
MINIML_API miniml_status miniml_matrix_set(miniml_matrix *matrix, size_t row, size_t column,
                                           float value, miniml_error *error);

/* A copy of the listed rows, which may repeat; a transposed copy. Sparse stays sparse. */
MINIML_API miniml_status miniml_matrix_select(miniml_matrix **selection,
                                              const miniml_matrix *matrix, const size_t *rows,
                                              size_t count, miniml_error *error);
MINIML_API miniml_status miniml_matrix_transpose(miniml_matrix **transposed,
                                                 const miniml_matrix *matrix, miniml_error *error);

/* Arithmetic fills `result`, a dense matrix of the right shape that owns its cells. It may be one
 * of the operands, except in a product. A product that fails with MINIML_ERROR_DATA, which it finds
 * as it goes, leaves `result` full of zeros. */
enum { MINIML_TRANSPOSE_A = 1, MINIML_TRANSPOSE_B = 2 }; /* `transpose` is 0, either or both */
MINIML_API miniml_status miniml_matrix_product(miniml_matrix *result, const miniml_matrix *a,
                                               const miniml_matrix *b, int transpose,
                                               miniml_error *error);
MINIML_API miniml_status miniml_matrix_add(miniml_matrix *result, const miniml_matrix *a,
                                           const miniml_matrix *b, miniml_error *error);
MINIML_API miniml_status miniml_matrix_subtract(miniml_matrix *result, const miniml_matrix *a,
                                                const miniml_matrix *b, miniml_error *error);
MINIML_API miniml_status miniml_matrix_multiply(miniml_matrix *result, const miniml_matrix *a,
                                                const miniml_matrix *b, /* cell by cell */
                                                miniml_error *error);
MINIML_API miniml_status miniml_matrix_scale(miniml_matrix *result, const miniml_matrix *a,
                                             float factor, miniml_error *error);

/* Each column's mean and population standard deviation. Either array may be NULL. */
MINIML_API miniml_status miniml_matrix_moments(const miniml_matrix *matrix, float *means,
                                               float *deviations, miniml_error *error);

/* Deals the rows at random into two lists for miniml_matrix_select. `rows` gets every row's index:
 * the `train_count` training rows, then the test rows, each in ascending order. With `labels`,
 * every class is split in the same proportion, and keeps at least one row for training. */
MINIML_API miniml_status miniml_matrix_split(const miniml_matrix *matrix, const int *labels,
                                             double test_share, uint64_t seed, size_t *rows,
                                             size_t *train_count, miniml_error *error);

/* Writes NumPy's format if `path` ends in ".npy", and otherwise CSV. Like every call that writes
 * to a path, it replaces an existing file only once the new one is whole. */
MINIML_API miniml_status miniml_matrix_write(const miniml_matrix *matrix, const char *path,
                                             miniml_error *error);

/* ---- Datasets: inputs with their targets, names and weights ---------------------------------- */

/* What became of one of a file's columns. */
typedef struct miniml_account {
    size_t column;    /* from 1 */
    const char *name; /* or NULL */
    const char *use;  /* such as "words" or "left out as ids"; docs/columns.md lists them */
    size_t inputs;    /* that it makes */
} miniml_account;

typedef struct miniml_contents {
    const miniml_matrix *inputs;  /* with text columns made one-hot and missing cells filled */
    const int *labels;            /* one a row, or NULL */
    const miniml_matrix *targets; /* a regressor's, or NULL */
    const float *weights;         /* one a row, or NULL */
    size_t rows;
    const char *target_name;  /* or NULL */
    size_t number_columns;    /* the file's input columns, by type */
    size_t text_columns;      /* of categories, dates or words */
    size_t missing_cells;     /* filled with the training column's median */
    size_t unseen_categories; /* cells of a text column that training never saw */
    size_t unlabelled_rows;   /* left out because they have no target */
    size_t dropped_cells;     /* libsvm entries past the training file's width */
    size_t empty_rows;        /* skipped in spite of `keep_unlabelled`; see docs/data-files.md */
    int found_no_header;      /* 1 if a table's first row was judged to be data */
    const miniml_account *accounts; /* of each column that is not a target or plain numbers */
    size_t account_count;
} miniml_contents;

/* Reads a table, libsvm, .npy or FANN file; see docs/data-files.md. The preset of `options` says
 * whether the target is a label, a number or optional. Text labels are numbered from 0. */
MINIML_API miniml_status miniml_dataset_read(miniml_dataset **dataset, const char *path,
                                             const miniml_options *options, miniml_error *error);

/* Reads a further file with the columns, categories, medians and labels of a first one, or of the
 * file that a model was fitted on. It may lack the target. To stack a model on an encoder, read
 * for the encoder with a classifier's or regressor's options, which then choose the target. */
MINIML_API miniml_status miniml_dataset_read_like(miniml_dataset **dataset, const char *path,
                                                  const miniml_dataset *first,
                                                  const miniml_options *options,
                                                  miniml_error *error);
MINIML_API miniml_status miniml_dataset_read_for(miniml_dataset **dataset, const char *path,
                                                 const miniml_model *model,
                                                 const miniml_options *options,
                                                 miniml_error *error);

/* Reads a file's bytes, which it does not keep: for `model`, or as a first file if that is NULL. */
MINIML_API miniml_status miniml_dataset_read_memory(miniml_dataset **dataset, const void *memory,
                                                    size_t size, const miniml_model *model,
                                                    const miniml_options *options,
                                                    miniml_error *error);

/* Two new datasets, with the rows that miniml_matrix_split deals and all that belongs to them. */
MINIML_API miniml_status miniml_dataset_split(miniml_dataset **training, miniml_dataset **test,
                                              const miniml_dataset *dataset, double test_share,
                                              uint64_t seed, miniml_error *error);

/* Groups what you already hold, which must outlive the dataset. All but `inputs` may be NULL. A
 * row of weight 2 counts as that row twice. Inputs from a file, or selected from those, bring its
 * columns. */
MINIML_API miniml_status miniml_dataset_view(miniml_dataset **dataset, const miniml_matrix *inputs,
                                             const int *labels, const miniml_matrix *targets,
                                             const float *weights, miniml_error *error);

MINIML_API void miniml_dataset_free(miniml_dataset *dataset);

MINIML_API const miniml_contents *miniml_dataset_contents(const miniml_dataset *dataset);

/* Where target 0, 1, ... came from: its name, or NULL if there was no header, and its column from
 * 1, or 0 if it is in a libsvm file or a second file. */
MINIML_API const char *miniml_dataset_target_name(const miniml_dataset *dataset, size_t target);
MINIML_API size_t miniml_dataset_target_column(const miniml_dataset *dataset, size_t target);

/* The text that a label stands for; NULL if the labels were numbers. */
MINIML_API const char *miniml_dataset_label_name(const miniml_dataset *dataset, int label);

/* ---- Training and scores, as the next three sections use them ---------------------------------
 *
 * fit          Fits the scaling and trains from new weights, unless `warm_start` is set.
 * prepare      Fixes the shape, scaling and classes from a sample and draws weights, but does not
 *              train. Set weights or make partial fits next.
 * partial_fit  One pass over these rows, at a constant rate unless the options plan a decay. It
 *              keeps the shape, scaling, classes and optimiser, and prepares a new model first,
 *              for which it needs 8 rows or more.
 * load         Takes only the unsaved fields of `options`.
 */

/* Those that do not apply to a model are NaN. This struct will never grow. */
typedef struct miniml_scores {
    double accuracy, log_loss;
    double precision, recall, f1, roc_auc; /* of the larger of two labels, or the classes' mean */
    double r2;                             /* the mean over the outputs */
    double rmse;                           /* over all outputs, in the targets' units */
    double reconstruction_error;           /* the mean of the rows' errors */
    double average_precision;              /* of the same class or classes as `precision` */
    double false_alarms; /* the usual rows' share above a detector's threshold; `recall` is the
                            anomalies' */
    double reserved[5];
} miniml_scores;

/* ---- Classifier: labels are any int values, one a row ---------------------------------------- */

MINIML_API miniml_status miniml_classifier_create(miniml_classifier **classifier,
                                                  const miniml_options *options,
                                                  miniml_error *error);
MINIML_API void miniml_classifier_free(miniml_classifier *classifier);
MINIML_API miniml_model *miniml_classifier_model(const miniml_classifier *classifier);

MINIML_API miniml_status miniml_classifier_fit(miniml_classifier *classifier,
                                               const miniml_matrix *x, const int *labels,
                                               miniml_error *error);
MINIML_API miniml_status miniml_classifier_prepare(miniml_classifier *classifier,
                                                   const miniml_matrix *x, const int *labels,
                                                   miniml_error *error);
MINIML_API miniml_status miniml_classifier_partial_fit(miniml_classifier *classifier,
                                                       const miniml_matrix *x, const int *labels,
                                                       miniml_error *error);

/* Adds a class, which is never the answer until it has been learned. If the labels came from a file
 * as text, `label` is the next number and `name` its text; otherwise `name` is NULL. As after a
 * fit, scratch memory and records must be made anew. */
MINIML_API miniml_status miniml_classifier_add_class(miniml_classifier *classifier, int label,
                                                     const char *name, miniml_error *error);

MINIML_API miniml_status miniml_classifier_predict(const miniml_classifier *classifier,
                                                   const miniml_matrix *x, int *labels,
                                                   miniml_error *error);

/* One row's label, under the rules of miniml_model_run_row. */
MINIML_API miniml_status miniml_classifier_predict_row(const miniml_classifier *classifier,
                                                       const float *row, int *label, void *scratch,
                                                       miniml_error *error);

/* One column for each class, in ascending order of label. */
MINIML_API miniml_status miniml_classifier_probabilities(miniml_matrix **probabilities,
                                                         const miniml_classifier *classifier,
                                                         const miniml_matrix *x,
                                                         miniml_error *error);

/* A label that the model does not know counts as a wrong answer. */
MINIML_API miniml_status miniml_classifier_score(const miniml_classifier *classifier,
                                                 const miniml_matrix *x, const int *labels,
                                                 miniml_scores *scores, miniml_error *error);

/* counts[t x classes + p] gets the number of rows of class t that were predicted as class p. */
MINIML_API miniml_status miniml_classifier_confusion(const miniml_classifier *classifier,
                                                     const miniml_matrix *x, const int *labels,
                                                     size_t *counts, miniml_error *error);

/* `rows` gets every row's index: the `right_count` rows predicted rightly, then the others. */
MINIML_API miniml_status miniml_classifier_review(const miniml_classifier *classifier,
                                                  const miniml_matrix *x, const int *labels,
                                                  size_t *rows, size_t *right_count,
                                                  miniml_error *error);

MINIML_API miniml_status miniml_classifier_save(const miniml_classifier *classifier,
                                                const char *path, miniml_error *error);
MINIML_API miniml_status miniml_classifier_load(miniml_classifier **classifier, const char *path,
                                                const miniml_options *options, miniml_error *error);

/* ---- Regressor: y has one column an output; with cross-entropy, each is a label in [0, 1] ---- */

MINIML_API miniml_status miniml_regressor_create(miniml_regressor **regressor,
                                                 const miniml_options *options,
                                                 miniml_error *error);
MINIML_API void miniml_regressor_free(miniml_regressor *regressor);
MINIML_API miniml_model *miniml_regressor_model(const miniml_regressor *regressor);

MINIML_API miniml_status miniml_regressor_fit(miniml_regressor *regressor, const miniml_matrix *x,
                                              const miniml_matrix *y, miniml_error *error);
MINIML_API miniml_status miniml_regressor_prepare(miniml_regressor *regressor,
                                                  const miniml_matrix *x, const miniml_matrix *y,
                                                  miniml_error *error);
MINIML_API miniml_status miniml_regressor_partial_fit(miniml_regressor *regressor,
                                                      const miniml_matrix *x,
                                                      const miniml_matrix *y, miniml_error *error);

MINIML_API miniml_status miniml_regressor_predict(miniml_matrix **y,
                                                  const miniml_regressor *regressor,
                                                  const miniml_matrix *x, miniml_error *error);
MINIML_API miniml_status miniml_regressor_score(const miniml_regressor *regressor,
                                                const miniml_matrix *x, const miniml_matrix *y,
                                                miniml_scores *scores, miniml_error *error);

MINIML_API miniml_status miniml_regressor_save(const miniml_regressor *regressor, const char *path,
                                               miniml_error *error);
MINIML_API miniml_status miniml_regressor_load(miniml_regressor **regressor, const char *path,
                                               const miniml_options *options, miniml_error *error);

/* ---- Autoencoder: `options` must list the encoder's widths; the decoder mirrors them ----------
 */

MINIML_API miniml_status miniml_autoencoder_create(miniml_autoencoder **autoencoder,
                                                   const miniml_options *options,
                                                   miniml_error *error);
MINIML_API void miniml_autoencoder_free(miniml_autoencoder *autoencoder);
MINIML_API miniml_model *miniml_autoencoder_model(const miniml_autoencoder *autoencoder);

MINIML_API miniml_status miniml_autoencoder_fit(miniml_autoencoder *autoencoder,
                                                const miniml_matrix *x, miniml_error *error);
MINIML_API miniml_status miniml_autoencoder_prepare(miniml_autoencoder *autoencoder,
                                                    const miniml_matrix *x, miniml_error *error);
MINIML_API miniml_status miniml_autoencoder_partial_fit(miniml_autoencoder *autoencoder,
                                                        const miniml_matrix *x,
                                                        miniml_error *error);

/* Decoded and reconstructed rows are in your units or, with tf-idf scaling, in tf-idf units. */
MINIML_API miniml_status miniml_autoencoder_encode(miniml_matrix **codes,
                                                   const miniml_autoencoder *autoencoder,
                                                   const miniml_matrix *x, miniml_error *error);
MINIML_API miniml_status miniml_autoencoder_decode(miniml_matrix **decoded,
                                                   const miniml_autoencoder *autoencoder,
                                                   const miniml_matrix *codes, miniml_error *error);
MINIML_API miniml_status miniml_autoencoder_reconstruct(miniml_matrix **reconstruction,
                                                        const miniml_autoencoder *autoencoder,
                                                        const miniml_matrix *x,
                                                        miniml_error *error);

/* Each row's squared error, summed over its columns: in your units if the scaling is shared or
 * none, and otherwise in scaled units, so that no column drowns the others. */
MINIML_API miniml_status miniml_autoencoder_errors(const miniml_autoencoder *autoencoder,
                                                   const miniml_matrix *x, float *errors,
                                                   miniml_error *error);
MINIML_API miniml_status miniml_autoencoder_score(const miniml_autoencoder *autoencoder,
                                                  const miniml_matrix *x, miniml_scores *scores,
                                                  miniml_error *error);

MINIML_API miniml_status miniml_autoencoder_save(const miniml_autoencoder *autoencoder,
                                                 const char *path, miniml_error *error);
MINIML_API miniml_status miniml_autoencoder_load(miniml_autoencoder **autoencoder, const char *path,
                                                 const miniml_options *options,
                                                 miniml_error *error);

/* ---- PCA: as a model, a linear autoencoder whose first layer holds the components -------------
 */

/* Uses the `scale` and unsaved fields of `options`. Columns are always centred, and each
 * component's largest cell is positive. The summary has the variances. Cancelling leaves no model.
 */
MINIML_API miniml_status miniml_pca_fit(miniml_pca **pca, const miniml_matrix *x, size_t components,
                                        const miniml_options *options, miniml_error *error);
MINIML_API void miniml_pca_free(miniml_pca *pca);
MINIML_API miniml_model *miniml_pca_model(const miniml_pca *pca);

MINIML_API miniml_status miniml_pca_project(miniml_matrix **codes, const miniml_pca *pca,
                                            const miniml_matrix *x, miniml_error *error);
MINIML_API miniml_status miniml_pca_decode(miniml_matrix **decoded, const miniml_pca *pca,
                                           const miniml_matrix *codes, miniml_error *error);
MINIML_API miniml_status miniml_pca_reconstruct(miniml_matrix **reconstruction,
                                                const miniml_pca *pca, const miniml_matrix *x,
                                                miniml_error *error);
MINIML_API miniml_status miniml_pca_score(const miniml_pca *pca, const miniml_matrix *x,
                                          miniml_scores *scores, miniml_error *error);

/* ---- Any model -------------------------------------------------------------------------------
 *
 * Each `_model` call above gives the same object under this type, not a copy: free one or the
 * other. Treat it as const if its source was. */

typedef enum miniml_kind {
    MINIML_KIND_CLASSIFIER = 0,
    MINIML_KIND_REGRESSOR = 1,
    MINIML_KIND_AUTOENCODER = 2,
    MINIML_KIND_PCA = 3
} miniml_kind;

typedef enum miniml_output {
    MINIML_OUTPUT_ANSWER = 0,         /* probabilities, predicted values or codes */
    MINIML_OUTPUT_CLASS = 1,          /* the predicted label's index in `classes` */
    MINIML_OUTPUT_RECONSTRUCTION = 2, /* as miniml_autoencoder_reconstruct */
    MINIML_OUTPUT_ERROR = 3,          /* as miniml_autoencoder_errors */
    MINIML_OUTPUT_RAW = 4,            /* the last layer's units */
    MINIML_OUTPUT_SCALED = 5,         /* the input as the first layer sees it */
    MINIML_OUTPUT_ERROR_SHARES = 6    /* each input's part of that error */
} miniml_output;

typedef struct miniml_layer {
    size_t inputs, outputs;
    int activation; /* a miniml_activation */
} miniml_layer;

typedef struct miniml_epoch {
    size_t stage;
    double loss;            /* the mean over the epoch's batches, each taken before its update */
    double validation_loss; /* after the epoch, with no L2 term; or NaN */
} miniml_epoch;

/* An autoencoder's layer-wise stage, or the training of the whole. Errors are by row, on the
 * validation rows if there are any; divide by `inputs` for the error by cell. */
typedef struct miniml_stage {
    size_t inputs, code;
    double error_before, error_after;
} miniml_stage;

/* Until a model is fitted or prepared, all but `kind` is 0. */
typedef struct miniml_summary {
    int kind;  /* a miniml_kind */
    int scale; /* the miniml_scale in use */
    size_t inputs;
    const miniml_layer *layers;
    size_t layer_count;
    size_t encoder_layers; /* how many of the first layers make the code */
    const int *classes;    /* the labels, ascending */
    size_t class_count;

    /* The last fit: what it chose, and how it went. */
    size_t training_rows, validation_rows;
    size_t batch;
    double rate;
    int pretrain; /* a miniml_pretrain */
    const miniml_epoch *history;
    size_t history_count; /* of all stages; a partial fit leaves its one epoch */
    size_t best_epoch;    /* the last stage's epoch that the weights come from; 0 is its start */
    const miniml_stage *stages;
    size_t stage_count;

    /* On the validation rows if there are any, and otherwise on the training rows. Each is NaN
     * once the weights have changed otherwise. */
    double score;         /* accuracy, R squared or reconstruction error */
    double pca_error;     /* of the PCA that an autoencoder started as, or NaN */
    double thresholds[3]; /* the 50th, 99th and 99.9th percentile of an autoencoder's errors; NaN
                           * without 1, 99 and 999 validation rows */
    double baseline;      /* the score of always answering the commonest class, or the mean */
    int rare_label; /* the rarest class, if it is rare among validation rows; else these are NaN: */
    double rare_recall, rare_average_precision;

    /* `layers` are those of each member. With curves, the first takes two more inputs for each
     * curved one. */
    size_t members;
    int curves;
    size_t curved_inputs;

    /* A PCA's explained variance, in scaled units. NULL and 0 for any other model. */
    const double *variances; /* along each component, largest first */
    double total_variance;   /* of all the columns */

    /* The larger of two labels is the answer from this probability up, and an autoencoder's row is
     * an anomaly above this error; NaN for neither. Partial fits keep it and `thresholds` current.
     */
    double threshold;

    /* The share of `rate` at which a stacked encoder learned, if held-out rows chose it; or 0. */
    double encoder_rate;

    /* The F1 that MINIML_BEST_F1 reached on held-out rows, or 0, and its class. Not saved. */
    double best_f1;
    int best_f1_label;
} miniml_summary;

MINIML_API miniml_status miniml_model_create(miniml_model **model, const miniml_options *options,
                                             miniml_error *error); /* of the preset's kind */
MINIML_API void miniml_model_free(miniml_model *model);

/* A model with random weights that is ready to run and learn, made with no data and so with no
 * scaling. `outputs` counts a regressor's targets, a classifier's labels from 0, or the inputs. */
MINIML_API miniml_status miniml_model_create_shaped(miniml_model **model, size_t inputs,
                                                    size_t outputs, const miniml_options *options,
                                                    miniml_error *error);

/* What saving and loading the model would give, far faster. */
MINIML_API miniml_status miniml_model_copy(miniml_model **copy, const miniml_model *model,
                                           miniml_error *error);

/* The same object under its own type; NULL if it is of another kind. */
MINIML_API miniml_classifier *miniml_model_classifier(const miniml_model *model);
MINIML_API miniml_regressor *miniml_model_regressor(const miniml_model *model);
MINIML_API miniml_autoencoder *miniml_model_autoencoder(const miniml_model *model);
MINIML_API miniml_pca *miniml_model_pca(const miniml_model *model);

MINIML_API const miniml_summary *miniml_model_summary(const miniml_model *model);

/* Names from the file that the model was fitted on; NULL if it had none. */
MINIML_API const char *miniml_model_input_name(const miniml_model *model, size_t input);
MINIML_API const char *miniml_model_label_name(const miniml_model *model, int label);

/* New options apply to later fits. The allocator and the kind of model cannot change. */
#define miniml_model_get_options(model, options)                                                   \
    miniml_model_get_options_sized((model), (options), sizeof *(options))
MINIML_API void miniml_model_get_options_sized(const miniml_model *model, miniml_options *options,
                                               size_t size);
MINIML_API miniml_status miniml_model_set_options(miniml_model *model,
                                                  const miniml_options *options,
                                                  miniml_error *error);

/* Later fits of this classifier or regressor start from a copy of the encoder and its scaling, and
 * put their own layers on top. The result is one model from raw input to answer. */
MINIML_API miniml_status miniml_model_set_encoder(miniml_model *model,
                                                  const miniml_autoencoder *encoder,
                                                  miniml_error *error);

/* A fit that uses the dataset's row weights and keeps its column and label names. `validation`
 * may be NULL; if given, it picks the best epoch and no training row is held out. */
MINIML_API miniml_status miniml_model_fit(miniml_model *model, const miniml_dataset *training,
                                          const miniml_dataset *validation, miniml_error *error);

MINIML_API miniml_status miniml_model_score(const miniml_model *model, const miniml_dataset *data,
                                            miniml_scores *scores, miniml_error *error);

/* The scores of the pooled answers of `folds` new models with this one's options and encoder, each
 * fitted on all folds but the one that it answers for. A classifier's folds are stratified. */
MINIML_API miniml_status miniml_model_cross_validate(const miniml_model *model,
                                                     const miniml_dataset *data, size_t folds,
                                                     miniml_scores *scores, miniml_error *error);

typedef struct miniml_far_cell {
    size_t row, column;
    int is_target; /* `column` counts the targets, and a fit leaves the row out */
    float value;
} miniml_far_cell;

/* Counts the cells that lie far from what the model was fitted on, such as -9999 for "unknown", and
 * lists the first `capacity` of them, row by row. docs/options.md says what is far. */
MINIML_API miniml_status miniml_model_far_cells(const miniml_model *model,
                                                const miniml_dataset *data, miniml_far_cell *cells,
                                                size_t capacity, size_t *count,
                                                miniml_error *error);

/* The layers see each input, or give each of a regressor's targets, as (x - offset) x factor; with
 * tf-idf, the factors are the idf. Either array may be NULL. */
MINIML_API miniml_status miniml_model_get_scaling(const miniml_model *model, int of_targets,
                                                  float *offsets, float *factors,
                                                  miniml_error *error);

/* `weights` is outputs x inputs, one row a unit, as in PyTorch. Either array may be NULL. Both
 * refuse a model with curves or several members. */
MINIML_API miniml_status miniml_model_get_layer(const miniml_model *model, size_t layer,
                                                float *weights, float *biases, miniml_error *error);
MINIML_API miniml_status miniml_model_set_layer(miniml_model *model, size_t layer,
                                                const float *weights, const float *biases,
                                                miniml_error *error);

/* How many numbers an output has for each row; 0 if this model does not give it. */
MINIML_API size_t miniml_model_width(const miniml_model *model, miniml_output output);

MINIML_API miniml_status miniml_model_run(miniml_matrix **result, const miniml_model *model,
                                          miniml_output output, const miniml_matrix *x,
                                          miniml_error *error);

/* One row, with the same bits as in any batch, and with no allocation, lock or system call.
 * `scratch` is miniml_model_scratch_size bytes at any alignment, one for each thread. A sparse row
 * is `count` values at ascending `indexes`. */
MINIML_API size_t miniml_model_scratch_size(const miniml_model *model);
MINIML_API miniml_status miniml_model_run_row(const miniml_model *model, miniml_output output,
                                              const float *row, float *result, void *scratch,
                                              miniml_error *error);
MINIML_API miniml_status miniml_model_run_sparse_row(const miniml_model *model,
                                                     miniml_output output, const uint32_t *indexes,
                                                     const float *values, size_t count,
                                                     float *result, void *scratch,
                                                     miniml_error *error);

/* ---- Explanations, by the file's own columns; see docs/explain.md ---------------------------- */

#define MINIML_RANKED 10 /* a row's shares start with this many of the largest, largest first */

/* This struct will never grow. */
typedef struct miniml_share {
    size_t column;    /* its place in the training file or, with no table, among the inputs */
    const char *name; /* the column's, or NULL; in `words`, the word */
    double value;
} miniml_share;

/* A row's shares add up to `answer` - `typical`. Columns that are as in the typical row have none.
 * It lasts until the explainer's next call. */
typedef struct miniml_explanation {
    size_t output; /* the class, as its index in `classes`, or the target */
    float answer,
        typical; /* its probability or value, or else the row's error; NaN for a dataset */
    const miniml_share *shares;
    size_t count;
    const miniml_share *words; /* up to MINIML_RANKED, largest first: parts of their columns' */
    size_t word_count;
} miniml_explanation;

/* One thread's memory for explaining a model, which must outlive it and stay as it is. */
MINIML_API miniml_status miniml_explainer_create(miniml_explainer **explainer,
                                                 const miniml_model *model, miniml_error *error);
MINIML_API void miniml_explainer_free(miniml_explainer *explainer);

/* What pushed one row's answer up or down, with no allocation. An `output` of MINIML_AUTO is the
 * larger of two labels, the predicted one of more, or the first target. */
MINIML_API miniml_status miniml_explain_row(miniml_explainer *explainer, const miniml_matrix *x,
                                            size_t row, int output, const miniml_explanation **why,
                                            miniml_error *error);
MINIML_API miniml_status miniml_explain_record(miniml_explainer *explainer,
                                               const miniml_record *record, int output,
                                               const miniml_explanation **why, miniml_error *error);

/* Every column, most important first, with the mean size of its share over these rows. It needs no
 * targets. If `rows` is not NULL, each row's shares are printed there as CSV on the way. */
MINIML_API miniml_status miniml_explain_dataset(miniml_explainer *explainer,
                                                const miniml_dataset *data, FILE *rows,
                                                const miniml_explanation **why,
                                                miniml_error *error);

/* The last explanation, of a row or a dataset: as CSV; as an SVG chart of its largest shares. */
MINIML_API miniml_status miniml_explainer_print(const miniml_explainer *explainer, FILE *stream,
                                                miniml_error *error);
MINIML_API miniml_status miniml_explainer_plot(const miniml_explainer *explainer, const char *path,
                                               miniml_error *error);
/* ---- Records: one row by its columns' names, with the bits that a file would give -------------
 */

/* `text` is the cell as a file has it, without quotes and with "." as the decimal mark. If that is
 * NULL, the field is `number`. NaN is missing, as is a field that is not given. */
typedef struct miniml_field {
    const char *name; /* or the column's number from 1, if the file had no header */
    const char *text;
    double number;
} miniml_field;

/* One for each thread, for a model that was fitted on a table. The model must outlive it, and any
 * new fit of the model needs a new record. Only this call allocates. */
MINIML_API miniml_status miniml_record_create(miniml_record **record, const miniml_model *model,
                                              miniml_error *error);
MINIML_API void miniml_record_free(miniml_record *record);

/* Replaces all the fields. It fails on a name that the file did not have, or a cell that it could
 * not have had, and the record then holds no row. Names and free text are kept by pointer. */
MINIML_API miniml_status miniml_record_set(miniml_record *record, const miniml_field *fields,
                                           size_t count, miniml_error *error);

/* The names of the fields whose category training never saw, and which count as missing; NULL past
 * the last. */
MINIML_API const char *miniml_record_unseen(const miniml_record *record, size_t index);

/* As miniml_model_run_row. */
MINIML_API miniml_status miniml_record_run(miniml_record *record, miniml_output output,
                                           float *result, miniml_error *error);

/* As miniml_model_learn_row, for the model that the record was made for. */
MINIML_API miniml_status miniml_record_learn(miniml_record *record, miniml_model *model,
                                             const float *targets, miniml_error *error);

/* One step on one row; see docs/words-and-streams.md. `targets` are a regressor's, or a
 * classifier's one index in `classes`, or NULL. A NaN leaves its output alone. Only the first call
 * allocates. */
MINIML_API miniml_status miniml_model_learn_row(miniml_model *model, const float *row,
                                                const float *targets, miniml_error *error);
MINIML_API miniml_status miniml_model_learn_sparse_row(miniml_model *model, const uint32_t *indexes,
                                                       const float *values, size_t count,
                                                       const float *targets, miniml_error *error);

/* ---- Model files: safetensors; see docs/model-format.md -------------------------------------- */

MINIML_API miniml_status miniml_model_save(const miniml_model *model, const char *path,
                                           miniml_error *error);
MINIML_API miniml_status miniml_model_load(miniml_model **model, const char *path,
                                           const miniml_options *options, miniml_error *error);

/* Also saves the optimiser of a cancelled or partial fit. Load it with `warm_start` and fit on the
 * same data, or go on with partial fits, for the same bits as if there had been no break. */
MINIML_API miniml_status miniml_model_save_checkpoint(const miniml_model *model, const char *path,
                                                      miniml_error *error);

/* `size` gets the bytes needed. Pass NULL for `memory` to learn only that. Any alignment will do,
 * and a loaded model does not keep `memory`. */
MINIML_API miniml_status miniml_model_save_memory(const miniml_model *model, void *memory,
                                                  size_t capacity, size_t *size,
                                                  miniml_error *error);
MINIML_API miniml_status miniml_model_load_memory(miniml_model **model, const void *memory,
                                                  size_t size, const miniml_options *options,
                                                  miniml_error *error);

/* Reads the safetensors state of a PyTorch nn.Sequential, given the activation after each of its
 * `count` Linear layers. The preset of `options` gives the kind. Nothing is scaled, labels count
 * from 0, and an autoencoder's code is its narrowest layer. A classifier that ends in logits is
 * given a softmax or sigmoid. It also reads a network from fann_save, with its scaling, as a
 * classifier or regressor: then `count` is 0. See docs/migrating.md. */
MINIML_API miniml_status miniml_model_import(miniml_model **model, const char *path,
                                             const miniml_activation *activations, size_t count,
                                             const miniml_options *options, miniml_error *error);

/* Writes a C header that needs no library if `path` ends in ".h", or ONNX if in ".onnx". */
MINIML_API miniml_status miniml_model_export(const miniml_model *model, const char *path,
                                             miniml_error *error);

/* Writes a C header with 8-bit weights and integer arithmetic. `x` is typical rows, which give the
 * inputs' ranges and decimals. Unless it is NULL, `rounded` gets a new model with the header's
 * weights, whose scores show what is lost. See docs/export.md. */
MINIML_API miniml_status miniml_model_export_int8(const miniml_model *model, const char *path,
                                                  const miniml_matrix *x, miniml_model **rounded,
                                                  miniml_error *error);

/* ---- Reports --------------------------------------------------------------------------------- */

/* One line for each row of `data`, with its id, and with labels as the training file spelled them.
 * Codes are followed by the row's target. A path that ends in ".npy" gets the numbers alone. */
MINIML_API miniml_status miniml_model_write_results(const miniml_model *model, miniml_output output,
                                                    const miniml_dataset *data, const char *path,
                                                    miniml_error *error);
MINIML_API miniml_status miniml_model_print_results(const miniml_model *model, miniml_output output,
                                                    const miniml_dataset *data, FILE *stream,
                                                    miniml_error *error);

/* The summary, names and saved options as one JSON object. */
MINIML_API miniml_status miniml_model_print_json(const miniml_model *model, FILE *stream,
                                                 miniml_error *error);

/* SVG charts: the loss history; the first two columns of the codes, coloured by label. */
MINIML_API miniml_status miniml_model_plot_loss(const miniml_model *model, const char *path,
                                                miniml_error *error);
MINIML_API miniml_status miniml_model_plot_codes(const miniml_model *model,
                                                 const miniml_dataset *data, const char *path,
                                                 miniml_error *error);

#ifdef __cplusplus
}
#endif

#endif
