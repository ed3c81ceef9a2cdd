/* A model as ONNX, in Protocol Buffers' wire format. The field numbers are those of onnx.proto. */
#include "export/export.h"

#include "base/bytes.h"
#include "store/model_file.h"
#include "store/model_json.h"

#include <float.h>

enum { IR_VERSION = 7, OPERATOR_SET = 13 };

enum { MODEL_IR = 1, MODEL_PRODUCER = 2, MODEL_GRAPH = 7, MODEL_SET = 8, MODEL_METADATA = 14 };
enum { SET_DOMAIN = 1, SET_VERSION = 2, ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { GRAPH_NODE = 1, GRAPH_NAME = 2, GRAPH_TENSOR = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12 };
enum { NODE_INPUT = 1, NODE_OUTPUT = 2, NODE_OPERATOR = 4, NODE_ATTRIBUTE = 5 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_INT = 3, ATTRIBUTE_INTS = 8, ATTRIBUTE_TYPE = 20 };
enum { TENSOR_SIZE = 1, TENSOR_TYPE = 2, TENSOR_INT64 = 7, TENSOR_NAME = 8, TENSOR_BYTES = 9 };
enum { VALUE_NAME = 1, VALUE_TYPE = 2, TYPE_TENSOR = 1, TYPE_ELEMENT = 1, TYPE_SHAPE = 2 };
enum { SHAPE_SIZE = 1, SIZE_NUMBER = 1, SIZE_NAME = 2 };
enum { ELEMENT_FLOAT = 1, ELEMENT_INT64 = 7, HOLDS_INT = 2, HOLDS_INTS = 7 };

/* ---- The wire format ---- */

static void put_varint(miniml_buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        miniml_buffer_char(out, (char)(value | 0x80));
    miniml_buffer_char(out, (char)value);
}

static void put_number(miniml_buffer *out, unsigned field, uint64_t value) {
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Opens a field whose `size` bytes follow. */
static void put_length(miniml_buffer *out, unsigned field, uint64_t size) {
    put_varint(out, field << 3 | 2);
    put_varint(out, size);
}

static void put_text(miniml_buffer *out, unsigned field, const char *text) {
    put_length(out, field, strlen(text));
    miniml_buffer_text(out, text);
}

/* Moves `message` into a field. It goes on for `more` bytes, which the caller adds to `out`. */
static void put_message(miniml_buffer *out, unsigned field, miniml_buffer *message, size_t more) {
    if (message->failure && !out->failure)
        out->failure = message->failure;
    put_length(out, field, (uint64_t)message->size + more);
    miniml_buffer_add(out, message->bytes, message->size);
    miniml_buffer_release(message);
}

/* ---- Tensors and nodes ---- */

typedef struct value {
    char name[48];
} value;

typedef struct graph {
    miniml_buffer *out;
    const miniml_model *model;
    float *cells;
    unsigned values; /* how many have been given a number for a name */
} graph;

typedef struct attribute {
    const char *name;
    int number;
    bool listed; /* a list of that one number */
} attribute;

static miniml_buffer new_message(const graph *g) {
    return miniml_buffer_start(&g->out->allocator);
}

static value named(const char *name) {
    value result;
    (void)snprintf(result.name, sizeof result.name, "%s", name);
    return result;
}

static value fresh(graph *g, const char *stem) {
    value result;
    (void)snprintf(result.name, sizeof result.name, "%s_%u", stem, g->values++);
    return result;
}

/* A tensor of the graph's `cells`. */
static value floats(graph *g, value name, miniml_shape shape) {
    const size_t count = shape.rows * shape.columns, size = count * sizeof(float);
    miniml_buffer tensor = new_message(g);
    put_number(&tensor, TENSOR_SIZE, shape.rows);
    if (shape.rank == 2)
        put_number(&tensor, TENSOR_SIZE, shape.columns);
    put_number(&tensor, TENSOR_TYPE, ELEMENT_FLOAT);
    put_text(&tensor, TENSOR_NAME, name.name);
    put_length(&tensor, TENSOR_BYTES, size);
    put_message(g->out, GRAPH_TENSOR, &tensor, size);
    miniml_order_words(g->cells, count);
    miniml_buffer_add(g->out, g->cells, size);
    return name;
}

static value vector(graph *g, const char *stem, const float *cells, size_t count) {
    memmove(g->cells, cells, count * sizeof *cells);
    return floats(g, fresh(g, stem), (miniml_shape){1, count, 1});
}

static value constant(graph *g, float number) {
    return vector(g, "constant", &number, 1);
}

static value integers(graph *g, const char *stem, const int *numbers, size_t count) {
    const value name = fresh(g, stem);
    miniml_buffer tensor = new_message(g);
    put_number(&tensor, TENSOR_SIZE, count);
    put_number(&tensor, TENSOR_TYPE, ELEMENT_INT64);
    for (size_t i = 0; i < count; i++)
        put_number(&tensor, TENSOR_INT64, (uint64_t)(int64_t)numbers[i]);
    put_text(&tensor, TENSOR_NAME, name.name);
    put_message(g->out, GRAPH_TENSOR, &tensor, 0);
    return name;
}

/* `attributes` is NULL, or ends with one that has no name. */
static value node(graph *g, const char *operation, const char *const *inputs, size_t count,
                  const attribute *attributes, value result) {
    miniml_buffer message = new_message(g);
    for (size_t i = 0; i < count; i++)
        put_text(&message, NODE_INPUT, inputs[i]);
    put_text(&message, NODE_OUTPUT, result.name);
    put_text(&message, NODE_OPERATOR, operation);
    for (; attributes && attributes->name; attributes++) {
        miniml_buffer setting = new_message(g);
        put_text(&setting, ATTRIBUTE_NAME, attributes->name);
        put_number(&setting, attributes->listed ? ATTRIBUTE_INTS : ATTRIBUTE_INT,
                   (uint64_t)attributes->number);
        put_number(&setting, ATTRIBUTE_TYPE, attributes->listed ? HOLDS_INTS : HOLDS_INT);
        put_message(&message, NODE_ATTRIBUTE, &setting, 0);
    }
    put_message(g->out, GRAPH_NODE, &message, 0);
    return result;
}

static value unary(graph *g, const char *operation, value x) {
    return node(g, operation, (const char *[]){x.name}, 1, NULL, fresh(g, operation));
}

static value binary(graph *g, const char *operation, value a, value b) {
    const char *inputs[] = {a.name, b.name};
    return node(g, operation, inputs, 2, NULL, fresh(g, operation));
}

/* Reduces each row to one number, which stays a column if `keep` is set. */
static value reduce(graph *g, const char *operation, value x, bool keep) {
    const attribute attributes[] = {{"axes", 1, true}, {"keepdims", keep, false}, {NULL, 0, false}};
    return node(g, operation, (const char *[]){x.name}, 1, attributes, fresh(g, operation));
}

/* Declares an input or output of [rows, width], or of [rows] if `width` is 0. */
static void declare(graph *g, unsigned field, const char *name, int element, size_t width) {
    miniml_buffer size = new_message(g), shape = size, tensor = size, type = size, info = size;
    put_text(&size, SIZE_NAME, "rows");
    put_message(&shape, SHAPE_SIZE, &size, 0);
    if (width) {
        put_number(&size, SIZE_NUMBER, width);
        put_message(&shape, SHAPE_SIZE, &size, 0);
    }
    put_number(&tensor, TYPE_ELEMENT, (uint64_t)element);
    put_message(&tensor, TYPE_SHAPE, &shape, 0);
    put_message(&type, TYPE_TENSOR, &tensor, 0);
    put_text(&info, VALUE_NAME, name);
    put_message(&info, VALUE_TYPE, &type, 0);
    put_message(g->out, field, &info, 0);
}

static void output(graph *g, const char *name, value x, int element, size_t width) {
    node(g, "Identity", (const char *[]){x.name}, 1, NULL, named(name));
    declare(g, GRAPH_OUTPUT, name, element, width);
}

/* ---- The model. A call that writes has a statement of its own, since C leaves the order of
 * arguments open and the bytes must not depend on the compiler. ---- */

static value fill_gaps(graph *g, value x) {
    for (size_t i = 0; i < g->model->input.width; i++)
        g->cells[i] = miniml_schema_fill(g->model->schema, i);
    const value medians = vector(g, "medians", g->cells, g->model->input.width);
    const value missing = unary(g, "IsNaN", x);
    const char *inputs[] = {missing.name, medians.name, x.name};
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
    const value size = reduce(g, operation, x, true);
    return binary(g, "Div", x, binary(g, "Max", size, constant(g, FLT_MIN)));
}

static value scale(graph *g, value x) {
    const miniml_transform *scaler = &g->model->input;
    if (scaler->kind == MINIML_SCALE_NONE)
        return x;
    const bool tfidf = scaler->kind == MINIML_SCALE_TFIDF;
    x = tfidf ? log_of_one_plus(g, x)
              : binary(g, "Sub", x, vector(g, "offsets", scaler->offsets, scaler->width));
    x = binary(g, "Mul", x, vector(g, "factors", scaler->factors, scaler->width));
    /* Dividing by the largest cell first keeps the squares from vanishing. */
    return tfidf ? divide_rows(g, divide_rows(g, x, "ReduceMax"), "ReduceL2") : x;
}

static value unscale(graph *g, value y, const miniml_transform *scaler) {
    if (scaler->kind == MINIML_SCALE_NONE || scaler->kind == MINIML_SCALE_TFIDF)
        return y;
    y = binary(g, "Div", y, vector(g, "factors", scaler->factors, scaler->width));
    return binary(g, "Add", y, vector(g, "offsets", scaler->offsets, scaler->width));
}

static value activate(graph *g, value x, int activation) {
    static const char operations[][8] = {"", "Relu", "Sigmoid", "Tanh", "Softmax"};
    return activation == MINIML_ACTIVATION_LINEAR ? x : unary(g, operations[activation], x);
}

/* Layer `index`, before its activation. */
static value weigh(graph *g, value x, size_t index) {
    const miniml_network *network = &g->model->network;
    const miniml_layer *layer = &network->layers[index];
    miniml_network_get(network, network->parameters, index, g->cells, NULL);
    const value weights =
        floats(g, fresh(g, "weights"), (miniml_shape){2, layer->outputs, layer->inputs});
    miniml_network_get(network, network->parameters, index, NULL, g->cells);
    const value biases = vector(g, "biases", g->cells, layer->outputs);
    const attribute attributes[] = {{"transB", 1, false}, {NULL, 0, false}};
    const char *inputs[] = {x.name, weights.name, biases.name};
    return node(g, "Gemm", inputs, 3, attributes, fresh(g, "layer"));
}

static value run_layers(graph *g, value x, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        x = activate(g, weigh(g, x, i), g->model->network.layers[i].activation);
    return x;
}

/* Runtimes approximate Sigmoid and Tanh too coarsely near their lower ends for the ratios of small
 * outputs. So a classifier's are made from Exp, as (tanh(z) + 1) / 2 is sigmoid(2z). */
static value probabilities(graph *g, value z, const miniml_layer *last) {
    if (last->activation == MINIML_ACTIVATION_SOFTMAX)
        return activate(g, z, last->activation);
    z = binary(g, "Mul", z, constant(g, last->activation == MINIML_ACTIVATION_TANH ? -2 : -1));
    const value one = constant(g, 1);
    const value p = binary(g, "Div", one, binary(g, "Add", one, unary(g, "Exp", z)));
    if (last->outputs > 1) /* the floor makes outputs that are all 0 equal */
        return divide_rows(g, binary(g, "Max", p, constant(g, FLT_MIN)), "ReduceL1");
    const value rest = binary(g, "Sub", one, p);
    const char *both[] = {rest.name, p.name};
    const attribute attributes[] = {{"axis", 1, false}, {NULL, 0, false}};
    return node(g, "Concat", both, 2, attributes, fresh(g, "both"));
}

static void classifier_outputs(graph *g, value scaled) {
    const miniml_summary *summary = &g->model->summary;
    const size_t last = summary->layer_count - 1;
    const value z = weigh(g, run_layers(g, scaled, 0, last), last);
    const value p = probabilities(g, z, &summary->layers[last]);
    output(g, "probabilities", p, ELEMENT_FLOAT, summary->class_count);

    const attribute attributes[] = {{"axis", 1, false}, {"keepdims", 0, false}, {NULL, 0, false}};
    const value best = node(g, "ArgMax", (const char *[]){p.name}, 1, attributes, fresh(g, "best"));
    const value labels = integers(g, "labels", summary->classes, summary->class_count);
    output(g, "label", binary(g, "Gather", labels, best), ELEMENT_INT64, 0);
}

static void coder_outputs(graph *g, value scaled) {
    const miniml_summary *summary = &g->model->summary;
    const miniml_transform *scaler = &g->model->input;
    const value codes = run_layers(g, scaled, 0, summary->encoder_layers);
    output(g, "codes", codes, ELEMENT_FLOAT, summary->layers[summary->encoder_layers].inputs);
    const value again = run_layers(g, codes, summary->encoder_layers, summary->layer_count);
    output(g, "reconstruction", unscale(g, again, scaler), ELEMENT_FLOAT, summary->inputs);

    value misses = binary(g, "Sub", again, scaled);
    if (scaler->kind == MINIML_SCALE_SHARED)
        misses = binary(g, "Div", misses, constant(g, scaler->factors[0]));
    output(g, "error", reduce(g, "ReduceSumSquare", misses, false), ELEMENT_FLOAT, 0);
}

static void put_graph(miniml_buffer *out, const miniml_model *model, float *cells) {
    graph g = {.out = out, .model = model};
    g.cells = cells;
    put_text(out, GRAPH_NAME, miniml_kind_name(model->summary.kind));
    declare(&g, GRAPH_INPUT, "input", ELEMENT_FLOAT, model->summary.inputs);
    value x = named("input");
    x = scale(&g, miniml_export_fills(model) ? fill_gaps(&g, x) : x);
    if (model->summary.kind == MINIML_KIND_CLASSIFIER) {
        classifier_outputs(&g, x);
    } else if (model->summary.kind == MINIML_KIND_REGRESSOR) {
        x = unscale(&g, run_layers(&g, x, 0, model->network.depth), &model->head.target);
        output(&g, "values", x, ELEMENT_FLOAT, model->head.target.width);
    } else {
        coder_outputs(&g, x);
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
