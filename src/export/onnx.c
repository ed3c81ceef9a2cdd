/* A model as ONNX, in operators that ONNX Runtime and OpenCV 4 both run. */
#include "export/export.h"

#include "export/onnx_graph.h"
#include "store/model_json.h"

#include <float.h>

/* ---- The model. A call that writes has a statement of its own, since C leaves the order of
 * arguments open and the bytes must not depend on the compiler. ---- */

/* OpenCV 4 has no IsNaN. */
static value fill_gaps(graph *g, value x, const float *fills, size_t count) {
    const value medians = vector(g, "medians", fills, count);
    const value present = binary(g, "Equal", x, x);
    const char *inputs[] = {present.name, x.name, medians.name};
    return node(g, "Where", inputs, 3, NULL, fresh(g, "filled"));
}

/* log(1 + x), with what rounding took from 1 + x put back, so that a tiny x keeps its digits. */
static value log_of_one_plus(graph *g, value x) {
    const value one = constant(g, 1);
    const value sum = binary(g, "Add", x, one);
    const value lost = binary(g, "Sub", x, binary(g, "Sub", sum, one));
    const value logarithm = unary(g, "Log", sum);
    return binary(g, "Add", logarithm, binary(g, "Div", lost, sum));
}

/* Divides each row by what `operation` makes of it, unless it is all zeros. */
static value divide_rows(graph *g, value x, const char *operation) {
    const value size = reduce(g, operation, x);
    return binary(g, "Div", x, binary(g, "Max", size, constant(g, FLT_MIN)));
}

static value scale_numbers(graph *g, value x) {
    const miniml_transform *input = &g->model->input;
    const size_t count = miniml_transform_numbers(input);
    x = input->fills ? fill_gaps(g, x, input->fills, count) : x;
    if (input->kind == MINIML_SCALE_NONE)
        return x;
    x = binary(g, "Sub", x, vector(g, "offsets", input->offsets, count));
    return binary(g, "Mul", x, vector(g, "factors", input->factors, count));
}

/* Dividing by the largest cell first keeps the squares from vanishing. */
static value scale_words(graph *g, value x) {
    const miniml_transform *input = &g->model->input;
    const float *factors = input->factors + miniml_transform_numbers(input);
    x = log_of_one_plus(g, x);
    x = binary(g, "Mul", x, vector(g, "factors", factors, input->words));
    return divide_rows(g, divide_rows(g, x, "ReduceMax"), "ReduceL2");
}

/* With no bounds. */
static value scale(graph *g, value x) {
    const miniml_transform *input = &g->model->input;
    const size_t count = miniml_transform_numbers(input);
    if (count == 0 || input->words == 0)
        return count ? scale_numbers(g, x) : scale_words(g, x);
    const value numbers = scale_numbers(g, columns(g, x, 0, count));
    return join(g, numbers, scale_words(g, columns(g, x, count, input->width)));
}

static value bound(graph *g, value x) {
    const miniml_transform *input = &g->model->input;
    for (int upper = 0; input->lows && upper < 2; upper++) {
        for (size_t i = 0; i < input->width; i++)
            g->cells[i] = i < miniml_transform_numbers(input) ? miniml_fold_bound(input, i, upper)
                                                              : (float)upper; /* a word's range */
        x = binary(g, upper ? "Min" : "Max", x, vector(g, "bounds", g->cells, input->width));
    }
    return x;
}

static value unscale(graph *g, value y, const miniml_transform *scaler) {
    const size_t count = miniml_transform_numbers(scaler);
    if (scaler->kind == MINIML_SCALE_NONE || count == 0)
        return y;
    for (size_t i = 0; i < scaler->width; i++)
        g->cells[i] = i < count ? scaler->factors[i] : 1;
    y = binary(g, "Div", y, vector(g, "factors", g->cells, scaler->width));
    return binary(g, "Add", y, vector(g, "offsets", scaler->offsets, scaler->width));
}

static value squash(graph *g, value x) {
    x = clamp(g, x, -1e6F, 1e6F);
    const value share = binary(g, "Mul", x, constant(g, 1.0F / MINIML_SQUASH));
    const value square = binary(g, "Mul", share, share);
    return binary(g, "Div", x, unary(g, "Sqrt", binary(g, "Add", square, constant(g, 1))));
}

/* [1, ramps, curved inputs], from one of the curves' tables, times `factor`. */
static value ramp_table(graph *g, const char *stem, const float *table, float factor) {
    const size_t count = g->model->network.curves.count;
    for (size_t i = 0; i < MINIML_RAMPS * count; i++)
        g->cells[i] = table[i / count * miniml_padded(count) + i % count] * factor;
    return floats(g, stem, (const size_t[]){1, MINIML_RAMPS, count, 0});
}

/* How far each curved input has come along each ramp, less the mean. All members share it. */
static value ramps(graph *g, value x) {
    const miniml_curves *curves = &g->model->network.curves;
    const value places = integers(g, "curved", (const int *)curves->columns, curves->count);
    x = along(g, "Gather", (const char *[]){x.name, places.name}, 2);
    x = reshape(g, x, (const int[]){0, 1, (int)curves->count}, 3);
    x = binary(g, "Sub", x, ramp_table(g, "knots", curves->knots, 1));
    x = clamp(g, binary(g, "Mul", x, ramp_table(g, "slopes", curves->slopes, 1)), 0, 1);
    return binary(g, "Sub", x, ramp_table(g, "means", curves->means, 1));
}

/* The sum over the ramps is written as a mean, which takes its axes as the other reductions do. */
static value add_curves(graph *g, value x, value climbed, size_t member) {
    const miniml_network *network = &g->model->network;
    const size_t count = network->curves.count;
    for (size_t first = 0; first < 2 * count; first += count) {
        const value rises =
            ramp_table(g, "rises", miniml_fold_rises(network, member, first), MINIML_RAMPS);
        const value heights = reduce(g, "ReduceMean", binary(g, "Mul", climbed, rises));
        x = join(g, x, unary(g, "Flatten", heights));
    }
    return x;
}

static value activate(graph *g, value x, int activation) {
    static const char operations[][8] = {"", "Relu", "Sigmoid", "Tanh", "Softmax", "Exp"};
    return activation == MINIML_ACTIVATION_LINEAR ? x : unary(g, operations[activation], x);
}

static value weigh(graph *g, value x, size_t member, size_t index) {
    const miniml_layer layer = miniml_fold_layer(g->model, index);
    miniml_fold_weights(g->model, member, index, g->cells);
    const value weights = floats(g, "weights", (const size_t[]){layer.outputs, layer.inputs, 0});
    for (size_t j = 0; j < layer.outputs; j++)
        g->cells[j] = miniml_fold_bias(g->model, member, index, j);
    const value biases = vector(g, "biases", g->cells, layer.outputs);
    const attribute attributes[] = {{"transB", 1, false}, {NULL, 0, false}};
    const char *inputs[] = {x.name, weights.name, biases.name};
    return node(g, "Gemm", inputs, 3, attributes, fresh(g, "layer"));
}

/* The very last layer leaves its sums, for the head. */
static value run_layers(graph *g, value x, size_t member, size_t begin, size_t end) {
    const miniml_network *network = &g->model->network;
    for (size_t i = begin; i < end; i++) {
        x = weigh(g, x, member, i);
        x = i + 1 < network->depth ? activate(g, x, network->layers[i].activation) : x;
    }
    return x;
}

static value mean_of_members(graph *g, value total) {
    const size_t members = g->model->network.members;
    return members > 1 ? binary(g, "Div", total, constant(g, (float)members)) : total;
}

/* The mean of the members' last sums. */
static value run_members(graph *g, value x) {
    const miniml_network *network = &g->model->network;
    x = network->curves.inputs ? squash(g, x) : x;
    const value climbed = network->curves.count ? ramps(g, x) : x;
    value total = x;
    for (size_t m = 0; m < network->members; m++) {
        const value sums = run_layers(g, add_curves(g, x, climbed, m), m, 0, network->depth);
        total = m ? binary(g, "Add", total, sums) : sums;
    }
    return mean_of_members(g, total);
}

/* Runtimes approximate Sigmoid and Tanh too coarsely near their lower ends for small probabilities
 * and their ratios, so a classifier's are made from Softmax or Exp. */
static value probabilities(graph *g, value z) {
    const miniml_head *head = &g->model->head;
    if (head->activation == MINIML_ACTIVATION_SOFTMAX)
        return activate(g, z, head->activation);
    const float gain = miniml_fold_gain(head);
    if (head->units == 1) {
        const value against = binary(g, "Mul", z, constant(g, -gain / 2));
        return unary(g, "Softmax", join(g, against, unary(g, "Neg", against)));
    }
    const value odds = unary(g, "Exp", binary(g, "Mul", z, constant(g, -gain)));
    const value p = unary(g, "Reciprocal", binary(g, "Add", odds, constant(g, 1)));
    /* The floor makes outputs that are all 0 equal. */
    return divide_rows(g, binary(g, "Max", p, constant(g, FLT_MIN)), "ReduceL1");
}

/* With a threshold, the two classes stand in reverse, since ArgMax gives a tie to the first. */
static value label(graph *g, value p) {
    const miniml_head *head = &g->model->head;
    const int reversed[] = {head->classes[1], head->classes[0]};
    if (head->threshold > 0) {
        const value second = columns(g, p, 1, 2);
        const value margin = binary(g, "Sub", second, constant(g, head->threshold));
        p = join(g, margin, unary(g, "Neg", margin));
    }
    const value best = as_list(g, along(g, "ArgMax", (const char *[]){p.name}, 1));
    const int *classes = head->threshold > 0 ? reversed : head->classes;
    return binary(g, "Gather", integers(g, "labels", classes, head->class_count), best);
}

static void classifier_outputs(graph *g, value sums) {
    const value p = probabilities(g, sums);
    output(g, "probabilities", p, ELEMENT_FLOAT, g->model->head.class_count);
    output(g, "label", label(g, p), ELEMENT_INT64, 0);
}

static void coder_outputs(graph *g, value scaled, value bounded) {
    const miniml_model *model = g->model;
    const miniml_transform *input = &model->input;
    const value codes = run_layers(g, bounded, 0, 0, model->encoder_layers);
    output(g, "codes", codes, ELEMENT_FLOAT, miniml_model_width(model, MINIML_OUTPUT_ANSWER));
    const value sums = run_layers(g, codes, 0, model->encoder_layers, model->network.depth);
    const value again = activate(g, sums, model->head.activation);
    output(g, "reconstruction", unscale(g, again, input), ELEMENT_FLOAT, input->width);

    value misses = binary(g, "Sub", again, scaled);
    misses = binary(g, "Div", misses, constant(g, miniml_fold_error_unit(model)));
    output(g, "error", as_list(g, reduce(g, "ReduceSumSquare", misses)), ELEMENT_FLOAT, 0);
}

static value whiten(graph *g, value misses, size_t member) {
    const miniml_model *model = g->model;
    if (!miniml_fold_whitens_by_factors(model))
        return weigh(g, misses, member, model->network.depth);
    for (size_t i = 0; i < model->input.width; i++)
        g->cells[i] = miniml_fold_factor(model, member, i);
    return binary(g, "Mul", misses, vector(g, "whitening", g->cells, model->input.width));
}

static void detector_outputs(graph *g, value scaled, value bounded) {
    const miniml_model *model = g->model;
    value total = scaled, error = scaled;
    for (size_t m = 0; m < model->network.members; m++) {
        const value again = run_layers(g, bounded, m, 0, model->network.depth);
        const value white = whiten(g, binary(g, "Sub", again, scaled), m);
        const value part = reduce(g, "ReduceSumSquare", white);
        total = m ? binary(g, "Add", total, again) : again;
        error = m ? binary(g, "Add", error, part) : part;
    }
    output(g, "error", as_list(g, error), ELEMENT_FLOAT, 0);
    output(g, "reconstruction", unscale(g, mean_of_members(g, total), &model->input), ELEMENT_FLOAT,
           model->input.width);
}

static void put_graph(miniml_buffer *out, const miniml_model *model, float *cells) {
    const miniml_head *head = &model->head;
    graph g = {.out = out, .model = model};
    g.cells = cells;
    put_text(out, GRAPH_NAME, miniml_kind_name(model->summary.kind));
    declare(&g, GRAPH_INPUT, "input", ELEMENT_FLOAT, model->input.width);
    const value scaled = scale(&g, named("input"));
    const value bounded = bound(&g, scaled);
    if (miniml_model_detects(model)) {
        detector_outputs(&g, scaled, bounded);
    } else if (miniml_model_has_code(model)) {
        coder_outputs(&g, scaled, bounded);
    } else if (head->class_count) {
        classifier_outputs(&g, run_members(&g, bounded));
    } else {
        const value units = activate(&g, run_members(&g, bounded), head->activation);
        output(&g, "values", unscale(&g, units, &head->target), ELEMENT_FLOAT, head->units);
    }
}

static bool drain_to_count(void *count, const void *bytes, size_t size) {
    (void)bytes;
    *(uint64_t *)count += size;
    return true;
}

static void put_description(miniml_buffer *out, const miniml_model *model) {
    miniml_buffer text = miniml_buffer_start(&out->allocator), entry = text;
    miniml_model_describe(&text, model);
    put_text(&entry, ENTRY_KEY, "miniml");
    put_message(&entry, ENTRY_VALUE, &text, 0);
    put_message(out, MODEL_METADATA, &entry, 0);
}

miniml_status miniml_export_onnx(miniml_buffer *out, const miniml_model *model, float *cells,
                                 miniml_error *error) {
    /* The graph's length goes before it, so a first run only counts its bytes. */
    uint64_t size = 0;
    miniml_buffer counter = {
        .allocator = out->allocator, .drain = drain_to_count, .context = &size};
    put_graph(&counter, model, cells);
    miniml_buffer_flush(&counter);
    miniml_buffer_release(&counter);
    if (counter.failure)
        return MINIML_NO_MEMORY(error);
    if (size > 2000000000)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT, "the model is past ONNX's limit of 2 GB");

    put_number(out, MODEL_IR, IR_VERSION);
    put_text(out, MODEL_PRODUCER, "miniml");
    put_length(out, MODEL_GRAPH, size);
    put_graph(out, model, cells);
    miniml_buffer set = miniml_buffer_start(&out->allocator);
    put_text(&set, SET_DOMAIN, "");
    put_number(&set, SET_VERSION, OPERATOR_SET);
    put_message(out, MODEL_SET, &set, 0);
    put_description(out, model);
    return MINIML_OK;
}
