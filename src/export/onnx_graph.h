/* Writing an ONNX graph in Protocol Buffers' wire format, for onnx.c alone. The field numbers are
 * those of onnx.proto. */
#ifndef MINIML_EXPORT_ONNX_GRAPH_H
#define MINIML_EXPORT_ONNX_GRAPH_H

#include "base/bytes.h"
#include "models/model.h"
#include "text/buffer.h"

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

static inline void put_varint(miniml_buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        miniml_buffer_char(out, (char)(value | 0x80));
    miniml_buffer_char(out, (char)value);
}

static inline void put_number(miniml_buffer *out, unsigned field, uint64_t value) {
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Opens a field whose `size` bytes follow. */
static inline void put_length(miniml_buffer *out, unsigned field, uint64_t size) {
    put_varint(out, field << 3 | 2);
    put_varint(out, size);
}

static inline void put_text(miniml_buffer *out, unsigned field, const char *text) {
    put_length(out, field, strlen(text));
    miniml_buffer_text(out, text);
}

/* Moves `message` into a field. It goes on for `more` bytes, which the caller adds to `out`. */
static inline void put_message(miniml_buffer *out, unsigned field, miniml_buffer *message,
                               size_t more) {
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

static inline miniml_buffer new_message(const graph *g) {
    return miniml_buffer_start(&g->out->allocator);
}

static inline value named(const char *name) {
    value result;
    (void)snprintf(result.name, sizeof result.name, "%s", name);
    return result;
}

static inline value fresh(graph *g, const char *stem) {
    value result;
    (void)snprintf(result.name, sizeof result.name, "%s_%u", stem, g->values++);
    return result;
}

/* A tensor of the graph's `cells`. Its sizes end with a 0. */
static inline value floats(graph *g, const char *stem, const size_t *sizes) {
    const value name = fresh(g, stem);
    miniml_buffer tensor = new_message(g);
    size_t count = 1;
    for (; *sizes; count *= *sizes++)
        put_number(&tensor, TENSOR_SIZE, *sizes);
    const size_t size = count * sizeof(float);
    put_number(&tensor, TENSOR_TYPE, ELEMENT_FLOAT);
    put_text(&tensor, TENSOR_NAME, name.name);
    put_length(&tensor, TENSOR_BYTES, size);
    put_message(g->out, GRAPH_TENSOR, &tensor, size);
    miniml_order_words(g->cells, count);
    miniml_buffer_add(g->out, g->cells, size);
    return name;
}

static inline value vector(graph *g, const char *stem, const float *cells, size_t count) {
    memmove(g->cells, cells, count * sizeof *cells);
    return floats(g, stem, (const size_t[]){count, 0});
}

static inline value constant(graph *g, float number) {
    return vector(g, "constant", &number, 1);
}

static inline value integers(graph *g, const char *stem, const int *numbers, size_t count) {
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
static inline value node(graph *g, const char *operation, const char *const *inputs, size_t count,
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

static inline value unary(graph *g, const char *operation, value x) {
    return node(g, operation, (const char *[]){x.name}, 1, NULL, fresh(g, operation));
}

static inline value binary(graph *g, const char *operation, value a, value b) {
    const char *inputs[] = {a.name, b.name};
    return node(g, operation, inputs, 2, NULL, fresh(g, operation));
}

/* An operation along the axis that follows the rows. */
static inline value along(graph *g, const char *operation, const char *const *inputs,
                          size_t count) {
    const attribute attributes[] = {{"axis", 1, false}, {NULL, 0, false}};
    return node(g, operation, inputs, count, attributes, fresh(g, operation));
}

static inline value join(graph *g, value a, value b) {
    return along(g, "Concat", (const char *[]){a.name, b.name}, 2);
}

/* Reduces that axis to a size of 1. OpenCV 4 mishandles reductions that drop it. */
static inline value reduce(graph *g, const char *operation, value x) {
    const attribute attributes[] = {{"axes", 1, true}, {NULL, 0, false}};
    return node(g, operation, (const char *[]){x.name}, 1, attributes, fresh(g, operation));
}

static inline value reshape(graph *g, value x, const int *sizes, size_t rank) {
    return binary(g, "Reshape", x, integers(g, "shape", sizes, rank));
}

/* From [rows, 1] to [rows]. */
static inline value as_list(graph *g, value x) {
    return reshape(g, x, (const int[]){-1}, 1);
}

static inline value columns(graph *g, value x, size_t begin, size_t end) {
    const value starts = integers(g, "starts", (const int[]){(int)begin}, 1);
    const value ends = integers(g, "ends", (const int[]){(int)end}, 1);
    const value axes = integers(g, "axes", (const int[]){1}, 1);
    const char *inputs[] = {x.name, starts.name, ends.name, axes.name};
    return node(g, "Slice", inputs, 4, NULL, fresh(g, "columns"));
}

static inline value clamp(graph *g, value x, float low, float high) {
    x = binary(g, "Max", x, constant(g, low));
    return binary(g, "Min", x, constant(g, high));
}

/* Declares an input or output of [rows, width], or of [rows] if `width` is 0. */
static inline void declare(graph *g, unsigned field, const char *name, int element, size_t width) {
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

static inline void output(graph *g, const char *name, value x, int element, size_t width) {
    node(g, "Identity", (const char *[]){x.name}, 1, NULL, named(name));
    declare(g, GRAPH_OUTPUT, name, element, width);
}

#endif
