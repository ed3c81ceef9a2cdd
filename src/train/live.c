#include "train/live.h"

#include "base/memory.h"

#include <string.h>

bool miniml_live_find(miniml_live *live, const miniml_subset *rows,
                      const miniml_transform *transform, const miniml_allocator *allocator) {
    const size_t words = miniml_groups(transform->width, MINIML_WORD);
    const miniml_mask seen = {miniml_allocate_zeros(allocator, words, sizeof(uint64_t)), 1};
    const miniml_kernels *kernels = rows->matrix->runtime.kernels;
    if (!seen.words)
        return false;
    for (size_t i = 0; i < transform->centred_count; i++)
        miniml_mask_put(seen, transform->centred[i], true);
    for (size_t r = 0; r < rows->count; r++) {
        const miniml_row row = miniml_row_of(rows->matrix, miniml_subset_row(rows, r));
        for (size_t i = 0; i < row.count; i++)
            miniml_mask_put(seen, miniml_row_column(&row, i), row.values[i] != 0);
    }
    live->count = kernels->count(seen, 1, transform->width);
    live->inputs = miniml_allocate(allocator, live->count, sizeof *live->inputs);
    if (live->inputs)
        kernels->list(live->inputs, seen, transform->width);
    miniml_release(seen.words);
    return live->inputs != NULL;
}

/* The first layer's weights lie in strips, each with a row for every input: its panels or, if it is
 * narrow, its outputs. The live rows of a strip are `width` floats each, from `start` on. */
typedef struct strip {
    size_t start, width, outputs;
} strip;

static bool find_strip(const miniml_live *live, const miniml_network *network, size_t output,
                       strip *s) {
    const miniml_layer *layer = &network->layers[0];
    if (!live->inputs || output >= layer->outputs)
        return false;
    const size_t outputs = miniml_min(network->kernels->panel, layer->outputs - output);
    *s = miniml_layer_is_narrow(layer)
             ? (strip){output * miniml_padded(layer->inputs), 1, 1}
             : (strip){output * layer->inputs, miniml_padded(outputs), outputs};
    return true;
}

/* Where a live row starts. It asks for a later one. */
static size_t row_at(const miniml_live *live, const strip *s, const float *parameters, size_t i) {
    const size_t ahead = s->start + live->inputs[miniml_min(i + 8, live->count - 1)] * s->width;
    for (size_t j = 0; j + 1 < s->width; j += MINIML_LINE)
        miniml_prefetch(parameters, ahead + j);
    return s->start + live->inputs[i] * s->width;
}

/* All parameters from here on are live. */
static size_t rest_at(const miniml_live *live, const miniml_network *network) {
    return live->inputs ? network->biases_at[0] : 0;
}

static void copy_row(float *to, const float *from, size_t width) {
    if (width == 1)
        *to = *from;
    else
        memcpy(to, from, width * sizeof *to);
}

size_t miniml_live_floats(const miniml_live *live, const miniml_network *network) {
    size_t floats = network->size - rest_at(live, network);
    strip s;
    for (size_t o = 0; find_strip(live, network, o, &s); o += s.outputs)
        floats += live->count * s.width;
    return floats;
}

void miniml_live_pack(const miniml_live *live, const miniml_network *network,
                      const float *parameters, float *packed) {
    const size_t rest = rest_at(live, network);
    strip s;
    for (size_t o = 0; find_strip(live, network, o, &s); o += s.outputs)
        for (size_t i = 0; i < live->count; i++, packed += s.width)
            copy_row(packed, parameters + row_at(live, &s, parameters, i), s.width);
    memcpy(packed, parameters + rest, (network->size - rest) * sizeof *packed);
}

void miniml_live_unpack(const miniml_live *live, const miniml_network *network,
                        const float *packed) {
    float *parameters = network->parameters;
    const size_t rest = rest_at(live, network);
    strip s;
    for (size_t o = 0; find_strip(live, network, o, &s); o += s.outputs)
        for (size_t i = 0; i < live->count; i++, packed += s.width)
            copy_row(parameters + row_at(live, &s, parameters, i), packed, s.width);
    memcpy(parameters + rest, packed, (network->size - rest) * sizeof *packed);
}

bool miniml_live_are_finite(const miniml_live *live, const miniml_network *network) {
    const float *parameters = network->parameters;
    const size_t rest = rest_at(live, network);
    bool finite = network->kernels->finite(parameters + rest, network->size - rest);
    strip s;
    for (size_t o = 0; find_strip(live, network, o, &s); o += s.outputs) {
        for (size_t i = 0; i < live->count && finite; i++) {
            const float *row = parameters + row_at(live, &s, parameters, i);
            finite = s.width == 1 ? isfinite(*row) : network->kernels->finite(row, s.width);
        }
    }
    return finite;
}

double miniml_live_square_sum(const miniml_live *live, const miniml_network *network,
                              size_t first) {
    double total = miniml_network_square_sum(network, first == 0 && live->inputs ? 1 : first);
    strip s;
    for (size_t o = 0; first == 0 && find_strip(live, network, o, &s); o += s.outputs) {
        float sums[MINIML_MAX_PANEL] = {0}; /* one an output, whatever a panel's width */
        for (size_t i = 0; i < live->count; i++) {
            const float *row = network->parameters + row_at(live, &s, network->parameters, i);
            if (s.width == 1)
                sums[0] += *row * *row;
            else
                miniml_squares_add(sums, row, s.width);
        }
        for (size_t j = 0; j < s.outputs; j++)
            total += (double)sums[j];
    }
    return total;
}
