#include "network/knots.h"

#include "base/memory.h"

#include <string.h>

enum { TABLE_ROWS = 3 * MINIML_RAMPS + 1 };

bool miniml_curves_init(miniml_curves *curves, size_t inputs, size_t count,
                        const miniml_allocator *allocator) {
    const size_t stride = miniml_padded(count);
    float *block = miniml_allocate_zeros(allocator, stride, (TABLE_ROWS + 1) * sizeof(float));
    if (!block)
        return false;
    *curves = (miniml_curves){inputs,
                              count,
                              block,
                              block + (MINIML_RAMPS + 1) * stride,
                              block + (2 * MINIML_RAMPS + 1) * stride,
                              (void *)(block + TABLE_ROWS * stride)};
    return true;
}

void miniml_curves_copy(miniml_curves *to, const miniml_curves *from) {
    for (size_t row = 0; row < 2 * MINIML_RAMPS + 1; row++) /* the knots, and then the means */
        memcpy(to->knots + row * miniml_padded(to->count),
               from->knots + row * miniml_padded(from->count), to->count * sizeof(float));
    memcpy(to->columns, from->columns, to->count * sizeof *to->columns);
    miniml_curves_index(to);
}

bool miniml_curves_index(miniml_curves *curves) {
    const size_t stride = miniml_padded(curves->count);
    for (size_t c = 0; c < curves->count; c++) {
        if (curves->columns[c] >= curves->inputs ||
            (c > 0 && curves->columns[c] <= curves->columns[c - 1]))
            return false;
        for (size_t at = c; at < MINIML_RAMPS * stride; at += stride) {
            const float width = curves->knots[at + stride] - curves->knots[at];
            curves->slopes[at] = width > 0 ? 1 / width : 0;
            if (width < 0 || !isfinite(curves->slopes[at]))
                return false;
        }
    }
    return true;
}
