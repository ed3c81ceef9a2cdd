/* A network that fann_save wrote: lines of NAME=VALUE, of which the last two list the neurons and
 * their connections. FANN numbers its neurons through all layers, and each layer ends in a bias
 * neuron whose output is 1. */
#include "store/import.h"

#include "models/options.h"
#include "text/number.h"

#include <float.h>
#include <string.h>

/* FANN clips a neuron's sum at 150 / steepness, which past this would show through a sigmoid. */
#define MAX_STEEPNESS 24

/* A sparse network is stored densely here, so a small file must not ask for a vast one. */
#define SPARE_WEIGHTS 1048576
#define WEIGHTS_PER_BYTE 16

/* The rest of one line. Once a read fails, `at` is NULL and later reads give 0. */
typedef struct cursor {
    const char *at, *end;
    char point; /* the decimal mark, which follows the locale of the program that saved the file */
} cursor;

typedef struct neuron {
    size_t connections, function;
    float steepness;
} neuron;

/* FANN makes x into ((x - mean) / deviation + 1) x factor + least. */
typedef struct scaling {
    double mean, deviation, least, factor;
} scaling;

enum { SCALING_LINES = 4 };
static const char *const input_lines[SCALING_LINES] = {
    "scale_mean_in=", "scale_deviation_in=", "scale_new_min_in=", "scale_factor_in="};
static const char *const output_lines[SCALING_LINES] = {
    "scale_mean_out=", "scale_deviation_out=", "scale_new_min_out=", "scale_factor_out="};
static const char neurons_line[] =
    "neurons (num_inputs, activation_function, activation_steepness)=";
static const char connections_line[] = "connections (connected_to_neuron, weight)=";

/* In the order of FANN's numbers for them. */
enum { FANN_LINEAR = 0, FANN_SIGMOID = 3, FANN_SIGMOID_SYMMETRIC = 5 };
static const char *const function_names[] = {"LINEAR",
                                             "THRESHOLD",
                                             "THRESHOLD_SYMMETRIC",
                                             "SIGMOID",
                                             "SIGMOID_STEPWISE",
                                             "SIGMOID_SYMMETRIC",
                                             "SIGMOID_SYMMETRIC_STEPWISE",
                                             "GAUSSIAN",
                                             "GAUSSIAN_SYMMETRIC",
                                             "GAUSSIAN_STEPWISE",
                                             "ELLIOT",
                                             "ELLIOT_SYMMETRIC",
                                             "LINEAR_PIECE",
                                             "LINEAR_PIECE_SYMMETRIC",
                                             "SIN_SYMMETRIC",
                                             "COS_SYMMETRIC",
                                             "SIN",
                                             "COS"};

/* ---- Text ---- */

static bool starts_with(const cursor *text, const char *start) {
    return text->at && (size_t)(text->end - text->at) >= strlen(start) &&
           memcmp(text->at, start, strlen(start)) == 0;
}

static cursor line_of(const cursor *file, const char *name) {
    for (cursor line = *file; line.at;) {
        const char *next = memchr(line.at, '\n', (size_t)(file->end - line.at));
        if (starts_with(&line, name))
            return (cursor){line.at + strlen(name), next ? next : file->end, file->point};
        line.at = next ? next + 1 : NULL;
    }
    return (cursor){NULL, NULL, file->point};
}

/* Moves to the next word; false after a failure. */
static bool skip_spaces(cursor *line) {
    while (line->at && line->at < line->end && (*line->at == ' ' || *line->at == '\r'))
        line->at++;
    return line->at != NULL;
}

static bool is_spent(cursor *line) {
    return skip_spaces(line) && line->at == line->end;
}

static void take_mark(cursor *line, const char *mark) {
    line->at = skip_spaces(line) && starts_with(line, mark) ? line->at + 1 : NULL;
}

static size_t take_count(cursor *line) {
    uint64_t count = 0;
    if (skip_spaces(line))
        line->at = miniml_parse_count(line->at, line->end, &count);
    if (count > INT32_MAX)
        line->at = NULL;
    return line->at ? (size_t)count : 0;
}

static float take_number(cursor *line) {
    float number = 0;
    if (skip_spaces(line))
        line->at = miniml_parse_float(line->at, line->end, line->point, &number);
    if (!isfinite(number))
        line->at = NULL;
    return line->at ? number : 0;
}

static size_t count_of(const cursor *file, const char *name) {
    cursor line = line_of(file, name);
    return take_count(&line);
}

static neuron take_neuron(cursor *line) {
    neuron taken;
    take_mark(line, "(");
    taken.connections = take_count(line);
    take_mark(line, ",");
    taken.function = take_count(line);
    take_mark(line, ",");
    taken.steepness = take_number(line);
    take_mark(line, ")");
    return taken;
}

static miniml_status damaged(const char *name, miniml_error *error) {
    return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                       "its line %.*s is missing, cut short or damaged, or holds NaN or infinity",
                       (int)strcspn(name, " ="), name);
}

/* ---- The shape ---- */

static miniml_status check_type(const cursor *file, miniml_error *error) {
    if (starts_with(file, "FANN_FIX"))
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it is a fixed-point FANN network; import the one from fann_save");
    if (!starts_with(file, "FANN_FLO_2"))
        return MINIML_FAIL(
            error, MINIML_ERROR_FORMAT,
            "it is not in the format of FANN 2, which can load it and save it again");
    if (count_of(file, "network_type=") != 0)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it is a shortcut or cascade network, whose connections skip layers");
    return MINIML_OK;
}

static miniml_status read_widths(const cursor *file, miniml_layer *layers, size_t *depth,
                                 miniml_error *error) {
    const size_t count = count_of(file, "num_layers=");
    if (count < 2)
        return damaged("num_layers=", error);
    if (count - 1 > MINIML_MAX_DEPTH)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT, "it has over %d layers", MINIML_MAX_DEPTH);
    cursor line = line_of(file, "layer_sizes=");
    size_t before = take_count(&line), weights = 0;
    for (*depth = 0; *depth < count - 1; ++*depth) {
        const size_t size = take_count(&line);
        if (before < 2 || size < 2)
            return damaged("layer_sizes=", error);
        layers[*depth] = (miniml_layer){before - 1, size - 1, MINIML_ACTIVATION_LINEAR};
        weights = miniml_plus(weights, miniml_times(before, size));
        before = size;
    }
    if (!is_spent(&line))
        return damaged("layer_sizes=", error);
    if (weights > SPARE_WEIGHTS && weights / WEIGHTS_PER_BYTE > (size_t)(file->end - file->at))
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "it has far too few connections for layers of its size");
    return MINIML_OK;
}

static miniml_status activation_of(const neuron *unit, int *activation, miniml_error *error) {
    if (unit->connections == 0 || unit->function >= MINIML_COUNT(function_names))
        return damaged(neurons_line, error);
    const size_t function = unit->function;
    if (function != FANN_LINEAR && function != FANN_SIGMOID && function != FANN_SIGMOID_SYMMETRIC)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it uses FANN_%s, and only FANN_LINEAR, FANN_SIGMOID and "
                           "FANN_SIGMOID_SYMMETRIC can be imported%s",
                           function_names[function],
                           function == FANN_SIGMOID + 1 || function == FANN_SIGMOID_SYMMETRIC + 1
                               ? "; in FANN, set the smooth form of it and save again"
                               : "");
    if (unit->steepness < 0 || (function != FANN_LINEAR && unit->steepness > MAX_STEEPNESS))
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it has a steepness outside 0 to %d, where FANN clips its activation",
                           MAX_STEEPNESS);
    *activation = function == FANN_LINEAR    ? MINIML_ACTIVATION_LINEAR
                  : function == FANN_SIGMOID ? MINIML_ACTIVATION_SIGMOID
                                             : MINIML_ACTIVATION_TANH;
    return MINIML_OK;
}

/* The list of neurons, from the first that is not an input or their bias. */
static cursor working_neurons(const cursor *file, size_t inputs) {
    cursor line = line_of(file, neurons_line);
    for (size_t i = 0; i <= inputs && line.at; i++)
        if (take_neuron(&line).connections)
            line.at = NULL;
    return line;
}

static miniml_status read_activations(const cursor *file, miniml_layer *layers, size_t depth,
                                      miniml_error *error) {
    cursor line = working_neurons(file, layers[0].inputs);
    for (size_t i = 0; i < depth; i++) {
        for (size_t j = 0; j < layers[i].outputs; j++) {
            const neuron unit = take_neuron(&line);
            const int before = layers[i].activation;
            MINIML_TRY(activation_of(&unit, &layers[i].activation, error));
            if (j > 0 && layers[i].activation != before)
                return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                                   "the neurons of its layer %zu differ in their activations",
                                   i + 1);
        }
        if (take_neuron(&line).connections)
            return damaged(neurons_line, error);
    }
    return is_spent(&line) ? MINIML_OK : damaged(neurons_line, error);
}

/* ---- The weights ---- */

/* The steepness goes into the weights. FANN's sigmoid is of twice the steepness times the sum. */
static miniml_status read_weights(const cursor *file, const miniml_network *network,
                                  miniml_error *error) {
    cursor neurons = working_neurons(file, network->layers[0].inputs);
    cursor line = line_of(file, connections_line);
    for (size_t i = 0, first = 0; i < network->depth; first += network->layers[i++].inputs + 1) {
        const miniml_layer *layer = &network->layers[i];
        for (size_t j = 0; j <= layer->outputs; j++) {
            const neuron unit = take_neuron(&neurons);
            const float gain = unit.steepness * (unit.function == FANN_SIGMOID ? 2.0F : 1.0F);
            for (size_t k = 0; k < unit.connections; k++) {
                take_mark(&line, "(");
                const size_t input = take_count(&line) - first;
                take_mark(&line, ",");
                const float weight = take_number(&line);
                take_mark(&line, ")");
                if (!line.at || input > layer->inputs)
                    return damaged(connections_line, error);
                *(input < layer->inputs ? miniml_network_weight(network, i, input, j)
                                        : miniml_network_biases(network, i) + j) += gain * weight;
            }
        }
    }
    return is_spent(&line) ? MINIML_OK : damaged(connections_line, error);
}

/* ---- The scaling ---- */

/* Gives a model one column's scaling. */
typedef miniml_status scaling_taker(miniml_model *model, size_t column, const scaling *scale,
                                    miniml_error *error);

static miniml_status set_column(miniml_transform *transform, size_t column, double offset,
                                double factor, miniml_error *error) {
    if (!(fabs(offset) <= (double)FLT_MAX && factor >= (double)FLT_MIN &&
          factor <= (double)FLT_MAX))
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "its scaling of column %zu is reversed or out of range", column + 1);
    transform->offsets[column] = (float)offset;
    transform->factors[column] = (float)factor;
    return MINIML_OK;
}

/* The transform standardises, and the first layer does the rest: a mean is exact in a float, where
 * an offset that stood for both shifts would not be. */
static miniml_status scale_input(miniml_model *model, size_t column, const scaling *scale,
                                 miniml_error *error) {
    const miniml_network *network = &model->network;
    for (size_t j = 0; j < network->layers[0].outputs; j++) {
        float *weight = miniml_network_weight(network, 0, column, j);
        miniml_network_biases(network, 0)[j] += *weight * (float)(scale->factor + scale->least);
        *weight *= (float)scale->factor;
    }
    return set_column(&model->input, column, scale->mean, 1 / scale->deviation, error);
}

static miniml_status scale_output(miniml_model *model, size_t column, const scaling *scale,
                                  miniml_error *error) {
    const double factor = scale->factor / scale->deviation;
    const double offset = scale->mean - (scale->factor + scale->least) / factor;
    if (model->head.kind == MINIML_KIND_REGRESSOR)
        return set_column(&model->head.target, column, offset, factor, error);
    if (offset == 0 && factor == 1)
        return MINIML_OK;
    return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                       "it scales its outputs, so they are not probabilities; import it as a "
                       "regressor");
}

static miniml_status read_scaling(const cursor *file, const char *const names[SCALING_LINES],
                                  size_t width, scaling_taker *take, miniml_model *model,
                                  miniml_error *error) {
    cursor lines[SCALING_LINES];
    for (size_t i = 0; i < SCALING_LINES; i++)
        lines[i] = line_of(file, names[i]);
    for (size_t column = 0; column < width; column++) {
        double numbers[SCALING_LINES];
        for (size_t i = 0; i < SCALING_LINES; i++) {
            numbers[i] = (double)take_number(&lines[i]);
            if (!lines[i].at || is_spent(&lines[i]) != (column + 1 == width))
                return damaged(names[i], error);
        }
        const scaling scale = {numbers[0], numbers[1], numbers[2], numbers[3]};
        if (scale.deviation == 0 || scale.factor == 0)
            return MINIML_FAIL(
                error, MINIML_ERROR_FORMAT,
                "its scaling of column %zu divides by 0: the column was constant, or "
                "too small for the six decimals that FANN saves",
                column + 1);
        MINIML_TRY(take(model, column, &scale, error));
    }
    return MINIML_OK;
}

static miniml_status read_scalings(const cursor *file, miniml_model *model, miniml_error *error) {
    MINIML_TRY(read_scaling(file, input_lines, model->input.width, scale_input, model, error));
    MINIML_TRY(read_scaling(file, output_lines, model->head.units, scale_output, model, error));
    miniml_transform_index(&model->input);
    miniml_transform_index(&model->head.target);
    return MINIML_OK;
}

/* ---- The whole ---- */

static miniml_status check_kind(miniml_kind kind, const miniml_layer *last, miniml_error *error) {
    if (kind != MINIML_KIND_CLASSIFIER && kind != MINIML_KIND_REGRESSOR)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "a FANN network is imported as a classifier or a regressor");
    if (kind == MINIML_KIND_CLASSIFIER && last->activation == MINIML_ACTIVATION_LINEAR)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "its outputs are linear, so they are not probabilities; import it as a "
                           "regressor");
    return MINIML_OK;
}

miniml_status miniml_import_fann(miniml_model **model, miniml_input *input, miniml_options *options,
                                 miniml_error *error) {
    MINIML_TRY(miniml_input_need(input, SIZE_MAX, error));
    cursor file = {input->at, input->end, '.'};
    cursor rate = line_of(&file, "connection_rate=");
    take_count(&rate);
    file.point = starts_with(&rate, ",") ? ',' : '.';

    miniml_layer layers[MINIML_MAX_DEPTH];
    size_t depth = 0;
    MINIML_TRY(check_type(&file, error));
    MINIML_TRY(read_widths(&file, layers, &depth, error));
    MINIML_TRY(read_activations(&file, layers, depth, error));
    MINIML_TRY(check_kind(miniml_options_kind(options), &layers[depth - 1], error));

    const bool scaled = count_of(&file, "scale_included=") != 0;
    options->loss = MINIML_LOSS_SQUARED; /* as FANN's, and it suits every output */
    MINIML_TRY(miniml_import_shape(
        model, layers, depth, scaled ? MINIML_SCALE_STANDARD : MINIML_SCALE_NONE, options, error));
    const miniml_network *network = &(*model)->network;
    MINIML_TRY(read_weights(&file, network, error));
    if (scaled)
        MINIML_TRY(read_scalings(&file, *model, error));
    if (!network->kernels->finite(network->parameters, network->size))
        return MINIML_FAIL(error, MINIML_ERROR_DATA, "its weights are too large for a float");
    return MINIML_OK;
}
