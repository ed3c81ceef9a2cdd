/* The verbs that need no data: info and import. */
#include "cli/cli.h"

#include <string.h>

#define MOST_NAMES_SHOWN 40
#define MOST_IMPORTED_LAYERS (2 * MINIML_MAX_LAYERS)

static const char *activation_name(int activation) {
    return miniml_options_word("output_activation", activation);
}

static void print_names(const miniml_model *model) {
    const miniml_summary *summary = miniml_model_summary(model);
    if (summary->class_count)
        puts("Classes:");
    for (size_t i = 0; i < summary->class_count && i < MOST_NAMES_SHOWN; i++) {
        const char *name = miniml_model_label_name(model, summary->classes[i]);
        say(stdout, "  %d%s%s", summary->classes[i], name ? "  " : "", name ? name : "");
    }
    if (summary->class_count > MOST_NAMES_SHOWN)
        printf("  and %zu more\n", summary->class_count - MOST_NAMES_SHOWN);

    if (!miniml_model_input_name(model, 0))
        return;
    puts("Inputs:");
    for (size_t i = 0; i < summary->inputs && i < MOST_NAMES_SHOWN; i++)
        say(stdout, "  %s", miniml_model_input_name(model, i));
    if (summary->inputs > MOST_NAMES_SHOWN)
        printf("  and %zu more\n", summary->inputs - MOST_NAMES_SHOWN);
}

static int print_text(const miniml_model *model) {
    const miniml_summary *summary = miniml_model_summary(model);
    report_network(stdout, model);
    for (size_t i = 0; i < summary->layer_count; i++)
        printf("  Layer %zu: %zu to %zu, %s\n", i + 1, summary->layers[i].inputs,
               summary->layers[i].outputs, activation_name(summary->layers[i].activation));
    report_training(stdout, summary, false);
    report_quality(stdout, model);
    report_thresholds(stdout, summary);
    print_names(model);
    return close_results(stdout, EXIT_OK);
}

static int print_json(const miniml_model *model) {
    FILE *stream = NULL;
    miniml_error error;
    if (open_results(&stream))
        return EXIT_FAILED;
    if (miniml_model_print_json(model, stream, &error))
        return close_results(stream, fail_with(&error));
    return close_results(stream, EXIT_OK);
}

int run_info(const request *given) {
    miniml_model *model = NULL;
    miniml_error error;
    if (miniml_model_load(&model, given->operands[0], NULL, &error))
        return fail_with(&error);
    int status = given->flags[FLAG_JSON] ? print_json(model) : print_text(model);
    miniml_model_free(model);
    return status;
}

static int take_activations(miniml_activation *list, size_t *count, const char *text) {
    if (!text)
        return EXIT_OK;
    for (*count = 0; *count < MOST_IMPORTED_LAYERS; text++) {
        size_t length = strcspn(text, ",");
        int found = 0;
        const char *name = activation_name(found);
        while (name && (strlen(name) != length || memcmp(name, text, length) != 0))
            name = activation_name(++found);
        if (!name)
            return fail(EXIT_USAGE, "'%.*s' is not linear, relu, sigmoid, tanh or softmax",
                        (int)length, text);
        list[(*count)++] = (miniml_activation)found;
        text += length;
        if (!*text)
            return EXIT_OK;
    }
    return fail(EXIT_USAGE, "--activations lists more than %d layers", MOST_IMPORTED_LAYERS);
}

int run_import(const request *given) {
    miniml_activation list[MOST_IMPORTED_LAYERS];
    size_t count = 0;
    miniml_preset preset = MINIML_PRESET_CLASSIFIER;
    if (take_preset(&preset, given) || check_model_name(given->flags[FLAG_OUTPUT]) ||
        take_activations(list, &count, given->flags[FLAG_ACTIVATIONS]))
        return EXIT_USAGE;
    if (preset == MINIML_PRESET_PCA || preset == MINIML_PRESET_DETECTOR)
        return fail(EXIT_USAGE, "a %s cannot be imported; import it as an autoencoder",
                    preset == MINIML_PRESET_PCA ? "PCA" : "detector");
    int status = check_outputs(given, &given->operands[1], 1);
    if (status)
        return status;

    miniml_model *model = NULL;
    miniml_options options;
    miniml_error error;
    miniml_options_init(&options, preset);
    if (miniml_model_import(&model, given->operands[1], list, count, &options, &error))
        status = fail_over_arguments(&error);
    else if (miniml_model_save(model, given->flags[FLAG_OUTPUT], &error))
        status = fail_with(&error);
    else
        report_network(stderr, model);
    miniml_model_free(model);
    return status;
}
