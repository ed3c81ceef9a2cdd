#include "store/model_file.h"

#include "base/bytes.h"
#include "base/memory.h"

/* Layer i is named 2i, its place in an nn.Sequential that has an activation after each Linear. */
static void layer_part(const miniml_network *network, const char *prefix, size_t index,
                       miniml_part *part) {
    const bool weights = index % 2 == 0;
    part->layered = true;
    part->layer = index / 2;
    const miniml_layer *layer = &network->layers[part->layer];
    part->shape = (miniml_shape){weights ? 2 : 1, layer->outputs, weights ? layer->inputs : 1};
    (void)snprintf(part->name, sizeof part->name, "%s%u.%s", prefix, 2 * (unsigned)part->layer,
                   weights ? "weight" : "bias");
}

static void scaler_part(const miniml_transform *scaler, const char *prefix, size_t index,
                        miniml_part *part) {
    part->array = index == 0 ? scaler->offsets : scaler->factors;
    part->shape = (miniml_shape){1, scaler->width, 1};
    (void)snprintf(part->name, sizeof part->name, "%s%s", prefix, index == 0 ? "offset" : "factor");
}

bool miniml_model_part(const miniml_model *model, int pause, size_t index, miniml_part *part) {
    *part = (miniml_part){.array = NULL};
    const size_t scaler_parts = model->head.target.width ? 4 : 2;
    if (index < scaler_parts) {
        scaler_part(index < 2 ? &model->input : &model->head.target,
                    index < 2 ? "input." : "target.", index % 2, part);
        return true;
    }

    static const char prefixes[][16] = {"", "first_moment.", "second_moment.", "latest."};
    const size_t array_parts = 2 * model->network.depth;
    const size_t array = (index - scaler_parts) / array_parts;
    if (array > miniml_pause_arrays(pause))
        return false;
    part->array = array ? model->checkpoint.arrays[array - 1] : model->network.parameters;
    part->optimiser = array > 0;
    layer_part(&model->network, prefixes[array], (index - scaler_parts) % array_parts, part);
    return true;
}

float *miniml_part_room(const miniml_model *model) {
    size_t most = 0;
    for (size_t i = 0; i < model->network.depth; i++)
        most = miniml_max(most, model->network.layers[i].inputs * model->network.layers[i].outputs);
    return miniml_allocate(&model->runtime.allocator, most, sizeof(float));
}

void miniml_part_get(const miniml_model *model, const miniml_part *part, float *cells) {
    if (!part->array) /* the format has a place for the second moment that SGD lacks */
        memset(cells, 0, part->shape.rows * part->shape.columns * sizeof *cells);
    else if (!part->layered)
        memcpy(cells, part->array, part->shape.rows * sizeof *cells);
    else if (part->shape.rank == 2)
        miniml_network_get(&model->network, part->array, part->layer, cells, NULL);
    else
        miniml_network_get(&model->network, part->array, part->layer, NULL, cells);
}

void miniml_part_set(miniml_model *model, const miniml_part *part, const float *cells) {
    if (!part->layered)
        memcpy(part->array, cells, part->shape.rows * sizeof *cells);
    else if (part->shape.rank == 2)
        miniml_network_set(&model->network, part->array, part->layer, cells, NULL);
    else
        miniml_network_set(&model->network, part->array, part->layer, NULL, cells);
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
