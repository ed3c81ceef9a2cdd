/* The miniml command: its verbs and its help. */
#include "cli/cli.h"

#include <string.h>

#define READING_OPTIONS                                                                            \
    "target labels id ignore separator decimal format header index_base day_first transpose "      \
    "threads"

#define OUTPUT_HELP                                                                                \
    "  -o OUT                CSV, or .npy by its ending; standard output by default\n"

static const verb verbs[] = {
    {"train",
     run_train,
     {"the kind of model", "DATA"},
     true,
     "output classic encoder folds plot",
     NULL,
     "classifier|regressor|detector|autoencoder|pca DATA -o MODEL",
     "Trains a model on a CSV, TSV, libsvm, .npy or FANN file. A column is a name, or a\n"
     "number from 1. Ctrl-C stops training and saves the best model so far, beside any\n"
     "file that is already at MODEL.\n\n"
     "  -o MODEL              the file to save the model in\n"
     "  --classic             use the classic classifier or stacked autoencoder\n"
     "  --encoder MODEL       stack the new model on this autoencoder's encoder\n"
     "  --folds K             report K-fold cross-validated scores, then train on all rows\n"
     "  --plot LOSS.svg       draw the loss\n"},
    {"predict",
     run_predict,
     {"MODEL", "DATA"},
     false,
     "output probabilities",
     READING_OPTIONS,
     "MODEL DATA [-o OUT] [--probabilities]",
     "Writes a classifier's label or a regressor's values for each row.\n\n" OUTPUT_HELP
     "  --probabilities       write each class's probability\n"},
    {"encode",
     run_encode,
     {"MODEL", "DATA"},
     false,
     "output plot",
     READING_OPTIONS,
     "MODEL DATA [-o OUT] [--plot CODES.svg]",
     "Writes an autoencoder's or PCA's code for each row, between its id and its "
     "target.\n\n" OUTPUT_HELP
     "  --plot CODES.svg      draw the first two code columns, coloured by label\n"},
    {"reconstruct",
     run_reconstruct,
     {"MODEL", "DATA"},
     false,
     "output errors",
     READING_OPTIONS,
     "MODEL DATA [-o OUT] [--errors]",
     "Writes each row as an autoencoder or PCA rebuilds it from its code.\n\n" OUTPUT_HELP
     "  --errors              write each row's error, which is a detector's score\n"},
    {"eval",
     run_eval,
     {"MODEL", "DATA"},
     false,
     "json",
     READING_OPTIONS,
     "MODEL DATA [--labels FILE] [--json]",
     "Scores a model on a file.\n\n"
     "  --json                write the scores as a JSON object\n"},
    {"explain",
     run_explain,
     {"MODEL", "DATA"},
     false,
     "rows plot",
     READING_OPTIONS,
     "MODEL DATA [--rows] [--plot FILE.svg]",
     "Lists the columns, most important first, with how far each moves the model's answers on\n"
     "this data. DATA needs no targets.\n\n"
     "  --rows                instead, write what pushed each row's answer up or down\n"
     "  --plot FILE.svg       draw the most important columns\n"},
    {"export",
     run_export,
     {"MODEL", NULL},
     true,
     "output int8",
     READING_OPTIONS,
     "MODEL -o NAME.h|NAME.onnx [--int8 DATA]",
     "Writes a model, with its scaling, in a form that runs without miniml.\n\n"
     "  -o NAME.h             a C header that needs no library and no allocation\n"
     "  -o NAME.onnx          an ONNX graph\n"
     "  --int8 DATA           give the header 8-bit weights and integer arithmetic, with the\n"
     "                        ranges of these rows, and report what is lost on them\n"},
    {"import",
     run_import,
     {"the kind of model", "FILE"},
     true,
     "output activations",
     "",
     "classifier|regressor|autoencoder FILE -o MODEL [--activations LIST]",
     "Makes a model from a network that FANN saved, or from a PyTorch nn.Sequential of Linear\n"
     "layers that was saved as safetensors.\n\n"
     "  -o MODEL              the file to save the model in\n"
     "  --activations LIST    what follows each of PyTorch's layers, such as relu,relu,softmax\n"},
    {"info",
     run_info,
     {"MODEL", NULL},
     false,
     "json",
     "",
     "MODEL [--json]",
     "Describes a model and how it was trained.\n\n"
     "  --json                write it all, with every name and option, as a JSON object\n"},
};

static void print_overview(FILE *stream) {
    fputs("miniml trains and runs small dense neural networks.\n\nUsage:\n", stream);
    for (size_t i = 0; i < COUNT(verbs); i++)
        fprintf(stream, "  miniml %s %s\n", verbs[i].name, verbs[i].usage);
    fputs("  miniml --version\n\n"
          "From a table to a C header:\n"
          "  miniml train classifier train.csv --target species -o model.safetensors\n"
          "  miniml eval model.safetensors test.csv\n"
          "  miniml export model.safetensors -o model.h\n\n"
          "'miniml train --help' lists the flags of train, and so on for each verb.\n",
          stream);
}

static void print_option(const char *name, const char *help) {
    int width = printf("  --");
    for (; *name; name++, width++)
        putchar(*name == '_' ? '-' : *name);
    printf(" X%*s %s\n", width < 21 ? 21 - width : 0, "", help);
}

static void print_help(const verb *chosen) {
    printf("Usage: miniml %s %s\n\n%s", chosen->name, chosen->usage, chosen->help);
    for (size_t i = 0; miniml_options_name(i); i++)
        if (takes_option(chosen, miniml_options_name(i)))
            print_option(miniml_options_name(i), miniml_options_help(i));
}

static bool asks_for_help(char **words) {
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            return true;
    return false;
}

static const verb *find_verb(const char *name) {
    for (size_t i = 0; name && i < COUNT(verbs); i++)
        if (strcmp(name, verbs[i].name) == 0)
            return &verbs[i];
    return NULL;
}

static int run_verb(const verb *chosen, char **words) {
    request parsed;
    int status = parse_request(&parsed, chosen, words);
    if (status == EXIT_OK)
        status = chosen->run(&parsed);
    if (status == EXIT_USAGE) {
        say(stderr, "Usage: miniml %s %s", chosen->name, chosen->usage);
        say(stderr, "'miniml %s --help' says more.", chosen->name);
    }
    return status;
}

int main(int argc, char **argv) {
    survive_failed_writes();
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    bool help_verb = strcmp(argv[1], "help") == 0;
    const verb *chosen = find_verb(argv[help_verb ? 2 : 1]);

    if (help_verb || asks_for_help(argv + 1)) {
        if (chosen)
            print_help(chosen);
        else
            print_overview(stdout);
    } else if (chosen) {
        return run_verb(chosen, argv + 2);
    } else if (strcmp(argv[1], "--version") == 0) {
        printf("miniml %s\n", miniml_version());
    } else {
        return fail(EXIT_USAGE, "there is no verb '%s'; 'miniml --help' lists them", argv[1]);
    }
    return close_results(stdout, EXIT_OK);
}
