/* What the files of the miniml command share. They use the library through its public header alone.
 *
 * A function that returns an exit status has already told the user of any failure. */
#ifndef MINIML_CLI_H
#define MINIML_CLI_H

#if defined(_MSC_VER) && !defined(_CRT_SECURE_NO_WARNINGS)
#define _CRT_SECURE_NO_WARNINGS
#endif

#include <math.h>
#include <miniml.h>
#include <stdbool.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define LIKE_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
#else
#define LIKE_PRINTF(position)
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The two arguments for "%zu row%s". */
#define PLURAL(count) (count), (count) == 1 ? "" : "s"

enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* The library gives NaN for a figure that does not apply. MinGW's isnan warns about doubles. */
static inline bool applies(double figure) {
    return figure <= HUGE_VAL;
}

/* ---- arguments.c ----------------------------------------------------------------------------- */

/* The command's own flags. Any other is an option of the library. */
typedef enum flag {
    FLAG_OUTPUT,
    FLAG_CLASSIC,
    FLAG_ENCODER,
    FLAG_FOLDS,
    FLAG_PLOT,
    FLAG_PROBABILITIES,
    FLAG_ERRORS,
    FLAG_JSON,
    FLAG_ACTIVATIONS,
    FLAG_ROWS,
    FLAG_INT8,
    FLAG_COUNT
} flag;

typedef struct request request;

/* Lists are of words separated by spaces. */
typedef struct verb {
    const char *name;
    int (*run)(const request *given);
    const char *operands[2]; /* their names; the second may be NULL */
    bool needs_output;
    const char *flags;   /* the command's own that it takes */
    const char *options; /* the library's that it takes, or NULL for all */
    const char *usage;
    const char *help;
} verb;

/* A parsed command line. Its text is that of argv. */
struct request {
    const verb *verb;
    const char *operands[2];
    const char *flags[FLAG_COUNT]; /* a value, "" for a flag that takes none, or NULL if absent */
    char **words;                  /* all that follows the verb, up to a NULL */
};

int parse_request(request *parsed, const verb *chosen, char **words);

/* The preset's options, changed by the flags. */
int take_options(miniml_options *options, miniml_preset preset, const request *given);

/* Whether the verb has a flag for this option of the library. */
bool takes_option(const verb *chosen, const char *name);

/* The preset for the kind of model that the first operand names, and for --classic. */
int take_preset(miniml_preset *preset, const request *given);

/* ---- The verbs: train.c, apply.c and model.c ------------------------------------------------- */

int run_train(const request *given);
int run_predict(const request *given);
int run_encode(const request *given);
int run_reconstruct(const request *given);
int run_eval(const request *given);
int run_explain(const request *given);
int run_export(const request *given);
int run_import(const request *given);
int run_info(const request *given);

/* ---- report.c -------------------------------------------------------------------------------- */

const char *kind_name(int kind);

/* What was read, and what the reader had to fill in or leave out. `targets` lists `count`. */
void report_contents(const char *path, const miniml_contents *contents, const char *targets,
                     size_t count);
void report_repairs(const miniml_contents *contents);

/* A model's shape; how it was trained; how good it is, and on which rows. A model file does not
 * tell whether its fit ran to the end. */
bool is_detector(const miniml_model *model);
void report_network(FILE *stream, const miniml_model *model);
void report_training(FILE *stream, const miniml_summary *summary, bool ran_to_end);
void report_quality(FILE *stream, const miniml_model *model);
void report_thresholds(FILE *stream, const miniml_summary *summary);

/* The cells that lie far out, in the data that the model was `trained` on or in later data. */
void report_far_cells(const miniml_model *model, const miniml_dataset *data, bool trained);

/* What the `scores` of a classifier or detector on this data describe. It need not be fitted. */
void report_scored_class(FILE *stream, const miniml_model *model, const miniml_dataset *data,
                         const miniml_scores *scores);

/* A score to four digits, or to all of its whole ones. */
#define SCORE_SIZE 32
const char *score_text(double score, char text[SCORE_SIZE]);

/* A label's name, or else its digits in `number`. */
#define LABEL_SIZE 16
const char *label_text(const miniml_model *model, int label, char number[LABEL_SIZE]);

/* The scores that apply, one a line or as a JSON object. */
void report_scores(FILE *stream, const miniml_scores *scores);
void report_scores_json(FILE *stream, const miniml_scores *scores, size_t rows);

/* ---- progress.c ------------------------------------------------------------------------------ */

/* Times are in seconds, by seconds_now. */
typedef struct meter {
    size_t fold, fold_count; /* both 0 outside cross-validation */
    size_t stage;
    double position; /* stage + fraction, at the last call */
    double start, stage_start, last_call, next_draw;
    size_t columns; /* of the terminal, or 0 for plain lines */
    size_t drawn;   /* characters of the bar on the screen */
} meter;

void meter_start(meter *shown, size_t fold_count);
void meter_clear(meter *shown);

/* The library's progress callback, whose context is a meter. It cancels after Ctrl-C. */
int meter_update(void *context, const miniml_progress *progress);

/* ---- output.c -------------------------------------------------------------------------------- */

/* Writes one line, with any control characters replaced. */
void say(FILE *stream, const char *format, ...) LIKE_PRINTF(2);

/* Writes the reason for a failure, and returns `exit_status`. */
int fail(int exit_status, const char *format, ...) LIKE_PRINTF(2);
int fail_with(const miniml_error *error);

/* For a call whose arguments come straight from the command line: a bad one is wrong usage. */
int fail_over_arguments(const miniml_error *error);

/* A stream that leads to standard output, for the library to print to. Closing it returns
 * `exit_status`, or a failure if something could not be written. */
int open_results(FILE **stream);
int close_results(FILE *stream, int exit_status);

/* Fails if -o or --plot cannot be written, or would replace the other or one of `inputs`, any of
 * which may be NULL, or if the plot's name ends like another kind of file. */
int check_outputs(const request *given, const char *const *inputs, size_t count);

/* Fails if a model is to be saved under the ending of another kind of file. */
int check_model_name(const char *path);

/* ---- system.c: all that is not ISO C --------------------------------------------------------- */

/* Makes a closed pipe or a file size limit an error from the write, and not a fatal signal. */
void survive_failed_writes(void);

void catch_interrupts(void);
bool interrupted(void);

double seconds_now(void);

/* 0 if the stream is not a terminal. */
size_t terminal_columns(FILE *stream);

/* Whether writing to `path` would replace a file. */
bool holds_file(const char *path);

/* Whether writing to `path` would replace the file `other`, now or once that is written. */
bool same_file(const char *path, const char *other);

/* Changes nothing. Sets errno if false. */
bool can_write(const char *path);

#endif
