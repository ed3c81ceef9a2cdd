#include "store/model_file.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "models/thresholds.h"

/* A table's medians are in its schema. */
static bool has_own_fills(const miniml_model *model) {
    return model->input.fills && !(model->schema && model->schema->column_count);
}

static size_t state_arrays(const miniml_model *model, int pause) {
    return miniml_pause_arrays(pause, model->checkpoint.arrays[MINIML_MEAN_WEIGHTS] != NULL);
}

static float *clocks_of(const miniml_model *model, int pause) {
    return state_arrays(model, pause) ? model->checkpoint.clocks : NULL;
}

/* Only a detector, or a stream that is to go on, needs the errors behind its thresholds. */
static bool saves_errors(const miniml_model *model, int pause) {
    return miniml_model_detects(model) ||
           (pause == MINIML_PAUSE_PARTIAL && model->held_out_count > 0);
}

int miniml_model_format(const miniml_model *model, int pause) {
    const bool plain = !model->input.lows && !has_own_fills(model) && model->network.members == 1 &&
                       !model->network.curves.inputs && model->head.threshold == 0 &&
                       !saves_errors(model, pause) &&
                       model->head.activation != MINIML_ACTIVATION_EXP &&
                       state_arrays(model, pause) < MINIML_STATE_ARRAYS;
    return plain && !clocks_of(model, pause) ? miniml_schema_version(model->schema) : 2;
}

/* A table of `rows` x `columns` floats or, with no rows, a vector. */
typedef struct table {
    const char *name;
    void *array;
    size_t rows, columns;
} table;

static void describe_table(miniml_part *part, const char *prefix, table t) {
    (void)snprintf(part->name, sizeof part->name, "%s%s", prefix, t.name);
    part->shape = t.rows ? (miniml_shape){2, part->members * t.rows, t.columns}
                         : (miniml_shape){1, part->members * t.columns, 1};
    part->array = t.array;
    part->stride = t.rows ? miniml_padded(t.columns) : 1;
}

/* What all members share. If there is no such part, `index` is left past them. */
static bool shared_part(const miniml_model *model, int pause, size_t *index, miniml_part *part) {
    const miniml_transform *input = &model->input, *target = &model->head.target;
    const miniml_curves *curves = &model->network.curves;
    const table tables[] = {
        {"input.offset", input->offsets, 0, input->width},
        {"input.factor", input->factors, 0, input->width},
        {"target.offset", target->offsets, 0, target->width},
        {"target.factor", target->factors, 0, target->width},
        {"input.low", input->lows, 0, input->width},
        {"input.high", input->highs, 0, input->width},
        {"input.fill", has_own_fills(model) ? input->fills : NULL, 0, input->width},
        {"clocks", clocks_of(model, pause), 0, model->checkpoint.clock_count},
        {"curves.columns", curves->columns, 0, curves->count},
        {"curves.knots", curves->knots, MINIML_RAMPS + 1, curves->count},
        {"curves.means", curves->means, MINIML_RAMPS, curves->count},
        {"precision", model->precision.values, model->precision.rows, model->precision.width},
        {"held_out_errors", saves_errors(model, pause) ? model->held_out_errors : NULL, 0,
         MINIML_KEPT_ERRORS}};
    for (size_t i = 0; i < MINIML_COUNT(tables); i++) {
        if (tables[i].array && tables[i].columns && (*index)-- == 0) {
            describe_table(part, "", tables[i]);
            part->storage = part->array == curves->columns ? MINIML_STORED_INDEXES : part->storage;
            return true;
        }
    }
    return false;
}

/* Layer i is named 2i, its place in an nn.Sequential that has an activation after each Linear. */
static void member_part(const miniml_network *network, float *array, const char *prefix,
                        size_t index, miniml_part *part) {
    const size_t i = index / 2;
    char name[24];
    table t = {name, NULL, 0, 0};
    size_t at = 0;
    (void)snprintf(name, sizeof name, "%u.%s", 2 * (unsigned)i, index % 2 ? "bias" : "weight");
    if (i < network->depth && index % 2 == 0) {
        t = (table){name, NULL, network->layers[i].outputs, network->layers[i].inputs};
        part->storage = MINIML_STORED_WEIGHTS;
        part->layer = i;
    } else if (i < network->depth) {
        t.columns = network->layers[i].outputs;
        at = network->biases_at[i];
    } else if (index % 2 == 0) {
        t = (table){"gates", NULL, 0, network->layers[0].inputs};
        at = network->gates_at;
    } else {
        t = (table){"curves.rises", NULL, 2 * MINIML_RAMPS, network->curves.count};
        at = network->rises_at;
    }
    t.array = array ? array + at : NULL;
    part->members = network->members;
    describe_table(part, prefix, t);
}

bool miniml_model_part(const miniml_model *model, int pause, size_t index, miniml_part *part) {
    static const char prefixes[][16] = {"", "first_moment.", "second_moment.", "latest.", "mean."};
    const miniml_network *network = &model->network;
    *part = (miniml_part){.members = 1};
    if (shared_part(model, pause, &index, part))
        return true;
    const size_t parts =
        2 * network->depth + (network->curves.inputs > 0) + (network->curves.count > 0);
    const size_t array = index / parts;
    if (array > state_arrays(model, pause))
        return false;
    part->optimiser = array > 0;
    member_part(network, array ? model->checkpoint.arrays[array - 1] : network->parameters,
                prefixes[array], index % parts, part);
    return true;
}

float *miniml_part_room(const miniml_model *model) {
    size_t most = 0;
    miniml_part part;
    for (size_t i = 0; miniml_model_part(model, model->checkpoint.pause, i, &part); i++)
        most = miniml_max(most, part.shape.rows * part.shape.columns);
    return miniml_allocate(&model->runtime.allocator, most, sizeof(float));
}

/* Copies floats into the model, or out of it. */
static void move_floats(const miniml_network *network, const miniml_part *part, float *cells,
                        bool inward) {
    const size_t rows = part->shape.rows / part->members, columns = part->shape.columns;
    for (size_t m = 0; m < part->members; m++, cells += rows * columns) {
        float *own = (float *)part->array + m * network->size;
        if (part->storage == MINIML_STORED_WEIGHTS && inward)
            miniml_network_set(network, own, part->layer, cells, NULL);
        else if (part->storage == MINIML_STORED_WEIGHTS)
            miniml_network_get(network, own, part->layer, cells, NULL);
        else
            for (size_t r = 0; r < rows; r++)
                memcpy(inward ? own + r * part->stride : cells + r * columns,
                       inward ? cells + r * columns : own + r * part->stride,
                       columns * sizeof *cells);
    }
}

void miniml_part_get(const miniml_model *model, const miniml_part *part, float *cells) {
    if (!part->array) /* the format has a place for the second moment that SGD lacks */
        memset(cells, 0, part->shape.rows * part->shape.columns * sizeof *cells);
    else if (part->storage != MINIML_STORED_INDEXES)
        move_floats(&model->network, part, cells, false);
    else
        for (size_t i = 0; i < part->shape.rows; i++)
            cells[i] = (float)((const uint32_t *)part->array)[i];
}

void miniml_part_set(miniml_model *model, const miniml_part *part, const float *cells) {
    if (part->storage != MINIML_STORED_INDEXES)
        move_floats(&model->network, part, miniml_unconst(cells), true);
    else
        for (size_t i = 0; i < part->shape.rows; i++)
            ((uint32_t *)part->array)[i] =
                cells[i] >= 0 && cells[i] < 0x1p24F ? (uint32_t)cells[i] : UINT32_MAX;
}

void miniml_checksum_add(miniml_checksum *checksum, const void *bytes, size_t size) {
    assert(size % 4 == 0);
    uint64_t words = checksum->words, sums = checksum->sums;
    for (size_t at = 0; at < size; at += 4) {
        words += miniml_get_32((const unsigned char *)bytes + at);
        sums += words;
    }
    *checksum = (miniml_checksum){words, sums};
}

void miniml_checksum_spell(miniml_checksum checksum, char digits[MINIML_CHECKSUM_DIGITS]) {
    for (int i = 0; i < MINIML_CHECKSUM_DIGITS; i++) {
        const uint64_t half = i < 16 ? checksum.words : checksum.sums;
        digits[i] = "0123456789abcdef"[half >> (60 - 4 * (i % 16)) & 0xF];
    }
}

bool miniml_checksum_file(const void *bytes, size_t size, char digits[MINIML_CHECKSUM_DIGITS]) {
    char start[(MINIML_CHECKSUM_AT + MINIML_CHECKSUM_DIGITS + 3) / 4 * 4];
    if (size < sizeof start || size % 4 != 0)
        return false;
    memcpy(start, bytes, sizeof start);
    memset(start + MINIML_CHECKSUM_AT, '0', MINIML_CHECKSUM_DIGITS);

    miniml_checksum checksum = {0, 0};
    miniml_checksum_add(&checksum, start, sizeof start);
    miniml_checksum_add(&checksum, (const char *)bytes + sizeof start, size - sizeof start);
    miniml_checksum_spell(checksum, digits);
    return true;
}

miniml_status miniml_model_finish_reading(miniml_model **model, miniml_status status,
                                          const char *source, miniml_error *error) {
    if (!status)
        return MINIML_OK;
    miniml_model_free(*model);
    *model = NULL;
    if (error && status != MINIML_ERROR_FILE) { /* which names the file already */
        const miniml_error reason = *error;
        miniml_describe(error, status, "cannot load %s: %s", source, reason.message);
    }
    return status;
}
