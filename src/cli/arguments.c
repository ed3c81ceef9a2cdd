/* From the words of the command line to a request and the library's options. */
#include "cli/cli.h"

#include <string.h>

/* In the order of enum flag. */
static const char *const flag_names[FLAG_COUNT] = {
    "output", "classic", "encoder",     "folds", "plot", "probabilities",
    "errors", "json",    "activations", "rows",  "int8"};

/* Flags that take no value. */
static const char switches[] = "classic probabilities errors json rows";

/* Options that the verb and the kind of model decide. */
static const char reserved[] = "preset warm_start keep_unlabelled";

/* A repeated flag replaces its earlier value, but that would quietly let a column back in. */
static const char column_lists[] = "target ignore categorical id text numeric";

typedef struct cursor {
    char **words;
    bool flags_ended; /* by "--" */
} cursor;

typedef struct argument {
    const char *word;  /* as it was typed */
    char name[32];     /* a flag's, with underscores for dashes; "" for an operand */
    const char *value; /* NULL if a flag has none */
} argument;

static bool listed(const char *list, const char *name) {
    while (*list) {
        size_t length = strcspn(list, " ");
        if (length == strlen(name) && memcmp(list, name, length) == 0)
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

/* Reads an operand, "--name value", "--name=value" or "-o value"; false at the end. */
static bool next_argument(cursor *at, argument *next) {
    if (*at->words && !at->flags_ended && strcmp(*at->words, "--") == 0) {
        at->flags_ended = true;
        at->words++;
    }
    if (!*at->words)
        return false;
    const char *word = *at->words++;
    *next = (argument){word, "", NULL};
    if (at->flags_ended || word[0] != '-' || !word[1])
        return true;

    const char *name = strcmp(word, "-o") == 0 ? "output" : word;
    if (strncmp(name, "--", 2) == 0 && name[2] != '=')
        name += 2;
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < length && i + 1 < sizeof next->name; i++)
        next->name[i] = (char)(name[i] == '-' ? '_' : name[i]);

    if (name[length])
        next->value = name + length + 1;
    else if (!listed(switches, next->name) && *at->words && strncmp(*at->words, "--", 2) != 0 &&
             strcmp(*at->words, "-o") != 0)
        next->value = *at->words++;
    return true;
}

bool takes_option(const verb *chosen, const char *name) {
    for (size_t i = 0; miniml_options_name(i); i++)
        if (strcmp(name, miniml_options_name(i)) == 0)
            return chosen->options ? listed(chosen->options, name) : !listed(reserved, name);
    return false;
}

static int take_operand(request *parsed, const char *word) {
    for (size_t i = 0; i < COUNT(parsed->operands); i++) {
        if (parsed->verb->operands[i] && !parsed->operands[i]) {
            parsed->operands[i] = word;
            return EXIT_OK;
        }
    }
    return fail(EXIT_USAGE, "'%s' is one argument too many", word);
}

static int take_flag(request *parsed, const argument *given, cursor rest) {
    bool is_switch = listed(switches, given->name);
    if (!listed(parsed->verb->flags, given->name) && !takes_option(parsed->verb, given->name))
        return fail(EXIT_USAGE, "%s has no flag %s", parsed->verb->name, given->word);
    if (is_switch && given->value)
        return fail(EXIT_USAGE, "--%s takes no value", given->name);
    if (!is_switch && (!given->value || !*given->value))
        return fail(EXIT_USAGE, "%s needs a value", given->word);

    argument later;
    while (listed(column_lists, given->name) && next_argument(&rest, &later))
        if (strcmp(later.name, given->name) == 0)
            return fail(EXIT_USAGE, "--%s is given twice; separate columns by commas", later.name);

    for (size_t i = 0; i < FLAG_COUNT; i++)
        if (strcmp(given->name, flag_names[i]) == 0)
            parsed->flags[i] = is_switch ? "" : given->value;
    return EXIT_OK;
}

int parse_request(request *parsed, const verb *chosen, char **words) {
    *parsed = (request){chosen, {NULL}, {NULL}, words};
    cursor at = {words, false};
    argument next;
    while (next_argument(&at, &next))
        if (*next.name ? take_flag(parsed, &next, at) : take_operand(parsed, next.word))
            return EXIT_USAGE;

    const char *second = chosen->operands[1];
    if (!parsed->operands[second != NULL])
        return fail(EXIT_USAGE, "%s needs %s%s%s", chosen->name, chosen->operands[0],
                    second ? " and " : "", second ? second : "");
    if (chosen->needs_output && !parsed->flags[FLAG_OUTPUT])
        return fail(EXIT_USAGE, "%s needs -o and a file to write", chosen->name);

    const char **output = &parsed->flags[FLAG_OUTPUT];
    if (!chosen->needs_output && *output && strcmp(*output, "-") == 0)
        *output = NULL; /* standard output */

    /* Some verbs learn their preset from a model. Report a bad value before reading that. */
    miniml_options options;
    return take_options(&options, MINIML_PRESET_CLASSIFIER, parsed);
}

int take_options(miniml_options *options, miniml_preset preset, const request *given) {
    miniml_options_init(options, preset);
    cursor at = {given->words, false};
    argument next;
    miniml_error error;
    while (next_argument(&at, &next))
        if (takes_option(given->verb, next.name) &&
            miniml_options_set(options, next.name, next.value, &error))
            return fail_over_arguments(&error);
    return EXIT_OK;
}

int take_preset(miniml_preset *preset, const request *given) {
    const char *kind = given->operands[0];
    bool classic = given->flags[FLAG_CLASSIC] != NULL;
    if (strcmp(kind, "classifier") == 0)
        *preset = classic ? MINIML_PRESET_CLASSIC_CLASSIFIER : MINIML_PRESET_CLASSIFIER;
    else if (strcmp(kind, "autoencoder") == 0)
        *preset = classic ? MINIML_PRESET_CLASSIC_AUTOENCODER : MINIML_PRESET_AUTOENCODER;
    else if (strcmp(kind, "regressor") == 0)
        *preset = MINIML_PRESET_REGRESSOR;
    else if (strcmp(kind, "detector") == 0)
        *preset = MINIML_PRESET_DETECTOR;
    else if (strcmp(kind, "pca") == 0)
        *preset = MINIML_PRESET_PCA;
    else
        return fail(EXIT_USAGE, "'%s' is not classifier, regressor, detector, autoencoder or pca",
                    kind);
    if (classic && *preset != MINIML_PRESET_CLASSIC_CLASSIFIER &&
        *preset != MINIML_PRESET_CLASSIC_AUTOENCODER)
        return fail(EXIT_USAGE, "--classic is for a classifier or an autoencoder");
    return EXIT_OK;
}
