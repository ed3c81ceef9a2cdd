#include "models/options.h"

#include "kernels/runtime.h"
#include "text/number.h"

#include <math.h>
#include <string.h>

#define MAX_WIDTH 16777216

typedef enum option_type {
    OPTION_WORD,   /* an int that indexes `words` */
    OPTION_COUNT,  /* a size_t up to `most` */
    OPTION_BATCH,  /* the same, or MINIML_FULL_BATCH */
    OPTION_SEED,   /* any uint64_t */
    OPTION_NUMBER, /* a double from 0 to below `most` */
    OPTION_LAYERS,
    OPTION_TEXT
} option_type;

enum { SAVED = 1, MAY_BE_AUTO = 2, ABOVE_ZERO = 4, MAY_BE_F1 = 8 };

typedef struct option {
    const char *name;
    size_t offset;
    option_type type;
    int flags;
    double most;
    const char *const *words; /* ends with NULL */
    const char *help;
} option;

static const char *const presets[] = {
    "classifier",         "regressor",           "autoencoder", "pca",
    "classic-classifier", "classic-autoencoder", "detector",    NULL};
static const char *const hidden_activations[] = {"linear", "relu", "sigmoid", "tanh", NULL};
static const char *const activations[] = {"linear",  "relu", "sigmoid", "tanh",
                                          "softmax", "exp",  NULL};
static const char *const losses[] = {"squared", "cross-entropy", NULL};
static const char *const scales[] = {"none", "standard", "shared", "tfidf", NULL};
static const char *const pretrainings[] = {"none", "pca", "layerwise", "mirrored", NULL};
static const char *const optimizers[] = {"adamw", "sgd", "nesterov", NULL};
static const char *const schedules[] = {"constant", "decay", NULL};
static const char *const formats[] = {"table", "libsvm", "npy", "fann", NULL};
static const char *const switches[] = {"no", "yes", NULL};
static const char *const bases[] = {"0", "1", NULL};

#define ENTRY(field, type, flags, most, words, help)                                               \
    { #field, offsetof(miniml_options, field), type, flags, most, words, help }
#define WORD(field, flags, words, help) ENTRY(field, OPTION_WORD, flags, 0, words, help)
#define COUNT(field, flags, most, help) ENTRY(field, OPTION_COUNT, flags, most, NULL, help)
#define NUMBER(field, flags, most, help)                                                           \
    ENTRY(field, OPTION_NUMBER, SAVED | (flags), most, NULL, help)
#define TEXT(field, help) ENTRY(field, OPTION_TEXT, 0, 0, NULL, help)

static const option table[] = {
    WORD(preset, SAVED, presets, "the preset that the other options started from"),
    ENTRY(layers, OPTION_LAYERS, SAVED | MAY_BE_AUTO, 0, NULL,
          "hidden widths, or an encoder's, such as 1000,500,50; or none, or auto"),
    COUNT(members, SAVED | MAY_BE_AUTO, MINIML_MAX_MEMBERS,
          "networks whose answers are averaged, or auto"),
    WORD(curves, SAVED | MAY_BE_AUTO, switches,
         "learned curves on number columns: auto, yes or no"),
    WORD(activation, SAVED, hidden_activations, "of hidden layers: relu, sigmoid, tanh or linear"),
    WORD(output_activation, SAVED | MAY_BE_AUTO, activations,
         "of the last layer: auto, linear, relu, sigmoid, tanh, softmax or exp"),
    WORD(loss, SAVED, losses, "squared or cross-entropy"),
    WORD(scale, SAVED | MAY_BE_AUTO, scales,
         "of the inputs: auto, standard, shared, tfidf or none"),
    WORD(pretrain, SAVED | MAY_BE_AUTO, pretrainings,
         "an autoencoder's start: auto, pca, layerwise, mirrored or none"),
    WORD(freeze_encoder, SAVED, switches, "yes keeps a stacked encoder's weights as they are"),
    NUMBER(initial_deviation, MAY_BE_AUTO | ABOVE_ZERO, 1e6, "of the first weights, or auto"),
    ENTRY(seed, OPTION_SEED, SAVED, 0, NULL, "the same seed, data and options give the same model"),
    COUNT(epochs, SAVED | MAY_BE_AUTO, 1e7, "passes over the rows, or auto"),
    COUNT(pretrain_epochs, SAVED | MAY_BE_AUTO, 1e7, "passes in each layer-wise stage, or auto"),
    ENTRY(batch, OPTION_BATCH, SAVED | MAY_BE_AUTO, INT32_MAX, NULL,
          "rows in a step; or full, or auto"),
    COUNT(patience, SAVED, 1e7, "stop after this many epochs with no better validation loss"),
    WORD(optimizer, SAVED, optimizers, "adamw, sgd or nesterov"),
    WORD(schedule, SAVED | MAY_BE_AUTO, schedules, "of the rate: auto, decay or constant"),
    WORD(shuffle, SAVED, switches, "no visits the rows in their own order"),
    WORD(balanced, SAVED, switches, "yes weights rows so that each class counts the same"),
    NUMBER(rate, MAY_BE_AUTO | ABOVE_ZERO, 1e36, "the peak learning rate, or auto"),
    NUMBER(momentum, MAY_BE_AUTO, 1, "SGD's, or the decay of AdamW's first moment; or auto"),
    NUMBER(l2, MAY_BE_AUTO, 1e36, "penalty on squared weights, divided by the rows; or auto"),
    NUMBER(weight_decay, MAY_BE_AUTO, 1e6, "each step shrinks weights by rate x this; or auto"),
    NUMBER(dropout, MAY_BE_AUTO, 1, "share of hidden units dropped in training, or auto"),
    NUMBER(masking_noise, MAY_BE_AUTO, 1, "share of input cells zeroed in training, or auto"),
    NUMBER(gaussian_noise, MAY_BE_AUTO, 1e36, "deviation of noise on the scaled inputs, or auto"),
    NUMBER(validation, MAY_BE_AUTO, 1, "share of rows held out to pick the best epoch, or auto"),
    NUMBER(threshold, MAY_BE_AUTO | MAY_BE_F1 | ABOVE_ZERO, 1,
           "the probability from which to answer the second of two classes; or f1"),
    NUMBER(false_alarms, MAY_BE_AUTO | ABOVE_ZERO, 1,
           "share of usual rows above a detector's threshold; 0.01 by default"),
    COUNT(threads, MAY_BE_AUTO, INT32_MAX, "at most this many, or auto for every usable core"),
    WORD(warm_start, 0, switches, "yes goes on from the model's weights"),
    TEXT(target, "the column to predict, by name or by number from 1"),
    TEXT(labels, "a second file that holds the target"),
    TEXT(id, "a column that names the rows, and is never an input"),
    TEXT(ignore, "columns to leave out, separated by commas"),
    TEXT(categorical, "columns to make one-hot, whatever they hold"),
    TEXT(text, "columns to read as words, whatever they hold"),
    TEXT(numeric, "columns to keep as numbers, in which any word is missing"),
    TEXT(weight, "a column of row weights"),
    TEXT(classes, "text labels in the order to number them"),
    TEXT(separator, "between a table's cells: , ; | tab or space"),
    TEXT(decimal, "the decimal mark: . or ,"),
    WORD(format, MAY_BE_AUTO, formats, "of the data file: auto, table, libsvm, npy or fann"),
    WORD(header, MAY_BE_AUTO, switches, "whether a table's first row holds names: auto, yes or no"),
    WORD(index_base, MAY_BE_AUTO, bases, "libsvm's first column: auto, 0 or 1"),
    WORD(day_first, MAY_BE_AUTO, switches, "whether 01/02/2024 is in February: auto, yes or no"),
    WORD(transpose, 0, switches, "yes if the file's columns are the samples"),
    WORD(keep_unlabelled, 0, switches, "yes keeps the rows that have no target"),
};

#define FIELD(type, options, entry) (*(type *)(void *)((char *)(options) + (entry)->offset))
#define READ(type, options, entry)                                                                 \
    (*(const type *)(const void *)((const char *)(options) + (entry)->offset))

static const option *find(const char *name) {
    for (size_t i = 0; name && i < MINIML_COUNT(table); i++)
        if (strcmp(table[i].name, name) == 0)
            return &table[i];
    return NULL;
}

static const char *word_of(const option *entry, int value) {
    if (value == MINIML_AUTO && (entry->flags & MAY_BE_AUTO))
        return "auto";
    for (int i = 0; entry->words[i]; i++)
        if (i == value)
            return entry->words[i];
    return NULL;
}

const char *miniml_options_name(size_t index) {
    return index < MINIML_COUNT(table) ? table[index].name : NULL;
}

const char *miniml_options_help(size_t index) {
    return index < MINIML_COUNT(table) ? table[index].help : NULL;
}

const char *miniml_options_word(const char *name, int value) {
    const option *entry = find(name);
    return entry && entry->words ? word_of(entry, value) : NULL;
}

/* ---- Checking ---- */

static bool layers_are_valid(const miniml_options *options) {
    if (miniml_options_choose_layers(options))
        return true;
    for (size_t i = 0; i < options->layer_count; i++)
        if (i == MINIML_MAX_LAYERS || options->layers[i] < 1 || options->layers[i] > MAX_WIDTH)
            return false;
    return true;
}

static bool is_valid(const option *entry, const miniml_options *options) {
    switch (entry->type) {
    case OPTION_WORD:
        return word_of(entry, READ(int, options, entry)) != NULL;
    case OPTION_BATCH:
        return options->batch == MINIML_FULL_BATCH || (double)options->batch <= entry->most;
    case OPTION_COUNT:
        return (double)READ(size_t, options, entry) <= entry->most;
    case OPTION_NUMBER: {
        const double value = READ(double, options, entry);
        if (value == MINIML_AUTO || value == MINIML_BEST_F1)
            return (entry->flags & (value == MINIML_AUTO ? MAY_BE_AUTO : MAY_BE_F1)) != 0;
        return ((entry->flags & ABOVE_ZERO) ? value > 0 : value >= 0) && value < entry->most;
    }
    case OPTION_LAYERS:
        return layers_are_valid(options);
    default:
        return true;
    }
}

/* Says what the option takes. `given` is the text that it was set from, or NULL. */
static miniml_status refuse(const option *entry, const char *given, miniml_error *error) {
    char range[128] = "a whole number";
    if (entry->type == OPTION_COUNT || entry->type == OPTION_BATCH)
        (void)snprintf(range, sizeof range, "a whole number up to %ld", (long)entry->most);
    else if (entry->type == OPTION_NUMBER)
        (void)snprintf(range, sizeof range, "a number %s 0 and below %.0g",
                       (entry->flags & ABOVE_ZERO) ? "above" : "at least", entry->most);
    else if (entry->type == OPTION_LAYERS)
        (void)snprintf(range, sizeof range, "up to %d widths from 1 to %d", MINIML_MAX_LAYERS,
                       MAX_WIDTH);
    for (size_t i = 0, at = 0; entry->words && entry->words[i]; i++)
        at += (size_t)snprintf(range + at, sizeof range - at, "%s%s",
                               i == 0                ? ""
                               : entry->words[i + 1] ? ", "
                                                     : " or ",
                               entry->words[i]);
    return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "the option \"%s\" must be %s%s%s%.60s%s",
                       entry->name, range,
                       (entry->flags & MAY_BE_F1)     ? " (or f1)"
                       : (entry->flags & MAY_BE_AUTO) ? " (or auto)"
                                                      : "",
                       given ? ", not \"" : "", given ? given : "", given ? "\"" : "");
}

/* The caller's options, with the preset's values for any fields that their struct lacks. */
static miniml_status widen(miniml_options *whole, const miniml_options *given,
                           miniml_error *error) {
    MINIML_TRY(miniml_options_check_size(given, error));
    miniml_options_init(whole, (miniml_preset)given->preset);
    memcpy(whole, given, given->size);
    whole->size = sizeof *whole;
    return MINIML_OK;
}

miniml_status miniml_options_take(miniml_options *options, const miniml_options *given,
                                  miniml_preset preset, miniml_error *error) {
    if (!given) {
        miniml_options_init(options, preset);
        return MINIML_OK;
    }
    MINIML_TRY(widen(options, given, error));
    for (size_t i = 0; i < MINIML_COUNT(table); i++)
        if (!is_valid(&table[i], options))
            return refuse(&table[i], NULL, error);
    return MINIML_OK;
}

/* ---- From text ---- */

static bool parse_layers(miniml_options *options, const char *text) {
    memset(options->layers, 0, sizeof options->layers);
    options->layer_count = 0;
    if (strcmp(text, "none") == 0 || strcmp(text, "auto") == 0) {
        options->layer_count = *text == 'a';
        return true;
    }
    while (options->layer_count < MINIML_MAX_LAYERS) {
        uint64_t width = 0;
        text = miniml_parse_whole(text + strspn(text, " "), strchr(text, '\0'), MAX_WIDTH, &width);
        options->layers[options->layer_count++] = (size_t)width;
        if (!text || *text != ',')
            return text && !*text;
        text++;
    }
    return false;
}

static bool parse_word(const option *entry, const char *text, int *value) {
    if (entry->words == switches && (strcmp(text, "0") == 0 || strcmp(text, "1") == 0))
        text = switches[*text - '0'];
    for (*value = 0; entry->words[*value]; ++*value)
        if (strcmp(entry->words[*value], text) == 0)
            return true;
    *value = MINIML_AUTO;
    return strcmp(text, "auto") == 0;
}

static bool parse(const option *entry, miniml_options *options, const char *text) {
    const bool automatic = (entry->flags & MAY_BE_AUTO) && strcmp(text, "auto") == 0;
    const char *end = strchr(text, '\0');
    uint64_t whole = 0;
    switch (entry->type) {
    case OPTION_WORD:
        return parse_word(entry, text, &FIELD(int, options, entry));
    case OPTION_BATCH:
    case OPTION_COUNT: {
        const bool full = entry->type == OPTION_BATCH && strcmp(text, "full") == 0;
        const bool read =
            automatic || full || miniml_parse_whole(text, end, INT32_MAX, &whole) == end;
        FIELD(size_t, options, entry) = full ? MINIML_FULL_BATCH : (size_t)whole;
        return read;
    }
    case OPTION_SEED:
        return miniml_parse_whole(text, end, UINT64_MAX, &options->seed) == end;
    case OPTION_NUMBER: {
        double *value = &FIELD(double, options, entry);
        *value = automatic ? MINIML_AUTO : MINIML_BEST_F1;
        return automatic || strcmp(text, "f1") == 0 ||
               (miniml_parse_double(text, end, '.', value) == end && *value >= 0);
    }
    case OPTION_LAYERS:
        return parse_layers(options, text);
    default:
        FIELD(const char *, options, entry) = text;
        return true;
    }
}

miniml_status miniml_options_set(miniml_options *options, const char *name, const char *value,
                                 miniml_error *error) {
    MINIML_REQUIRE(options, error);
    MINIML_REQUIRE(name, error);
    MINIML_REQUIRE(value, error);
    miniml_options whole;
    MINIML_TRY(widen(&whole, options, error));
    const option *entry = find(name);
    if (!entry || entry->offset >= options->size)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "there is no option \"%.60s\"", name);
    if (!parse(entry, &whole, value) || !is_valid(entry, &whole))
        return refuse(entry, value, error);
    whole.size = options->size;
    memcpy(options, &whole, whole.size);
    return MINIML_OK;
}

/* ---- To text ---- */

static void print_layers(const miniml_options *options, char *text) {
    size_t at = 0;
    for (size_t i = 0; i < options->layer_count; i++)
        at += (size_t)snprintf(text + at, MINIML_OPTION_TEXT_SIZE - at, "%s%lu", i ? "," : "",
                               (unsigned long)options->layers[i]);
}

bool miniml_options_text(const miniml_options *options, size_t index,
                         char text[MINIML_OPTION_TEXT_SIZE]) {
    if (index >= MINIML_COUNT(table) || !(table[index].flags & SAVED))
        return false;
    const option *entry = &table[index];
    const char *word = NULL;
    if (entry->type == OPTION_WORD) {
        word = word_of(entry, READ(int, options, entry));
    } else if (entry->type == OPTION_LAYERS) {
        word = miniml_options_choose_layers(options) ? "auto"
               : options->layer_count                ? NULL
                                                     : "none";
        print_layers(options, text);
    } else if (entry->type == OPTION_NUMBER) {
        const double value = READ(double, options, entry);
        word = value == MINIML_BEST_F1 ? "f1" : value < 0 ? "auto" : NULL;
        miniml_print_double(text, value);
    } else {
        const uint64_t whole =
            entry->type == OPTION_SEED ? options->seed : READ(size_t, options, entry);
        if (entry->type == OPTION_BATCH && options->batch == MINIML_FULL_BATCH)
            word = "full";
        else if (whole == 0 && (entry->flags & MAY_BE_AUTO))
            word = "auto";
        (void)snprintf(text, MINIML_OPTION_TEXT_SIZE, "%llu", (unsigned long long)whole);
    }
    if (word)
        (void)snprintf(text, MINIML_OPTION_TEXT_SIZE, "%s", word);
    return true;
}
